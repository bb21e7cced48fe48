"""A verdict as headings, lines and tables: one wording for every output that people read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tokfair.core.display import Table, counted
from tokfair.core.errors import listed
from tokfair.core.spans import Span
from tokfair.features.gate.judgement import Cause, Comparison, Judgement, TokenUse
from tokfair.features.gate.policy import EVERY_LANGUAGE, Policy
from tokfair.features.gate.rendering.languages import table_of
from tokfair.features.gate.rules import gini_of


class Heading(str):
    pass


Block = Heading | str | Table

_SECTIONS = {
    "failed": "Failed",
    "waived": "Waived",
    "worse": "Worse, within budget",
    "better": "Improved",
}
_SPLIT_KEY = "In a segment, ¦ parts tokens, and ×3 marks text that takes three."


def headline(verdict: Judgement) -> str:
    if verdict.problems:
        return "NOT COMPARABLE: nothing was judged."
    if not (failures := verdict.failures):
        return "PASSED: every language is within the policy, or waived."
    return f"FAILED: {failures[0]}" + (f"; and {len(failures) - 1} more." if failures[1:] else ".")


def blocks(verdict: Judgement, *, quote: bool, rows: int | None = None) -> Iterator[Block]:
    """All but the headline and the signature. No table gets more than `rows` languages."""
    yield from verdict.problems
    pairs = sorted(verdict.comparisons, key=lambda pair: not pair.failures)
    for pair in pairs:
        yield from _comparison(pair, rows)
        for cause in pair.causes[:rows]:
            yield from _explanation(cause, quote=quote)
    if pairs:
        yield ""
    changes = [change for pair in pairs for change in pair.changes]
    if any(change.intervals for change in changes):
        yield "In brackets: where the change would lie on other text of this kind (95% interval)."
    segments = [segment for pair in pairs for cause in pair.causes for segment in cause.segments]
    if segments and not quote:
        yield "The corpus is not quoted; --examples shows the segments."
    elif not all(segment.decoded for segment in segments):
        yield _SPLIT_KEY
    yield from grounds(verdict)


def grounds(verdict: Judgement) -> Iterator[str]:
    """What it rests on: the notes, the text and the policy."""
    yield from (f"Note: {note}" for note in verdict.notes)
    if verdict.text_measured:
        yield f"Measured on {verdict.text_measured}."
    if verdict.policy:
        yield f"Policy: {_limits(verdict.policy)} ({verdict.policy_origin})."
    elif verdict.policy_origin:
        yield f"Policy: not applied ({verdict.policy_origin})."


def _explanation(cause: Cause, *, quote: bool) -> Iterator[Block]:
    change = cause.change
    moved = change.after.tokens - change.before.tokens
    segments = f" in {cause.affected:,} of {change.text.segments or 0:,} segments"
    where = segments if cause.affected and change.text.segments else ""
    what = {
        "tokens": f"takes {abs(moved):,} {'more' if moved > 0 else 'fewer'} tokens",
        "loss": f"loses {'more' if (change.lost_rise or 0) > 0 else 'less'} text",
        "round trip": f"no longer comes back{where}",
        "ids": f"gets other ids{where}",
    }
    yield Heading(f"Why {change.text.name} {what[change.subject]}")
    if pieces := cause.shown_pieces(quote=quote):
        yield Table(["Token", "Uses", "Change"], [_piece(piece) for piece in pieces])
    for segment in cause.segments:
        yield f"Segment {segment.number}: {segment.before:,} → {segment.after:,} tokens"
        if quote and segment.decoded:
            yield f"text:    {segment.decoded[0]}"
            yield f"decoded: {segment.decoded[1]}"
        elif quote and segment.before_split != segment.after_split:
            yield f"before: {_split(segment.before_split)}"
            yield f"after:  {_split(segment.after_split)}"


def _piece(piece: TokenUse) -> list[str]:
    name = "the unknown token" if piece.token is None else f'"{piece.token}"'
    return [
        name + (f" ({piece.vocabulary})" if piece.vocabulary else ""),
        f"{piece.before:,} → {piece.after:,}",
        f"{piece.after - piece.before:+,}",
    ]


def _comparison(pair: Comparison, rows: int | None) -> Iterator[Block]:
    tally = Counter(change.outcome for change in pair.changes)
    summary = ", ".join(f"{n} {outcome}" for outcome, n in tally.items())
    if tally.keys() == {"same"}:
        differs = bool(pair.breaches) or any(change.same_ids is False for change in pair.changes)
        languages = counted(tally["same"], "language")
        summary = f"no change{' of count' * differs} in {languages}"
        if not pair.breaches:
            yield f"{pair.title}: {summary}."
            return
    yield Heading(f"{pair.title}: {summary}")
    for breach in pair.breaches:
        line = f"({breach.rule}): {breach.message}."
        yield f"Waived {line} {breach.waiver}" if breach.waiver else f"Failed {line}"
    for outcome, title in _SECTIONS.items():
        if changes := [change for change in pair.changes if change.outcome == outcome]:
            if shown := changes[:rows]:
                yield table_of(title, shown, with_premiums=len(pair.changes) > 1)
            if rest := len(changes) - len(shown):
                yield f"{title}: {rest} more languages, which --json lists."
    covered = [change for change in pair.changes if change.premium_rise is not None]
    if len(covered) > 1 and any(change.premium_rise for change in covered):
        before, after = gini_of(c.before for c in covered), gini_of(c.after for c in covered)
        yield f"Gini on the {len(covered)} languages that both cover: {before:.3f} → {after:.3f}."


def _split(spans: Sequence[Span]) -> str:
    def shown(span: Span) -> str:
        text = f"⟨unknown {span.text}⟩" if span.unknown else span.text
        return text + (f"×{span.tokens}" if span.tokens > 1 else "")

    return "¦".join(map(shown, spans))


def _limits(policy: Policy) -> str:
    forms = {
        "max_token_rise": "tokens +{:g}%",
        "max_premium_rise": "premium +{:g}%",
        "max_lost_rise": "lost text +{:g} points",
        "max_round_trip_fall": "round trip -{:g} points",
        "max_premium": "premium at most {:g}",
        "max_gini": "Gini at most {:g}",
    }
    limits: dict[str, Any] = {form: getattr(policy, key) for key, form in forms.items()}
    parts = [form.format(limit) for form, limit in limits.items() if limit is not None]
    parts += ["ids kept"] * policy.keep_ids + ["pipeline kept"] * policy.keep_pipeline
    if policy.same_ids:
        named = "every language" if EVERY_LANGUAGE in policy.same_ids else listed(policy.same_ids)
        parts.append(f"the same ids for {named}")
    own = [*policy.languages, *policy.scripts]
    return ", ".join(parts) + (f"; own budgets for {', '.join(own)}" if own else "")
