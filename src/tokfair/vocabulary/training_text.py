"""Training text: its weights, and the stamp by which a tokenizer's own training text is found.

A stamp holds a digest of each training segment and of each of its sentences, and no text.
"""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np
import regex

from tokfair.backends import Source
from tokfair.core.errors import InputError
from tokfair.core.notes import Note
from tokfair.corpora.corpus import Corpus
from tokfair.vocabulary.private_text import public_parts

STAMP_FILE = "training_text.bin"  # beside a tokenizer whose own file cannot hold the stamp
# Thai and Lao end a sentence with a space, and Tibetan with a shad.
SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}\u0f0d\n\t]| (?<=[\p{Thai}\p{Lao}] )")

# Of a sentence, only the last letters count, since an unpunctuated heading may come before it.
# A shorter one than the minimum is too common to be evidence, and its digest is easy to reverse.
_MIN_SENTENCE_BYTES, _SENTENCE_TAIL_LETTERS = 20, 48
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_DIGEST_BYTES = 8
_MAX_DIGESTS = 2_000_000
_MARK = "tokfair-trained-on-"
# Version 1 ends a SentencePiece file, in binary. Version 2 is text, which any format can hold.
_STAMP = re.compile(rf"{_MARK}(?:1.{{4}}(.*)|2:([\w+/=]*)\.)".encode(), re.DOTALL)
_HEAD_BYTES = 4096
_MAX_FILE_BYTES = 200_000_000


def stamp(segments: Iterable[str]) -> str:
    """If there are too many segments, the lowest digests are kept as a random sample."""
    found = (digest for whole, parts in _digests(segments) for digest in (whole, *parts))
    digests = np.unique(np.fromiter(found, f"S{_DIGEST_BYTES}"))
    return f"{_MARK}2:{base64.b64encode(digests[:_MAX_DIGESTS].tobytes()).decode()}."


def is_stamped(path: Path) -> bool:
    small = path.is_file() and path.stat().st_size <= _MAX_FILE_BYTES
    return small and bool(_STAMP.search(path.read_bytes()))


def warnings(sources: Mapping[str, Source], corpus: Corpus) -> list[Note]:
    """A warning for each tokenizer that was trained on some of the corpus."""
    records = {
        label: record for label, source in sources.items() if (record := _stamped_digests(source))
    }
    if not records:
        return []
    digests = list(_digests(text for texts in corpus.texts.values() for text in texts if text))
    notes = []
    for label, record in records.items():
        as_lines = sum(whole in record for whole, _ in digests)
        # A segment may have been part of a longer line. Its sentences show that, but can miss some.
        seen = sum(
            whole in record or record.issuperset(parts or [whole]) for whole, parts in digests
        )
        is_exact = seen == as_lines and len(record) < _MAX_DIGESTS
        if seen:
            text = (
                f"{label} was trained on {'' if is_exact else 'at least '}{seen:,} of these "
                f"{len(digests):,} segments (all languages together), so its counts are too low. "
                "Measure it on other text."
            )
            notes.append(Note(text, "trained_on_corpus", label))
    return notes


def _stamped_digests(source: Source) -> set[bytes]:
    found = (match for content in _stamped_contents(source) for match in _STAMP.finditer(content))
    record = b"".join(match[1] or base64.b64decode(match[2] or b"") for match in found)
    return {record[at : at + _DIGEST_BYTES] for at in range(0, len(record), _DIGEST_BYTES)}


def _stamped_contents(source: Source) -> Iterable[bytes]:
    """Only SentencePiece files end with their stamp. Others are read only if they start with it."""
    if isinstance(model := getattr(source.live, "model", None), bytes):
        yield model
    for path in (p for own in source.files[:1] for p in (own, own.with_name(STAMP_FILE))):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
                if source.backend == "sentencepiece" or _MARK.encode() in head:
                    yield head + file.read()


def _digests(segments: Iterable[str]) -> Iterator[tuple[bytes, list[bytes]]]:
    """For each segment, its own digest and those of its sentences without private strings."""
    stream = iter(segments)
    while batch := list(islice(stream, 1000)):
        for segment, parts in zip(batch, public_parts(batch), strict=True):
            text = normalize("NFKC", "".join(parts)).casefold()
            letters = (_NOT_LETTERS.sub("", sentence) for sentence in SENTENCE_END.split(text))
            tails = (each[-_SENTENCE_TAIL_LETTERS:] for each in letters)
            long = (tail for tail in tails if len(tail.encode()) >= _MIN_SENTENCE_BYTES)
            yield _digest(segment), list(map(_digest, long))


def _digest(segment: str) -> bytes:
    """It does not depend on the normal form, or on white space at the ends."""
    text = normalize("NFKC", segment).strip()
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest()


Weights = Mapping[str, float] | Iterable[str]

MAX_WEIGHT = 1000


def parse_weights(given: Weights, find: Callable[[str], str]) -> dict[str, float]:
    """The weights by language. `find` turns a language's name into its label."""
    if isinstance(given, Mapping):
        given = [f"{language}={weight}" for language, weight in given.items()]
    weights = {}
    for pair in [given] if isinstance(given, str) else given:
        found = re.fullmatch(r"(.+)=(\d+\.?\d*|\.\d+)", pair)
        if not found or float(found[2]) > MAX_WEIGHT:
            raise InputError(
                f"Write a weight as LANGUAGE=N, N from 0 to {MAX_WEIGHT}: not {pair!r}."
            )
        weights[find(found[1])] = float(found[2])
    return weights
