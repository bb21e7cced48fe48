"""Tokens per document: all that advice needs of a result, small enough for the wheel to carry."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core.counts import Cell, Counts
from tokfair.metrics.bootstrap import Bootstrap, Floats
from tokfair.metrics.evidence import is_thin
from tokfair.sources import catalog

Unsigned = NDArray[np.unsignedinteger[Any]]


@dataclass(frozen=True)
class Counted:
    """What is known of one tokenizer, beside its counts."""

    source: str  # as -t took it
    hashes: Sequence[str]
    served_model: str | None  # where a service did the counting
    catalog: str | None
    baseline: bool
    vocabulary: int | None
    same_as: str  # the first tokenizer that gave the very same counts; mostly itself
    lost: Mapping[str, float] | None  # by language, where above zero; None if it cannot tell
    withheld: Mapping[str, str]  # by language: "lossy" or "failed"

    @property
    def encoder(self) -> bool:
        entry = catalog.tokenizers().get(self.catalog or "")
        return bool(entry and entry.encoder)


@dataclass(frozen=True, eq=False)
class Totals:
    """Arrays end in (language, document), and cover what a language shares with the reference."""

    corpus: str
    credit: str
    signature: str
    reference: str
    names: Mapping[str, str]
    segments: Mapping[str, int]
    words: int | None  # of the reference, if it is written with spaces
    warnings: list[str]
    bootstrap: Bootstrap
    tokenizers: Mapping[str, Counted]
    characters: Unsigned  # the language's, then the reference's
    tokens: Mapping[str, Unsigned]  # by `same_as`: the language's, then the reference's
    by_segment: Counts | None = None  # a result has them; the wheel has no room

    @property
    def documents(self) -> int:
        return int(self.characters.shape[-1])

    @property
    def content(self) -> float:
        """The reference's characters."""
        return float(self._pick(self.characters[0], [self.reference]).sum())

    def reference_tokens(self, label: str) -> float:
        return float(self._pick(self._tokens(label)[0], [self.reference]).sum())

    def premium(self, label: str, code: str) -> float:
        own, reference = (self._pick(array, [code]).sum() for array in self._tokens(label))
        return float(own / reference)

    def premiums(self, label: str, codes: Sequence[str], over: str | None = None) -> Floats:
        """Tokens per token of the reference under `over`, by default the same tokenizer.

        Row 0 is what was measured and the rest are draws, so one sum gives value and interval.
        """
        own, reference = self._tokens(label)[0], self._tokens(over or label)[1]
        return self._ratios(self._pick(own, codes), self._pick(reference, codes))

    def whole_corpus(self, labels: Sequence[str], codes: Sequence[str]) -> Floats:
        """Tokens by row, as above, tokenizer and language. Gaps are scaled up alike for all."""
        own = np.hstack([self._pick(self._tokens(label)[0], codes) for label in labels])
        content = np.tile(self._pick(self.characters[1], codes), len(labels))
        tokens: Floats = np.round(self._ratios(own, content) * self.content, 6)
        return tokens.reshape(-1, len(labels), len(codes))

    def passages(self, label: str, code: str) -> Floats:
        """Rows of tokens, the reference's tokens and characters, by segment or else document."""
        if (counts := self.by_segment) is None:
            both = [*self._tokens(label), self.characters[0]]
            rows = np.array([self._pick(array, [code])[:, 0] for array in both])
        else:
            cells = (counts.cells[label][each] for each in (code, self.reference))
            tokens = [cell.tokens for cell in cells if isinstance(cell, Cell)]
            rows = np.array([*tokens, counts.sizes[code]["characters"]], np.float64)
            rows = rows[:, np.argsort(counts.clusters, kind="stable")]
        shared: Floats = rows[:, rows.all(axis=0)]
        return shared

    def thin(self, codes: Iterable[str]) -> list[str]:
        return [c for c in codes if is_thin(self.segments[c], self.segments[self.reference])]

    def noting(self, *notes: str) -> "Totals":
        """With cautions that belong to one question."""
        return replace(self, warnings=[*self.warnings, *notes])

    def provenance(self) -> dict[str, Any]:
        keys = ("corpus", "credit", "reference", "signature", "warnings")
        known = {key: getattr(self, key) for key in keys}
        return known | {"segments": self.segments[self.reference]}

    def basis(self) -> list[str]:
        notes = [f"Note: {warning}" for warning in self.warnings]
        counts = f"Counted on {self.segments[self.reference]:,} segments: "
        return [*notes, counts + (self.credit or self.corpus), self.signature]

    def _ratios(self, above: Floats, below: Floats) -> Floats:
        return np.vstack([above.sum(0) / below.sum(0), self.bootstrap.ratios(above, below)])

    def _tokens(self, label: str) -> Unsigned:
        return self.tokens[self.tokenizers[label].same_as]

    def _pick(self, array: Unsigned, codes: Sequence[str]) -> Floats:
        rows = [list(self.names).index(code) for code in codes]
        return array[rows].T.astype(np.float64)
