"""What the answers of `rank`, `cost` and `size` share: estimates, ranks and formatting."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress
from typing import TYPE_CHECKING, Any

import numpy as np

from tokfair.core.display import NOTHING, printable
from tokfair.features.advice.totals import Totals
from tokfair.metrics.bootstrap import Floats, holm, interval, p_value, stands
from tokfair.output.answer import Answer

if TYPE_CHECKING:
    import pandas as pd


INTERVALS = "Brackets give the 95% interval, for text like the corpus's."


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float | None = None  # None if the corpus has too few documents to resample
    high: float | None = None

    @classmethod
    def of(cls, rows: Floats) -> "Estimate":
        """`rows` holds the measured value first, and then its value in each bootstrap draw."""
        if np.isnan(rows[1:]).all():
            return cls(float(rows[0]))
        return cls(float(rows[0]), *interval(rows[1:]).tolist())

    def text(self, form: str, before: str = "", after: str = "") -> str:
        shown = f"{before}{self.value:{form}}{after}"
        if self.low is None:
            return shown
        low, high = (format(end, form.removeprefix("+")) for end in (self.low, self.high))
        return shown if low == high else f"{shown} ({low}{' to ' if self.low < 0 else '–'}{high})"


def rank_with_ties(figures: Mapping[str, Floats]) -> dict[str, int]:
    """Ranks, lowest first: one more than the number that are significantly lower (Holm's rule)."""
    order = sorted(figures, key=lambda name: figures[name][0])
    pairs = list(combinations(order, 2))
    differences = (figures[high] - figures[low] for low, high in pairs)
    p = np.array([p_value(rows[0], rows[1:]) for rows in differences])
    beaten = Counter(high for _, high in compress(pairs, stands(holm(p))))
    return {name: 1 + beaten[name] for name in order}


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Answer):
    _totals: Totals

    @property
    def basis(self) -> list[str]:
        return self._totals.basis()


def flat_table(rows: Sequence[Any], without: Sequence[str] = ()) -> "pd.DataFrame":
    """A column per field. An estimate gets three columns: `NAME`, `NAME_low` and `NAME_high`."""
    import pandas as pd

    columns: dict[str, list[Any]] = {}
    for name in [name for row in rows[:1] for name in vars(row) if name not in without]:
        values = [getattr(row, name) for row in rows]
        if not any(isinstance(value, Estimate) for value in values):
            columns[name] = values
            continue
        for end, part in (("", "value"), ("_low", "low"), ("_high", "high")):
            columns[name + end] = [getattr(value, part, None) for value in values]
    return pd.DataFrame(columns)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def mix_text(mix: Mapping[str, float], totals: Totals) -> str:
    if len(mix) == 1:
        return totals.names[next(iter(mix))]
    return ", ".join(f"{100 * share:.3g}% {totals.names[code]}" for code, share in mix.items())


def language_text(code: str, totals: Totals) -> str:
    return totals.names[code] + (" (low sample)" if totals.low_sample([code]) else "")


def winners_text(names: Sequence[str]) -> str:
    return ", ".join(names) + (" (a tie)" if names[1:] else "")


def rank_text(rank: int | None, ranks: Sequence[int | None]) -> str:
    return f"{rank}{'=' if ranks.count(rank) > 1 else ''}"


def excess_text(percent: Estimate | None, form: str = "+z.1f") -> str:
    return percent.text(form, after="%") if percent and percent.value else NOTHING


def column_format(amounts: Iterable[Estimate | None], fewest_decimals: int = 2) -> str:
    """One format for a whole column, which shows three digits of its smallest number."""
    smallest = min((amount.value for amount in amounts if amount and amount.value), default=1)
    decimals = 2 - math.floor(math.log10(smallest))
    return f",.{max(decimals, 2) if decimals > 0 else fewest_decimals}f"


def estimate_text(figure: Estimate | None, form: str, before: str = "", after: str = "") -> str:
    return figure.text(form, before, after) if figure else NOTHING
