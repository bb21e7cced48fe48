"""The rules that a side holds too little to judge. Not to know is never to pass in silence."""

from collections.abc import Iterator, Sequence

from tokfair.features.gate.findings import Finding
from tokfair.features.gate.judgement import Comparison
from tokfair.features.gate.policy import EVERY_LANGUAGE, Policy
from tokfair.features.gate.snapshot import Snapshot


def rules(
    pair: Comparison, found: Sequence[Finding], old: Snapshot, new: Snapshot, policy: Policy
) -> Iterator[tuple[str, bool]]:
    """A line for each, and whether the policy asked for it by name and has not waived it."""
    if any(change.lost_rise is None for change in pair.changes):
        yield "lost text was not checked, because a side gives only counts.", False

    for rule, field in (("max_round_trip_fall", "round_trips"), ("same_ids", "ids")):
        blind = [
            c for c in pair.changes if None in (getattr(c.before, field), getattr(c.after, field))
        ]
        places = [(change.language, change.text.script) for change in blind]
        asked = [place for place in places if policy.asks_for(rule, *place)]
        if asked or (blind and rule == "max_round_trip_fall"):
            if getattr(blind[0].before, field) is None:
                why = f"the baseline {old.why_unknown(pair.baseline)}"
            else:
                why = f"the candidate {new.why_unknown(pair.candidate)}"
            insists = not all(policy.waiver(pair.candidate, rule, *place) for place in asked)
            yield _line(rule, why), insists

    for code in sorted({*policy.same_ids} - {*old.languages, EVERY_LANGUAGE}):
        is_waived = policy.waiver(pair.candidate, "same_ids", code, new.languages[code].script)
        yield _line("same_ids", f"the baseline lacks {code}"), not is_waived

    for finding in found:
        if finding.rule and not finding.is_known and policy.enforces(finding.rule):
            is_default = finding.rule == "saved_settings"
            is_waived = policy.waiver(pair.candidate, finding.rule)
            yield _line(finding.rule, finding.message), not (is_default or is_waived)


def _line(rule: str, why: str) -> str:
    subject = {
        "max_round_trip_fall": "the round trip",
        "saved_settings": "saved truncation, padding or dropout",
    }.get(rule)
    named = f"{subject} ({rule})" if subject else rule
    return f"{named} was not checked, because {why.removesuffix('.')}."
