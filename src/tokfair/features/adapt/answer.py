"""What `adapt` returns, and how it is printed and plotted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tokfair.core.display import Table, counted, is_missing, number, printable, records
from tokfair.core.errors import listed
from tokfair.output.answer import Answer
from tokfair.output.palette import INK, SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_EXIT_STATUS = {"failed": 1, "not comparable": 3, "passed": 0}  # the worst comes first
_CAUTION = (
    "Bits per byte is not task accuracy. The base had no training on this text, so a gain does "
    "not come from the tokenizer alone, and text of another kind may fare worse."
)


@dataclass(frozen=True, eq=False, repr=False)
class Adapted(Answer):
    path: Path
    _facts: Mapping[str, Any]
    _table: pd.DataFrame
    curve: pd.DataFrame  # each language's change in bits per byte during training
    samples: Mapping[str, Mapping[str, str]]  # by language: a `prompt`, and the generated `text`
    warnings: Sequence[str]
    signature: str

    @property
    def table(self) -> pd.DataFrame:
        """A row per language, before and after, on the held-out text."""
        return self._table

    @property
    def status(self) -> str:
        """One of `passed`, `failed` and `not comparable`."""
        return next(status for status in _EXIT_STATUS if self._languages(status))

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.status]

    @property
    def basis(self) -> list[str]:
        facts, reference = self._facts, self.table["name"].iloc[0]
        return [
            self._conclusion(),
            _CAUTION,
            f"Parity is {reference}'s bits over the language's, for the same content; 1 is equal.",
            self._training(),
            f"Tested on held-out text, {facts['tested_on']}: tokens on {facts['test_segments']:,} "
            f"segments, and bits on {facts['scored_segments']:,} of them.",
            *(f"Note: {warning}" for warning in self.warnings),
            self.signature,
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            **self._facts,
            "verdict": self.status,
            "languages": records(self.table),
            "curve": records(self.curve),
            "samples": self.samples,
            "caution": _CAUTION,
            "warnings": list(self.warnings),
            "signature": self.signature,
        }

    def print(self) -> None:
        rows = records(self.table)
        print(
            printable(f"{self._facts['model']} with {self._facts['added']:,} new tokens"),
            "\n",
            sep="",
        )
        headers = ["Language", "Tokens", "Premium", "Bits per byte", "Change (95%)", "Parity"]
        Table(headers, [_cells(row) for row in rows]).print()
        verdicts = [f"{row['name']}: {row['verdict']}." for row in rows]
        samples = [f"{row['name']}: {self._sample(row['language'])}" for row in rows]
        heading = "Greedy samples from the adapted model, with the prompt in brackets:"
        for line in ("", *verdicts, "", heading, *samples, "", *self.basis):
            print(printable(line))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Each language's bits per byte against the base's, as training goes on."""
        from tokfair.output.figures.charts import Caption, chart
        from tokfair.output.figures.fonts import label

        facts, names = self._facts, self.table.set_index("language")["name"]
        caption = Caption(
            f"Bits per byte during training: {label(facts['model'])}",
            f"The change from the base, on {facts['curve_segments']} held-out segments. Below "
            "zero is better.",
            [self._training(), self.signature],
        )
        with chart(caption, (450, 240), ax=ax) as (figure, [axes]):
            axes.axhline(0, color=INK, linewidth=0.8)
            for code, points in self.curve.groupby("language", sort=False):
                changes = 100 * points["bits_change"]
                axes.plot(points["steps"], changes, marker="o", label=label(names[code]))
            axes.set(xlabel="Training steps", ylabel="Change in bits per byte (%)")
            if 0 < self.curve["language"].nunique() <= len(SERIES):
                axes.legend()
        return figure

    def _languages(self, status: str) -> list[str]:
        return list(self.table.loc[self.table["status"] == status, "name"])

    def _conclusion(self) -> str:
        limit, names = f"{self._facts['max_bits_rise']:g}%", listed(self._languages(self.status))
        return {
            "passed": f"Passed: no tested language's bits per byte rose by more than {limit}.",
            "failed": f"Failed: bits per byte rose by more than {limit} for {names}. The model "
            "was written all the same; train it for longer or on more text.",
            "not comparable": f"Not comparable: the bits of {names} cannot be compared.",
        }[self.status]

    def _training(self) -> str:
        facts = self._facts
        if not facts["steps"]:
            return "The new rows were initialised, but not trained."
        return (
            f"Trained on {facts['tokens']:,} tokens of {facts['trained_on']}: "
            f"{counted(facts['steps'], 'step')} in {facts['minutes']:.1f} minutes "
            f"({facts['device']}, {facts['dtype']})."
        )

    def _sample(self, code: str) -> str:
        prompt, text = self.samples[code]["prompt"], self.samples[code]["text"]
        return f"[{prompt}]{text.lstrip().removeprefix(prompt)}"


def _cells(row: Mapping[str, Any]) -> list[str]:
    def both(measure: str, form: str) -> str:
        return " → ".join(number(row[f"{measure}_{when}"], form) for when in ("before", "after"))

    change, low, high = (number(row[f"bits_change{end}"], "+.1%") for end in ("", "_low", "_high"))
    if not is_missing(row["bits_change_low"]):
        change = f"{change} ({low} to {high})"
    tokens, premium = both("tokens", ",.0f"), both("premium", ".2f")
    return [
        row["name"],
        tokens,
        premium,
        both("bits_per_byte", ".3f"),
        change,
        both("parity", ".2f"),
    ]
