"""Two sides and a policy give a judgement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokfair.features.gate import comparable, rules, unanswered
from tokfair.features.gate.changes import Breach, Change
from tokfair.features.gate.findings import Finding, findings, odd_texts_gone
from tokfair.features.gate.intervals import with_intervals
from tokfair.features.gate.judgement import Comparison, Judgement
from tokfair.features.gate.policy import Policy
from tokfair.features.gate.sides import Side


def judge(old: Side, new: Side, policy: Policy) -> Judgement:
    saved, now = old.snapshot, new.snapshot
    if differences := tuple(comparable.differences(saved, now)):
        return Judgement(differences, signature=now.signature)
    policy = policy.resolved(now)
    comparisons, notes = [], list(comparable.cautions(saved, now))
    problems: list[str] = []
    for labels in comparable.pairs(saved, now).items():
        changes = _changes(old, new, labels, policy)
        found = list(findings(old, new, labels))
        if gone := odd_texts_gone(saved.identities.get(labels[0]), now.identities.get(labels[1])):
            # Between unrelated tokenizers, only the user's own text is judged.
            is_edit = all(finding.rule != "keep_ids" for finding in found)
            fails = is_edit and rules.fails_on_odd_texts(gone, changes, policy)
            message = f"the round trip fell outside the corpus, on {comparable.listed(gone)}"
            found.append(Finding("max_round_trip_fall" if fails else None, message))
        pair = Comparison(*labels, changes, tuple(_breaches(found, changes, labels[1], policy)))
        comparisons.append(pair)
        notes += (f"{pair.title}: {line}" for line in _remarks(found, policy))
        for line, was_asked in unanswered.rules(pair, found, saved, now, policy):
            (problems if was_asked else notes).append(f"{pair.title}: {line}")
    if problems:
        return Judgement(tuple(problems), signature=now.signature)
    notes += _unused_waivers(comparisons, policy)
    return Judgement((), tuple(notes), now.signature, tuple(comparisons), policy, now.text_measured)


def _changes(old: Side, new: Side, labels: tuple[str, str], policy: Policy) -> tuple[Change, ...]:
    """Intervals are added where both sides have a result. They never change the verdict."""
    saved, now, changes = old.snapshot, new.snapshot, []
    for code, text in saved.languages.items():
        tallies = saved.counts[labels[0]][code], now.counts[labels[1]][code]
        change = Change(code, text, *tallies, now.config.lossy_above)
        broken = rules.breaches(change, policy, labels[1], now.config.reference)
        changes.append(replace(change, breaches=broken))
    if old.result and new.result and any(change.before != change.after for change in changes):
        changes = with_intervals(changes, old.result, new.result, labels)
    return tuple(sorted(changes, key=lambda change: change.order))


def _breaches(
    found: Sequence[Finding], changes: Sequence[Change], label: str, policy: Policy
) -> Iterator[Breach]:
    for finding in (*found, *rules.gini_ceiling(changes, policy)):
        if finding.rule and finding.is_known and policy.enforces(finding.rule):
            yield Breach(finding.rule, finding.message, policy.waiver(label, finding.rule))


def _remarks(found: Sequence[Finding], policy: Policy) -> Iterator[str]:
    """What a stricter policy would fail. With other ids, another pipeline goes without saying."""
    known = [finding for finding in found if finding.is_known]
    yield from (f"{finding.message}." for finding in known if finding.rule is None)
    for rule, flag in (("keep_ids", "--keep-ids"), ("keep_pipeline", "--keep-pipeline")):
        if messages := [finding.message for finding in known if finding.rule == rule]:
            if not policy.enforces(rule):
                yield f"{'; '.join(messages)}. For a trained model, {flag} fails on this."
            return


def _unused_waivers(comparisons: Sequence[Comparison], policy: Policy) -> Iterator[str]:
    broken = [(pair.candidate, each.rule, "", "") for pair in comparisons for each in pair.breaches]
    broken += [
        (pair.candidate, breach.rule, change.language, change.text.script)
        for pair in comparisons
        for change in pair.changes
        for breach in change.breaches
    ]
    for waiver in policy.waivers:
        if not any(waiver.covers(*where) for where in broken):
            named = comparable.listed([*waiver.languages, *waiver.scripts] or waiver.rules)
            yield f"The waiver for {named} was not needed: {waiver.reason}"
