"""Token boundaries inside words, scored against gold ones."""

from typing import Any

import numpy as np

from tokfair.backends import Tokenizer
from tokfair.features.diagnostics.alignment.cuts import cuts_of
from tokfair.features.diagnostics.alignment.gold import Gold


def score(tokenizer: Tokenizer, gold: Gold, spaced: bool, lossy_above: float) -> dict[str, Any]:
    """Each word is encoded alone. One that is not cut, or is lost, is left out."""
    prefix = " " * (spaced and tokenizer.padding is None)  # the others add their own
    words = whole = lost = matched = wanted = made = 0
    found = cuts_of(tokenizer, [prefix + "".join(parts) for parts in gold.words])
    for parts, cuts in zip(gold.words, found, strict=True):
        if cuts is None:
            lost += 1
            continue
        ends = len(prefix) + np.cumsum([0, *(len(part.encode()) for part in parts)])
        if inner := cuts.inside(ends[0], ends[-1]):
            words, made, wanted = words + 1, made + inner, wanted + len(parts) - 1
            matched += int(cuts.between(ends[1:-1], ends[1:-1]).sum())
        else:
            whole += 1
    ok = lost <= lossy_above * len(gold.words)
    return {
        "recall": matched / wanted if ok and wanted else None,
        "precision": matched / made if ok and made else None,
        "words": words,
        "one_token": whole / len(gold.words) if gold.words else None,
        "lost": lost,
        "skipped": gold.skipped,
        "status": "ok" if ok else "lossy",
    }
