"""`tokfair.reproduce`: count as Petrov et al. 2023 did, and compare every cell with theirs."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from tokfair.core import progress
from tokfair.core.display import NOTHING, Table, printable
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.features.studies import paper, reproduction
from tokfair.features.studies.options import ReproduceOptions
from tokfair.features.studies.reproduction import Reproduced
from tokfair.measure.inputs import Inputs, tokenizer_specs
from tokfair.output.answer import Answer
from tokfair.output.result import Result
from tokfair.result import check_target
from tokfair.sources.config_file import load_config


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
    columns_to_count, named = reproduction.plan(inputs.config.tokenizers, chosen, offline=offline)
    settings = inputs.config.override(tokenizers=columns_to_count)
    if settings.output:
        check_target(user_path(settings.output))
    figures = paper.shipped() if tables is None else paper.from_folder(user_path(tables))
    result = Result.of(replace(inputs, config=settings).measure())
    if settings.output:
        result.save(settings.output)
    columns = reproduction.compare(result, figures)
    if not reproduction.is_papers_corpus(result):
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
