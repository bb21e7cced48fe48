"""Limits that hold a given share of texts, and not just the average one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokfair.core.errors import listed
from tokfair.features.advice.totals import Totals
from tokfair.metrics.bootstrap import Floats

_FEWEST_TEXTS_FOR_A_SPREAD = 10


@dataclass(frozen=True)
class Limit:
    """One language. Its figures are None unless the status is ok."""

    language: str
    name: str
    status: str
    premium: float | None = None
    budget: int | None = None
    characters: int | None = None
    texts: int | None = None  # of this size that the corpus holds, without overlap
    too_few: bool = False  # ...for the percentile
    thin: bool = False


@dataclass(frozen=True)
class Limits:
    tokenizer: str
    tokens: float
    percentile: float
    texts_needed: int
    languages: list[Limit]


def find_limits(
    totals: Totals, label: str, codes: Sequence[str], size: int, percentile: float
) -> Limits:
    withheld, share = totals.tokenizers[label].withheld, percentile / 100
    # The largest of n texts is above the next one n times in n + 1.
    needed = math.ceil(round(share / (1 - share), 6))

    def limit(code: str) -> Limit:
        if code in withheld:
            return Limit(code, totals.names[code], withheld[code])
        own, reference, characters = totals.passages(label, code)
        texts = int(min(len(own), reference.sum() / size, own.sum() / size))
        budget = size * _high_ratio(own, reference, reference, size, share)
        fitting = size / _high_ratio(own, characters, own, size, share)
        return Limit(
            code,
            totals.names[code],
            "ok",
            premium=totals.premium(label, code),
            budget=math.ceil(round(budget, 6)),
            characters=math.floor(round(fitting, 6)),
            texts=texts,
            too_few=texts < needed,
            thin=bool(totals.thin([code])),
        )

    return Limits(label, size, percentile, needed, [limit(code) for code in codes])


def caveats(limits: Limits, totals: Totals) -> list[str]:
    notes, size = [], limits.tokens
    if few := [limit for limit in limits.languages if limit.too_few]:
        texts = listed(f"{limit.texts:,} in {limit.name}" for limit in few)
        notes.append(
            f"The corpus is too small for percentile {limits.percentile:g} at this size, so the "
            f"figures marked * are rough. It takes {limits.texts_needed:,} texts; it has {texts}."
        )
    if totals.reference not in totals.tokenizers[limits.tokenizer].withheld:
        passage = np.median(totals.passages(limits.tokenizer, totals.reference)[0])
        if passage > 2 * size:
            notes.append(
                f"The counts are of passages of about {passage:,.0f} tokens. The wider spread of "
                f"texts of {size:,} is inferred from them."
            )
        if size > 2 * totals.reference_tokens(limits.tokenizer) / totals.documents:
            notes.append(
                f"Texts of {size:,} tokens are made by joining the corpus's shorter ones. One long "
                "text on a single subject can vary more."
            )
    return notes


def _high_ratio(above: Floats, below: Floats, lengths: Floats, size: int, share: float) -> float:
    """The ratio of `above` to `below` that holds for `share` of the texts of length `size`."""
    sums = np.pad(np.cumsum([above, below, lengths], axis=1), ((0, 0), (1, 0)))
    mean, total = above.sum() / below.sum(), lengths.sum()

    def texts_of(length: float) -> tuple[Floats, float]:
        """Each text's ratio less the mean, and how many such texts there are without overlap."""
        starts, ends = _runs(sums[2], length)
        tops, bottoms, actual = sums[:, ends] - sums[:, starts]
        # A passage cannot be cut. Its parts vary more than it does, by the root of their number.
        return (tops / bottoms - mean) * np.sqrt(
            np.maximum(actual / size, 1)
        ), total / actual.mean()

    longest = total / max(share / (1 - share), _FEWEST_TEXTS_FOR_A_SPREAD)
    excesses, texts = texts_of(min(size, longest))
    # A little above `share`, so that it holds for new texts and not just for these.
    excess = np.quantile(excesses, min(share * (texts + 1) / texts, 1), method="inverted_cdf")
    if size > longest and excesses.std():
        # Too few texts to show a percentile can still show how much the spread has narrowed.
        longer, _ = texts_of(min(size, total / _FEWEST_TEXTS_FOR_A_SPREAD))
        excess *= min(longer.std() / excesses.std(), 1)
    return float(mean + excess)


def _runs(edges: Floats, length: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """From each passage on, the run of passages that is nearest to `length`."""
    starts = np.flatnonzero(edges[:-1] + length <= edges[-1])
    wanted = edges[starts] + length
    over = np.searchsorted(edges, wanted)
    under = np.maximum(over - 1, starts + 1)
    return starts, np.where(wanted - edges[under] < edges[over] - wanted, under, over)
