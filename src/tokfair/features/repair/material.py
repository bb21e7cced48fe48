"""The text that a repair learns from, and the text that it is judged on. They never overlap."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, repeat
from unicodedata import normalize

import numpy as np

from tokfair.core.config import Config, CorpusSpec
from tokfair.core.errors import InputError, listed
from tokfair.core.texts import Texts
from tokfair.corpora import load_corpus
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.plain import PlainText
from tokfair.measure.selection import choose_languages

_RUN = 5  # lines that stand for a document, where none is marked
_MOST_HELD_OUT = 500_000  # characters of each language's plain text


@dataclass(frozen=True)
class Material:
    source: Corpus | PlainText
    languages: Sequence[str]  # to repair, by the source's labels
    own_reference: str | None  # the reference language's label there, if it has one
    judge: Corpus  # held out and parallel; of the reference alone, if the rest is plain text
    reference: str  # its label there
    held_out: Mapping[str, Texts]  # by the labels that the answer uses
    judged_as: Mapping[str, str]  # from the source's labels to those
    origin: str  # of the held-out text, in words
    notes: list[str] = field(default_factory=list)

    @property
    def is_parallel(self) -> bool:
        return len(self.judge.texts) > 1

    def lines(self, code: str | None) -> Iterator[tuple[int, str]]:
        """Those to learn from, with the numbers of their documents."""
        for row, line in enumerate(self.source.texts[code] if code else ()):
            if self.may_learn(line):
                yield self._documents[row] if self._documents else row // _RUN, line

    def may_learn(self, line: str) -> bool:
        return bool(key := _key(line)) and key not in self._unseen

    @cached_property
    def _unseen(self) -> set[str]:
        return {_key(line) for texts in self.held_out.values() for line in texts}

    @cached_property
    def _documents(self) -> list[int]:
        return _numbers(self.source) if isinstance(self.source, Corpus) else []


def gather(source: Corpus | PlainText, test: Corpus | None, config: Config) -> Material:
    own = _label(source, config.reference)
    chosen = choose_languages(source, config.languages, config.groups)
    codes = [code for code in chosen if code != own]
    if not codes:
        raise InputError(f"There is no language to repair beside the reference, {own}.")
    if test is not None:
        return _with_test(source, codes, own, test, config.reference)
    origin, labels = f"a seeded fifth of {source.name}", {code: code for code in codes}
    if isinstance(source, Corpus) and own:
        numbers = np.array(_numbers(source) or range(len(source)))
        if numbers.max() < 4:
            raise InputError(f"{source.name} is too short to hold a fifth out. Give a --test.")
        drawn = np.random.RandomState(config.seed).permutation(numbers.max() + 1)
        held, source = np.isin(numbers, drawn[: len(drawn) // 5]), source.select([own, *codes])
        judge, rest = (source.take(np.flatnonzero(rows).tolist()) for rows in (held, ~held))
        return Material(rest, codes, own, judge, own, judge.texts, labels, origin)

    held_out = {
        code: _fifth(source.texts[code], config.seed) for code in filter(None, [own, *codes])
    }
    if short := [code for code, texts in held_out.items() if not len(texts)]:
        raise InputError(f"Too little text to hold a fifth out: {listed(short)}. Give a --test.")
    notes = ["Plain text has no premium. To get one, give parallel text with --test."]
    judge = (
        Corpus(source.name, {own: held_out[own]})
        if own
        else load_corpus(CorpusSpec(source="sample"))
    )
    reference = own or judge.find(config.reference)
    if not own:
        notes.append(
            f"No {config.reference} text was given, so only the built-in sample's is protected. "
            "Give some, or rely on --keep-ascii."
        )
    held_out = {reference: judge.texts[reference]} | held_out
    judge = judge.select([reference])
    return Material(source, codes, own, judge, reference, held_out, labels, origin, notes)


def _with_test(
    source: Corpus | PlainText, codes: list[str], own: str | None, test: Corpus, language: str
) -> Material:
    if not (reference := _label(test, language)):
        raise InputError(f"{test.name} has no {language}. Name the reference with --reference.")
    found = {code: _label(test, code) for code in codes}
    labels = {code: label for code, label in found.items() if label and label != reference}
    if not labels:
        raise InputError(f"{test.name} has none of the languages to repair: {listed(codes)}.")
    judge = test.select(dict.fromkeys([reference, *labels.values()]))
    untested = [code for code in codes if code not in labels]
    notes = [f"Learnt from, but not in the test: {listed(untested)}."] if untested else []
    return Material(source, codes, own, judge, reference, judge.texts, labels, named(test), notes)


def named(source: Corpus | PlainText) -> str:
    splits = dict.fromkeys(getattr(source, "splits", None) or ())
    return f"{source.name} ({', '.join(splits)})" if any(splits) else source.name


def _label(source: Corpus | PlainText, language: str) -> str | None:
    with suppress(InputError):
        return source.find(language)
    return None


def _numbers(corpus: Corpus) -> list[int]:
    """Of each segment's document; none, if there are too few to hold a fifth out."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(corpus.documents or ()))}
    return [numbers[name] for name in corpus.documents or ()] if len(numbers) >= 5 else []


def _fifth(lines: Iterable[str], seed: int) -> Texts:
    """One run of lines in every five, until there is enough."""

    def choices() -> Iterator[bool]:
        draw = random.Random(seed).random
        for run in chain(repeat(1, _RUN), repeat(_RUN)):  # so that a short file has its fifth too
            chosen = int(draw() * 5)
            yield from (line // run == chosen for line in range(5 * run))

    held, size = [], 0
    for line in compress(filter(str.strip, lines), choices()):
        held.append(line)
        if (size := size + len(line)) > _MOST_HELD_OUT:
            break
    return Texts.of(held)


def _key(line: str) -> str:
    return normalize("NFKC", line).strip()
