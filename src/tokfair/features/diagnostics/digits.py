"""How a tokenizer groups the digits of a number."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from tokfair.backends import Tokenizer
from tokfair.core.spans import Span
from tokfair.features.diagnostics.damage import lost_in

ZEROS = {
    "ASCII": "0",
    "Arabic-Indic": "٠",
    "Persian": "۰",
    "Devanagari": "०",
    "Bengali": "০",
    "Thai": "๐",
    "Myanmar": "၀",
}
LENGTHS, _PER_LENGTH = range(4, 13), 20

_REGULAR = 0.95  # of the numbers must follow a rule


@dataclass(frozen=True)
class Digits:
    """A tokenizer that loses digits has the grouping `lost`, and no figures."""

    grouping: str | None = None
    group_size: int | None = None
    place_value: float | None = None  # the share of numbers in which no token spans a thousand
    tokens_per_digit: float | None = None
    example: list[str] | None = None  # 1234567890


def probe_digits(tokenizer: Tokenizer, zero: str, seed: int) -> Digits:
    draw = random.Random(seed)
    values = [draw.randrange(10 ** (n - 1), 10**n) for n in LENGTHS for _ in range(_PER_LENGTH)]
    script = {ord("0") + digit: ord(zero) + digit for digit in range(10)}
    numbers = [str(value).translate(script) for value in values]
    encoded = tokenizer.encode(numbers)
    lost, cut = lost_in(numbers, encoded), encoded.spans(numbers)
    if lost is not None and lost.any():
        return Digits("lost")
    digits = sum(map(len, numbers))
    if cut is None:
        return Digits(tokens_per_digit=int(encoded.lengths.sum()) / digits)
    spans = [span for number in cut for span in number if _digits(span)]
    groups = [[count for span in number if (count := _digits(span))] for number in cut]
    in_bytes = sum(_digits(span) for span in spans if span.tokens > 1) > digits / 2
    example = ["1234567890".translate(script)]
    shown = (tokenizer.encode(example).spans(example) or [[]])[0]
    return Digits(
        *(("bytes", None) if in_bytes else grouping(groups)),
        sum(map(fits_place_value, groups)) / len(groups),
        sum(span.tokens for span in spans) / digits,
        [span.text.strip() for span in shown if _digits(span)],
    )


def grouping(numbers: Sequence[list[int]]) -> tuple[str, int | None]:
    """The rule that these groups of digits follow, and the size of a full group."""
    if sum(len(groups) == 1 for groups in numbers) >= _REGULAR * len(numbers):
        return "whole", None
    for size in range(1, max(LENGTHS)):
        for rule, way in (("left to right", 1), ("right to left", -1)):
            regular = sum(groups[::way] == _filled(sum(groups), size) for groups in numbers)
            if regular >= _REGULAR * len(numbers):
                return "single" if size == 1 else rule, size
    return "irregular", None


def fits_place_value(groups: list[int]) -> bool:
    """Whether a token ends wherever a thousands separator would stand."""
    return set(range(3, sum(groups), 3)) <= set(accumulate(reversed(groups)))


def _filled(digits: int, size: int) -> list[int]:
    return [min(size, digits - start) for start in range(0, digits, size)]


def _digits(span: Span) -> int:
    return sum(map(str.isdecimal, span.text))
