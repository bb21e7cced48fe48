"""Premiums on the held-out text, had only the first so many tokens been added."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.features.repair.material import Material
from tokfair.result import Result
from tokfair.vocabulary.editable import Editable, Token

Premiums = Callable[[int], pd.Series]  # by language, without the reference and the lossy ones

_CHEAP_POINTS, _DEAR_POINTS = 60, 5


class Usage:
    """How the repaired tokenizer encodes the held-out text that has a reference beside it."""

    def __init__(self, material: Material, tokenizer: Tokenizer, first: int, count: int) -> None:
        self.codes = list(material.held_out)
        self.uses = np.zeros((count, len(self.codes)), np.int32)  # of each new token
        self.tokens = np.zeros(len(self.codes), np.int64)
        beside = material.held_out[material.reference].sizes > 0
        with progress.track("Held-out languages encoded", len(self.codes)) as advance:
            for column, texts in enumerate(material.held_out.values()):
                kept = texts.take(np.flatnonzero(beside)) if material.is_parallel else texts
                ids = np.asarray(tokenizer.encode(list(kept)).ids, np.int64)
                self.uses[:, column] = np.bincount(ids[ids >= first] - first, minlength=count)
                self.tokens[column] = len(ids)
                advance(1)


class Curve:
    def __init__(
        self,
        vocabulary: Editable,
        tokens: Sequence[Token],
        usage: Usage,
        before: Result,
        measure: Callable[[int], Result],
    ) -> None:
        """`measure` counts the held-out text afresh, which only merges can do without."""
        self._is_cheap = vocabulary.has_merges and not any(token.was_lost for token in tokens)
        self._before, self._count = before, len(tokens)
        self._premiums: Premiums = (
            _by_undoing(tokens, usage, before)
            if self._is_cheap
            else cache(lambda count: premiums_of(measure(count)))
        )

    def enough(self, target: float) -> int:
        """The fewest tokens that bring every language below `target`; or else all."""
        cells = self._before.premiums
        wanted = int(((cells["tokens"] > 0) & ~cells["thin"]).sum()) - 1

        def is_met(count: int) -> bool:
            return int((self._premiums(count) < target).sum()) >= wanted

        if not is_met(self._count):
            return self._count
        return bisect_left(range(self._count), True, key=is_met)

    def table(self, count: int, after: Result) -> pd.DataFrame:
        steps = np.linspace(0, 1, _CHEAP_POINTS if self._is_cheap else _DEAR_POINTS) ** 2
        inner = sorted({*(steps * count).astype(int).tolist()} - {0, count})
        points = {0: premiums_of(self._before), **{n: self._premiums(n) for n in inner}}
        points[count] = premiums_of(after)
        rows = [(n, each.max(), each.median(), len(each)) for n, each in points.items()]
        return pd.DataFrame(rows, columns=["added", "worst", "median", "languages"])


def premiums_of(result: Result) -> pd.Series:
    cells = result.premiums
    shown = (cells["language"] != result.reference) & ~cells["thin"]
    return cells[shown].set_index("language")["premium"].dropna()


def _by_undoing(tokens: Sequence[Token], usage: Usage, before: Result) -> Premiums:
    """The later merges run last, so leaving them out only takes their tokens apart again."""
    rows = {token.text: row for row, token in enumerate(tokens)}
    made: NDArray[np.int64] = np.vstack([usage.uses, usage.tokens])
    for row, token in reversed(list(enumerate(tokens))):
        for part in filter(rows.__contains__, token.parts):
            made[rows[part]] += made[row]
        if not token.parts:
            made[row] *= len(token.replaces) - 1
    totals = pd.DataFrame(made[::-1].cumsum(axis=0)[::-1], columns=usage.codes)
    reference = before.premiums.set_index("language")["reference_tokens"].astype(float)
    shown = premiums_of(before).index
    return lambda count: totals.iloc[count][shown] / reference[shown]
