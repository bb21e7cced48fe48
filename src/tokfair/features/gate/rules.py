"""Hold a change against the policy. A figure exactly at its limit passes."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import isinf

import numpy as np

from tokfair.backends.identity import ODD_TEXTS
from tokfair.features.gate.changes import Breach, Change
from tokfair.features.gate.findings import Finding
from tokfair.features.gate.policy import Policy
from tokfair.features.gate.snapshot import Tally
from tokfair.metrics.ranking import gini


def breaches(change: Change, policy: Policy, label: str, reference: str) -> tuple[Breach, ...]:
    place = change.language, change.text.script
    return tuple(
        Breach(rule, message, policy.waiver(label, rule, *place))
        for rule, message in _broken(change, policy, reference)
    )


def gini_of(tallies: Iterable[Tally]) -> float | None:
    premiums = [float(tally.premium) for tally in tallies if tally.premium is not None]
    return float(gini(np.array(premiums))) if len(premiums) > 1 else None


def gini_ceiling(changes: Iterable[Change], policy: Policy) -> Iterator[Finding]:
    value, limit = gini_of(change.after for change in changes), policy.max_gini
    if value is not None and limit is not None and _exceeds(exact := Fraction(str(value)), limit):
        shown = _shown(exact, limit, 3)
        yield Finding("max_gini", f"Gini is {shown}, over the ceiling of {limit:g}")


def fails_on_odd_texts(gone: Sequence[str], changes: Iterable[Change], policy: Policy) -> bool:
    """Whether to fail on kinds of text that no longer come back.

    Not if the corpus shows a fall too: then its languages decide, with their budgets and waivers.
    """
    limit = policy.max_round_trip_fall
    is_shown = any(_exceeds(100 * (c.round_trip_fall or Fraction()), limit) for c in changes)
    return _exceeds(Fraction(100 * len(gone), len(ODD_TEXTS)), limit) and not is_shown


def _broken(change: Change, policy: Policy, reference: str) -> Iterator[tuple[str, str]]:
    def limit(rule: str) -> float:
        return policy.limit(rule, change.language, change.text.script)

    for rule, rise, subject, unit in (
        ("max_lost_rise", change.lost_rise, "lost text rose", " points"),
        ("max_round_trip_fall", change.round_trip_fall, "the round trip fell", " points"),
        ("max_token_rise", None if change.recovering else change.token_rise, "tokens rose", "%"),
        ("max_premium_rise", change.premium_rise, "premium rose", "%"),
    ):
        if rise is not None and _exceeds(100 * rise, budget := limit(rule)):
            amount = _shown(100 * rise, budget, 2)
            yield rule, f"{subject} by {amount}{unit}, over the budget of {budget:g}{unit}"
    if change.turned_lossy:
        own = float(change.lost(change.after) or 0) > change.lossy_above
        yield "lossy", "turned lossy" + ("" if own else " with the reference")
    if change.same_ids is False and policy.asks_for(
        "same_ids", change.language, change.text.script
    ):
        yield "same_ids", "some segments no longer get the ids that they had"

    premium, ceiling = change.after.premium, limit("max_premium")
    if premium is None:
        # Otherwise losing a costly language, and refreshing the baseline, would meet a ceiling.
        for rule, name in (("max_premium", "premium"), ("max_gini", "Gini")):
            if not isinf(limit(rule)):
                yield rule, f"lossy, so the {name} ceiling cannot be met"
    elif change.language != reference and _exceeds(premium, ceiling):
        shown = _shown(premium, ceiling, 2)
        yield "max_premium", f"premium is {shown}, over the ceiling of {ceiling:g}"


def _exceeds(value: Fraction, limit: float) -> bool:
    """The limit counts as the decimal that was typed, not as the nearest binary fraction."""
    return not isinf(limit) and value > Fraction(str(limit))


def _shown(value: Fraction, limit: float, places: int) -> str:
    """With as many decimals as it takes to see that it is over the limit."""
    while not _exceeds(round(value, places), limit):
        places += 1
    return f"{float(round(value, places)):.{places}f}"
