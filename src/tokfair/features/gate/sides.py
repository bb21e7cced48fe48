"""A side of a check: its counts, and its tokenizers for as long as they are at hand."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tokfair.backends import Source, Tokenizer, label_of, locate
from tokfair.backends.identity import Definition, definition_of
from tokfair.core.config import looks_like_path
from tokfair.core.errors import InputError, TokfairError, UnavailableError
from tokfair.core.files import user_path
from tokfair.counting import encoder
from tokfair.features.gate import baseline_file
from tokfair.features.gate.comparable import NotComparableError
from tokfair.features.gate.snapshot import Snapshot
from tokfair.measure.inputs import tokenizer_specs
from tokfair.result import Result, is_result, load


@dataclass(frozen=True)
class Side:
    snapshot: Snapshot
    role: str  # baseline or candidate
    result: Result | None = None  # a baseline file has none
    live: Mapping[str, Source] = field(default_factory=dict)
    offline: bool = False
    _latest: dict[str, tuple[Tokenizer, Source]] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, role: str, live: Mapping[str, Source], *, offline: bool) -> Self:
        if failed := result.failures:
            raise NotComparableError(*(f"In the {role}, {line}" for line in failed))
        return cls(Snapshot.of(result), role, result, live, offline)

    def tokenizer(self, label: str) -> Tokenizer:
        """The very one that was measured, or UnavailableError."""
        return self._loaded(label)[0]

    def definition(self, label: str) -> Definition:
        if (definition := definition_of(*self._loaded(label))) is None:
            raise UnavailableError(f"The {self.role} has no fixed ids.")
        return definition

    def _loaded(self, label: str) -> tuple[Tokenizer, Source]:
        if label not in self._latest:
            source = self._source(label)
            self._latest.clear()
            self._latest[label] = encoder.load(source), source
        return self._latest[label]

    def _source(self, label: str) -> Source:
        role, origin = self.role, self.snapshot.tokenizers[label]
        if self.snapshot.only_counts(label):
            raise UnavailableError(f"The {role} gives only counts.")
        if label in self.live:
            return self.live[label]
        advice = f"Give that tokenizer itself as the {role}."
        try:
            source = locate(origin.spec(label), offline=self.offline)
        except TokfairError:
            missing = f"The {role}'s {origin.source} is not at hand."
            raise UnavailableError(f"{missing} {advice}") from None
        if origin.fingerprint and not source.fingerprint.startswith(origin.fingerprint):
            changed = f"{origin.source} is no longer what the {role} measured."
            raise UnavailableError(f"{changed} {advice}")
        return source


def saved_at(given: Any) -> Path | None:
    """The path of a result folder or of a baseline file, if that is what was given."""
    if not isinstance(given, str | os.PathLike):
        return None
    path = user_path(given)
    return path if is_result(path) or baseline_file.is_baseline(path) else None


def open_saved(given: Any, role: str, *, offline: bool) -> Side | None:
    """None if `given` is neither a result nor a baseline file, and so has to be measured."""
    if (path := saved_at(given)) and path.is_file():
        return Side(baseline_file.read(path), role, offline=offline)
    result = load(path) if path else given
    return Side.of(result, role, {}, offline=offline) if isinstance(result, Result) else None


def require_baseline(given: Any) -> None:
    """A baseline that is not there must not be mistaken for wrong usage."""
    if not isinstance(given, str | os.PathLike):
        return
    (spec,), _ = tokenizer_specs(given)
    missing = f"The baseline {given} does not exist. Write it with `tokfair baseline`."
    try:
        label = label_of(spec.model_copy(update={"label": None}))
    except InputError as error:
        raise NotComparableError(f"{missing} {error}") from None
    is_name = label == spec.source.lower()
    if not is_name and looks_like_path(spec.source) and not user_path(spec.source).exists():
        raise NotComparableError(missing)
