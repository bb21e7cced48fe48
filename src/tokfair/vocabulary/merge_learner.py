"""Continue a vocabulary's merges, spending each where the premium is highest.

Each step takes the pair that most lowers the sum of the premiums to a high power. That is the
dearest language's best pair, unless a language close behind it can gain far more.
"""

import heapq
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tokfair.core import progress
from tokfair.vocabulary.editable import Editable, Token
from tokfair.vocabulary.pairs import Indices, Pairs
from tokfair.vocabulary.pretokenize import WordEncoder
from tokfair.vocabulary.symbols import Symbols
from tokfair.vocabulary.words import Luck, Words, expected

# A language 1% cheaper needs 2.2 times the gain. Premiums differ by 1 to 2% on other text, so with
# a higher power those that a few tokens could have made safe overtake the dearest there. This one
# gave the lowest expected worst premium over resampled runs of FLORES dev's sentences.
_POWER = 80
_LEAST_COUNTS = (2, 1)  # pairs seen once are many, and are queued only when no other is left


@dataclass(frozen=True)
class Language:
    words: Words
    content: float  # how many tokens the reference language would need to say the same
    weight: float = 1


class Leveller:
    def __init__(
        self,
        vocabulary: Editable,
        tokens: Sequence[Token],
        languages: Mapping[str, Language],
        allows: Callable[[Token], bool],
    ) -> None:
        """`tokens` are already added."""
        self._codes, self._allows = list(languages), allows
        self._symbols, encode = Symbols(vocabulary, tokens), WordEncoder(vocabulary, tokens)
        ids, lengths, totals = [], [], []
        with progress.track("Languages encoded", len(languages)) as advance:
            for language in languages.values():
                encoded = encode(language.words.texts)
                totals.append(encoded.lengths @ language.words.totals)
                encoded = self._symbols.halved(encoded)
                ids.append(np.asarray(encoded.ids, np.int32))
                lengths.append(encoded.lengths)
                advance(1)
        self._counts = np.concatenate([each.words.counts for each in languages.values()])
        self._totals = np.concatenate([each.words.totals for each in languages.values()])
        self._pairs = Pairs(np.concatenate(ids), np.concatenate(lengths), self._totals)
        self._starts = np.cumsum([0, *map(len, lengths)], dtype=np.int32)
        self._language = np.arange(len(lengths), dtype=np.int32).repeat(np.diff(self._starts))
        self._content = np.array([each.content for each in languages.values()])
        self._weights = np.array([each.weight for each in languages.values()])
        self._discounts = np.array([each.words.discount for each in languages.values()])
        self._premiums = np.array(totals) / self._content  # as expected on other text
        self._luck = [Luck() for _ in languages]
        # By language: a heap of bounds on its pairs' worth, filled when needed, and its top.
        self._queues: list[list[tuple[float, int]]] = [[] for _ in languages]
        self._bounds = np.array(totals, np.float64)
        self._least = np.full(len(languages), np.inf)  # the lowest count that is queued

    def step(self, enough: float = 0) -> tuple[Token, float] | None:
        """The next token and its uses; None once no language above `enough` has a pair left."""
        with np.errstate(divide="ignore"):
            dearness = np.log(self._weights * self._premiums * (self._premiums > enough))
            urgency = _POWER * dearness - np.log(self._premiums * self._content)
            while (merits := urgency + np.log(self._bounds)).max() > -np.inf:
                language = int(merits.argmax())
                if not self._queues[language]:
                    self._refill(language)
                elif choice := self._best(language):
                    return choice[1], self._merge(*choice, language)
        return None

    def _best(self, language: int) -> tuple[int, Token] | None:
        """Worth only falls, so a pair that meets its bound is the best. If not, lower the bound."""
        queue, choice = self._queues[language], None
        bound, pair = heapq.heappop(queue)
        left, right = int(self._pairs.left[pair]), int(self._pairs.right[pair])
        token = self._pairs.count[pair] and self._symbols.join(left, right, self._codes[language])
        if token and (worth := self._worth(pair, language)):
            if worth < -bound:
                heapq.heappush(queue, (-worth, pair))
            elif self._allows(token):
                choice = pair, token
        self._bounds[language] = -queue[0][0] if queue else 1
        return choice

    def _worth(self, pair: int, language: int) -> float:
        words = self._pairs.words_with(pair)
        start, stop = words.searchsorted(self._starts[language : language + 2])
        folds = self._counts[words[start:stop]].sum(axis=0, dtype=np.float64)
        if folds.sum() < self._least[language]:
            return 0
        return float(expected(folds, self._discounts[language])) * self._saving(pair)

    def _merge(self, pair: int, token: Token, language: int) -> float:
        words = self._pairs.words_with(pair)
        counts = np.bincount(self._language[words], self._totals[words], len(self._codes))
        saved = counts * self._saving(pair)
        saved[language] -= self._luck[language].add(counts[language])
        self._premiums -= saved / self._content
        uses = self._pairs.merge(pair, self._symbols.add(token))
        self._enqueue(*self._pairs.occurrences())
        return uses

    def _refill(self, language: int) -> None:
        self._bounds[language] = 0
        if lower := [count for count in _LEAST_COUNTS if count < self._least[language]]:
            self._least[language], self._bounds[language] = lower[0], 1
            self._enqueue(*self._pairs.occurrences(range(*self._starts[language : language + 2])))

    def _enqueue(self, pairs: Indices, words: Indices) -> None:
        width = len(self._codes)
        keys = pairs.astype(np.int64) * width + self._language[words]
        keys, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(rows, self._totals[words])
        wanted = counts >= self._least[keys % width]
        for key, count in zip(keys[wanted].tolist(), counts[wanted].tolist(), strict=True):
            pair, language = divmod(key, width)
            heapq.heappush(queue := self._queues[language], (-count * self._saving(pair), pair))
            self._bounds[language] = -queue[0][0]

    def _saving(self, pair: int) -> int:
        return self._symbols.saving(int(self._pairs.right[pair]))
