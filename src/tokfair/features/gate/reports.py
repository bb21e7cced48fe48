"""Render a verdict as JSON or JUnit XML, and write the files of --junit and --markdown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tokfair.core.display import printable
from tokfair.features.gate.causes import Cause
from tokfair.features.gate.changes import Breach
from tokfair.features.gate.policy import Policy
from tokfair.features.gate.rules import TokenizerPair
from tokfair.features.gate.text import as_markdown, footnotes

if TYPE_CHECKING:
    from tokfair.features.gate.check import Verdict

_REPORT_MARKS = (b'<testsuites name="tokfair"', b"## tokfair: ")
_WHOLE_TOKENIZER = {
    "loads": "Loads as saved (loads)",
    "max_gini": "Gini",
    "saved_settings": "Saved settings (saved_settings)",
    "max_round_trip_fall": "Round trip outside the corpus (max_round_trip_fall)",
    "keep_ids": "Ids and special tokens (keep_ids)",
    "keep_pipeline": "Pipeline (keep_pipeline)",
}
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}  # in addition to control characters


def write(verdict: Verdict, junit: Path | None, markdown: Path | None) -> None:
    try:
        if junit:
            _write(junit, as_junit(verdict))
    finally:
        if markdown:
            _write(markdown, as_markdown(verdict))


def is_report(path: Path) -> bool:
    """Whether an earlier check wrote this file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(100)
    return any(mark in head for mark in _REPORT_MARKS)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def change_rows(verdict: Verdict) -> list[dict[str, Any]]:
    return [
        {"baseline": pair.baseline, "candidate": pair.candidate, **change.as_row()}
        for pair in verdict.pairs
        for change in pair.changes
    ]


def as_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "status": verdict.status,
        "signature": verdict.signature,
        "problems": verdict.problems,
        "failures": verdict.failures,
        "notes": verdict.notes,
        "policy": verdict.policy_origin,
        "changes": change_rows(verdict),
        "breaches": [
            {"candidate": pair.candidate, **asdict(breach)}
            for pair in verdict.pairs
            for breach in pair.breaches
        ],
        "causes": [
            {"candidate": pair.candidate, **_cause(cause, quote=bool(verdict.quotable))}
            for pair in verdict.pairs
            for cause in pair.causes
        ],
    }


def _cause(cause: Cause, *, quote: bool) -> dict[str, Any]:
    hidden = {} if quote else dict.fromkeys(("before_split", "after_split", "decoded"))
    return {
        "language": cause.change.language,
        "subject": cause.change.subject,
        "affected": cause.affected,
        "tokens": [asdict(piece) for piece in cause.shown_pieces(quote=quote)],
        "segments": [asdict(segment) | hidden for segment in cause.segments],
    }


def as_junit(verdict: Verdict) -> str:
    """A suite for each tokenizer, with a case for each language and whole-tokenizer rule."""
    root = Element("testsuites", name="tokfair")
    if verdict.problems:
        suite = _suite(root, "comparison", verdict)
        _case(suite, "comparable", "error", " ".join(verdict.problems))
    for pair in verdict.pairs:
        _add_cases(_suite(root, pair.candidate, verdict), pair, verdict)
    for suite in root:
        SubElement(suite, "system-out").text = "\n".join(map(_text, footnotes(verdict)))
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for attribute, tag in tags.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_cases(suite: Element, pair: TokenizerPair, verdict: Verdict) -> None:
    for change in pair.changes:
        _add_case_for(suite, f"{change.text.name} ({change.language})", change.breaches)
    for rule, name in _WHOLE_TOKENIZER.items():
        breaches = [breach for breach in pair.breaches if breach.rule == rule]
        if breaches or (verdict.policy and _is_set(verdict.policy, rule)):
            _add_case_for(suite, name, breaches)


def _is_set(policy: Policy, rule: str) -> bool:
    switches = {"keep_ids": policy.keep_ids, "keep_pipeline": policy.keep_pipeline}
    return bool((switches | {"max_gini": policy.max_gini is not None}).get(rule))


def _add_case_for(suite: Element, name: str, breaches: Sequence[Breach]) -> None:
    message = "; ".join(
        breach.message + (f" (waived: {breach.waiver})" if breach.waiver else "")
        for breach in breaches
    )
    kind = "skipped" if all(breach.waiver for breach in breaches) else "failure"
    _case(suite, name, kind if breaches else None, message)


def _suite(root: Element, name: str, verdict: Verdict) -> Element:
    suite = SubElement(root, "testsuite", name=_text(f"tokfair.{name}"))
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="signature", value=_text(verdict.signature))
    return suite


def _case(suite: Element, name: str, kind: str | None, message: str) -> None:
    case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_text(name))
    if kind:
        SubElement(case, kind, message=_text(message)).text = _text(message)


def _text(text: str) -> str:
    return printable(text).translate(_NOT_XML)
