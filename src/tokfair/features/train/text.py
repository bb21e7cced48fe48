"""What every algorithm starts from (the training text) and what it returns (a model)."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from tokfair.core import progress
from tokfair.core.config import Config
from tokfair.core.errors import InputError, listed
from tokfair.core.languages import named
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import about
from tokfair.corpora.plain import PlainText
from tokfair.measure.selection import label_in
from tokfair.vocabulary.held_out import HeldOutText
from tokfair.vocabulary.private_text import public_parts
from tokfair.vocabulary.words import NumberedLines, numbered_lines

MAX_PLAIN_BYTES = 100_000_000  # for the algorithms that hold their text in memory


class Segment(NamedTuple):
    text: str
    times: int = 1  # how many times it counts
    document: int = 0

    @property
    def document_bit(self) -> int:
        """Text whose segments set n different bits occurs in at least n documents."""
        return 1 << self.document % 64


Segments = Sequence[Segment]


@dataclass(frozen=True)
class Model:
    files: Mapping[str, bytes]  # by name. The first is the tokenizer itself
    description: str
    facts: Mapping[str, Any]
    languages: Mapping[str, Mapping[str, int]]  # the columns of each language's row
    text_digest: str
    entries: Sequence[str] = ()  # the text of those that were learned
    notes: Sequence[str] = ()


class TrainingText:
    """The chosen languages of a corpus, normalised, and without the test's segments."""

    def __init__(
        self,
        source: Corpus | PlainText,
        weights: Mapping[str, float],
        config: Config,
        test: Corpus | None,
    ) -> None:
        self.source, self._config, self._test = source, config, test
        self.weights = {code: weight for code, weight in weights.items() if weight}
        if not self.weights:
            raise InputError("There is no text to train on. Give some language a larger weight.")
        self.notes = [*about(self.weights, source.notes)]
        self._held_out = HeldOutText(test.texts) if test else None

    def lines(self, code: str) -> Iterator[tuple[int, str]]:
        """A stream of a language's lines, each with the number of its document."""
        return self.prepared(numbered_lines(self.source, code), code)

    def prepared(self, lines: NumberedLines, code: str | None = None) -> Iterator[tuple[int, str]]:
        """Normalised, and without the lines that overlap the test."""
        if self._held_out and self._test:
            lines = self._held_out.training_lines(lines, code and label_in(self._test, code))
        form = self._config.normalize
        return ((document, normalize(form, line) if form else line) for document, line in lines)

    def require_some(self, codes_with_text: Collection[str]) -> None:
        if empty := [named(code) for code in self.weights if code not in codes_with_text]:
            advice = (
                "The test's own segments are never trained on: use --split and --test-split."
                if self._test
                else "Choose the languages with -l."
            )
            raise InputError(f"There is no text to train on in {listed(empty)}. {advice}")

    def in_memory(self) -> dict[str, list[Segment]]:
        """Each language's weighted segments. Of large plain text, the same share of each."""
        share, seed, segments = self._share_that_fits(), self._config.seed, {}
        with progress.track("Languages read", len(self.weights)) as advance:
            for code, weight in self.weights.items():
                chance = random.Random(f"{seed} {code}").random
                lines = [line for line in self.lines(code) if chance() < share]
                counts = _times(len(lines), weight, [seed, *code.encode()])
                segments[code] = [
                    Segment(line, times, document)
                    for (document, line), times in zip(lines, counts, strict=True)
                    if times
                ]
                advance(1)
        if not any(segments.values()):
            self.require_some([])
        return segments

    def _share_that_fits(self) -> float:
        if isinstance(self.source, Corpus):
            return 1
        total = 0
        with progress.track("Lines read", 0) as advance:
            for line in (line for code in self.weights for line in self.source.texts[code]):
                total += len(line.encode())
                advance(1)
        share = min(1, MAX_PLAIN_BYTES / max(total, 1))
        if share < 1:
            self.notes.append(
                f"A random {share:.1%} of each language's lines was used, to stay within "
                f"{MAX_PLAIN_BYTES:,} bytes."
            )
        return share


def _times(count: int, weight: float, seed: list[int]) -> list[int]:
    """At a weight of 2.5, every segment counts twice and a random half once more."""
    whole, part = divmod(weight, 1)
    places = np.random.default_rng(seed).permutation(count)
    return [int(whole) + extra for extra in (places < round(part * count)).tolist()]


def public_text(text: Segments) -> list[Segment]:
    """The parts of the segments between their addresses, URLs, keys and long numbers.

    Copies of a part all count as one document, so that repetition does not make a secret public.
    """
    first: dict[str, int] = {}
    pairs = zip(text, public_parts([segment.text for segment in text]), strict=True)
    public = [
        Segment(part, segment.times, first.setdefault(part, segment.document))
        for segment, parts in pairs
        for part in parts
    ]
    if not public:
        raise InputError("No text is left once addresses, URLs, keys and long numbers are removed.")
    return public


def too_little_text(filled: int, size: int, min_documents: int, min_count: int = 1) -> InputError:
    flags = [
        "--size",
        *["--min-count"] * (min_count > 1),
        *["--min-documents"] * (min_documents > 1),
    ]
    rule = f" Each must occur in {min_documents} documents." * (min_documents > 1)
    return InputError(
        f"This text fills at most {filled} entries, not {size}.{rule} "
        f"Lower {' or '.join(flags)}, or add text."
    )
