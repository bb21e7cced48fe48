"""Figures that come as rows: first the measured value, then its value in each draw."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np

from tokfair.metrics.bootstrap import Floats, interval
from tokfair.metrics.significance import holm, p_value, stands


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float | None = None  # None where the corpus has too few documents to draw
    high: float | None = None

    @classmethod
    def of(cls, rows: Floats) -> "Estimate":
        if np.isnan(rows[1:]).all():
            return cls(float(rows[0]))
        return cls(float(rows[0]), *interval(rows[1:]).tolist())

    def text(self, form: str, before: str = "", after: str = "") -> str:
        shown = f"{before}{self.value:{form}}{after}"
        if self.low is None:
            return shown
        low, high = (format(end, form.removeprefix("+")) for end in (self.low, self.high))
        return shown if low == high else f"{shown} ({low}{' to ' if self.low < 0 else '–'}{high})"


def places(figures: Mapping[str, Floats]) -> dict[str, int]:
    """Lowest first. A place is one more than the number that are surely lower, by Holm's rule."""
    order = sorted(figures, key=lambda name: figures[name][0])
    pairs = list(combinations(order, 2))
    differences = (figures[high] - figures[low] for low, high in pairs)
    p = np.array([p_value(rows[0], rows[1:]) for rows in differences])
    beaten = Counter(high for _, high in compress(pairs, stands(holm(p))))
    return {name: 1 + beaten[name] for name in order}
