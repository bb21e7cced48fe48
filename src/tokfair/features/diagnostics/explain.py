"""`tokfair.explain`: where a language's premium comes from."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from tokfair.core.display import Table, number, printable
from tokfair.core.files import StrPath
from tokfair.core.languages import has_spaces, script_name
from tokfair.features.diagnostics.evidence import (
    Evidence,
    Explanation,
    TextCost,
    measure_and_explain,
)
from tokfair.features.diagnostics.options import ExplainOptions
from tokfair.features.diagnostics.show import visible
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis

_WIDTH = 96
_NOTABLE = 1.15  # a smaller ratio is not named as a cause
_NOTABLE_SHARE = 0.05
_NOTABLE_MARKS = 0.2  # as a share of the floor


@dataclass(frozen=True, eq=False, repr=False)
class Explained(Diagnosis):
    _explanations: list[Explanation]

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer and language: its row of premiums.csv, evidence and diagnosis."""
        return pd.DataFrame(map(_as_record, self._explanations))

    def _json(self) -> dict[str, Any]:
        return {"explanations": [_as_record(each) for each in self._explanations]}

    def _print_body(self) -> None:
        for each in self._explanations:
            _print_explanation(each)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def explain(
    tokenizers: Any = None,
    *,
    languages: str | Iterable[str] | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    reference: str | None = None,
    top: int = 5,
    config: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Explained:
    """Explain the premiums of `languages`, or of each tokenizer's most expensive language.

    `tokenizers` and `corpus` are as for `run`. `top` words and characters are listed.
    """
    options = ExplainOptions.of(locals())
    inputs = Inputs.resolve(options)
    result, explained, failures = measure_and_explain(inputs, options.top)
    facts = result.manifest["corpus"]
    return Explained(
        explained,
        heading=f"{facts['name']}: {facts['segments']:,} segments",
        signature=result.signature,
        warnings=result.warnings,
        failures=failures,
    )


def _as_record(explanation: Explanation) -> dict[str, Any]:
    fields = asdict(explanation)
    return {**fields.pop("cell"), **fields, "diagnosis": _diagnose(explanation)}


def _print_explanation(explanation: Explanation) -> None:
    print("\n" + printable(_headline(explanation)))
    lists = _top_tables(explanation.evidence) if explanation.evidence else ()
    for table in (_ratio_table(explanation), _coverage_table(explanation), *lists):
        if table.rows:
            print()
            table.print()
    print()
    for sentence in (*_diagnose(explanation), *_limits(explanation)):
        print(
            textwrap.fill(printable(sentence), _WIDTH, initial_indent="- ", subsequent_indent="  ")
        )


def _headline(explanation: Explanation) -> str:
    cell = explanation.cell
    if cell["status"] != "ok":
        return f"{cell['tokenizer']} is lossy on {cell['name']}."
    interval = "" if cell["low"] is None else f" (95%: {cell['low']:.2f}–{cell['high']:.2f})"
    return (
        f"Under {cell['tokenizer']}, {cell['name']} costs {cell['premium']:.2f} times "
        f"{explanation.reference}{interval}: {cell['tokens']:,} tokens against "
        f"{cell['reference_tokens']:,}."
    )


def _ratio_table(explanation: Explanation) -> Table:
    cell = explanation.cell
    rows = [
        ("Characters for the same content", cell["characters_factor"], ".3f"),
        ("× Bytes per character", cell["bytes_factor"], ".3f"),
        ("× Tokens per byte", cell["tokens_factor"], ".3f"),
        ("= Premium", cell["premium"], ".3f"),
        (f"Floor: {number(cell['floor'], ',')} pieces", cell["floor_premium"], ".3f"),
    ]
    shown = [[name, format(value, form)] for name, value, form in rows if value is not None]
    return Table([f"{cell['name']} over {explanation.reference}", "Ratio"], shown)


def _coverage_table(explanation: Explanation) -> Table:
    rows = [
        ("Vocabulary entries", explanation.vocabulary, ","),
        (
            f"Entries in {script_name(explanation.cell['script'])} script",
            explanation.script_entries,
            ",",
        ),
        (
            "Tokens that are fragments",
            explanation.evidence and explanation.evidence.fragments,
            ".1%",
        ),
        ("Characters lost", explanation.cell["lost"], ".2%"),
    ]
    shown = [[name, format(value, form)] for name, value, form in rows if value is not None]
    return Table(["Coverage", ""], shown)


def _top_tables(evidence: Evidence) -> Iterator[Table]:
    headers = ["Times", "Tokens each", "Extra tokens"]
    yield Table(
        ["Costliest words", *headers],
        [[visible(cost.text), *_cost_cells(cost)] for cost in evidence.costly_words],
    )
    yield Table(
        ["Costliest characters", *headers],
        [
            [_with_unicode_name(cost.text), *_cost_cells(cost)]
            for cost in evidence.costly_characters
        ],
    )
    yield Table(
        ["Words with unknown text", "Times"],
        [[visible(loss.text), f"{loss.times:,}"] for loss in evidence.lost_words],
    )
    yield Table(
        ["Lost characters", "Times"],
        [[_with_unicode_name(loss.text), f"{loss.times:,}"] for loss in evidence.lost_characters],
    )


def _cost_cells(cost: TextCost) -> list[str]:
    return [f"{cost.times:,}", f"{cost.tokens / cost.times:.1f}", f"{cost.tokens - cost.times:,}"]


def _with_unicode_name(character: str) -> str:
    return f"{visible(character)} {unicodedata.name(character[0], '').lower()}"


def _limits(explanation: Explanation) -> Iterator[str]:
    cell, evidence = explanation.cell, explanation.evidence
    if evidence is None:
        yield "This tokenizer does not expose the text of its tokens, so they cannot be examined."
        return
    if not has_spaces(cell["script"]):
        yield "No words are listed, because this script does not put spaces between words."
    if evidence.segments < cell["segments"]:
        yield (
            f"The fragments, words and characters come from {evidence.segments:,} segments "
            f"spread evenly through the {cell['segments']:,}."
        )


def _diagnose(explanation: Explanation) -> list[str]:
    """Put an explanation's numbers into a few sentences."""
    cell = explanation.cell
    if cell["status"] == "lossy":
        return [
            f"{cell['reason']} Text that is lost costs few tokens, so the premium is withheld.",
            "The remedy is byte fallback, or entries for the missing characters, which "
            "`tokfair repair` adds.",
        ]
    if cell["premium"] < _NOTABLE:
        verdict = "less than" if cell["premium"] < 1 / _NOTABLE else "about as much as"
        return [
            f"{cell['name']} costs {verdict} {explanation.reference}.",
            *_about_loss(explanation),
        ]
    return [
        *_about_text(explanation),
        *_about_vocabulary(explanation),
        *_about_floor(explanation),
        *_about_loss(explanation),
    ]


def _about_text(explanation: Explanation) -> Iterator[str]:
    cell = explanation.cell
    length, width = cell["characters_factor"], cell["bytes_factor"]
    characters = (
        f"{cell['name']} takes {length:.2f} times the characters of {explanation.reference}"
    )
    if length >= _NOTABLE:
        yield f"The text itself is longer: {characters}."
    else:
        yield f"Length is not the cause: {characters}."
    if width >= _NOTABLE:
        yield f"Each character takes {width:.2f} times as many bytes in UTF-8."
    density = cell["tokens_factor"]
    if density >= _NOTABLE:
        yield f"The tokenizer adds to the cost: it takes {density:.2f} times the tokens per byte."
    elif density <= 1 / _NOTABLE:
        yield f"The tokenizer lowers the cost: it takes {density:.2f} times the tokens per byte."


def _about_vocabulary(explanation: Explanation) -> Iterator[str]:
    script, entries = script_name(explanation.cell["script"]), explanation.script_entries
    if entries is not None and explanation.vocabulary:
        served = f"{entries:,} of its {explanation.vocabulary:,} entries are in {script} script"
        if explanation.cell["script"] == explanation.reference_script:
            yield f"{served}, which {explanation.cell['name']} shares with {explanation.reference}."
        elif (others := explanation.reference_script_entries) is not None:
            yield f"{served}, against {others:,} in {script_name(explanation.reference_script)}."
    if explanation.evidence and explanation.evidence.fragments >= _NOTABLE_SHARE:
        yield f"{explanation.evidence.fragments:.0%} of the tokens are fragments of a character."


def _about_floor(explanation: Explanation) -> Iterator[str]:
    cell, floor = explanation.cell, explanation.cell["floor_premium"]
    remedy = f"the remedy is more entries for {cell['name']}, which `tokfair repair` adds."
    if floor is None:
        if explanation.script_entries is not None:
            yield f"No pre-tokenizer sets a floor: {remedy}"
        return
    if floor < _NOTABLE:
        yield f"The pre-tokenizer is not the limit (its floor is {floor:.2f}), so {remedy}"
        return
    marks = explanation.evidence.cut_at_marks or 0 if explanation.evidence else 0
    cause = (
        f" It splits words at combining marks, such as vowel signs: that causes {marks:.0%} of "
        "its pieces."
    )
    yield (
        f"The pre-tokenizer alone splits the text into {floor:.2f} times as many pieces as "
        f"{explanation.reference} has tokens.{cause if marks >= _NOTABLE_MARKS else ''}"
    )
    if cell["premium"] / floor >= _NOTABLE:
        yield (
            f"With this pre-tokenizer, more merges can bring the premium from "
            f"{cell['premium']:.2f} down to {floor:.2f} at best. `tokfair repair` adds them."
        )
    else:
        yield "With this pre-tokenizer, more merges would hardly help."
    if marks >= _NOTABLE_MARKS:
        yield "To go lower, `tokfair repair --lift-floor` keeps marks inside words."
    else:
        yield "Going lower needs another pre-tokenizer."


def _about_loss(explanation: Explanation) -> Iterator[str]:
    if lost := explanation.cell["lost"]:
        share = f"{lost:.2%}" if lost >= 0.0001 else "Under 0.01%"
        yield f"{share} of the characters are lost, and lost text costs few tokens."
