"""`tokfair.reproduce`: count as Petrov et al. 2023 did, and compare every cell with theirs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from tokfair.backends import label_of, locate
from tokfair.core import progress
from tokfair.core.config import TokenizerSpec
from tokfair.core.display import NOTHING, Table, printable, records
from tokfair.core.errors import InputError, unknown_name
from tokfair.core.files import StrPath, user_path
from tokfair.features.studies import paper
from tokfair.features.studies.options import ReproduceOptions
from tokfair.features.studies.paper import Paper
from tokfair.measure.inputs import Inputs, tokenizer_specs
from tokfair.measure.selection import labelled
from tokfair.output.answer import Answer
from tokfair.output.result import Result
from tokfair.result import check_target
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


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Answer):
    result: Result  # our own counts
    _columns: Sequence[Reproduced]
    _named: set[str]  # the columns that were asked for
    _pinned: bool

    @property
    def table(self) -> pd.DataFrame:
        """A row per column of the paper: `equal`, `different` or `not measured`, and why."""
        counts = dict.fromkeys(["withheld_alike", "withheld_alike_with_spaces"], "Int64")
        return pd.DataFrame(map(asdict, self._columns)).astype(counts)

    @property
    def basis(self) -> list[str]:
        measured = [column for column in self._columns if column.cells]
        total = len(self._columns)
        equal, cells = sum(c.equal for c in measured), sum(c.cells for c in measured)
        return [
            paper.CREDIT
            if self._pinned
            else "Note: these tables differ from the authors' pinned files.",
            f"{equal:,} of {cells:,} cells equal, in {len(measured)} of {total} columns.",
            self.result.signature,
        ]

    @property
    def exit_status(self) -> int:
        if any(column.differences for column in self._columns):
            return 1
        summary = self.result.summary
        expected = self._named | {column.column for column in self._columns if column.cells}
        failed = set(summary.loc[summary["failed"] > 0, "tokenizer"])
        return 3 if not expected or expected & failed else 0

    def as_json(self) -> dict[str, Any]:
        described = {"signature": self.result.signature, "tables_pinned": self._pinned}
        return described | {"columns": [asdict(column) for column in self._columns]}

    def print(self) -> None:
        print_columns(self._columns, self.basis)


def reproduce(
    config: StrPath | None = None,
    *,
    corpus: StrPath | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    tables: StrPath | None = None,
    tokenizers: StrPath | Iterable[StrPath] | None = None,
    languages: str | Iterable[str] | None = None,
    output: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Reproduction:
    """Count FLORES-200 as the paper did, and compare every total with the paper's.

    `tokenizers` picks columns, each by its name or as `COLUMN=TOKENIZER`; `config` can point
    columns at local files. The paper's figures come with tokfair, unless `tables` is the folder
    of the authors' own files. `output` gets a result folder.
    """
    options = ReproduceOptions.of(locals())
    if options.config == "petrov2023":  # the default, and so it names no column
        options = options.model_copy(update={"config": None})
    inputs = Inputs.resolve(options, load_config("petrov2023").override(tokenizers=()))
    if not inputs.config.joined:
        raise InputError("The paper counts joined text. Remove `joined = false` from the config.")
    chosen, _ = tokenizer_specs(options.tokenizers)
    columns_to_count, named = plan(inputs.config.tokenizers, chosen, offline=offline)
    settings = inputs.config.override(tokenizers=columns_to_count)
    if settings.output:
        check_target(user_path(settings.output))
    figures = paper.shipped() if tables is None else paper.from_folder(user_path(tables))
    result = Result.of(replace(inputs, config=settings).measure())
    if settings.output:
        result.save(settings.output)
    columns = compare(result, figures)
    if not is_papers_corpus(result):
        progress.say(
            "Note: this corpus is not FLORES-200's dev and devtest, which the paper counts."
        )
    return Reproduction(result, columns, named, figures.pinned)


def print_columns(columns: Sequence[Reproduced], basis: Sequence[str]) -> None:
    def share(part: int | None, whole: int) -> str:
        return f"{part}/{whole}" if whole and part is not None else NOTHING

    rows = [
        [c.column, c.verdict]
        + [share(n, c.cells) for n in (c.equal, c.withheld_alike, c.withheld_alike_with_spaces)]
        for c in columns
    ]
    Table(["Column", "Verdict", "Equal cells", "Withheld alike", "With spaces"], rows).print()
    print("\nWithheld alike: both or neither call the cell lossy. With spaces: the same, with the")
    print("lost share taken of all characters, as in the paper, and not of non-space ones.\n")
    reasons: dict[str, list[str]] = {}
    for column in columns:
        for language, ours, theirs in column.differences[:5]:
            print(f"{column.column}, {language}: {ours:,} here, {theirs:,} in the paper")
        if column.reason:
            reasons.setdefault(column.reason, []).append(column.column)
    for line in [*(f"{', '.join(names)}: {reason}" for reason, names in reasons.items()), *basis]:
        print(printable(line))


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
