"""What a result says, in sentences. Only measured premiums enter them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from tokfair.core.display import counted, records
from tokfair.output.tables import summary_tables
from tokfair.result import Result

_DOUBLE = 2
_NOTABLE_SPREAD = 1.1


class Finding(NamedTuple):
    figure: str
    topic: str
    sentence: str


def findings(result: Result) -> list[Finding]:
    table = result.premiums
    cells = table[
        (table["status"] == "ok") & ~table["thin"] & (table["language"] != result.reference)
    ]
    # Nobody chooses a baseline for a model, so the news is in the real vocabularies.
    trained = cells[~cells["tokenizer"].isin(summary_tables.baselines(result))]
    reference = summary_tables.language_names(result)[result.reference]
    return [
        *_dearest(cells if trained.empty else trained, reference),
        *_widest_choice(trained),
        *_unserved(result, trained),
        *_floor(trained, reference),
        *_withheld(result),
    ]


def listed(names: Sequence[str], most: int = 4) -> str:
    *others, last = (
        names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    )
    return f"{', '.join(others)} and {last}" if others else last


def _dearest(cells: pd.DataFrame, reference: str) -> Iterator[Finding]:
    if cells.empty:
        return
    cell = records(cells.nlargest(1, "premium"))[0]
    interval = (
        ""
        if cell["low"] is None
        else f" (95% interval {summary_tables.span(cell['low'], cell['high'])})"
    )
    sentence = (
        f"Under {cell['tokenizer']}, {cell['name']} takes {cell['premium']:.2f} times as many "
        f"tokens as {reference} for the same content{interval}. A context window that holds 100 "
        f"pages in {reference} holds about {100 / cell['premium']:.0f} of them in {cell['name']}."
    )
    yield Finding(f"{cell['premium']:.2f}×", "The highest premium", sentence)


def _widest_choice(cells: pd.DataFrame) -> Iterator[Finding]:
    premiums = cells.groupby("language", sort=False)["premium"]
    spread = premiums.max() / premiums.min()
    if spread.max() >= _NOTABLE_SPREAD:
        rows = records(cells[cells["language"] == spread.idxmax()])
        low, high = (pick(rows, key=lambda row: row["premium"]) for pick in (min, max))
        yield Finding(
            f"{low['premium']:.2f}–{high['premium']:.2f}×",
            "One language, two tokenizers",
            f"The choice among trained tokenizers matters most for {low['name']}: its premium is "
            f"{low['premium']:.2f} under {low['tokenizer']}, and {high['premium']:.2f} under "
            f"{high['tokenizer']}.",
        )


def _unserved(result: Result, trained: pd.DataFrame) -> Iterator[Finding]:
    lowest = trained.groupby("name", sort=False)["premium"].min()
    dear = lowest[lowest >= _DOUBLE].sort_values(ascending=False, kind="stable")
    if len(dear) and trained["tokenizer"].nunique() > 1:
        yield Finding(
            f"{len(dear)} of {len(result.manifest['languages'])}",
            "Always at least double",
            f"No trained tokenizer here gives a premium under 2 to {listed(list(dear.index))}. "
            f"The best on offer for {dear.index[0]} is {dear.iloc[0]:.2f}.",
        )


def _floor(cells: pd.DataFrame, reference: str) -> Iterator[Finding]:
    held = cells[cells["floor_premium"] >= _DOUBLE]
    for cell in records(held.nlargest(1, "floor_premium")):
        yield Finding(
            f"{cell['floor_premium']:.2f}×",
            "A floor that no vocabulary can beat",
            f"Before any vocabulary is consulted, {cell['tokenizer']} splits {cell['name']} into "
            f"{cell['floor_premium']:.2f} times as many pieces as {reference} has tokens. Adding "
            "entries cannot go below that; only another pre-tokenizer can.",
        )


def _withheld(result: Result) -> Iterator[Finding]:
    rows, total = records(result.summary), len(result.premiums)
    for status, topic, sentence in (
        (
            "lossy",
            "Premiums withheld",
            "Too much text is lost by {}. Lost text looks cheap, so those cells enter no rank, "
            "average or colour.",
        ),
        ("failed", "Cells failed", "Counting failed for {}. The warnings below say why."),
    ):
        struck = sorted((row for row in rows if row[status]), key=lambda row: -row[status])
        if struck:
            names = [f"{r['tokenizer']} ({counted(r[status], 'language')})" for r in struck]
            count = sum(row[status] for row in struck)
            yield Finding(f"{count:,} of {total:,}", topic, sentence.format(listed(names)))
