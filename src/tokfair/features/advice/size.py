"""`tokfair.size`: token budgets and chunk sizes that hold most texts, not only the average one."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core.display import NOTHING, Table, number
from tokfair.core.errors import InputError, listed
from tokfair.features.advice import question
from tokfair.features.advice.answer import Advice, flat_table, language_text, say
from tokfair.features.advice.options import SizeOptions
from tokfair.features.advice.question import Mix, ResultOrPath, find_label
from tokfair.features.advice.totals import Totals
from tokfair.metrics.bootstrap import Floats

if TYPE_CHECKING:
    import pandas as pd


_FEWEST_TEXTS_FOR_A_SPREAD = 10


@dataclass(frozen=True)
class Limit:
    """The limits for one language. The numbers are None unless the status is ok."""

    language: str
    name: str
    status: str
    premium: float | None = None
    budget: int | None = None
    characters: int | None = None
    texts: int | None = None  # how many texts of this size the corpus holds, without overlap
    too_few: bool = False  # whether there are too few texts for the percentile
    thin: bool = False


@dataclass(frozen=True)
class SizeLimits:
    tokenizer: str
    tokens: float
    percentile: float
    texts_needed: int
    languages: list[Limit]


@dataclass(frozen=True, eq=False, repr=False)
class SizeAdvice(Advice):
    _limits: SizeLimits
    _needed: list[str]

    @property
    def table(self) -> "pd.DataFrame":
        """A row per language, with its `premium`, `budget` and `characters`."""
        return flat_table(self._limits.languages)

    def as_json(self) -> dict[str, Any]:
        return self._totals.provenance() | asdict(self._limits)

    def print(self) -> None:
        _print_limits(self._limits, self._totals)

    @property
    def exit_status(self) -> int:
        withheld = self._totals.tokenizers[self._limits.tokenizer].withheld
        return 3 if withheld.keys() & self._needed else 0


def size(
    languages: Mix = (),
    *,
    tokenizer: str | None = None,
    model: str | None = None,
    tokens: float = 500,
    percentile: float = 99,
    result: ResultOrPath = None,
) -> SizeAdvice:
    """Find limits that hold `percentile` percent of texts, in these languages (default: all).

    `budget` is the number of tokens for a text that takes `tokens` in the reference language.
    `characters` is how many characters fit in `tokens`. Give either `tokenizer` or `model`. The
    counts are the leaderboard's, unless `result` is a run of your own or its folder.
    """
    options = SizeOptions.of(locals())
    if options.tokenizer and options.model:
        raise InputError("Give a tokenizer or a model, not both.")
    tokenizer = options.tokenizer or options.model
    totals, mix = question.resolve(options.languages, options.result)
    if tokenizer is None and len(totals.tokenizers) > 1:
        raise InputError("Name a model or a tokenizer, as in -t gpt-4o.")
    label = find_label(tokenizer or next(iter(totals.tokenizers)), totals)
    found = find_limits(
        totals, label, list(mix or totals.names), options.tokens, options.percentile
    )
    return SizeAdvice(totals.with_notes(*_notes(found, totals)), found, [*mix, totals.reference])


def find_limits(
    totals: Totals, label: str, codes: Sequence[str], size: float, percentile: float
) -> SizeLimits:
    withheld, share = totals.tokenizers[label].withheld, percentile / 100
    # A new text is shorter than the longest of n texts with probability n / (n + 1).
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
            thin=bool(totals.low_sample([code])),
        )

    return SizeLimits(label, size, percentile, needed, [limit(code) for code in codes])


def _notes(limits: SizeLimits, totals: Totals) -> list[str]:
    notes, size = [], limits.tokens
    if few := [limit for limit in limits.languages if limit.too_few]:
        texts = listed(f"{limit.texts:,} in {limit.name}" for limit in few)
        notes.append(
            f"The corpus is too small for percentile {limits.percentile:g} at this size, so the "
            f"figures marked * are rough. That needs {limits.texts_needed:,} texts, and the "
            f"corpus has {texts}."
        )
    if totals.reference not in totals.tokenizers[limits.tokenizer].withheld:
        passage = np.median(totals.passages(limits.tokenizer, totals.reference)[0])
        if passage > 2 * size:
            notes.append(
                f"The counts come from passages of about {passage:,.0f} tokens. The wider spread "
                f"of texts of {size:,} is inferred from them."
            )
        if size > 2 * totals.reference_tokens(limits.tokenizer) / totals.documents:
            notes.append(
                f"Texts of {size:,} tokens are made by joining the corpus's shorter ones. One long "
                "text on a single subject can vary more."
            )
    return notes


def _high_ratio(above: Floats, below: Floats, lengths: Floats, size: float, share: float) -> float:
    """The ratio of `above` to `below` that holds for `share` of the texts of length `size`."""
    sums = np.pad(np.cumsum([above, below, lengths], axis=1), ((0, 0), (1, 0)))
    mean, total = above.sum() / below.sum(), lengths.sum()

    def texts_of(length: float) -> tuple[Floats, float]:
        """Each text's ratio minus the mean, and how many such texts fit without overlap."""
        starts, ends = _runs(sums[2], length)
        tops, bottoms, actual = sums[:, ends] - sums[:, starts]
        # A passage cannot be split, so assume that each of n parts would vary sqrt(n) times more.
        widening = np.sqrt(np.maximum(actual / size, 1))
        return (tops / bottoms - mean) * widening, total / actual.mean()

    longest = total / max(share / (1 - share), _FEWEST_TEXTS_FOR_A_SPREAD)
    excesses, texts = texts_of(min(size, longest))
    # Slightly above `share`, so that the limit also holds for new texts.
    excess = np.quantile(excesses, min(share * (texts + 1) / texts, 1), method="inverted_cdf")
    if size > longest and excesses.std():
        # There are too few long texts for a percentile, but enough for a standard deviation.
        longer, _ = texts_of(min(size, total / _FEWEST_TEXTS_FOR_A_SPREAD))
        excess *= min(longer.std() / excesses.std(), 1)
    return float(mean + excess)


