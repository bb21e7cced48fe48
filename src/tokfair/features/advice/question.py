"""Resolve what the user asked about: the counts, the languages' shares and the tokenizers."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from tokfair.core import languages
from tokfair.core.errors import InputError, unknown_name
from tokfair.core.files import StrPath, user_path
from tokfair.features.advice import leaderboard
from tokfair.features.advice.totals import Totals, sum_up
from tokfair.sources import catalog, model_names

if TYPE_CHECKING:
    from tokfair.result import Result


Mix: TypeAlias = str | Iterable[str] | Mapping[str, float] | Iterable[tuple[str, float]]
ResultOrPath: TypeAlias = "Result | StrPath | None"


_MEASURE_IT = "`tokfair run -t {} -o DIR`, then add --result DIR."


def resolve(words: Iterable[str], result: ResultOrPath) -> tuple[Totals, dict[str, float]]:
    """Return the counts, with notes about the given languages, and each language's share."""
    totals = _open_totals(result)
    asked = [_split(word, totals) for word in words]
    shares = _shares(asked, totals)
    low_sample = [
        f"{totals.names[code]} has a low sample: only {totals.segments[code]:,} of the "
        f"{totals.segments[totals.reference]:,} segments. Do not rely on its figures."
        for code in totals.low_sample(shares or totals.names)
    ]
    taken = languages.choices([name for name, _ in asked], totals.names)
    return totals.with_notes(*taken, *low_sample), shares


def _open_totals(result: ResultOrPath) -> Totals:
    if result is None:
        return leaderboard.load()
    from tokfair.result import Result, load

    if not isinstance(result, Result | str | os.PathLike):
        raise InputError(f"Give a result or its folder, not a {type(result).__name__}.")

    return sum_up(load(user_path(result)) if isinstance(result, str | os.PathLike) else result)


def _split(word: str, totals: Totals) -> tuple[str, float | None]:
    name, equals, weight = word.rpartition("=")
    return (name, _weight(weight, word)) if equals and word not in totals.names else (word, None)


def _shares(asked: list[tuple[str, float | None]], totals: Totals) -> dict[str, float]:
    """Shares that add up to one. Varieties that the corpus does not distinguish are merged."""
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


def find_label(name: str, totals: Totals) -> str:
    """The label of the tokenizer with this label, catalogue name or model name."""
    if name in totals.tokenizers:
        return name
    labels = [label for label in totals.tokenizers if label.casefold() == name.casefold()]
    if label := labels[0] if len(labels) == 1 else label_of_model(name, totals):
        return label
    is_served = model_names.family(model_names.bare(name)) in ("claude", "gemini")
    if catalog.find_tokenizer(name) or is_served:
        raise unmeasured(name, totals)
    hint = f"These were measured: {', '.join(totals.tokenizers)}. Measure another with "
    raise unknown_name("tokenizer", name, totals.tokenizers, hint + _MEASURE_IT.format("TOKENIZER"))


def label_of_model(model: str, totals: Totals) -> str | None:
    """The service that counted for exactly this model, or else its tokenizer in the catalogue."""
    entry, counted = catalog.find_tokenizer(model), totals.tokenizers.items()
    served = [label for label, one in counted if one.served_model == model]
    catalogued = [label for label, one in counted if entry and one.catalog == entry.name]
    return next(iter(served + catalogued), None)


def unmeasured(model: str, totals: Totals, flag: str = "-t TOKENIZER") -> InputError:
    """The error for a model whose tokenizer is not in these counts."""
    if entry := catalog.find_tokenizer(model):
        return InputError(
            f"The tokenizer of {model} is {entry.name}, which was not measured on "
            f"{totals.corpus}. Measure it with {_MEASURE_IT.format(entry.name)}"
        )
    unknown = catalog.unknown_tokenizer(model, "tokfair does not guess.")
    return InputError(
        f"{unknown} To measure a tokenizer, use {_MEASURE_IT.format('...')} "
        f"If you know that it is in `tokfair list`, give {flag}."
    )
