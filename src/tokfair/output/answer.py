"""The base classes of what a command's function returns."""

import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from tokfair.core.display import printable

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS_IN_JUPYTER = 60


class Answer(ABC):
    """Subclass it as `@dataclass(frozen=True, eq=False, repr=False)`."""

    @property
    @abstractmethod
    def table(self) -> "pd.DataFrame":
        """The main table."""

    @property
    @abstractmethod
    def basis(self) -> list[str]:
        """Lines that say what it rests on: the text, the cautions and the signature."""

    @abstractmethod
    def as_json(self) -> Any:
        """What the command prints with --json."""

    @abstractmethod
    def print(self) -> None:
        """Print what the command prints."""

    @property
    def exit_status(self) -> int:
        return 0

    def _overview(self) -> "pd.DataFrame":
        """The table that Jupyter shows."""
        return self.table

    def __repr__(self) -> str:
        with redirect_stdout(io.StringIO()) as text:
            self.print()
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        table = self._overview().to_html(index=False, max_rows=_MOST_ROWS_IN_JUPYTER, na_rep="")
        return table + "".join(f"<p><small>{escape(line)}</small></p>" for line in self.basis)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis(Answer):
    """An answer that prints a heading, a body, and then its notes and signature."""

    heading: str  # what was examined
    signature: str
    warnings: Sequence[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @abstractmethod
    def _json(self) -> dict[str, Any]:
        """The JSON keys that only this command has."""

    @abstractmethod
    def _print_body(self) -> None: ...

    @property
    def basis(self) -> list[str]:
        notes = (f"Note: {warning}" for warning in self.warnings)
        return [self.heading, *notes, *self.failures, self.signature]

    @property
    def exit_status(self) -> int:
        return 3 if self.failures else 0

    def as_json(self) -> dict[str, Any]:
        about = {"signature": self.signature, "warnings": self.warnings, "failures": self.failures}
        return about | self._json()

    def print(self) -> None:
        heading, *footer = map(printable, self.basis)
        print(heading)
        self._print_body()
        print("", *footer, sep="\n")