def _runs(edges: Floats, length: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each starting passage, the run of passages whose total is nearest to `length`."""
    starts = np.flatnonzero(edges[:-1] + length <= edges[-1])
    wanted = edges[starts] + length
    over = np.searchsorted(edges, wanted)
    under = np.maximum(over - 1, starts + 1)
    return starts, np.where(wanted - edges[under] < edges[over] - wanted, under, over)


def _print_limits(limits: SizeLimits, totals: Totals) -> None:
    size, share = limits.tokens, f"{limits.percentile:g}%"
    reference = totals.names[totals.reference]
    say(f"Limits under {limits.tokenizer} that hold {share} of texts like the corpus's.", "")
    Table(
        ["Language", "Premium", "Average", "Budget", "Characters"],
        [_cells(limit, size, totals) for limit in limits.languages],
    ).print()
    say(
        "",
        f"Average: tokens for a text that takes {size:,} in {reference}. About half need more.",
        f"Budget: tokens that hold {share} of those texts. Set max_tokens from this.",
        f"Characters: how many fit in {size:,} tokens, in {share} of texts. Size chunks by this.",
    )
    if faulty := [limit.name for limit in limits.languages if limit.status != "ok"]:
        say(f"No figures for {listed(faulty)}: {limits.tokenizer} loses their text, or failed.")
    say(*totals.basis())


def _cells(limit: Limit, size: float, totals: Totals) -> list[str]:
    mark = "*" if limit.too_few else ""
    figures = [NOTHING if n is None else f"{n:,}{mark}" for n in (limit.budget, limit.characters)]
    return [
        language_text(limit.language, totals),
        number(limit.premium) if limit.premium else limit.status,
        number(limit.premium and limit.premium * size, ",.0f"),
        *figures,
    ]
