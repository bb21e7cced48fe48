"""The characters that a vocabulary loses, as tokens to add before any other."""

import heapq
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from tokfair.core.errors import listed
from tokfair.vocabulary.editable import Editable, Family, Token, refusal
from tokfair.vocabulary.pretokenize import Cutter
from tokfair.vocabulary.words import Words


def missing_characters(
    vocabulary: Editable, words: Mapping[str, Words], allows: Callable[[Token], bool]
) -> Iterator[Token]:
    """Each is the commonest that is left, in the language that then loses most."""
    if len(vocabulary.fallback) == 256:
        return
    shares = {code: _lost_shares(vocabulary, each) for code, each in words.items()}
    while any(shares.values()):
        code = max(shares, key=lambda code: sum(shares[code].values()))
        # A few at a time, since the sums are slow for a script of thousands of characters.
        for text in heapq.nlargest(
            1 + len(shares[code]) // 50, shares[code], shares[code].__getitem__
        ):
            for each in shares.values():
                each.pop(text, None)
            if allows(token := _lost(vocabulary, text, code)):
                yield token


def continuations(
    vocabulary: Editable, cutter: Cutter, allows: Callable[[Token], bool], most: int
) -> list[Token]:
    """WordPiece never goes back: a longer match could leave it at a letter that has no `##` form,
    and lose a word that it used to spell. So each letter found inside an entry needs that form.
    """
    if vocabulary.family is not Family.WORDPIECE:
        return []
    texts = (text.decode() for text in map(vocabulary.text_of, vocabulary.entries) if text)
    inner = {letter for text in texts for letter in (text[2:] if text[0] == " " else text)}
    lacking = sorted(x for x in inner if vocabulary.entry_of(x.encode()) not in vocabulary.ids)
    joined = set(cutter.cut([f"a{letter}" for letter in lacking])[0])
    tokens = [_lost(vocabulary, x.encode(), "") for x in lacking if f" a{x}" in joined]
    if len(tokens) > most or not all(map(allows, tokens)):
        entries = listed(vocabulary.entry_of(token.text) for token in tokens)
        raise refusal(f"it would lose words unless it first got {entries}, which it cannot here")
    return tokens


def _lost(vocabulary: Editable, text: bytes, language: str) -> Token:
    replaces = () if vocabulary.unknown is None else (vocabulary.unknown,)
    return Token(text, replaces, language, was_lost=True)


def _lost_shares(vocabulary: Editable, words: Words) -> dict[bytes, float]:
    """By the text of each unit that has no entry: a byte, a character, or one that opens a word."""
    data = np.frombuffer(words.texts.data, np.uint8)
    counts = np.repeat(words.totals, words.texts.sizes)
    if vocabulary.family is Family.BYTE_BPE:
        totals = np.bincount(data, counts)
        texts = {unit: bytes([unit]) for unit in np.flatnonzero(totals).tolist()}
    else:
        points, _ = words.texts.code_points()
        is_mark = (points == ord(" ")) & (vocabulary.family is Family.WORDPIECE)
        units = points * 2 + np.roll(is_mark, 1)
        totals = np.bincount(units[~is_mark], counts[data >> 6 != 2][~is_mark])
        texts = {n: (" " * (n % 2) + chr(n // 2)).encode() for n in np.flatnonzero(totals).tolist()}
    whole = totals.sum()
    return {
        text: totals[unit] / whole
        for unit, text in texts.items()
        if vocabulary.entry_of(text) not in vocabulary.ids
    }
