"""`tokfair.Result` and `tokfair.load`: a stored result, joined with its views."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from tokfair import result as stored
from tokfair.core.display import counted, records
from tokfair.core.files import StrPath, user_path
from tokfair.output import figures
from tokfair.output.answer import Answer
from tokfair.output.report import write_result
from tokfair.output.tables import summary_tables
from tokfair.output.terminal import print_summary
from tokfair.result.groups import by_group

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(stored.Result, Answer):
    """The tables of one run. docs/results.md describes every column."""

    @classmethod
    def of(cls, result: stored.Result) -> Self:
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)})

    @property
    def table(self) -> pd.DataFrame:
        """The same as `premiums`."""
        return self.premiums

    @property
    def basis(self) -> list[str]:
        corpus = self.manifest["corpus"]
        languages = counted(len(self.manifest["languages"]), "language")
        extent = f"{languages}, {counted(corpus['segments'], 'segment')}"
        return [f"{corpus['name']}: {extent}", *self.warnings, *self.failures, self.signature]

    @property
    def exit_status(self) -> int:
        return 3 if self.failures else 0

    def save(self, folder: StrPath, *, report: bool = True) -> None:
        """Write the result folder; with `report`, its plots and report.html too."""
        write_result(self, user_path(folder), with_report=report)

    def plot(self, name: str, *, paper: bool = False, columns: int | None = None) -> "Figure":
        """One of the report's figures, named like its file in plots/, such as "heatmap".

        With `paper` it has no title or footer, and fits 1 or 2 `columns`.
        """
        return figures.figure(self, name, paper=paper, columns=columns)

    def by(self, kind: str) -> pd.DataFrame:
        """A row per group and tokenizer, by script, family, macroarea, speakers or group."""
        return by_group(self, kind)

    def as_json(self) -> dict[str, Any]:
        tables = {"summary": records(self.summary), "premiums": records(self.premiums)}
        return {"signature": self.signature, "warnings": self.warnings, **tables}

    def print(self) -> None:
        print_summary(self)

    def _overview(self) -> pd.DataFrame:
        ranking = summary_tables.ranking(self)
        return pd.DataFrame(ranking.rows, columns=list(ranking.headers))


def load(folder: StrPath) -> Result:
    """Open a result folder, of this or any earlier release."""
    return Result.of(stored.load(folder))
