"""Choose the training text: which languages, and how much of each."""

import hashlib
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from tokfair.core import progress
from tokfair.core.config import Config
from tokfair.core.errors import InputError
from tokfair.core.texts import Texts
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import about
from tokfair.corpora.plain import PlainText
from tokfair.measure.selection import choose_languages
from tokfair.vocabulary.training_text import Weights, parse_weights

MAX_PLAIN_BYTES = 100_000_000  # the trainers hold their text in memory


class Segment(NamedTuple):
    text: str
    times: int = 1  # how many times it counts
    document: str = ""


Segments = Sequence[Segment]


@dataclass(frozen=True)
class Sample:
    weights: Mapping[str, float]
    segments: Mapping[str, Segments]
    digest: str
    notes: list[str]

    @property
    def text(self) -> Segments:
        return [segment for code in sorted(self.segments) for segment in self.segments[code]]


def sample_text(source: Corpus | PlainText, config: Config, given: Weights) -> Sample:
    weights = _weights(source, config, given)
    notes = [*about(weights, source.notes)]
    documents = None
    if isinstance(source, Corpus):
        texts = {code: source.texts[code] for code in weights}
        documents = source.documents if len(set(source.documents or ())) > 1 else None
    else:
        texts, share = _sample(source, weights, config.seed)
        if share < 1:
            notes.append(
                f"A random {share:.1%} of each language's lines was used, to stay within "
                f"{MAX_PLAIN_BYTES:,} bytes."
            )
    segments = {}
    for code, weight in weights.items():
        rows = np.flatnonzero(texts[code].sizes).tolist()
        lines = (
            normalize(config.normalize, s) if config.normalize else s for s in texts[code] if s
        )
        segments[code] = [
            Segment(line, times, documents[row] if documents else str(row))
            for row, line, times in zip(
                rows, lines, _times(len(rows), weight, [config.seed, *code.encode()]), strict=True
            )
            if times
        ]
    if not any(segments.values()):
        raise InputError("There is no text to train on. Give some language a larger weight.")
    if isinstance(source, Corpus):
        return Sample(weights, segments, source.select(weights).digest, notes)
    digests = "".join(sorted(each.digest for each in texts.values()))
    return Sample(weights, segments, hashlib.sha256(digests.encode()).hexdigest(), notes)


def _weights(source: Corpus | PlainText, config: Config, given: Weights) -> dict[str, float]:
    """Each language's weight, which is 1 by default. Languages of weight 0 are left out."""
    chosen = choose_languages(source, config.languages, config.groups)
    weights = dict.fromkeys(chosen, 1.0) | parse_weights(given, source.find)
    return {code: weight for code, weight in weights.items() if weight}


def _times(count: int, weight: float, seed: list[int]) -> list[int]:
    """At a weight of 2.5, every segment counts twice and a random half once more."""
    whole, part = divmod(weight, 1)
    places = np.random.default_rng(seed).permutation(count)
    return [int(whole) + extra for extra in (places < round(part * count)).tolist()]


def _sample(source: PlainText, codes: Iterable[str], seed: int) -> tuple[dict[str, Texts], float]:
    """Keep the same share of every language's lines, which preserves their proportions."""
    total, texts = 0, {}
    with progress.track("Lines read", 0) as advance:
        for line in (line for code in codes for line in source.texts[code]):
            total += len(line.encode())
            advance(1)
    share = min(1, MAX_PLAIN_BYTES / max(total, 1))
    with progress.track("Bytes kept", min(total, MAX_PLAIN_BYTES)) as advance:
        for code in codes:
            chance = random.Random(f"{seed} {code}").random
            texts[code] = Texts.of(s for s in source.texts[code] if s.strip() and chance() < share)
            advance(len(texts[code].data))
    return texts, share
