"""What `tokfair.compare` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokfair.core.display import records
from tokfair.core.files import StrPath, user_path
from tokfair.features.studies import agreement, tables
from tokfair.features.studies import folder as written
from tokfair.features.studies import print_comparison as terminal
from tokfair.features.studies.runs import Runs
from tokfair.output.answer import Answer
from tokfair.output.figures import Style
from tokfair.output.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Answer):
    """docs/studies.md describes every column."""

    results: Mapping[str, Result]  # by the name of the corpus
    ranges: pd.DataFrame
    agreement: pd.DataFrame
    conclusions: pd.DataFrame
    _runs: Runs

    @property
    def premiums(self) -> pd.DataFrame:
        """Every result's premiums, with `corpus` in front. `key` pairs the languages."""
        return self._runs.premiums

    @property
    def table(self) -> pd.DataFrame:
        """The same as `premiums`."""
        return self.premiums

    @property
    def unmatched(self) -> dict[str, list[str]]:
        """By corpus: the languages that no other has."""
        return self._runs.unmatched

    @property
    def basis(self) -> list[str]:
        headlines = tables.headlines(self.agreement)
        return [*terminal.extents(self._runs), *headlines, *terminal.notes(self._runs)]

    @property
    def exit_status(self) -> int:
        return max(result.exit_status for result in self.results.values())

    def by(self, kind: str) -> pd.DataFrame:
        """As `Result.by`, for each corpus, on the languages that all of them have."""
        return agreement.groups(self._runs, kind)

    def plot(
        self, name: str = "corpora", *, paper: bool = False, columns: int | None = None
    ) -> "Figure":
        """A figure, named like its file in plots/: "corpora", "families" and so on."""
        from tokfair.output.figures import render

        return render.figure(written.laid_out(self._runs, name, Style(paper, columns)))

    def save(
        self,
        folder: StrPath,
        *,
        report: bool = True,
        paper: bool = False,
        columns: int | None = None,
    ) -> None:
        """Write the CSV files and tables; with `report`, the figures too."""
        style = Style(paper, columns)
        written.write(self._runs, self._tables(), user_path(folder), style, tables_only=not report)

    def as_json(self) -> dict[str, Any]:
        return {
            "signatures": {name: result.signature for name, result in self.results.items()},
            "warnings": list(self._runs.cautions()),
            "unmatched": self.unmatched,
            **{name: records(table) for name, table in self._tables().items()},
            "premiums": records(self.premiums),
        }

    def print(self) -> None:
        terminal.print_comparison(self._runs, **self._tables())

    def _overview(self) -> pd.DataFrame:
        table = tables.agreement_table(self.agreement)
        return pd.DataFrame(table.rows, columns=list(table.headers))

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"ranges": self.ranges, "agreement": self.agreement, "conclusions": self.conclusions}
