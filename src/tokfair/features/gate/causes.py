"""Load both tokenizers again, to find the tokens and segments that caused a change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.core.config import Config
from tokfair.core.errors import UnavailableError
from tokfair.core.spans import Span
from tokfair.core.texts import Texts
from tokfair.corpora.corpus import Corpus
from tokfair.counting.loss import lost_characters
from tokfair.features.gate.changes import Change

_LANGUAGES = 3
_PIECES_EACH_WAY = 5
_SEGMENTS = 2
_SEGMENTS_AT_ONCE = 1000
_EXCERPT_CHARACTERS = 60


@dataclass(frozen=True)
class TokenUse:
    """A token, and how often each side used it in one language."""

    token: str | None  # None: the unknown token
    before: int
    after: int
    vocabulary: str = ""  # "added" or "removed", if only one side has it


@dataclass(frozen=True)
class ChangedSegment:
    number: int  # from 1
    before: int
    after: int
    before_split: tuple[Span, ...]
    after_split: tuple[Span, ...]
    decoded: tuple[str, str] | None = None  # excerpts of the text and of its decoded form


@dataclass(frozen=True)
class Cause:
    """The tokens and segments that explain one language's change."""

    change: Change
    pieces: tuple[TokenUse, ...]
    segments: tuple[ChangedSegment, ...]
    open_vocabulary: bool = False  # if so, showing its tokens quotes the corpus
    affected: int = 0  # the number of segments that changed

    def shown_pieces(self, *, quote: bool) -> tuple[TokenUse, ...]:
        return self.pieces if quote or not self.open_vocabulary else ()


@dataclass(frozen=True)
class _Usage:
    uses: Counter[bytes]
    tokens: NDArray[np.int64]
    lost: NDArray[np.int64]
    intact: NDArray[np.int64]  # 1 if it round-trips
    ids: NDArray[np.int64]  # a hash


def worth_explaining(changes: Sequence[Change], reference: str) -> list[Change]:
    """The largest changes, and the reference's change if that may have raised a premium."""
    moved = [c for c in changes if c.token_rise or c.lost_rise or c.subject != "tokens"]
    raised = any(change.breaks("max_premium_rise") for change in changes)
    cheaper = [c for c in moved[_LANGUAGES:] if c.language == reference and c.size < 0]
    return moved[:_LANGUAGES] + (cheaper if raised else [])


def find_causes(
    changes: Sequence[Change], before: Tokenizer, after: Tokenizer, corpus: Corpus, config: Config
) -> Iterator[Cause]:
    corpus = corpus.select([config.reference, *(change.language for change in changes)])
    corpus = corpus.normalized(config.normalize)
    corpus = corpus.joined() if config.joined else corpus
    had, has = _vocabulary(before), _vocabulary(after)
    with progress.track("Changes explained", len(changes)) as advance:
        for change in changes:
            texts = corpus.texts[change.language]
            rows = np.flatnonzero((texts.sizes > 0) & (corpus.texts[config.reference].sizes > 0))
            old, now = (_usage(tokenizer, texts, rows) for tokenizer in (before, after))
            if (old.tokens.sum(), now.tokens.sum()) != (change.before.tokens, change.after.tokens):
                raise UnavailableError("The tokenizers no longer give these counts.")
            affected = [] if config.joined else _affected(change, old, now)
            is_decoding = change.subject == "round trip"
            segments = (
                ChangedSegment(
                    row + 1,
                    int(old.tokens[row]),
                    int(now.tokens[row]),
                    *_token_excerpts(before, after, texts[row]),
                    _decoding_excerpts(after, texts[row]) if is_decoding else None,
                )
                for row in affected[:_SEGMENTS]
            )
            pieces = () if is_decoding else _pieces(old.uses, now.uses, had, has)
            is_open = before.size is None or after.size is None
            yield Cause(change, pieces, tuple(segments), is_open, len(affected))
            advance(1)


