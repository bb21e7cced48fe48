"""A line's worth of a segment, from just before the place where two versions of it part."""

from collections.abc import Sequence
from dataclasses import replace

from tokfair.backends import Tokenizer
from tokfair.core.spans import Span

_CHARACTERS = 60


def splits(
    before: Tokenizer, after: Tokenizer, text: str
) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    old, new = ((each.encode([text]).spans([text]) or [[]])[0] for each in (before, after))
    start = max(0, _agreed(old, new) - 2)
    return _from(old, start), _from(new, start)


def decoding(tokenizer: Tokenizer, text: str) -> tuple[str, str]:
    """The text, and what its ids decode to. In quotation marks, so that a space at an end shows."""
    decoded = tokenizer.decode(tokenizer.encode([text]))
    returned = "" if decoded is None else decoded.data.decode(errors="replace")
    start = max(0, _agreed(text, returned) - _CHARACTERS // 4)
    stop = start + _CHARACTERS

    def excerpt(whole: str) -> str:
        return f'"{"…" * bool(start)}{whole[start:stop]}{"…" * bool(whole[stop:])}"'

    return excerpt(text), excerpt(returned)


def _agreed(one: Sequence[object], other: Sequence[object]) -> int:
    if one == other:
        return 0
    parted = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(parted, min(len(one), len(other)))


def _from(whole: list[Span], start: int) -> tuple[Span, ...]:
    shown, room = [Span("…", 0)] * bool(start), _CHARACTERS
    for span in whole[start:]:
        if room <= 0:
            return (*shown, Span("…", 0))
        shown.append(replace(span, text=span.text[: room + _CHARACTERS]))
        room -= len(span.text)
    return tuple(shown)
