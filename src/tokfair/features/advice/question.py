"""What a user asks about: which counts, and which languages in what shares."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

from tokfair.core import languages
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.features.advice import leaderboard
from tokfair.features.advice.options import MAX_AMOUNT
from tokfair.features.advice.totals import Totals

if TYPE_CHECKING:
    from tokfair.result import Result

Mix: TypeAlias = str | Iterable[str] | Mapping[str, float] | Iterable[tuple[str, float]]
ResultOrPath: TypeAlias = "Result | StrPath | None"


def ask(words: Iterable[str], result: ResultOrPath) -> tuple[Totals, dict[str, float]]:
    """The counts, with notes on the languages that were asked for; and each one's share."""
    totals = _open_totals(result)
    asked = [_split(word, totals) for word in words]
    shares = _shares(asked, totals)
    thin = [
        f"{totals.names[code]} is thin: it has {totals.segments[code]:,} of the "
        f"{totals.segments[totals.reference]:,} segments, too few to rely on."
        for code in totals.thin(shares or totals.names)
    ]
    taken = languages.choices([name for name, _ in asked], totals.names)
    return totals.noting(*taken, *thin), shares


def _open_totals(result: ResultOrPath) -> Totals:
    """A result's, or else the leaderboard's, which need no pandas."""
    if result is None:
        return leaderboard.load()
    from tokfair.features.advice.summing import sum_up
    from tokfair.result import Result, load

    if not isinstance(result, Result | str | os.PathLike):
        raise InputError(f"Give a result or its folder, not a {type(result).__name__}.")

    return sum_up(load(user_path(result)) if isinstance(result, str | os.PathLike) else result)


def check_amounts(least: int, **amounts: Any) -> None:
    for name, amount in amounts.items():
        if amount is not None and not (
            isinstance(amount, Real) and least <= float(amount) <= MAX_AMOUNT
        ):
            raise InputError(f"--{name.replace('_', '-')} must be from {least} to {MAX_AMOUNT:,}.")


def _split(word: str, totals: Totals) -> tuple[str, float | None]:
    name, equals, weight = word.rpartition("=")
    return (name, _weight(weight, word)) if equals and word not in totals.names else (word, None)


def _shares(asked: list[tuple[str, float | None]], totals: Totals) -> dict[str, float]:
    """They add up to one. Two varieties that the corpus does not tell apart are added together."""
    if len({weight is None for _, weight in asked}) > 1:
        raise InputError("Give a share for every language, as in hi=60 en=40, or for none.")
    largest = max((weight or 1 for _, weight in asked), default=1)
    parts: dict[str, float] = {}
    seen = set()
    for name, weight in asked:
        code = languages.find(name, totals.names)
        tag = languages.parse(name)
        if (variety := (code, tag and tag.region)) in seen:
            raise InputError(f"{totals.names[code]} is given twice. Add its shares together.")
        seen.add(variety)
        parts[code] = parts.get(code, 0) + (weight or 1) / largest
    return {code: part / sum(parts.values()) for code, part in parts.items()}


def _weight(text: str, word: str) -> float:
    try:
        weight = float(text.removesuffix("%"))
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise InputError(f"The share in {word!r} must be a number above zero, as in hi=60.")
    return weight
