"""What the answers of `rank`, `cost` and `size` share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tokfair.core.display import NOTHING, printable
from tokfair.features.advice.estimate import Estimate
from tokfair.features.advice.totals import Totals
from tokfair.output.answer import Answer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Answer):
    _totals: Totals

    @property
    def basis(self) -> list[str]:
        return self._totals.basis()


def flat_table(rows: Sequence[Any], without: Sequence[str] = ()) -> "pd.DataFrame":
    """A column per field. An estimate takes three: `NAME`, `NAME_low` and `NAME_high`."""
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
    return totals.names[code] + (" (thin)" if totals.thin([code]) else "")


def winners(names: Sequence[str]) -> str:
    return ", ".join(names) + (" (a tie)" if names[1:] else "")


def place(rank: int | None, ranks: Sequence[int | None]) -> str:
    return f"{rank}{'=' if ranks.count(rank) > 1 else ''}"


def excess(percent: Estimate | None, form: str = "+z.1f") -> str:
    return percent.text(form, after="%") if percent and percent.value else NOTHING


def column_format(amounts: Iterable[Estimate | None], fewest_decimals: int = 2) -> str:
    """One format for a column, which shows three digits of its smallest figure."""
    smallest = min((amount.value for amount in amounts if amount and amount.value), default=1)
    decimals = 2 - math.floor(math.log10(smallest))
    return f",.{max(decimals, 2) if decimals > 0 else fewest_decimals}f"


def cell(figure: Estimate | None, form: str, before: str = "", after: str = "") -> str:
    return figure.text(form, before, after) if figure else NOTHING
