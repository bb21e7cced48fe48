"""A model's suspect tokens, and which scripts and languages they fall on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.backends import Tokenizer
from tokfair.core import languages, progress
from tokfair.core.errors import InputError
from tokfair.corpora.corpus import Corpus
from tokfair.features.diagnostics.glitches import indicator
from tokfair.features.diagnostics.glitches.embeddings import Embeddings
from tokfair.features.diagnostics.glitches.entries import Entry, unused_rows
from tokfair.features.diagnostics.glitches.indicator import Indicator

Row = dict[str, Any]

_MOST_WITHOUT_A_ROW = 0.01  # of the tokens; more means that the tokenizer is another model's


def weigh(
    entries: Sequence[Entry], embeddings: Embeddings, unused: Sequence[int]
) -> tuple[Sequence[Entry], Indicator]:
    """The entries that have a row, and the indicator of each."""
    height = embeddings.matrix.height
    kept = [entry for entry in entries if entry.id < height]
    if len(kept) < (1 - _MOST_WITHOUT_A_ROW) * len(entries):
        raise InputError(
            f"{embeddings.name} has {height:,} rows, and the tokenizer {len(entries):,} tokens. "
            "Give the model with its own tokenizer, or name the tensor with --tensor."
        )
    if unused and max(unused) >= height:
        raise InputError(f"--unused takes ids below {height:,}, the matrix's rows.")
    known = {"the rows given": np.array(unused)} if unused else unused_rows(kept, height)
    return kept, indicator.measure(embeddings, kept[-1].id + 1, known)


def by_script(entries: Sequence[Entry], suspect: NDArray[np.bool_]) -> list[Row]:
    """With the most suspect tokens first."""
    scripts = [entry.script for entry in entries]
    every = Counter(scripts)
    marked = Counter(s for s, entry in zip(scripts, entries, strict=True) if suspect[entry.id])
    return [
        {"script": s, "tokens": every[s], "suspect": marked[s], "share": marked[s] / every[s]}
        for s in sorted(every, key=lambda s: (-marked[s], -every[s], s))
    ]


def by_language(
    tokenizer: Tokenizer, suspect: NDArray[np.bool_], corpus: Corpus, codes: Iterable[str]
) -> list[Row]:
    """`share` is of the text's bytes, and `token_share` of its tokens."""
    assert tokenizer.pieces is not None
    sizes, names, rows = tokenizer.pieces.sizes, languages.names(corpus.texts), []
    marked = np.flatnonzero(suspect[: len(sizes)])
    texts = {code: corpus.texts[code] for code in codes}
    with progress.track("Languages counted", len(texts)) as advance:
        for code, segments in texts.items():
            uses = np.zeros(len(sizes), np.int64)
            for _, batch in segments.batches():
                if (ids := tokenizer.encode(batch).ids) is not None:
                    uses += np.bincount(ids, minlength=len(sizes))
            if tokens := int(uses.sum()):
                spelled, on_suspects = int(uses[marked] @ sizes[marked]), int(uses[marked].sum())
                rows.append(
                    {
                        "language": code,
                        "name": names[code],
                        "share": min(spelled / len(segments.data), 1),  # it may add spaces
                        "token_share": on_suspects / tokens,
                        "tokens": tokens,
                        "suspect_tokens": on_suspects,
                        "unknown_tokens": int(uses[sizes == 0].sum()),
                    }
                )
            advance(1)
    return sorted(rows, key=lambda row: -row["share"])
