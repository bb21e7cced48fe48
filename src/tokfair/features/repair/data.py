"""The text that a repair is trained on, and the held-out text that it is evaluated on."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, repeat

import numpy as np

from tokfair.backends import Tokenizer
from tokfair.core.config import Config, CorpusSpec
from tokfair.core.errors import InputError, listed
from tokfair.core.texts import Texts
from tokfair.corpora import load_corpus
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.plain import PlainText
from tokfair.measure.selection import choose_languages, held_out_fifth, label_in, name_with_splits
from tokfair.vocabulary import words
from tokfair.vocabulary.held_out import HeldOutText
from tokfair.vocabulary.merge_learner import TrainingLanguage

_MAX_HELD_OUT_CHARACTERS = 500_000  # of each language's plain text


@dataclass(frozen=True)
class RepairData:
    """The two corpora may label a language differently. The answer uses the test's labels."""

    training: Corpus | PlainText
    languages: Sequence[str]  # to repair, by their training labels
    training_reference: str | None  # None if the training text lacks the reference language
    test_corpus: Corpus  # for plain text without --test, it has the reference language only
    reference: str
    held_out: Mapping[str, Texts]  # the test corpus, and any held-out plain text
    test_labels: Mapping[str, str]  # by training label
    test_name: str
    notes: list[str] = field(default_factory=list)
    # By language: for each line, whether it overlaps the held-out text. The first pass fills it.
    _overlaps: dict[str, bytearray] = field(default_factory=dict)

    @property
    def is_parallel(self) -> bool:
        return len(self.test_corpus.texts) > 1

    def training_lines(self, code: str | None) -> Iterator[tuple[int, str]]:
        """A language's lines that do not overlap the held-out text, with their documents."""
        return (line for line, overlaps in self._marked_lines(code) if not overlaps)

    def overlapping_lines(self, code: str | None) -> Iterator[tuple[int, str]]:
        return (line for line, overlaps in self._marked_lines(code) if overlaps)

    def _marked_lines(self, code: str | None) -> Iterator[tuple[tuple[int, str], int]]:
        if code is None:
            return
        lines = words.numbered_lines(self.training, code)
        if code in self._overlaps:
            yield from zip(lines, self._overlaps[code], strict=False)
            return
        marks = bytearray()
        label = self.reference if code == self.training_reference else self.test_labels.get(code)
        for line, overlaps in self._held_out_text.marked(lines, label):
            marks.append(overlaps)
            yield line, overlaps
        self._overlaps[code] = marks

    def count_words(
        self, base: Tokenizer, splitter: words.WordSplitter, weights: Mapping[str, float]
    ) -> dict[str, TrainingLanguage]:
        """Read the training text of each language that has a weight."""
        codes = [code for code in self.languages if weights.get(code, 1)]
        if not codes:
            raise InputError("Every weight is 0. Give some language a larger one.")
        counted = words.count_training_words(splitter, {c: self.training_lines(c) for c in codes})
        if not counted:
            raise InputError(
                "No training text is left once the test's segments are set aside. Give other "
                "text with --test, choose with --split and --test-split, or leave --test out."
            )
        if empty := [code for code in codes if code not in counted]:
            self.notes.append(f"These have no training text outside the test: {listed(empty)}.")
        overlapping = sum(self._overlaps[code].count(1) for code in codes)
        if overlapping and self.is_parallel:
            self.notes.append(
                f"Training lines that overlap the test text were left out: {overlapping:,}."
            )
        known, languages = self._content_per_byte(base), {}
        for code, counts in counted.items():
            per_byte = known.get(code) or words.guess_content_per_byte(self.training_lines(code))
            languages[code] = TrainingLanguage(counts, counts.size * per_byte, weights.get(code, 1))
        return languages

    def _content_per_byte(self, base: Tokenizer) -> dict[str, float]:
        """Reference tokens per byte of each language, from the training text if it is parallel."""
        corpus, reference, labels = self.test_corpus, self.reference, self.test_labels
        if isinstance(self.training, Corpus) and self.training_reference:
            corpus, reference = self.training, self.training_reference
            labels = {code: code for code in corpus.texts}
        tokens = np.asarray(base.encode(list(corpus.texts[reference])).lengths)
        if corpus is self.training:
            kept = {line for _, line in self.training_lines(reference)}
            tokens = tokens * [line in kept for line in corpus.texts[reference]]
        sizes = {c: corpus.texts[x].sizes for c, x in labels.items() if x in corpus.texts}
        return {
            code: tokens[shared].sum() / each[shared].sum()
            for code, each in sizes.items()
            if (shared := each * tokens > 0).any()
        }

    @cached_property
    def _held_out_text(self) -> HeldOutText:
        return HeldOutText(self.held_out)


