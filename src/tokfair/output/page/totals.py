"""The totals from which the page works out a premium against any reference.

Each is a list with an item per part of the corpus: first the whole, then each domain.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core.counts import SIZES, Cell, Counts
from tokfair.output.page import references

MOST_DOMAINS = 8
_MOST_NUMBERS = 250_000  # about 1.3 MB of the page


def shared_totals(counts: Counts, reference: str, tokenizers: Sequence[str]) -> dict[str, Any]:
    every_domain = [name for name, _ in Counter(counts.domains or ()).most_common()]
    domains = every_domain[:MOST_DOMAINS] if every_domain[1:] else []
    in_domain = (np.array(counts.domains) == name for name in domains)
    parts = np.array([np.ones(len(counts.clusters)), *in_domain])

    patterns = references.gap_patterns(counts)
    a_language_of = {pattern: code for code, pattern in patterns.items()}
    numbers_each = len(parts) * (1 + len(SIZES) + 2 * len(tokenizers)) + len(tokenizers)
    offered, needed = references.affordable(patterns, reference, _MOST_NUMBERS // numbers_each)

    languages: dict[str, Any] = {
        code: {"pattern": pattern, "offered": code in offered, "totals": {}}
        for code, pattern in patterns.items()
    }
    for code, pattern in sorted(needed):
        shared = parts * counts.shared(code, a_language_of[pattern])
        languages[code]["totals"][pattern] = _totals(counts, code, tokenizers, shared)
    left_out = len(every_domain[MOST_DOMAINS:])
    return {"domains": domains, "domainsLeftOut": left_out, "languages": languages}


def _totals(
    counts: Counts, code: str, tokenizers: Sequence[str], parts: NDArray[np.float64]
) -> dict[str, Any]:
    def by_part(values: NDArray[np.int32] | None) -> list[int] | None:
        return None if values is None else [int(total) for total in parts @ values]

    def tokens_lost_and_floor(cell: Cell | str) -> list[Any] | None:
        if isinstance(cell, str):
            return None
        floor = by_part(cell.floor)
        return [by_part(cell.tokens), by_part(cell.lost), floor and floor[0]]

    return {
        "segments": [int(total) for total in parts.sum(axis=1)],
        **{size: by_part(counts.sizes[code][size]) for size in SIZES},
        "cells": [tokens_lost_and_floor(counts.cells[label][code]) for label in tokenizers],
    }
