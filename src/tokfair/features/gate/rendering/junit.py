"""A verdict as JUnit XML: a suite per tokenizer, and a case per language."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tokfair.core.display import printable
from tokfair.features.gate.changes import Breach
from tokfair.features.gate.judgement import Comparison, Judgement
from tokfair.features.gate.policy import Policy
from tokfair.features.gate.rendering.wording import grounds

_WHOLE_TOKENIZER = {
    "max_gini": "Gini",
    "saved_settings": "Saved settings (saved_settings)",
    "max_round_trip_fall": "Round trip outside the corpus (max_round_trip_fall)",
    "keep_ids": "Ids and special tokens (keep_ids)",
    "keep_pipeline": "Pipeline (keep_pipeline)",
}
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}  # beside the control characters


def as_junit(verdict: Judgement) -> str:
    root = Element("testsuites", name="tokfair")
    if verdict.problems:
        suite = _suite(root, "comparison", verdict)
        _case(suite, "comparable", "error", " ".join(verdict.problems))
    for pair in verdict.comparisons:
        _add_cases(_suite(root, pair.candidate, verdict), pair, verdict)
    for suite in root:
        SubElement(suite, "system-out").text = "\n".join(map(_text, grounds(verdict)))
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for attribute, tag in tags.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_cases(suite: Element, pair: Comparison, verdict: Judgement) -> None:
    for change in pair.changes:
        _judged(suite, f"{change.text.name} ({change.language})", change.breaches)
    for rule, name in _WHOLE_TOKENIZER.items():
        breaches = [breach for breach in pair.breaches if breach.rule == rule]
        if breaches or (verdict.policy and _is_set(verdict.policy, rule)):
            _judged(suite, name, breaches)


def _is_set(policy: Policy, rule: str) -> bool:
    switches = {"keep_ids": policy.keep_ids, "keep_pipeline": policy.keep_pipeline}
    return (switches | {"max_gini": policy.max_gini is not None}).get(rule, False)


def _judged(suite: Element, name: str, breaches: Sequence[Breach]) -> None:
    message = "; ".join(
        breach.message + (f" (waived: {breach.waiver})" if breach.waiver else "")
        for breach in breaches
    )
    kind = "skipped" if all(breach.waiver for breach in breaches) else "failure"
    _case(suite, name, kind if breaches else None, message)


def _suite(root: Element, name: str, verdict: Judgement) -> Element:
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
