"""`tokfair.Result` and `tokfair.load`: a stored result, with its tables and figures."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from tokfair import result as stored
from tokfair.core.display import counted, records
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.output.answer import Answer
from tokfair.output.figures import Style, figure
from tokfair.output.report import Contents, find_label, latex_table, write_result
from tokfair.output.tables import captions, summary_tables
from tokfair.output.terminal import print_summary
from tokfair.result.groups import by_group

if TYPE_CHECKING:
    from matplotlib.axes import Axes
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

    def save(
        self,
        folder: StrPath,
        *,
        report: bool = True,
        relative_to: str | None = None,
        figures: str | Iterable[str] | None = None,
        formats: str | Iterable[str] | None = None,
    ) -> None:
        """Write the result folder. The other arguments are those of `tokfair.run`."""
        write_result(self, user_path(folder), Contents.of(report, relative_to, figures, formats))

    def plot(
        self,
        name: str,
        *,
        paper: bool = False,
        columns: int | None = None,
        relative_to: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw one of the report's figures, named like its file in plots/, such as "heatmap".

        With `paper` it has no title or footer, and fits 1 or 2 `columns`. With `ax` it is drawn on
        that Axes, also without them. "tokens" needs `relative_to`, a tokenizer's label.
        """
        base = self._base(name, relative_to)
        return figure(self, name, Style(paper, columns), relative_to=base, ax=ax)

    def markdown(self, name: str, *, relative_to: str | None = None) -> str:
        """One of the report's tables, named like its file in tables/, with the best in bold."""
        base = self._base(name, relative_to)
        return captions.markdown(captions.captioned(self, name, relative_to=base))

    def latex(
        self,
        name: str,
        *,
        paper: bool = False,
        columns: int | None = None,
        relative_to: str | None = None,
    ) -> str:
        """The same as a `longtable`, or with `paper` as floats that fit 1 or 2 `columns`."""
        base = self._base(name, relative_to)
        table = captions.captioned(self, name, relative_to=base, intervals=False)
        return latex_table(self.manifest["corpus"]["name"], name, table, Style(paper, columns))

    def methods(self) -> str:
        """A paragraph for a paper or a model card that says how the numbers were obtained."""
        return captions.methods(self)

    def by(self, kind: str) -> pd.DataFrame:
        """A row per group and tokenizer, by script, family, macroarea, speakers or group."""
        return by_group(self, kind)

    def as_json(self) -> dict[str, Any]:
        tables = {"summary": records(self.summary), "premiums": records(self.premiums)}
        return {"signature": self.signature, "warnings": self.warnings, **tables}

    def print(self) -> None:
        print_summary(self)

    def _base(self, name: str, relative_to: str | None) -> str | None:
        if relative_to is None:
            return None
        if name != "tokens":
            raise InputError(f"`relative_to` applies only to 'tokens', not to {name!r}.")
        return find_label(str(relative_to), list(self.manifest["tokenizers"]))

    def _overview(self) -> pd.DataFrame:
        ranking = summary_tables.ranking(self)
        return pd.DataFrame(ranking.rows, columns=list(ranking.headers))


def load(folder: StrPath) -> Result:
    """Open a result folder, of this or any earlier release."""
    return Result.of(stored.load(folder))
