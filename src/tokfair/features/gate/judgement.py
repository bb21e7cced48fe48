"""All that a check found out."""

from dataclasses import dataclass
from typing import Any

from tokfair.core.spans import Span
from tokfair.features.gate.changes import Breach, Change
from tokfair.features.gate.policy import Policy


@dataclass(frozen=True)
class TokenUse:
    """A token, and how often each side used it in one language."""

    token: str | None  # None: the unknown token
    before: int
    after: int
    vocabulary: str = ""  # "added" or "removed", if only one side has it


@dataclass(frozen=True)
class Segment:
    number: int  # from 1
    before: int
    after: int
    before_split: tuple[Span, ...]
    after_split: tuple[Span, ...]
    decoded: tuple[str, str] | None = None  # where it parts from what the candidate gives back


@dataclass(frozen=True)
class Cause:
    """What lies behind one language's change."""

    change: Change
    pieces: tuple[TokenUse, ...]
    segments: tuple[Segment, ...]
    open_vocabulary: bool = False  # its tokens are cut from the corpus, so they quote it too
    affected: int = 0  # segments

    def shown_pieces(self, *, quote: bool) -> tuple[TokenUse, ...]:
        return self.pieces if quote or not self.open_vocabulary else ()


@dataclass(frozen=True)
class Comparison:
    """One pair of tokenizers."""

    baseline: str
    candidate: str
    changes: tuple[Change, ...]  # failures first, then by size
    breaches: tuple[Breach, ...] = ()  # by the tokenizer as a whole
    causes: tuple[Cause, ...] = ()

    @property
    def title(self) -> str:
        return " → ".join(dict.fromkeys([self.baseline, self.candidate]))

    @property
    def failures(self) -> list[str]:
        found = [
            f"{change.text.name}: {breach.message}"
            for change in self.changes
            for breach in change.breaches
            if not breach.waiver
        ]
        return found + [breach.message for breach in self.breaches if not breach.waiver]


@dataclass(frozen=True)
class Judgement:
    problems: tuple[str, ...] = ()  # why the sides are not comparable
    notes: tuple[str, ...] = ()
    signature: str = ""
    comparisons: tuple[Comparison, ...] = ()
    policy: Policy | None = None
    text_measured: str = ""
    policy_origin: str = ""
    quotable: bool | None = None  # None: nobody said, and the corpus's terms do not allow it

    @property
    def status(self) -> str:
        return "not comparable" if self.problems else "failed" if self.failures else "passed"

    @property
    def failures(self) -> tuple[str, ...]:
        """A line for each broken rule that is not waived."""
        return tuple(
            f"{pair.candidate}: {line}" for pair in self.comparisons for line in pair.failures
        )

    def rows(self) -> list[dict[str, Any]]:
        return [_row(pair, change) for pair in self.comparisons for change in pair.changes]


def _row(pair: Comparison, change: Change) -> dict[str, Any]:
    def real(value: Any) -> float | None:
        return None if value is None else float(value)

    row: dict[str, Any] = {
        "baseline": pair.baseline,
        "candidate": pair.candidate,
        "language": change.language,
        "name": change.text.name,
        "outcome": change.outcome,
    }
    for side, tally in (("before", change.before), ("after", change.after)):
        row[f"tokens_{side}"] = tally.tokens
        row[f"premium_{side}"] = real(tally.premium)
        row[f"lost_{side}"] = real(change.lost(tally))
        row[f"round_trip_{side}"] = real(change.round_trip(tally))
    for rise in ("token_rise", "premium_rise", "lost_rise", "round_trip_fall"):
        low, high = change.intervals.get(rise, (None, None))
        row |= {rise: real(getattr(change, rise)), f"{rise}_low": low, f"{rise}_high": high}
    row["same_ids"] = change.same_ids
    row["broken"] = [breach.rule for breach in change.breaches if not breach.waiver]
    row["waived"] = {breach.rule: breach.waiver for breach in change.breaches if breach.waiver}
    return row
