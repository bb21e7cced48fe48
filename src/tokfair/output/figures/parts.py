"""What several figures are made of: the data, scales, rows of languages, keys and captions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any, Self, TypeVar

from tokfair.core.display import records
from tokfair.output.figures.fonts import label
from tokfair.output.figures.sheet import BODY, SMALL, Marker, Pen, Sheet
from tokfair.output.palette import FAINT, SERIES
from tokfair.output.tables import summary_tables
from tokfair.result import Result

T = TypeVar("T")

NO_PREMIUM = "Every premium is withheld or failed."
STRIPE = "#f4f5f7"
_SHAPES = {"o": 4, "s": 3.5, "^": 4.4, "D": 3.2, "v": 4.4, "P": 4.6, "X": 4.4, "*": 6}
MARKERS = [Marker(c, *shape) for c, shape in zip(SERIES, _SHAPES.items(), strict=True)]

_FEWEST_ROWS_TO_FOLD = 45
_ROUND_FIGURES = (
    [2.0**power for power in range(-12, 13, 2)],
    [2.0**power for power in range(-12, 13)],
    [0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16],
    [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 4],
)


class Grid:
    """A result's cells, with tokenizers in the ranking's order and the dearest language first."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self.cells = {(row["tokenizer"], row["language"]): row for row in records(result.premiums)}
        self.measured = [cell for cell in self.cells.values() if cell["status"] == "ok"]
        standings = summary_tables.standings(result)
        self.scored = [row for row in standings if row["gini"] is not None]
        self.tokenizers: list[str] = [row["tokenizer"] for row in standings]
        self.yardsticks = [
            row["tokenizer"] for row in standings if row["baseline"] and not row["rank"]
        ]
        self.names = {
            code: label(name) for code, name in summary_tables.flagged_names(result).items()
        }
        self.reference = self.names[result.reference]
        self.languages = self._dearest_first()
        self.name_width = max(map(BODY.width, self.names.values())) + 5

    def covered(self, tokenizers: Iterable[str], codes: Iterable[str]) -> list[dict[str, Any]]:
        cells = (self.cells[tokenizer, code] for code in codes for tokenizer in tokenizers)
        return [cell for cell in cells if cell["status"] == "ok"]

    def captioned(self, sheet: Sheet, title: str, lead: str) -> Sheet:
        lead = f"{lead} {summary_tables.low_sample_note(self.result)}".strip()
        sheet.caption(title, lead, summary_tables.source(self.result), self.result.signature)
        return sheet

    def blank(self, title: str, why: str = NO_PREMIUM, sheet: Sheet | None = None) -> Sheet:
        return self.captioned(sheet or Sheet(), title, f"Nothing to draw. {why}")

    def name(self, tokenizer: str) -> str:
        return label(tokenizer) + " (baseline)" * (tokenizer in self.yardsticks)

    def _dearest_first(self) -> list[str]:
        """By one set of tokenizers for all, those that cover the most. Thin languages go last."""
        ranked = [row for row in self.scored if row["rank"]]
        judges = [row["tokenizer"] for row in ranked if row["coverage"] == ranked[0]["coverage"]]
        thin = summary_tables.low_sample_languages(self.result)

        def order(code: str) -> tuple[bool, float]:
            premiums = [cell["premium"] for cell in self.covered(judges, [code])]
            return code in thin or not premiums, -median(premiums or [0])

        return sorted(self.names, key=order)


@dataclass(frozen=True)
class PremiumScale:
    """Logarithmic, so that half and double lie equally far from parity."""

    low: float
    high: float
    length: float

    @classmethod
    def around(cls, cells: Iterable[dict[str, Any]], length: float) -> Self:
        values = [1, *(c[key] for c in cells for key in ("premium", "low", "high") if c[key])]
        slack = max(1.05, (max(values) / min(values)) ** 0.04)
        return cls(min(values) / slack, max(values) * slack, length)

    def __call__(self, premium: float) -> float:
        return self.length * math.log(max(premium / self.low, 1), self.high / self.low)

    def rule(self, sheet: Sheet, x: float, top: float, bottom: float) -> None:
        """Grid lines, with their figures above and below."""
        for tick in self._ticks():
            at = x + self(tick)
            sheet.line(Pen(FAINT, 0.7) if tick == 1 else Pen(), (at, top), (at, bottom))
            for y in (top - 6, bottom + 6):
                sheet.text(at, y, f"{tick:g}×" if tick >= 0.25 else f"1/{1 / tick:g}×", SMALL, 0.5)

    def _ticks(self) -> list[float]:
        def roomy(ticks: list[float]) -> bool:
            return all(self(b) - self(a) > 22 for a, b in pairwise(ticks))

        inside = ([t for t in ticks if self.low <= t <= self.high] for ticks in _ROUND_FIGURES)
        return max(filter(roomy, inside), key=len, default=[1])


def dot_key(
    page: Sheet, labels: Sequence[str], left: float, room: float, above: float = -10
) -> None:
    """What each of MARKERS stands for, in rows that end at `above`."""
    step = max(map(BODY.width, labels)) + 18
    rows = split(list(enumerate(labels)), max(1, int(room // step)))
    for row, entries in enumerate(rows):
        y = above - 10 * (len(rows) - row)
        for column, (place, text) in enumerate(entries):
            page.dot(MARKERS[place % len(MARKERS)], left + column * step + 3, y)
            page.text(left + column * step + 9, y, text)


def split(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """The fewest runs of at most `most` items, of about equal length."""
    size = math.ceil(len(items) / math.ceil(len(items) / most))
    return [items[start : start + size] for start in range(0, len(items), size)]


def fold(rows: Sequence[T], row_height: float, block_width: float) -> list[Sequence[T]]:
    """Blocks to stand side by side, so that a long list makes a page and not a ribbon."""
    blocks = max(1, round(math.sqrt(len(rows) * row_height / block_width)))
    return split(rows, max(_FEWEST_ROWS_TO_FOLD, math.ceil(len(rows) / blocks)))
