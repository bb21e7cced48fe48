"""The tables that are written to files, each with the words that let it stand alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokfair.core.display import Table, markdown_text, records
from tokfair.metrics import kinship
from tokfair.metrics.significance import SIGNIFICANCE
from tokfair.output.tables import pairs, summary_tables
from tokfair.result import Result
from tokfair.result.groups import by_group, kinds

# The stem of the files that hold each grouping's table and figure.
GROUPINGS = {
    "script": "scripts",
    "family": "families",
    "macroarea": "macroareas",
    "speakers": "speakers",
    "group": "groups",
}
RANKING_KEY = (
    "Covers: languages measured without losing text. Median, 90th, Worst: their premiums.",
    "Gini: 0 if all languages cost the same. Mean tokens: the corpus in an average language.",
    "Rank: by coverage, then Gini, so by evenness and not by cost; = marks a tie.",
)


@dataclass(frozen=True)
class Captioned:
    title: str
    table: Table
    note: str
    sources: Sequence[str]  # credits and signatures
    keys: int = 1  # the leading columns that say what a row is


def captioned_tables(result: Result) -> tuple[dict[str, Captioned], dict[str, Captioned]]:
    """For Markdown and for LaTeX, which has no room for intervals; by the stem of a file's name."""
    corpus = result.manifest["corpus"]["name"]
    reference = summary_tables.language_names(result)[result.reference]
    limit = f"{100 * result.manifest['config']['lossy_above']:g}%"
    uncounted = ", ".join(summary_tables.without_speakers(result))
    thin, sources = (
        summary_tables.thin_note(result),
        (summary_tables.source(result), result.signature),
    )

    def captioned(title: str, table: Table, *notes: str, keys: int = 1) -> Captioned:
        return Captioned(title, table, " ".join(filter(None, (*notes, thin))), sources, keys)

    def premiums(*, intervals: bool) -> Captioned:
        table = summary_tables.premiums(result, intervals=intervals)
        return captioned(
            f"Token premiums against {reference} on {corpus}" + ", with 95% intervals" * intervals,
            Table(table.headers, sorted(table.rows, key=lambda row: row[0].casefold())),
            f"2 means twice as many tokens as {reference} for the same content. A cell is lossy, "
            f"and its premium withheld, if over {limit} of the text is lost.",
        )

    tables = {
        "summary": captioned(
            f"Tokenizers against {reference} on {corpus}, most even first",
            summary_tables.ranking(result, apart=True),
            *RANKING_KEY,
            keys=2,
        ),
        "premiums": premiums(intervals=bool(result.premiums["low"].notna().any())),
        "measures": captioned(
            f"Further measures on {corpus}",
            summary_tables.measures(result),
            f"Speaker-weighted: the mean premium against {reference}, weighted by CLDR's "
            "speakers. Rényi efficiency: the median over languages. Both are over the languages "
            "that a tokenizer covers.",
            uncounted and f"No speaker figure: {uncounted}.",
        ),
        "comparisons": captioned(
            f"Cost and evenness, pair by pair, on {corpus}",
            pairs.verdicts(result),
            "On the languages that both cover: those in which the first needs fewer and more "
            "tokens, its total against the other's, and its Gini less the other's. A pair ties "
            f"unless p, after Holm's correction, is under {SIGNIFICANCE}. {pairs.FRAGILE} The "
            "difference does not survive another choice of languages.",
            keys=2,
        ),
        "differences": captioned(
            f"How firm each difference in evenness is on {corpus}",
            pairs.tests(result),
            "The first tokenizer's Gini less the other's, which says nothing of cost. One interval "
            "and p draw the documents again, and the other interval the languages. Neither speaks "
            "for another corpus.",
            keys=2,
        ),
    } | {
        GROUPINGS[kind]: captioned(
            f"Median token premium against {reference} by {kind} on {corpus}",
            group_medians(result, kind),
            "In brackets: the languages covered, where a tokenizer loses some of the group.",
            credit(kind),
            keys=2,
        )
        for kind in kinds(result)
    }
    return tables, tables | {"premiums": premiums(intervals=False)}


def credit(kind: str) -> str:
    credits = {"family": kinship.CREDIT, "macroarea": kinship.CREDIT, "speakers": "Speakers: CLDR."}
    return credits.get(kind, "")


def group_medians(result: Result, kind: str) -> Table:
    labels = summary_tables.tokenizers(result)
    groups: dict[str, dict[str, summary_tables.Row]] = {}
    for row in records(by_group(result, kind)):
        groups.setdefault(row["group"], {})[row["tokenizer"]] = row

    return Table(
        [kind.capitalize(), "Languages", *labels],
        [
            [
                name,
                summary_tables.group_size(rows[labels[0]]),
                *(summary_tables.group_median(rows[label]) for label in labels),
            ]
            for name, rows in groups.items()
        ],
    )


def document(each: Captioned) -> str:
    notes = map(markdown_text, (each.note, *each.sources))
    return "\n\n".join([f"# {markdown_text(each.title)}", each.table.markdown(), *notes]) + "\n"
