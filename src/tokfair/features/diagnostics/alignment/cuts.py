"""Where in a text its tokens part, even if the tokenizer rewrites it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any
from unicodedata import category, normalize

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Source, Tokenizer
from tokfair.core.errors import InputError

Offsets = NDArray[np.integer[Any]]

_BLIND = "It does not tell what its tokens spell, so their boundaries cannot be found."


@dataclass(frozen=True)
class Cuts:
    """A place is a position that the text and its tokens' spelling have in common."""

    places: Offsets  # of each byte offset in the text, its end included
    cuts: Offsets  # the places of the boundaries, sorted and distinct, both ends included
    spelled: bytes
    offsets: Offsets  # of the boundaries in `spelled`

    def inside(self, start: int, end: int) -> int:
        """The boundaries strictly between two offsets, and any that are inside a character."""
        within = (self.places[start] < self.cuts) & (self.cuts < self.places[end])
        return int(np.count_nonzero(within | (self.cuts < 0)))

    def between(self, firsts: Offsets, lasts: Offsets) -> NDArray[np.bool_]:
        """Whether there is a boundary from each first offset to its last, inclusive."""
        before = self.cuts.searchsorted(self.places[firsts])
        return self.cuts.searchsorted(self.places[lasts], side="right") > before


def load(source: Source) -> Tokenizer:
    if source.backend == "services":  # before anything is sent
        raise InputError(_BLIND)
    return source.load()


def cuts_of(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Cuts | None]:
    """None for a text that loses characters."""
    encoded = tokenizer.encode(texts)
    if encoded.ids is None or encoded.pieces is None:
        raise InputError(_BLIND)
    tokens = encoded.pieces.take(encoded.ids)
    rows = (tokens.between(*row) for row in pairwise([0, *encoded.lengths.cumsum().tolist()]))
    return [_located(t.encode(), row.data, row.offsets) for t, row in zip(texts, rows, strict=True)]


def _located(text: bytes, spelled: bytes, offsets: Offsets) -> Cuts | None:
    if spelled in (text, b" " + text, text + b" "):
        cuts = (offsets - (not spelled.startswith(text))).clip(0, len(text))
        return Cuts(np.arange(len(text) + 1), np.unique(cuts), spelled, offsets)
    try:
        (letters, places), (same, spelled_places) = _folded(text), _folded(spelled)
    except UnicodeDecodeError:  # some bytes of a character are lost
        return None
    if letters != same:
        return None
    return Cuts(places, np.unique(spelled_places[offsets]), spelled, offsets)


def _folded(data: bytes) -> tuple[str, Offsets]:
    """A place counts the folded letters before it. Inside a character, it is a negative one."""
    forms = list(map(_form, data.decode()))
    places = -1 - np.arange(len(data) + 1)
    whole = np.append(np.frombuffer(data, np.uint8) & 0xC0 != 0x80, True)
    places[whole] = np.cumsum([0, *map(len, forms)])
    return "".join(forms), places


@cache
def _form(character: str) -> str:
    """Without what tokenizers rewrite: case, normal form, spaces and joiners."""
    folded = normalize("NFKD", normalize("NFKD", character).casefold())
    return "" if category(character) == "Cf" else "".join(folded.split())