def split_data(text: Corpus | PlainText, test: Corpus | None, config: Config) -> RepairData:
    """Without a test corpus, a fifth of `text` is held out."""
    reference = label_in(text, config.reference)
    chosen = choose_languages(text, config.languages, config.groups)
    codes = [code for code in chosen if code != reference]
    if not codes:
        raise InputError(f"There is no language to repair other than the reference, {reference}.")
    if test is not None:
        return _with_test(text, codes, reference, test, config)
    if isinstance(text, Corpus) and reference:
        return _split_corpus(text, codes, reference, config)
    return _split_plain_text(text, codes, reference, config)


def _with_test(
    text: Corpus | PlainText, codes: list[str], in_text: str | None, test: Corpus, config: Config
) -> RepairData:
    if not (reference := label_in(test, config.reference)):
        raise InputError(
            f"{test.name} has no {config.reference}. Name the reference with --reference."
        )
    found = {code: label_in(test, code) for code in codes}
    labels = {code: label for code, label in found.items() if label and label != reference}
    if not labels:
        raise InputError(f"{test.name} has none of the languages to repair: {listed(codes)}.")
    untested = [code for code in codes if code not in labels]
    notes = [f"Trained on, but missing from the test: {listed(untested)}."] if untested else []
    name, test = name_with_splits(test), test.select(dict.fromkeys([reference, *labels.values()]))
    return RepairData(text, codes, in_text, test, reference, test.texts, labels, name, notes)


def _split_corpus(corpus: Corpus, codes: list[str], reference: str, config: Config) -> RepairData:
    is_test = held_out_fifth(corpus, config.seed)
    chosen = corpus.select([reference, *codes])
    test, rest = (chosen.take(np.flatnonzero(rows).tolist()) for rows in (is_test, ~is_test))
    labels, name = {code: code for code in codes}, f"a seeded fifth of {corpus.name}"
    return RepairData(rest, codes, reference, test, reference, test.texts, labels, name)


def _split_plain_text(
    text: Corpus | PlainText, codes: list[str], in_text: str | None, config: Config
) -> RepairData:
    held_out = {c: _fifth(text.texts[c], config.seed) for c in filter(None, [in_text, *codes])}
    if short := [code for code, texts in held_out.items() if not len(texts)]:
        raise InputError(f"Too little text to hold a fifth out: {listed(short)}. Give a --test.")
    notes = ["Plain text has no premium. To get one, give parallel text with --test."]
    if in_text:
        test, reference = Corpus(text.name, {in_text: held_out[in_text]}), in_text
    else:
        sample = load_corpus(CorpusSpec(source="sample"))
        reference = sample.find(config.reference)
        test = sample.select([reference])
        notes.append(
            f"No {config.reference} text was given, so only the built-in sample's is protected. "
            "Give some, or rely on --keep-ascii."
        )
    held_out = {reference: test.texts[reference]} | held_out
    labels, name = {code: code for code in codes}, f"a seeded fifth of {text.name}"
    return RepairData(text, codes, in_text, test, reference, held_out, labels, name, notes)


def _fifth(lines: Iterable[str], seed: int) -> Texts:
    """One run of lines out of every five, until there is enough."""

    def choices() -> Iterator[bool]:
        draw, length = random.Random(seed).random, words.LINES_PER_DOCUMENT
        # The first runs are single lines, so that a short file has a held-out part too.
        for run in chain(repeat(1, length), repeat(length)):
            chosen = int(draw() * 5)
            yield from (line // run == chosen for line in range(5 * run))

    held_out, size = [], 0
    for line in compress(filter(str.strip, lines), choices()):
        held_out.append(line)
        if (size := size + len(line)) > _MAX_HELD_OUT_CHARACTERS:
            break
    return Texts.of(held_out)
