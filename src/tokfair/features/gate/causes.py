"""Load both tokenizers again, to find the tokens and segments behind a change."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.core.errors import TokfairError, UnavailableError
from tokfair.core.texts import Texts
from tokfair.counting.loss import lost_characters
from tokfair.features.gate import excerpts
from tokfair.features.gate.changes import Change
from tokfair.features.gate.judgement import Cause, Comparison, Judgement, Segment, TokenUse
from tokfair.features.gate.measurer import Measurer
from tokfair.features.gate.sides import Side

_LANGUAGES = 3
_PIECES_EACH_WAY = 5
_SEGMENTS = 2
_SEGMENTS_AT_ONCE = 1000


@dataclass(frozen=True)
class _Usage:
    uses: Counter[bytes]
    tokens: NDArray[np.int64]
    lost: NDArray[np.int64]
    intact: NDArray[np.int64]  # 1 if it round-trips
    ids: NDArray[np.int64]  # a hash


def with_causes(verdict: Judgement, old: Side, new: Side, measurer: Measurer) -> Judgement:
    """Where a tokenizer or the corpus is not to be had, a note says so. The verdict stands."""
    comparisons, notes, quotable = [], list(verdict.notes), measurer.config.examples
    for pair in verdict.comparisons:
        causes: tuple[Cause, ...] = ()
        if changes := _worth_explaining(pair, new.snapshot.config.reference):
            try:
                before, after = old.tokenizer(pair.baseline), new.tokenizer(pair.candidate)
                measurer.require_same_text(old.snapshot)
                causes = tuple(_causes(changes, before, after, new, measurer))
                quotable = True if quotable is None and measurer.corpus.quotable else quotable
            except (TokfairError, OSError) as error:
                notes.append(f"{pair.title}: the tokens behind the change are not shown. {error}")
        comparisons.append(replace(pair, causes=causes))
    return replace(verdict, notes=tuple(notes), comparisons=tuple(comparisons), quotable=quotable)


def _worth_explaining(pair: Comparison, reference: str) -> list[Change]:
    """The largest changes; and the reference's, if it may be what raised a premium."""
    moved = [c for c in pair.changes if c.token_rise or c.lost_rise or c.subject != "tokens"]
    raised = any(change.breaks("max_premium_rise") for change in pair.changes)
    cheaper = [c for c in moved[_LANGUAGES:] if c.language == reference and c.size < 0]
    return moved[:_LANGUAGES] + (cheaper if raised else [])


def _causes(
    changes: Sequence[Change], before: Tokenizer, after: Tokenizer, new: Side, measurer: Measurer
) -> Iterator[Cause]:
    config = new.snapshot.config
    corpus = measurer.corpus.select([config.reference, *(change.language for change in changes)])
    corpus = corpus.normalized(config.normalize)
    corpus = corpus.joined() if config.joined else corpus
    had, has = _vocabulary(before), _vocabulary(after)
    with progress.track("Changes explained", len(changes)) as advance:
        for change in changes:
            texts = corpus.texts[change.language]
            rows = np.flatnonzero((texts.sizes > 0) & (corpus.texts[config.reference].sizes > 0))
            old, now = (_usage(tokenizer, texts, rows) for tokenizer in (before, after))
            if (old.tokens.sum(), now.tokens.sum()) != (change.before.tokens, change.after.tokens):
                raise UnavailableError("Loaded again, the tokenizers no longer give these counts.")
            affected = [] if config.joined else _affected(change, old, now)
            is_decoding = change.subject == "round trip"
            segments = (
                Segment(
                    row + 1,
                    int(old.tokens[row]),
                    int(now.tokens[row]),
                    *excerpts.splits(before, after, texts[row]),
                    excerpts.decoding(after, texts[row]) if is_decoding else None,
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
            raise UnavailableError("A side does not tell its tokens.")
        usage.tokens[some], usage.lost[some] = encoded.lengths, lost_characters(batch, spelled)
        decoded = tokenizer.decode(encoded) or spelled
        usage.intact[some] = [batch.bytes_at(n) == decoded.bytes_at(n) for n in range(len(batch))]
        usage.ids[some] = [hash(tuple(row)) for row in encoded.rows()]
        for index, uses in zip(*np.unique(encoded.ids, return_counts=True), strict=True):
            usage.uses[encoded.pieces.bytes_at(index)] += int(uses)
    return usage


def _affected(change: Change, old: _Usage, new: _Usage) -> list[int]:
    """The segments that moved as the whole did, those that moved most first."""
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
