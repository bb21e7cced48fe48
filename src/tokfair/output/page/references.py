"""Which languages the page can offer as its reference.

A premium is over the segments that two languages share, so a language needs its totals once for
each pattern of gaps among the references. Without gaps there is one pattern, and all are offered.
"""

from collections import Counter
from collections.abc import Mapping

from tokfair.core.counts import Counts

Pairing = tuple[str, int]  # a language, and the pattern of the language that it is compared with


def gap_patterns(counts: Counts) -> dict[str, int]:
    """A number for each language: the same for those that have the same segments."""
    numbers: dict[bytes, int] = {}
    return {
        code: numbers.setdefault((sizes["bytes"] > 0).tobytes(), len(numbers))
        for code, sizes in counts.sizes.items()
    }


def affordable(
    patterns: Mapping[str, int], reference: str, most_pairings: int
) -> tuple[set[str], set[Pairing]]:
    """The references that fit, and the totals that they need. The run's own always does."""
    frequency = Counter(patterns.values())
    others = sorted(patterns, key=lambda code: -frequency[patterns[code]])

    def needs(code: str) -> set[Pairing]:
        against_it = {(other, patterns[code]) for other in patterns}
        return against_it | {(code, pattern) for pattern in frequency}

    offered, needed = {reference}, needs(reference)
    for code in others:
        more = needs(code) - needed
        if not more or len(needed) + len(more) <= most_pairings:
            offered.add(code)
            needed |= more
    return offered, needed
