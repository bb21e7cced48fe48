"""What one language's tokens are made of: the evidence behind its premium."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from tokfair.backends import Tokenizer
from tokfair.core.languages import has_spaces
from tokfair.core.spans import Span
from tokfair.core.texts import Texts
from tokfair.corpora.characters import unicode_scripts
from tokfair.counting.loss import lost_by_character, lost_characters

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
_MARK = regex.compile(r"\p{M}")


@dataclass(frozen=True)
class Cost:
    text: str
    times: int
    tokens: int  # over all those times


@dataclass(frozen=True)
class Loss:
    text: str
    times: int


@dataclass(frozen=True)
class Evidence:
    segments: int
    fragments: float  # the share of tokens that are not whole characters
    cut_at_marks: float | None  # the share of the floor that goes if combining marks do
    costly_words: list[Cost]
    costly_characters: list[Cost]
    lost_words: list[Loss]
    lost_characters: list[Loss]


def script_entries(tokenizer: Tokenizer, script: str) -> int | None:
    """Entries that hold a whole letter or mark of the script. Special tokens count as Latin."""
    names = "".join(rf"\p{{Script={name}}}" for name in unicode_scripts(script))
    try:
        letter = regex.compile(rf"(?=[\p{{L}}\p{{M}}])[{names}]")
    except regex.error:  # ISO 15924 has scripts that Unicode has not
        return None
    if (pieces := tokenizer.pieces) is None or script == "Zyyy":
        return None
    entries = (pieces.data[start:end].decode(errors="ignore") for start, end in pieces.bounds())
    return sum(letter.search(entry) is not None for entry in entries)


def gather(tokenizer: Tokenizer, segments: Sequence[str], script: str, top: int) -> Evidence | None:
    """None if the tokenizer does not tell what its tokens spell."""
    encoded = tokenizer.encode(segments)
    cut, spelled = encoded.spans(segments), encoded.spelled()
    if cut is None or spelled is None or encoded.ids is None or encoded.pieces is None:
        return None
    ids, times = np.unique(encoded.ids, return_counts=True)
    broken = np.array([not _is_whole(encoded.pieces.bytes_at(index)) for index in ids], np.bool_)
    costly, unknown = _words(cut) if has_spaces(script) else ([], Counter())
    lost: Counter[str] = Counter()
    for row in np.flatnonzero(lost_characters(Texts.of(segments), spelled)).tolist():
        lost.update(lost_by_character(segments[row], spelled.bytes_at(row)))
    floor = tokenizer.floor(segments, encoded)
    return Evidence(
        len(segments),
        int(times[broken].sum()) / max(len(encoded.ids), 1),
        None if floor is None else _cut_at_marks(tokenizer, segments, int(floor.sum())),
        _dearest(costly, top),
        _dearest(_characters(encoded.pieces.take(encoded.ids)), top),
        [Loss(*pair) for pair in unknown.most_common(top)],
        [Loss(*pair) for pair in lost.most_common(top)],
    )


def _is_whole(piece: bytes) -> bool:
    return piece.decode(errors="ignore").encode() == piece


def _dearest(costs: list[Cost], top: int) -> list[Cost]:
    """By the tokens that an entry of its own would save."""
    wasteful = (cost for cost in costs if cost.tokens > cost.times)
    return sorted(wasteful, key=lambda cost: (cost.times - cost.tokens, cost.text))[:top]


def _words(segments: list[list[Span]]) -> tuple[list[Cost], Counter[str]]:
    """Each word with the tokens that touch it where it stands; and the words that are unknown."""
    times: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    unknown: Counter[str] = Counter()
    for spans in segments:
        texts = [span.text for span in spans]
        owners = [index for index, text in enumerate(texts) for _ in text]
        for word in _WORD.finditer("".join(texts)):
            touching = spans[owners[word.start()] : owners[word.end() - 1] + 1]
            if any(span.unknown for span in touching):
                unknown[word[0]] += 1
            else:
                times[word[0]] += 1
                tokens[word[0]] += sum(span.tokens for span in touching)
    return [Cost(word, count, tokens[word]) for word, count in times.items()], unknown


def _characters(tokens: Texts) -> list[Cost]:
    """A character costs one token, and one more for each boundary inside it."""
    opens = np.append(np.frombuffer(tokens.data, np.uint8) & 0xC0 != 0x80, True)
    starts, boundaries = np.flatnonzero(opens), tokens.offsets[1:]
    owners = np.searchsorted(starts, boundaries[~opens[boundaries]]) - 1
    characters = [tokens.data[a:b].decode(errors="replace") for a, b in pairwise(starts.tolist())]
    times, cuts = Counter(characters), Counter(characters[owner] for owner in owners.tolist())
    return [Cost(text, times[text], times[text] + count) for text, count in cuts.items()]


def _cut_at_marks(tokenizer: Tokenizer, segments: Sequence[str], floor: int) -> float:
    bare = [_MARK.sub("", segment) for segment in segments]
    if bare == list(segments) or not floor:
        return 0.0
    fewer = tokenizer.floor(bare, tokenizer.encode(bare))
    assert fewer is not None
    return max(0.0, 1 - int(fewer.sum()) / floor)