def _usage(tokenizer: Tokenizer, texts: Texts, rows: NDArray[np.intp]) -> _Usage:
    usage = _Usage(Counter(), *np.zeros((4, len(texts)), np.int64))
    for some in np.split(rows, range(_SEGMENTS_AT_ONCE, len(rows), _SEGMENTS_AT_ONCE)):
        batch = texts.take(some)
        encoded = tokenizer.encode(list(batch))
        if encoded.ids is None or encoded.pieces is None or (spelled := encoded.spelled()) is None:
            raise UnavailableError("One side has counts only.")
        usage.tokens[some], usage.lost[some] = encoded.lengths, lost_characters(batch, spelled)
        decoded = tokenizer.decode(encoded) or spelled
        usage.intact[some] = [batch.bytes_at(n) == decoded.bytes_at(n) for n in range(len(batch))]
        usage.ids[some] = [hash(tuple(row)) for row in encoded.rows()]
        for index, uses in zip(*np.unique(encoded.ids, return_counts=True), strict=True):
            usage.uses[encoded.pieces.bytes_at(index)] += int(uses)
    return usage


def _affected(change: Change, old: _Usage, new: _Usage) -> list[int]:
    """The segments that changed in the same direction as the total, largest change first."""
    moved = {
        "tokens": new.tokens - old.tokens,
        "loss": new.lost - old.lost,
        "round trip": old.intact - new.intact,
        "ids": (old.ids != new.ids).astype(np.int64),
    }[change.subject]
    moved = moved * np.sign(moved.sum())
    return [int(row) for row in np.argsort(-moved, kind="stable") if moved[row] > 0]


def _vocabulary(tokenizer: Tokenizer) -> set[bytes] | None:
    pieces = tokenizer.pieces
    return None if pieces is None else {pieces.data[a:b] for a, b in pieces.bounds()}


def _pieces(
    old: Counter[bytes], new: Counter[bytes], had: set[bytes] | None, has: set[bytes] | None
) -> tuple[TokenUse, ...]:
    def vocabulary(piece: bytes) -> str:
        if not piece or had is None or has is None:
            return ""
        return "removed" if piece not in has else "added" if piece not in had else ""

    def most(counter: Counter[bytes]) -> list[bytes]:
        return sorted(counter, key=lambda piece: (-counter[piece], piece))[:_PIECES_EACH_WAY]

    return tuple(
        TokenUse(p.decode(errors="backslashreplace") or None, old[p], new[p], vocabulary(p))
        for p in (*most(old - new), *most(new - old))
    )


def _token_excerpts(
    before: Tokenizer, after: Tokenizer, text: str
) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """Both tokenizations of a text, from just before the place where they differ."""
    old, new = ((each.encode([text]).spans([text]) or [[]])[0] for each in (before, after))
    start = max(0, first_difference(old, new) - 2)
    return _spans_from(old, start), _spans_from(new, start)


def _decoding_excerpts(tokenizer: Tokenizer, text: str) -> tuple[str, str]:
    """The text and what its ids decode to, quoted so that a space at either end is visible."""
    decoded = tokenizer.decode(tokenizer.encode([text]))
    returned = "" if decoded is None else decoded.data.decode(errors="replace")
    start = max(0, first_difference(text, returned) - _EXCERPT_CHARACTERS // 4)
    stop = start + _EXCERPT_CHARACTERS

    def excerpt(whole: str) -> str:
        return f'"{"…" * bool(start)}{whole[start:stop]}{"…" * bool(whole[stop:])}"'

    return excerpt(text), excerpt(returned)


def first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    if one == other:
        return 0
    differing = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _spans_from(whole: list[Span], start: int) -> tuple[Span, ...]:
    shown, room = [Span("…", 0)] * bool(start), _EXCERPT_CHARACTERS
    for span in whole[start:]:
        if room <= 0:
            return (*shown, Span("…", 0))
        shown.append(replace(span, text=span.text[: room + _EXCERPT_CHARACTERS]))
        room -= len(span.text)
    return tuple(shown)
