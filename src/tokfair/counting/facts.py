"""What is true of a corpus whatever counts it: found once, and cached by its text."""

import numpy as np
from numpy.typing import NDArray

from tokfair.core.counts import SIZES
from tokfair.core.notes import Note
from tokfair.corpora import characters, quality
from tokfair.corpora.corpus import Corpus
from tokfair.counting.cache import Cache, key_of


def sizes(corpus: Corpus, cache: Cache) -> dict[str, dict[str, NDArray[np.int32]]]:
    """By language, then by one of SIZES."""
    key = key_of("sizes", _digests(corpus))
    if known := cache.get_arrays(key):
        arrays = known[1]
    else:
        measured = [characters.measure(texts) for texts in corpus.texts.values()]
        arrays = {name: np.concatenate([getattr(m, name) for m in measured]) for name in SIZES}
        cache.put_arrays(key, None, arrays)
    return {
        code: {name: array.reshape(-1, len(corpus))[row] for name, array in arrays.items()}
        for row, code in enumerate(corpus.texts)
    }


def flaws(corpus: Corpus, reference: str, cache: Cache) -> list[Note]:
    key = key_of("notes on quality", reference, _digests(corpus))
    found = cache.get(key)
    if found is None:
        found = [[note, note.kind] for note in quality.warnings(corpus, reference)]
        cache.put(key, found)
    return [Note(text, kind) for text, kind in found]


def _digests(corpus: Corpus) -> list[tuple[str, str]]:
    return [(code, texts.digest) for code, texts in corpus.texts.items()]
