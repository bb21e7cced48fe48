"""How one language moved between two tokenizers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from tokfair.features.gate.snapshot import Tally, Text

Interval = tuple[float, float]


@dataclass(frozen=True)
class Breach:
    rule: str
    message: str
    waiver: str | None = None  # its reason


@dataclass(frozen=True)
class Change:
    """Rises are exact shares: 1/100 is one per cent, or for lost text one point."""

    language: str
    text: Text
    before: Tally
    after: Tally
    lossy_above: float
    intervals: Mapping[str, Interval] = field(default_factory=dict)  # by the name of the rise
    breaches: tuple[Breach, ...] = ()

    def lost(self, tally: Tally) -> Fraction | None:
        return None if tally.lost is None else Fraction(tally.lost, self.text.characters)

    def round_trip(self, tally: Tally) -> Fraction | None:
        if tally.round_trips is None or self.text.segments is None:
            return None
        return Fraction(tally.round_trips, self.text.segments)

    def breaks(self, rule: str) -> bool:
        return any(breach.rule == rule for breach in self.breaches)

    @property
    def token_rise(self) -> Fraction | None:
        return Fraction(self.after.tokens, self.before.tokens) - 1 if self.before.tokens else None

    @property
    def premium_rise(self) -> Fraction | None:
        before, after = self.before.premium, self.after.premium
        return None if before is None or after is None else after / before - 1

    @property
    def lost_rise(self) -> Fraction | None:
        before, after = self.lost(self.before), self.lost(self.after)
        return None if before is None or after is None else after - before

    @property
    def round_trip_fall(self) -> Fraction | None:
        before, after = self.round_trip(self.before), self.round_trip(self.after)
        return None if before is None or after is None else before - after

    @property
    def same_ids(self) -> bool | None:
        return self.before.ids == self.after.ids if self.before.ids and self.after.ids else None

    @property
    def turned_lossy(self) -> bool:
        return self.after.lossy and not self.before.lossy

    @property
    def subject(self) -> str:
        """What most needs explaining: `loss`, `round trip`, `ids` or `tokens`."""
        if self.lost_rise and self._cost == self.lost_rise:
            return "loss"
        if self.breaks("max_round_trip_fall"):
            return "round trip"
        return "ids" if self.breaks("same_ids") else "tokens"

    @property
    def recovering(self) -> bool:
        """It was lossy and now loses less: its old count, of part of the text, is no yardstick."""
        return float(self.lost(self.before) or 0) > self.lossy_above and (self.lost_rise or 0) < 0

    @property
    def size(self) -> Fraction:
        """Positive if the language itself is worse off, negative if better."""
        fall = self.round_trip_fall or Fraction()
        return max(self._cost, fall) if self.breaks("max_round_trip_fall") else self._cost or fall

    @property
    def _cost(self) -> Fraction:
        """The size, by tokens and loss alone."""
        tokens, lost = self.token_rise or Fraction(), self.lost_rise or Fraction()
        if self.recovering:
            return lost
        # A little more loss, within its budget, does not outweigh a real saving.
        loss_matters = self.after.lossy or self.breaks("max_lost_rise")
        if tokens > 0 or (lost > 0 and loss_matters):
            return max(tokens, lost)
        return min(tokens, lost) or lost

    @property
    def outcome(self) -> str:
        if self.breaches:
            return "waived" if all(breach.waiver for breach in self.breaches) else "failed"
        if self.size:
            return "worse" if self.size > 0 else "better"
        return "same"

    @property
    def order(self) -> tuple[int, bool, Fraction, Fraction, str]:
        """Failures first, and the largest change first within each outcome."""
        place = ("failed", "waived", "worse", "better", "same").index(self.outcome)
        size = self.size if self.outcome == "better" else -self.size
        return place, not self.turned_lossy, size, -(self.premium_rise or Fraction()), self.language
