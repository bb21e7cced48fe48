"""report.html: one file that works offline. Its answers and ranking also work without scripts."""

import jinja2

from tokfair.core.display import counted, number
from tokfair.metrics import kinship
from tokfair.metrics.evidence import THIN_RULE
from tokfair.output import palette
from tokfair.output.page.data import script_data
from tokfair.output.page.findings import answers, findings
from tokfair.output.tables import pairs, summary_tables
from tokfair.result import Result


def render(result: Result, title: str | None = None) -> str:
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
    ranks = [row["rank"] for row in summary]
    return templates.get_template("report.html").render(
        manifest=result.manifest,
        names=names,
        reference=names[result.reference],
        title=title,
        answers=answers(result),
        findings=findings(result),
        encoders=summary_tables.encoders(result),
        thin_rule=THIN_RULE,
        families_credit=kinship.CREDIT,
        summary=summary,
        places={row["tokenizer"]: _place(row["rank"], ranks) for row in summary},
        highest_gini=max(row["gini"] or 0 for row in summary) or 1,
        renyi=summary_tables.renyi_medians(result),
        comparisons=[pairs.verdicts(result), pairs.tests(result)],
        without_speakers=summary_tables.without_speakers(result),
        warnings=[*result.failures, *result.warnings],
        source=summary_tables.source(result),
        span=summary_tables.span,
        palette=palette,
        data=script_data(result),
    )


def _place(rank: int | None, ranks: list[int | None]) -> str:
    return f"{rank}{'=' * (ranks.count(rank) > 1)}" if rank else ""
