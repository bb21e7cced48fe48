"""What kind of thing each id of a vocabulary stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Source, Tokenizer
from tokfair.backends.identity import definition_of
from tokfair.core.errors import InputError
from tokfair.corpora.characters import script_of

_BYTE = re.compile(r"<0x[0-9A-Fa-f]{2}>")
_PLACEHOLDER = re.compile(r"(?i)[<\[]\|?(unused|reserved|madeupword|dummy|special_)\w*?\d+\|?[>\]]")
_NEVER_IN_UTF8 = 0xF5  # and up


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    text: str
    kind: str  # text, fragment (not whole characters), byte, special or placeholder
    data: bytes

    @property
    def script(self) -> str:
        """That of its first letter. Where it has none, its kind."""
        if self.kind != "text":
            return self.kind
        return next(filter(None, map(script_of, self.text)), "other")


def entries_of(tokenizer: Tokenizer, source: Source) -> list[Entry]:
    definition, pieces = definition_of(tokenizer, source), tokenizer.pieces
    if definition is None or pieces is None:
        raise InputError("It has no fixed vocabulary that tokfair can read, so no token is listed.")
    special, entries = set(definition.special.values()), []
    for index, name in sorted(definition.tokens.items()):
        data = pieces.bytes_at(index) if index < len(pieces) else b""
        text = data.decode(errors="backslashreplace")
        if _PLACEHOLDER.fullmatch(name):
            kind, text = "placeholder", name
        elif index in special or not data:
            kind, text = "special", name
        elif _BYTE.fullmatch(name):
            kind, text = "byte", name
        elif len(data) == 1 and not 0x20 <= data[0] < 0x7F:
            kind = "byte"
        else:
            kind = "text" if text.encode() == data else "fragment"
        entries.append(Entry(index, text, kind, data))
    return entries


def unused_rows(entries: Sequence[Entry], height: int) -> dict[str, NDArray[np.intp]]:
    """Sets of rows that no training text can have reached, the surest first."""
    lone = [entry for entry in entries if entry.kind == "byte"]
    sets = {
        "the bytes that UTF-8 never holds": [e.id for e in lone if e.data[0] >= _NEVER_IN_UTF8],
        "the placeholder tokens": [entry.id for entry in entries if entry.kind == "placeholder"],
        "the rows past the vocabulary": list(range(entries[-1].id + 1, height)),
    }
    return {name: np.array(ids) for name, ids in sets.items() if ids}
