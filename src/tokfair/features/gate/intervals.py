"""Would a change hold on other text? Both sides are resampled on the same documents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tokfair.features.gate.changes import Change
from tokfair.metrics.bootstrap import Floats, interval
from tokfair.result import Result


def with_intervals(
    changes: Sequence[Change], old: Result, new: Result, labels: tuple[str, str]
) -> list[Change]:
    counts, reference = new.arrays, new.reference
    before, after = old.arrays.cells[labels[0]], counts.cells[labels[1]]
    codes = [change.language for change in changes]

    def by_document(values: Sequence[Any]) -> Floats:
        """A column per language, of the segments that it shares with the reference."""
        shared = (counts.shared(code, reference) for code in codes)
        columns = zip(values, shared, strict=True)
        return np.column_stack([counts.by_document(value * mask) for value, mask in columns])

    def statistic(cells: Any, name: str, language: str | None = None) -> Floats:
        arrays = (getattr(cells[language or code], name) for code in codes)
        return by_document([0 if array is None else array for array in arrays])

    ratios = new.bootstrap.ratios  # every call makes the same draws
    own = ratios(statistic(after, "tokens"), statistic(before, "tokens"))
    base = ratios(statistic(after, "tokens", reference), statistic(before, "tokens", reference))
    characters = by_document([counts.sizes[code]["non_space"] for code in codes])
    segments = by_document([1] * len(codes))
    fallen = statistic(before, "round_trip") - statistic(after, "round_trip")
    bounds = {
        "round_trip_fall": interval(ratios(fallen, segments)),
        "token_rise": interval(own - 1),
        "premium_rise": interval(own / np.where(base > 0, base, np.nan) - 1),
        "lost_rise": interval(
            ratios(statistic(after, "lost") - statistic(before, "lost"), characters)
        ),
    }
    return [
        replace(
            change,
            intervals={
                rise: (float(low[index]), float(high[index]))
                for rise, (low, high) in bounds.items()
                if getattr(change, rise) is not None and not np.isnan(low[index])
            },
        )
        for index, change in enumerate(changes)
    ]
