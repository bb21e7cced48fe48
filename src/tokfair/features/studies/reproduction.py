"""Count as Petrov et al. 2023 did, and compare every cell with their tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokfair.backends import label_of, locate
from tokfair.core.config import TokenizerSpec
from tokfair.core.display import records
from tokfair.core.errors import InputError, unknown_name
from tokfair.features.studies.paper import Paper
from tokfair.measure.selection import labelled
from tokfair.result import Result
from tokfair.sources import catalog
from tokfair.sources.config_file import load_config


@dataclass(frozen=True)
class Reproduced:
    """One column of the paper."""

    column: str
    verdict: str  # equal, different or not measured
    cells: int = 0
    equal: int = 0
    withheld_alike: int | None = None  # cells that both or neither call lossy
    withheld_alike_with_spaces: int | None = None  # with the lost share taken as the paper does
    differences: tuple[tuple[str, int, int], ...] = ()  # language, ours, theirs
    reason: str = ""  # why some or all of the column is not measured


def plan(
    own: Sequence[TokenizerSpec], chosen: Sequence[TokenizerSpec], *, offline: bool
) -> tuple[list[TokenizerSpec], set[str]]:
    """A tokenizer for each column to count, and the columns that the user named."""
    paper = load_config("petrov2023")
    columns = labelled(paper.tokenizers)
    pointed = _by_column(own, columns, columns, offline)
    picked = _by_column(chosen, columns, columns | pointed, offline)
    return list((picked or columns | pointed).values()), set(picked or pointed)


def is_papers_corpus(result: Result) -> bool:
    is_flores = result.manifest["corpus"]["name"] == catalog.corpora()["flores200"].title
    return is_flores and len(result.manifest["config"]["corpus"]["splits"]) != 1


def compare(result: Result, paper: Paper) -> list[Reproduced]:
    rows = records(result.premiums)
    if not any(row["language"] in codes for codes in paper.tokens.values() for row in rows):
        raise InputError("The corpus has none of FLORES-200's language codes.")
    comparisons = []
    for column, theirs in paper.tokens.items():
        ours = [row for row in rows if row["tokenizer"] == column and row["language"] in theirs]
        counted = [row for row in ours if row["tokens"] is not None]
        reason = next((row["reason"] for row in ours if row["tokens"] is None), "")
        if not counted:
            comparisons.append(
                Reproduced(column, "not measured", reason=reason or _left_out(column))
            )
            continue
        differences = tuple(
            (row["language"], row["tokens"], theirs[row["language"]])
            for row in counted
            if row["tokens"] != theirs[row["language"]]
        )
        alike, alike_with_spaces = _withheld_alike(result, counted, paper.withheld.get(column))
        if not reason and len(counted) < len(theirs):
            reason = f"{len(theirs) - len(counted)} of the paper's languages were not in the run."
        verdict = "different" if differences else "equal"
        equal = len(counted) - len(differences)
        comparisons.append(
            Reproduced(
                column, verdict, len(counted), equal, alike, alike_with_spaces, differences, reason
            )
        )
    return sorted(comparisons, key=lambda each: each.verdict == "not measured")


def _withheld_alike(
    result: Result, rows: Sequence[Mapping[str, Any]], withheld: frozenset[str] | None
) -> tuple[int | None, int | None]:
    """By our lost share, of non-space characters; and by the paper's, of all characters."""
    if withheld is None:
        return None, None
    limit = result.manifest["config"]["lossy_above"]
    ours = theirs = 0
    for row in rows:
        sizes = result.arrays.sizes[row["language"]]
        lost, solid = row["lost"] or 0, float(sizes["non_space"].sum() / sizes["characters"].sum())
        ours += (lost > limit) == (row["language"] in withheld)
        theirs += (lost * solid > limit) == (row["language"] in withheld)
    return ours, theirs


def _left_out(column: str) -> str:
    return "It runs only in Meta's own library." if column == "SeamlessM4T" else "Not asked for."


def _by_column(
    specs: Sequence[TokenizerSpec],
    paper: Mapping[str, TokenizerSpec],
    current: Mapping[str, TokenizerSpec],
    offline: bool,
) -> dict[str, TokenizerSpec]:
    """Match tokenizers to columns: by label, by the column's name, or by what they are."""
    names = {column.casefold(): column for column in (*paper, "SeamlessM4T")}
    matched = {}
    for spec in specs:
        if not spec.label and (column := names.get(spec.source.casefold(), "")) in current:
            matched[column] = current[column]
            continue
        if spec.label:
            columns = [names[key] for key in names.keys() & {spec.label.casefold()}]
        else:
            label_of(spec)  # refuses a misspelt name
            entry = catalog.find_tokenizer(spec.source)
            name = entry.name if entry else locate(spec, offline=offline).name
            columns = [column for column, known in paper.items() if known.source == name]
        if not columns:
            hint = "Name it as COLUMN=TOKENIZER."
            raise unknown_name("column of the paper", spec.label or spec.source, paper, hint)
        matched |= {column: spec.model_copy(update={"label": column}) for column in columns}
    return matched
