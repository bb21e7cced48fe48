"""The table of how languages moved. A measure that moved in none of them has no column."""

from collections.abc import Sequence
from fractions import Fraction

from tokfair.core.display import NOTHING, Table, number
from tokfair.features.gate.changes import Change

_SHORT_RULES = {
    "lossy": "turned lossy",
    "max_lost_rise": "lost text",
    "max_round_trip_fall": "round trip",
    "same_ids": "other ids",
    "max_token_rise": "tokens",
    "max_premium_rise": "premium",
    "max_premium": "premium ceiling",
    "max_gini": "Gini ceiling",
}


def table_of(title: str, changes: Sequence[Change], *, with_premiums: bool) -> Table:
    with_loss = any(change.lost_rise or change.after.lossy for change in changes)
    with_round_trip = any(change.round_trip_fall for change in changes)
    remarks = [_remark(change) for change in changes]
    headers = [title, "Tokens", "Change", *["Premium", "Change"] * with_premiums]
    headers += ["Lost", "Change"] * with_loss + ["Round trip"] * with_round_trip
    rows = []
    for change, remark in zip(changes, remarks, strict=True):
        sides = (change.before, change.after)
        row = [change.text.name, " → ".join(f"{side.tokens:,}" for side in sides)]
        row.append(_rise(change, "token_rise", "%"))
        if with_premiums:
            premiums = ("lossy" if side.lossy else _figure(side.premium, ".2f") for side in sides)
            row += [" → ".join(premiums), _rise(change, "premium_rise", "%")]
        if with_loss:
            row.append(" → ".join(_figure(change.lost(side), ".2%") for side in sides))
            row.append(_rise(change, "lost_rise", " pt"))
        if with_round_trip:
            row.append(" → ".join(_figure(change.round_trip(side), ".1%") for side in sides))
        rows.append(row + [remark] * any(remarks))
    return Table(headers + ["Why"] * any(remarks), rows)


def _remark(change: Change) -> str:
    if broken := [_SHORT_RULES[each.rule] for each in change.breaches if not each.waiver]:
        return ", ".join(broken)
    reasons = dict.fromkeys(each.waiver for each in change.breaches if each.waiver)
    return "; ".join(reasons) or ("loses less text" if change.recovering else "")


def _figure(value: Fraction | None, form: str) -> str:
    return number(None if value is None else float(value), form)


def _rise(change: Change, name: str, unit: str) -> str:
    if (rise := getattr(change, name)) is None:
        return NOTHING
    if not rise:
        return "0"
    form = "+.1f" if abs(rise) >= 0.1 else "+.2f" if abs(rise) >= 0.0001 else "+.1g"
    bounds = " to ".join(format(100 * bound, form) for bound in change.intervals.get(name, ()))
    return f"{100 * float(rise):{form}}{unit}" + (f" ({bounds})" if bounds else "")
