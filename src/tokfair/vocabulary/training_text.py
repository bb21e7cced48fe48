"""A trained model carries a digest of each segment that it saw, but no text."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from tokfair.backends import Source
from tokfair.core.errors import InputError
from tokfair.core.notes import Note
from tokfair.corpora.corpus import Corpus

STAMP_FILE = "training_text.bin"  # beside a tokenizer whose own file cannot hold the stamp

_DIGEST_BYTES = 8
_MOST_DIGESTS = 2_000_000
_MARK = "tokfair-trained-on-"
# Version 1 ends a SentencePiece file, in binary. Version 2 is text, which any format can hold.
_STAMP = re.compile(rf"{_MARK}(?:1.{{4}}(.*)|2:([\w+/=]*)\.)".encode(), re.DOTALL)
_HEAD_BYTES = 4096
_MOST_FILE_BYTES = 200_000_000


class Segment(NamedTuple):
    text: str
    times: int = 1  # that it counts
    document: str = ""


Weighted = Sequence[Segment]


def stamp(segments: Iterable[str]) -> str:
    """Of very many segments, the lowest digests: a random part."""
    digests = np.unique(np.fromiter(map(_digest, segments), f"S{_DIGEST_BYTES}"))
    return f"{_MARK}2:{base64.b64encode(digests[:_MOST_DIGESTS].tobytes()).decode()}."


def is_stamped(path: Path) -> bool:
    small = path.is_file() and path.stat().st_size <= _MOST_FILE_BYTES
    return small and bool(_STAMP.search(path.read_bytes()))


def warnings(sources: Mapping[str, Source], corpus: Corpus) -> list[Note]:
    """A line for each tokenizer that was trained on some of the corpus."""
    records = {label: record for label, source in sources.items() if (record := _record(source))}
    if not records:
        return []
    digests = [_digest(text) for texts in corpus.texts.values() for text in texts if text]
    return [
        Note(
            f"{label} was trained on {'at least ' * (len(record) >= _MOST_DIGESTS)}{seen:,} of "
            f"these {len(digests):,} segments (all languages together), which flatters it. "
            "Measure it on other text.",
            "trained_on_corpus",
            label,
        )
        for label, record in records.items()
        if (seen := sum(digest in record for digest in digests))
    ]


def _record(source: Source) -> set[bytes]:
    found = (match for content in _places(source) for match in _STAMP.finditer(content))
    record = b"".join(match[1] or base64.b64decode(match[2] or b"") for match in found)
    return {record[at : at + _DIGEST_BYTES] for at in range(0, len(record), _DIGEST_BYTES)}


def _places(source: Source) -> Iterable[bytes]:
    """What may hold a stamp. Any file but SentencePiece's begins with it, and so is seldom read."""
    if isinstance(model := getattr(source.live, "model", None), bytes):
        yield model
    for path in (p for own in source.files[:1] for p in (own, own.with_name(STAMP_FILE))):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
                if source.backend == "sentencepiece" or _MARK.encode() in head:
                    yield head + file.read()


def _digest(segment: str) -> bytes:
    """The same in any normal form, and whatever spaces a file leaves at the ends."""
    text = normalize("NFKC", segment).strip()
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest()


Weights = Mapping[str, float] | Iterable[str]

MAX_WEIGHT = 1000


def parse_weights(given: Weights, find: Callable[[str], str]) -> dict[str, float]:
    """By the label that `find` gives each language."""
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
