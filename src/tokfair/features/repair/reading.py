"""One pass over the text to learn from: each language's words, and how much it says."""

import bz2
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.core.errors import InputError, listed
from tokfair.corpora.corpus import Corpus
from tokfair.features.repair.material import Material
from tokfair.vocabulary.merge_learner import Language
from tokfair.vocabulary.pretokenize import Cutter
from tokfair.vocabulary.words import count_words, thinned

MOST_WORD_BYTES = 36_000_000  # of distinct words, all languages together; it bounds the memory

_AMPLE_WORD_BYTES = 2_000_000  # of one language, while the others leave room
_TOKENS_PER_PACKED_BYTE = 0.6  # of English under bzip2, which packs most languages about alike
_LINES_TO_PACK = 1000


@dataclass
class Reading:
    languages: dict[str, Language] = field(default_factory=dict)
    segments: int = 0
    size: int = 0  # in bytes


def read(
    material: Material, base: Tokenizer, cutter: Cutter, weights: Mapping[str, float]
) -> Reading:
    reading, densities = Reading(), _densities(material, base)
    codes = [code for code in material.languages if weights.get(code, 1)]
    if not codes:
        raise InputError("Every weight is 0. Give some language a larger one.")

    def lines(code: str) -> Iterator[tuple[int, str]]:
        for document, line in material.lines(code):
            reading.segments += 1
            reading.size += len(line.encode())
            advance(1)
            yield document, line

    share = MOST_WORD_BYTES / len(codes)
    with progress.track("Lines read", 0) as advance:
        for code in codes:
            start = reading.size
            words = count_words(cutter, lines(code), max(share, _AMPLE_WORD_BYTES))
            if len(words.texts):
                content = (reading.size - start) * (densities.get(code) or _guess(material, code))
                reading.languages[code] = Language(words, content, weights.get(code, 1))
                _fit(reading.languages, share)
    if not reading.languages:
        raise InputError(
            "Nothing is left to learn from once the test's segments are set aside. Give other "
            "text with --test, choose with --split and --test-split, or leave --test out."
        )
    if idle := [code for code in codes if code not in reading.languages]:
        material.notes.append(f"No text to learn from, beside the test's: {listed(idle)}.")
    return reading


def _fit(languages: dict[str, Language], share: float) -> None:
    """Words are sampled only once all do not fit: a script without spaces has many more."""
    if sum(len(each.words.texts.data) for each in languages.values()) > MOST_WORD_BYTES:
        random = np.random.RandomState(0)
        for code, each in languages.items():
            languages[code] = replace(each, words=thinned(each.words, share, random))


def _densities(material: Material, base: Tokenizer) -> dict[str, float]:
    """The reference's tokens per byte of each language, by parallel text: its own, if it is so."""
    source, corpus, reference = material.source, material.judge, material.reference
    labels = material.judged_as
    if isinstance(source, Corpus) and material.own_reference:
        corpus, reference, labels = source, material.own_reference, {c: c for c in source.texts}
    tokens = np.asarray(base.encode(list(corpus.texts[reference])).lengths)
    if corpus is source:
        tokens = tokens * [material.may_learn(line) for line in corpus.texts[reference]]
    densities = {}
    for code, label in labels.items():
        if label in corpus.texts and (shared := (corpus.texts[label].sizes * tokens) > 0).any():
            densities[code] = tokens[shared].sum() / corpus.texts[label].sizes[shared].sum()
    return densities


def _guess(material: Material, code: str) -> float:
    """With no parallel text, compressed size stands in for how much is said."""
    text = "\n".join(line for _, line in islice(material.lines(code), _LINES_TO_PACK)).encode()
    return _TOKENS_PER_PACKED_BYTE * len(bz2.compress(text)) / len(text)
