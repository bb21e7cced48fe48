"""Why segments do not come back from their tokens, where case and normal form do not explain it."""

from collections import defaultdict
from collections.abc import Mapping
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tokfair.core.display import counted
from tokfair.core.notes import Note
from tokfair.core.texts import Texts

_WORDING = {
    "fewer spaces": "spaces are dropped, which makes text look cheaper,",
    "more spaces": "spaces are added",
    "other text": "other characters come back",
    "loss": "characters are lost",
}


def faults(texts: Texts, decoded: Texts, lost: NDArray[np.int32]) -> dict[str, int]:
    """Of segments that did not come back: the first with loss, and the first with another fault."""
    found = {"loss": int(np.argmax(lost > 0))} if lost.any() else {}
    for row in np.flatnonzero(lost == 0).tolist():
        given, returned = _words(texts.bytes_at(row)), _words(decoded.bytes_at(row))
        if given == returned:
            continue
        if "".join(given) != "".join(returned):
            return found | {"other text": row}
        return found | {"fewer spaces" if len(returned) < len(given) else "more spaces": row}
    return found


def warnings(by_cell: Mapping[tuple[str, str], Mapping[str, int]]) -> list[Note]:
    """One for each tokenizer, from the faults of each tokenizer and language."""
    places: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for (label, code), found in sorted(by_cell.items()):
        for fault, row in found.items():
            places[label][fault].append(f"{code}, segment {row + 1}")
    return [
        Note(
            f"{label}: Its tokens do not decode to the text, beyond case and normal form: "
            + "; ".join(_describe(fault, found[fault]) for fault in _WORDING if fault in found)
            + ".",
            "round_trip",
            label,
        )
        for label, found in places.items()
    ]


def _describe(fault: str, places: list[str]) -> str:
    languages = counted(len(places), "language")
    return f"{_WORDING[fault]} in {languages} (as in {places[0]})"


def _words(text: bytes) -> list[str]:
    folded = normalize("NFKD", text.decode(errors="replace")).casefold()
    return normalize("NFKD", folded).split()
