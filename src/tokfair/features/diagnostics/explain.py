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
from tokfair.features.diagnostics import explanation
from tokfair.features.diagnostics.causes import Cost, Evidence
from tokfair.features.diagnostics.diagnosis import diagnose
from tokfair.features.diagnostics.explanation import Explanation
from tokfair.features.diagnostics.options import ExplainOptions
from tokfair.features.diagnostics.show import visible
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis


@dataclass(frozen=True, eq=False, repr=False)
class Explained(Diagnosis):
    _explanations: list[explanation.Explanation]

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer and language: its row of premiums.csv, evidence and diagnosis."""
        return pd.DataFrame(map(as_record, self._explanations))

    def _json(self) -> dict[str, Any]:
        return {"explanations": [as_record(each) for each in self._explanations]}

    def _print_body(self) -> None:
        for each in self._explanations:
            print_explanation(each)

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
    """Explain the premiums of `languages`, or of each tokenizer's dearest one.

    `tokenizers` and `corpus` are as for `run`. `top` words and characters are listed.
    """
    options = ExplainOptions.of(locals())
    inputs = Inputs.resolve(options)
    result, explained, failures = explanation.explain(inputs, options.top)
    facts = result.manifest["corpus"]
    return Explained(
        explained,
        heading=f"{facts['name']}: {facts['segments']:,} segments",
        signature=result.signature,
        warnings=result.warnings,
        failures=failures,
    )


_WIDTH = 96


def as_record(found: Explanation) -> dict[str, Any]:
    fields = asdict(found)
    return {**fields.pop("cell"), **fields, "diagnosis": diagnose(found)}


def print_explanation(found: Explanation) -> None:
    print("\n" + printable(_headline(found)))
    lists = _lists(found.evidence) if found.evidence else ()
    for table in (_figures(found), _facts(found), *lists):
        if table.rows:
            print()
            table.print()
    print()
    for sentence in (*diagnose(found), *_limits(found)):
        print(
            textwrap.fill(printable(sentence), _WIDTH, initial_indent="- ", subsequent_indent="  ")
        )


def _headline(found: Explanation) -> str:
    cell = found.cell
    if cell["status"] != "ok":
        return f"{cell['tokenizer']} is lossy on {cell['name']}."
    interval = "" if cell["low"] is None else f" (95%: {cell['low']:.2f}–{cell['high']:.2f})"
    return (
        f"Under {cell['tokenizer']}, {cell['name']} costs {cell['premium']:.2f} times "
        f"{found.reference}{interval}: {cell['tokens']:,} tokens against "
        f"{cell['reference_tokens']:,}."
    )


def _figures(found: Explanation) -> Table:
    cell = found.cell
    rows = [
        ("Characters for the same content", cell["characters_factor"], ".3f"),
        ("× Bytes per character", cell["bytes_factor"], ".3f"),
        ("× Tokens per byte", cell["tokens_factor"], ".3f"),
        ("= Premium", cell["premium"], ".3f"),
        (f"Floor: {number(cell['floor'], ',')} pieces", cell["floor_premium"], ".3f"),
    ]
    shown = [[name, format(value, form)] for name, value, form in rows if value is not None]
    return Table([f"{cell['name']} over {found.reference}", "Ratio"], shown)


def _facts(found: Explanation) -> Table:
    rows = [
        ("Vocabulary entries", found.vocabulary, ","),
        (f"Entries in {script_name(found.cell['script'])} script", found.script_entries, ","),
        ("Tokens that are fragments", found.evidence and found.evidence.fragments, ".1%"),
        ("Characters lost", found.cell["lost"], ".2%"),
    ]
    shown = [[name, format(value, form)] for name, value, form in rows if value is not None]
    return Table(["Coverage", ""], shown)


def _lists(evidence: Evidence) -> Iterator[Table]:
    headers = ["Times", "Tokens each", "Tokens over one each"]
    yield Table(
        ["Costliest words", *headers],
        [[visible(cost.text), *_cost(cost)] for cost in evidence.costly_words],
    )
    yield Table(
        ["Costliest characters", *headers],
        [[_named(cost.text), *_cost(cost)] for cost in evidence.costly_characters],
    )
    yield Table(
        ["Words with unknown text", "Times"],
        [[visible(loss.text), f"{loss.times:,}"] for loss in evidence.lost_words],
    )
    yield Table(
        ["Lost characters", "Times"],
        [[_named(loss.text), f"{loss.times:,}"] for loss in evidence.lost_characters],
    )


def _cost(cost: Cost) -> list[str]:
    return [f"{cost.times:,}", f"{cost.tokens / cost.times:.1f}", f"{cost.tokens - cost.times:,}"]


def _named(character: str) -> str:
    return f"{visible(character)} {unicodedata.name(character[0], '').lower()}"


def _limits(found: Explanation) -> Iterator[str]:
    cell, evidence = found.cell, found.evidence
    if evidence is None:
        yield "This tokenizer does not tell what its tokens spell, so they cannot be examined."
        return
    if not has_spaces(cell["script"]):
        yield "No words are listed, as this script does not part them with spaces."
    if evidence.segments < cell["segments"]:
        yield (
            f"The fragments, words and characters are those of {evidence.segments:,} segments "
            f"spread through the {cell['segments']:,}."
        )
