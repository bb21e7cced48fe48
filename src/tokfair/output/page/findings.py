"""The page's findings in sentences. Lossy, failed and low-sample cells are left out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from tokfair.core.display import counted, number, records
from tokfair.metrics.comparisons import survives_languages
from tokfair.output.tables import headlines, pairs, summary_tables
from tokfair.output.tables.summary_tables import Row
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
    # No model uses a baseline, so findings are about trained tokenizers.
    trained = cells[~cells["tokenizer"].isin(summary_tables.baselines(result))]
    reference = summary_tables.language_names(result)[result.reference]
    return [
        *_highest_premium(cells if trained.empty else trained, reference),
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


def _highest_premium(cells: pd.DataFrame, reference: str) -> Iterator[Finding]:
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
    expensive = lowest[lowest >= _DOUBLE].sort_values(ascending=False, kind="stable")
    names = list(expensive.index)
    if names and trained["tokenizer"].nunique() > 1:
        yield Finding(
            f"{len(expensive)} of {len(result.manifest['languages'])}",
            "Always at least double",
            f"No trained tokenizer here gives a premium under 2 to {listed(names)}. "
            f"The best on offer for {names[0]} is {expensive.iloc[0]:.2f}.",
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
        affected = sorted((row for row in rows if row[status]), key=lambda row: -row[status])
        if affected:
            names = [f"{r['tokenizer']} ({counted(r[status], 'language')})" for r in affected]
            count = sum(row[status] for row in affected)
            yield Finding(f"{count:,} of {total:,}", topic, sentence.format(listed(names)))


def answers(result: Result) -> list[Finding]:
    if found := [*_most_even(result), *_cheapest(result), *_worst_served(result)]:
        return found
    if len(result.manifest["languages"]) > 1:
        sentence = "No premium could be measured: every cell is lossy, failed or thin."
    else:
        sentence = "A premium needs a second language. The ranking has this one's tokens."
    return [Finding("none", "Premiums", sentence)]


def _most_even(result: Result) -> Iterator[Finding]:
    if not (tied := headlines.most_even(result)):
        return
    leaders = [row["tokenizer"] for row in tied]
    best, rivals = tied[0], _rivals(result, leaders[0])
    cheaper_rivals = [
        f"But {rival} needs fewer tokens in every language."
        for rival, pair in rivals.items()
        if pairs.cheaper_everywhere(pair) == rival
    ]
    fragile = [
        rival
        for rival, pair in rivals.items()
        if pair["fairer"] == leaders[0] and not survives_languages(pair)
    ]
    sentences = [
        *cheaper_rivals[:1],
        f"{leaders[0]} has a Gini of {number(best['gini'], '.3f')} over "
        f"{counted(best['coverage'], 'language')} (0 is even), and takes {_cost(best)}.",
        *([f"It ties with {listed(leaders[1:])}."] if leaders[1:] else []),
        *([f"With other languages, {listed(fragile)} could lead."] if fragile else []),
    ]
    yield Finding(leaders[0], "Most even" if rivals else "Evenness", " ".join(sentences))


def _cheapest(result: Result) -> Iterator[Finding]:
    if (best := headlines.cheapest(result)) and (rivals := _rivals(result, best["tokenizer"])):
        nearest = min(rivals.values(), key=lambda p: max(p["tokens_ratio"], 1 / p["tokens_ratio"]))
        sentence = f"It takes {_cost(best)}. {pairs.sentence(nearest)}"
        yield Finding(best["tokenizer"], "Cheapest", sentence)


def _worst_served(result: Result) -> Iterator[Finding]:
    unserved, worst = headlines.unserved(result), headlines.worst_served(result)
    sentences = [f"Too much of {listed(unserved)} is lost to give a premium."] if unserved else []
    if worst:
        figures = listed([f"{cell['premium']:.2f} for {cell['name']}" for cell in worst])
        sentences.append(f"The lowest premium on offer is {figures}.")
    if sentences:
        first = unserved[0] if unserved else worst[0]["name"]
        yield Finding(first, "Worst served", " ".join(sentences + headlines.encoders_aside(result)))


def _rivals(result: Result, label: str) -> dict[str, Row]:
    """The other contenders, each with its comparison against this one."""
    others = {row["tokenizer"] for row in headlines.contenders(result)} - {label}
    return {
        rival: pair
        for pair in pairs.ranked_pairs(result)
        if label in (sides := {pair["tokenizer"], pair["other"]})
        for rival in sides & others
    }


def _cost(row: Row) -> str:
    return f"{row['mean_tokens']:,.0f} tokens for this corpus in an average language"
