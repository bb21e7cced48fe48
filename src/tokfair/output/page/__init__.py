"""report.html: one file that works offline. Its answers and ranking also work without scripts."""

import jinja2

from tokfair.core.display import counted, number
from tokfair.core.notes import Note
from tokfair.metrics import language_facts
from tokfair.metrics.premiums import THIN_RULE
from tokfair.output import palette
from tokfair.output.page.data import script_data
from tokfair.output.page.findings import findings
from tokfair.output.tables import headlines, pairs, summary_tables
from tokfair.result import Result

# The first screen has room for one note, so those that can change the answer come first.
_MOST_SERIOUS_KINDS = ("trained_on_corpus", "text_quality", "gaps", "round_trip", "intervals")


def render(result: Result, title: str | None = None, relative_to: str | None = None) -> str:
    """`relative_to` is the label that the heat map's view of relative tokens starts with."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {"number": number, "counted": counted}
    summary, names = summary_tables.standings(result), summary_tables.language_names(result)
    ranks, statements = [row["rank"] for row in summary], headlines.statements(result)
    pays_most = next(each.subject for each in statements if each.kind == "most_expensive")
    return templates.get_template("report.html").render(
        manifest=result.manifest,
        names=names,
        reference=names[result.reference],
        title=title,
        headlines=statements,
        findings=findings(result),
        low_sample_rule=THIN_RULE,
        families_credit=language_facts.CREDIT,
        summary=summary,
        places={row["tokenizer"]: _place(row["rank"], ranks) for row in summary},
        highest_gini=max(row["gini"] or 0 for row in summary) or 1,
        renyi=summary_tables.renyi_medians(result),
        comparisons=[pairs.verdicts(result), pairs.tests(result)],
        without_speakers=summary_tables.without_speakers(result),
        warnings=[*result.failures, *sorted(result.warnings, key=_seriousness)],
        extent=summary_tables.extent(result),
        source=summary_tables.source(result),
        span=summary_tables.span,
        palette=palette,
        data=script_data(result, pays_most, relative_to),
    )


def _place(rank: int | None, ranks: list[int | None]) -> str:
    return f"{rank}{'=' * (ranks.count(rank) > 1)}" if rank else ""


def _seriousness(note: Note) -> int:
    return (*_MOST_SERIOUS_KINDS, note.kind).index(note.kind)
