"""Render a verdict for people: in a terminal, or as Markdown. Both use the same blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from tokfair.backends.identity.settings import as_value
from tokfair.core.display import NOTHING, Table, counted, markdown_text, number, printable
from tokfair.core.errors import listed
from tokfair.core.spans import Span
from tokfair.features.gate.causes import Cause, TokenUse
from tokfair.features.gate.changes import Change
from tokfair.features.gate.policy import EVERY_LANGUAGE, Policy
from tokfair.features.gate.rules import TokenizerPair

if TYPE_CHECKING:
    from tokfair.features.gate.check import Verdict

_COMMENT_LIMIT = 65_536  # GitHub counts characters; bytes are never fewer
_MOST_BREACHES = 30
_ROWS_TO_TRY = (None, 100, 50, 20, 10, 3, 0)
_SECTIONS = {
    "failed": "Failed",
    "waived": "Waived",
    "worse": "Worse, within budget",
    "better": "Improved",
}
_SPLIT_KEY = "In a segment, ¦ separates tokens, and ×3 marks text that takes three tokens."
_SHORT_RULES = {
    "lossy": "turned lossy",
    "max_lost_rise": "lost text",
    "max_round_trip_fall": "round trip",
    "same_ids": "different ids",
    "max_token_rise": "tokens",
    "max_premium_rise": "premium",
    "max_premium": "premium ceiling",
    "max_gini": "Gini ceiling",
}


class Heading(str):
    pass


Block = Heading | str | Table


def print_verdict(verdict: Verdict, *, quote: bool) -> None:
    """The headline comes last, where a terminal or a log stops scrolling."""
    previous: Block | None = None
    for block in _blocks(verdict, quote=quote):
        is_apart = isinstance(block, Heading | Table) or isinstance(previous, Table)
        if previous and block and is_apart:
            print()
        if isinstance(block, Table):
            block.print()
        else:
            print(printable(block))
        previous = block
    if verdict.signature:
        print(printable(verdict.signature))
    print(f"\n{printable(headline(verdict))}")


def as_markdown(verdict: Verdict) -> str:
    """Tables shrink until it fits in a comment. The headline and the signature always stay."""
    head = f"## tokfair: {verdict.status}\n\n{markdown_text(headline(verdict)[:1000])}\n\n"
    foot = f"\n\n<sub>{markdown_text(verdict.signature[:1000])}</sub>" * bool(verdict.signature)
    cut = "\n\nCut short. Use --json for the rest."
    room = _COMMENT_LIMIT - len(f"{head}{cut}{foot}\n".encode())
    for rows in _ROWS_TO_TRY:
        content = _blocks(verdict, quote=bool(verdict.quotable), rows=rows)
        body = "\n\n".join(_markdown(block) for block in content if block).encode()
        if len(body) <= room:
            return f"{head}{body.decode()}{foot}\n"
    whole_blocks = body[:room].rpartition(b"\n\n")[0].decode()
    return f"{head}{whole_blocks}{cut}{foot}\n"


def headline(verdict: Verdict) -> str:
    if verdict.problems:
        return "NOT COMPARABLE: nothing was judged."
    if not (failures := verdict.failures):
        return "PASSED: every language is within the policy, or waived."
    return f"FAILED: {failures[0]}" + (f"; and {len(failures) - 1} more." if failures[1:] else ".")


def _blocks(verdict: Verdict, *, quote: bool, rows: int | None = None) -> Iterator[Block]:
    """Everything except the headline and the signature. A table has at most `rows` languages."""
    yield from verdict.problems
    pairs = sorted(verdict.pairs, key=lambda pair: not pair.failures)
    for pair in pairs:
        yield from _pair_blocks(pair, rows)
        for cause in pair.causes[:rows]:
            yield from _explanation(cause, quote=quote)
    if pairs:
        yield ""
    changes = [change for pair in pairs for change in pair.changes]
    if any(change.intervals for change in changes):
        yield "The brackets give the 95% interval of the change on other text of this kind."
    segments = [segment for pair in pairs for cause in pair.causes for segment in cause.segments]
    if segments and not quote:
        yield "The corpus is not quoted; --examples shows the segments."
    elif not all(segment.decoded for segment in segments):
        yield _SPLIT_KEY
    yield from footnotes(verdict)


def footnotes(verdict: Verdict) -> Iterator[str]:
    """The notes, the text that was measured, and the policy."""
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
        "round trip": f"no longer round-trips{where}",
        "ids": f"gets different ids{where}",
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


def _pair_blocks(pair: TokenizerPair, rows: int | None) -> Iterator[Block]:
    outcomes = Counter(change.outcome for change in pair.changes)
    words, sections = {outcome: outcome for outcome in outcomes}, _SECTIONS
    if any(each.rule == "max_round_trip_fall" and not each.waiver for each in pair.breaches):
        # Fewer tokens are no improvement if they decode to other text.
        words["better"], sections = "with fewer tokens", _SECTIONS | {"better": "Fewer tokens"}
    summary = ", ".join(f"{n} {words[outcome]}" for outcome, n in outcomes.items())
    if outcomes.keys() == {"same"}:
        differs = pair.is_modified or any(change.same_ids is False for change in pair.changes)
        summary = f"the same counts in {counted(outcomes['same'], 'language')}"
        summary += ", but the tokenizer has changed" * differs
        if not pair.breaches:
            yield f"{pair.title}: {summary}."
            return
    yield Heading(f"{pair.title}: {summary or 'not measured'}")
    breaches = sorted(pair.breaches, key=lambda breach: bool(breach.waiver))
    for breach in breaches[:_MOST_BREACHES]:
        line = f"({breach.rule}): {breach.message}."
        yield f"Waived {line} {breach.waiver}" if breach.waiver else f"Failed {line}"
    if rest := len(breaches[_MOST_BREACHES:]):
        yield f"There are {rest:,} more differences, which --json lists."
    if key := next((each.key for each in breaches if each.key and not each.waiver), None):
        yield f"To accept an intended difference, add a waiver with keys = [{as_value(key)}]."
    for outcome, title in sections.items():
        if changes := [change for change in pair.changes if change.outcome == outcome]:
            if shown := changes[:rows]:
                yield _language_table(title, shown, with_premiums=len(pair.changes) > 1)
            if rest := len(changes) - len(shown):
                yield f"{title}: {rest} more languages, which --json lists."
    if pair.ginis:
        count, before, after = pair.ginis
        yield f"Gini on the {count} languages that both cover: {before:.3f} → {after:.3f}."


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
    parts += ["ids kept"] * policy.enforces("keep_ids")
    parts += ["pipeline kept"] * policy.enforces("keep_pipeline")
    if policy.same_ids:
        named = "every language" if EVERY_LANGUAGE in policy.same_ids else listed(policy.same_ids)
        parts.append(f"the same ids for {named}")
    own = [*policy.languages, *policy.scripts]
    return ", ".join(parts) + (f"; own budgets for {', '.join(own)}" if own else "")


def _markdown(block: Block) -> str:
    if isinstance(block, Table):
        return block.markdown()
    return "### " * isinstance(block, Heading) + markdown_text(block)


def _language_table(title: str, changes: Sequence[Change], *, with_premiums: bool) -> Table:
    """A measure that changed in none of these languages gets no column."""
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
