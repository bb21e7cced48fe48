"""A corpus at a glance, so that a misreading shows before anything is counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokfair.core import languages
from tokfair.core.errors import InputError
from tokfair.corpora import quality
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import in_full


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    corpus: str
    reader: str
    digest: str
    segments: int
    documents: int | None
    reference: str | None  # None where the corpus lacks it
    languages: list[dict[str, Any]]  # language, name, segments, gaps, shared, length
    rows: list[dict[str, Any]]  # segment, domain, and texts by language
    notes: list[str]
    warnings: list[str]


def survey(
    whole: Corpus, codes: Sequence[str], asked: Sequence[str], reference: str, rows: int
) -> Survey:
    """`shared` counts those that the reference has too; `length` is their characters' ratio."""
    warnings: list[str] = []
    try:
        first = [whole.find(reference)]
    except InputError as error:
        first, warnings = [], [f"{error} A run will need --reference."]
    corpus = whole.select([*first, *codes])
    names = languages.names(whole.texts)
    lengths = {code: np.array([len(s) for s in texts]) for code, texts in corpus.texts.items()}

    def describe(code: str) -> dict[str, Any]:
        count = int(np.count_nonzero(lengths[code]))
        shared = (lengths[code] > 0) & (lengths[first[0]] > 0) if first else None
        ratio = None
        if shared is not None and shared.any():
            ratio = float(lengths[code][shared].sum() / lengths[first[0]][shared].sum())
        row = {
            "language": code,
            "name": names[code],
            "segments": count,
            "gaps": len(corpus) - count,
        }
        return row | {"shared": None if shared is None else int(shared.sum()), "length": ratio}

    return Survey(
        corpus.name,
        corpus.reader,
        corpus.digest,
        len(corpus),
        len(set(corpus.documents)) if corpus.documents else None,
        next(iter(first), None),
        list(map(describe, corpus.texts)),
        [_row(corpus, at) for at in _spread(sum(each > 0 for each in lengths.values()), rows)],
        [
            *map(in_full, corpus.notes),
            *languages.choices([reference, *asked], whole.texts),
        ],
        [*quality.warnings(corpus, first[0])] if first else warnings,
    )


def _spread(filled: Any, count: int) -> list[int]:
    """From the start to the end of the corpus, among the rows that many languages have."""
    full = np.flatnonzero(filled >= max(min(filled.max(), 2), filled.max() / 2))
    return [int(full[round(at)]) for at in np.linspace(0, len(full) - 1, min(count, len(full)))]


def _row(corpus: Corpus, at: int) -> dict[str, Any]:
    return {
        "segment": at + 1,
        "domain": corpus.domains[at] if corpus.domains else None,
        "texts": {code: texts[at] for code, texts in corpus.texts.items()},
    }
