"""The distinct words of a stream of text, and what their counts say of other text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import inf, log, sqrt

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tokfair.core.texts import Texts
from tokfair.vocabulary.pretokenize import Cutter

Floats = NDArray[np.float64]
Numbered = Iterable[tuple[int, str]]  # texts, each with the number of its document

FOLDS = 16  # documents are dealt into this many heaps, to tell common words from topical ones

_BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True, eq=False)
class Words:
    texts: Texts
    counts: NDArray[np.float32]  # a row per word, a column per fold

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1, dtype=np.float64))

    @property
    def discount(self) -> float:
        """As in absolute discounting: near 1 if most words are new, less for closed syllables."""
        once, twice = (int(np.count_nonzero(self.totals == times)) for times in (1, 2))
        return (once + 1) / (once + 2 * twice + 2)


def expected(folds: Floats, discount: Floats) -> Floats:
    """From the counts in each fold, the count to expect in as much text again.

    The discount is taken of a typical cluster of occurrences: of one where they are spread evenly,
    and of all where they are a name from a single article.
    """
    total = folds.sum(axis=-1)
    cluster = ((folds**2).sum(axis=-1) / total * FOLDS - total) / (FOLDS - 1)
    return np.asarray(total - discount * cluster)


class Luck:
    """The uses that pairs owe to having been chosen for their counts, and that other text lacks.

    Where counts fall off by a power law, the best of them are each too high by its exponent. That
    is one over the spread of their logarithms: about 1 for a script that is new to the vocabulary,
    and 3 for one whose common words it already has.
    """

    def __init__(self) -> None:
        self._sums = np.zeros(4)  # of 1, the counts, their logarithms, and the squares of those
        self._total = 0.0

    def add(self, count: float) -> float:
        """By how much one more pair, with this count, raises the total."""
        self._sums += 1, count, log(count), log(count) ** 2
        pairs, uses, logs, squares = self._sums.tolist()
        spread = sqrt((1 + squares - logs**2 / pairs) / pairs)  # the 1 steadies the first few
        before, self._total = self._total, min(pairs / spread, uses)
        return self._total - before


def count_words(cutter: Cutter, lines: Numbered, most_bytes: float = inf) -> Words:
    """Past `most_bytes`, rare words are sampled."""
    words, random = Words(Texts.of([]), np.empty((0, FOLDS), np.float32)), np.random.RandomState(0)
    for documents, texts in batches(lines):
        found, per_text = cutter.cut(texts)
        coded = pa.concat_arrays([words.texts.arrow(), found.arrow()]).dictionary_encode()
        counts = np.pad(words.counts, [(0, len(coded.dictionary) - len(words.texts)), (0, 0)])
        rows = coded.indices.to_numpy()[len(words.texts) :]
        cells = rows.astype(np.int64) * FOLDS + np.repeat(documents, per_text) % FOLDS
        np.add.at(counts.reshape(-1), cells, np.float32(1))
        _, offsets, data = coded.dictionary.buffers()
        ends = np.frombuffer(offsets, np.int64, len(counts) + 1)
        words = Words(Texts(data[: ends[-1]].to_pybytes(), ends), counts)
        words = thinned(words, most_bytes, random)
    return words


def batches(lines: Numbered) -> Iterator[tuple[list[int], list[str]]]:
    numbers: list[int] = []
    texts, size = [], 0
    for number, text in lines:
        numbers.append(number)
        texts.append(text)
        if (size := size + len(text)) > _BATCH_CHARACTERS:
            yield numbers, texts
            numbers, texts, size = [], [], 0
    if texts:
        yield numbers, texts


def thinned(words: Words, most_bytes: float, random: np.random.RandomState) -> Words:
    """A word kept with chance p counts 1/p times, so every pair's expected count is unchanged."""
    if len(words.texts.data) <= most_bytes:
        return words
    totals, level = words.totals, 1.0
    while (chances := np.minimum(1, totals / level)) @ words.texts.sizes > most_bytes * 0.75:
        level *= 1.2
    kept = np.flatnonzero(random.random_sample(len(totals)) < chances)
    return Words(
        words.texts.take(kept), (words.counts[kept] / chances[kept, None]).astype(np.float32)
    )
