"""The check that follows every reader: a field that is the same in all languages is not text.

A field is a column, a JSON path without its indices, or one kind of file such as `*/labels.txt`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tokfair.core import languages
from tokfair.core.texts import sum_by_segment
from tokfair.corpora import quality
from tokfair.corpora.corpus import Corpus, FieldSize
from tokfair.corpora.notes import note

UNTRANSLATED = "the same in nearly all languages"

_OTHER = "(other text)"
_SAMPLE = 200  # segments of each field
_SHARE_OF_LANGUAGES = 0.8
_SHARE_OF_SEGMENTS = 0.9


def checked(corpus: Corpus) -> Corpus:
    """Leave out the untranslated fields with a note, and record the size of every field.

    A corpus with no translated field at all is kept whole. `is_untranslated` tells this case.
    """
    if corpus.fields is None:
        return corpus
    rows = rows_by_field(corpus)
    same = [] if is_untranslated(corpus) else untranslated(corpus)
    sizes = merged_sizes([*sizes_of(corpus, same), *corpus.field_sizes])
    if same:
        kept = sorted(at for name, found in rows.items() if name not in same for at in found)
        corpus = corpus.take(kept)
        corpus = corpus.select(code for code, texts in corpus.texts.items() if texts.data)
    return replace(corpus, fields=None, field_sizes=sizes, notes=(*corpus.notes, *note_of(same)))


def untranslated(corpus: Corpus) -> list[str]:
    """Return the fields whose values are the same in nearly all languages."""
    by_language = defaultdict(list)  # varieties such as en-US and en-GB rightly agree
    for code, texts in corpus.texts.items():
        tag = languages.parse(code)
        by_language[tag.language if tag else code].append(texts)

    def is_same(at: int) -> bool | None:
        found = (
            next(filter(None, (t.bytes_at(at) for t in ts)), b"") for ts in by_language.values()
        )
        counts = Counter(filter(None, found))
        if counts.total() < 2:
            return None
        return max(counts.values()) >= _SHARE_OF_LANGUAGES * counts.total()

    names = []
    for name, rows in rows_by_field(corpus).items():
        if name and name not in corpus.chosen_fields:
            votes = [v for v in map(is_same, rows[:: 1 + len(rows) // _SAMPLE]) if v is not None]
            if votes and sum(votes) >= _SHARE_OF_SEGMENTS * len(votes):
                names.append(name)
    return names


def is_untranslated(corpus: Corpus) -> bool:
    """Whether every field is the same in nearly all languages."""
    return bool(corpus.fields) and set(untranslated(corpus)) == set(corpus.fields or ())


def unrelated(corpus: Corpus) -> list[str]:
    """Return the fields whose lengths, in most languages, do not follow those of English.

    Their rows were matched by order or by a running number, and are not translations.
    """
    first = next(filter(languages.is_english, corpus.texts), next(iter(corpus.texts)))
    source = corpus.texts[first].sizes
    others = [texts.sizes for code, texts in corpus.texts.items() if code != first]
    names = []
    for name, found in rows_by_field(corpus).items():
        rows = np.array(found)
        shared = [sizes[rows] for sizes in others if np.any(sizes[rows] * source[rows])]
        count = sum(quality.is_unrelated(sizes, source[rows]) for sizes in shared)
        if count * 2 > len(shared):
            names.append(name)
    return names


def rows_by_field(corpus: Corpus) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for at, name in enumerate(corpus.fields or ()):
        rows[name].append(at)
    return rows


def sizes_of(corpus: Corpus, same: Collection[str]) -> list[FieldSize]:
    characters: NDArray[np.int64] = np.zeros(len(corpus), np.int64)
    for texts in corpus.texts.values():
        starts_character = np.frombuffer(texts.data, np.uint8) & 0xC0 != 0x80
        characters += sum_by_segment(starts_character, texts.sizes)
    return [
        FieldSize(name or _OTHER, int(characters[rows].sum()), UNTRANSLATED * (name in same))
        for name, rows in rows_by_field(corpus).items()
    ]


def merged_sizes(sizes: Iterable[FieldSize]) -> tuple[FieldSize, ...]:
    totals: Counter[tuple[str, str]] = Counter()
    for size in sizes:
        totals[size.name, size.why_left_out] += size.characters
    return tuple(FieldSize(name, count, why) for (name, why), count in totals.items() if count)


def note_of(same: Iterable[str]) -> tuple[str, ...]:
    return note(f"Fields left out because they are {UNTRANSLATED}", same)
