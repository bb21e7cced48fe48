"""What a result may be said to show. No baseline and no thin language makes a headline."""

from collections.abc import Sequence

import pandas as pd

from tokfair.core.display import records
from tokfair.core.errors import listed
from tokfair.metrics.comparisons import survives_languages
from tokfair.output.tables import pairs, summary_tables
from tokfair.output.tables.summary_tables import Row
from tokfair.result import Result

_MOST_PAIRS = 3


def contenders(result: Result) -> list[Row]:
    """The ranked tokenizers that cover the most: one that drops hard languages only looks cheap."""
    ranked = [row for row in _candidates(result) if row["worst"] is not None]
    return [row for row in ranked if row["coverage"] == ranked[0]["coverage"]]


def most_even(result: Result) -> list[Row]:
    """Those that share the first place."""
    rows = contenders(result)
    return [row for row in rows if row["rank"] == rows[0]["rank"]]


def cheapest(result: Result) -> Row | None:
    """Settled pair by pair, since two that cover as many languages may not cover the same."""
    rows = {row["tokenizer"]: row for row in contenders(result)}
    losses = dict.fromkeys(rows, 0)
    for pair in records(result.comparisons):
        if {pair["tokenizer"], pair["other"]} <= rows.keys() and pair["tokens_ratio"] != 1:
            losses[pair["tokenizer" if pair["tokens_ratio"] > 1 else "other"]] += 1
    return rows[min(losses, key=losses.__getitem__)] if rows else None


def worst_served(result: Result, most: int = 3) -> list[Row]:
    """The languages whose lowest premium under any ranked tokenizer is highest: those cells."""
    cells = _firm_cells(result).dropna(subset="premium")
    best = cells.sort_values("premium", kind="stable").drop_duplicates("language")
    return records(best[best["premium"] > 1].nlargest(most, "premium"))


def unserved(result: Result) -> list[str]:
    """The names of the languages whose text every ranked tokenizer loses."""
    cells = _firm_cells(result)
    served = set(cells.loc[cells["status"] == "ok", "name"])
    return [
        name
        for name in cells.loc[cells["status"] == "lossy", "name"].unique()
        if name not in served
    ]


def headlines(result: Result) -> list[str]:
    """The answer in a few sentences: cost, evenness, how firm that is, and who pays most."""
    even, cheap = most_even(result), cheapest(result)
    lines = []
    if cheap and len(contenders(result)) > 1:
        lines += _choice(result, even, cheap)
    if lost := unserved(result):
        lines.append(f"Not served at all, since too much of the text is lost: {listed(lost)}.")
    if worst := worst_served(result):
        named = ", ".join(f"{cell['name']} {cell['premium']:.2f}" for cell in worst)
        lines.append(f"Worst served, each by its lowest premium here: {named}.")
    return lines + encoders_aside(result) if lines else []


def encoders_aside(result: Result) -> list[str]:
    chosen = {row["tokenizer"] for row in _candidates(result)}
    aside = [label for label in summary_tables.encoders(result) if label not in chosen]
    remark = f"That leaves out encoders, which write no text from a prompt: {listed(aside)}."
    return [remark] if aside else []


def _candidates(result: Result) -> list[Row]:
    """The ranked tokenizers; an encoder's only if there is no other, since it writes no text."""
    ranked, encoders = (
        [r for r in summary_tables.standings(result) if r["rank"]],
        summary_tables.encoders(result),
    )
    return [row for row in ranked if row["tokenizer"] not in encoders] or ranked


def _firm_cells(result: Result) -> pd.DataFrame:
    cells, labels = result.premiums, [row["tokenizer"] for row in _candidates(result)]
    return cells[cells["tokenizer"].isin(labels) & ~cells["thin"]]


def _choice(result: Result, even: Sequence[Row], cheap: Row) -> list[str]:
    first, labels = even[0]["tokenizer"], [row["tokenizer"] for row in even]
    rivals = {row["tokenizer"] for row in contenders(result)} - {first}
    against = {
        rival: pair
        for pair in pairs.ranked_pairs(result)
        if first in (sides := {pair["tokenizer"], pair["other"]})
        for rival in sides & rivals
    }
    lines = [
        f"Cheapest: {cheap['tokenizer']} ({_figures(cheap)}).",
        f"Most even: {first} ({_figures(even[0])})"
        + f", tied with {listed(labels[1:])}" * (len(even) > 1)
        + ".",
    ]
    if pair := against.pop(cheap["tokenizer"], None):
        lines.insert(0 if pairs.cheaper_everywhere(pair) else 2, pairs.sentence(pair))
    # Elsewhere in the ranking too, the more even of two can be the dearer for everyone.
    lines += [
        pairs.sentence(other)
        for other in pairs.ranked_pairs(result)
        if other != pair and other["fairer"]
        if pairs.cheaper_everywhere(other) not in ("", other["fairer"])
    ][:_MOST_PAIRS]
    if fragile := [
        rival
        for rival, pair in against.items()
        if pair["fairer"] == first and not survives_languages(pair)
    ]:
        lines.append(
            f"The lead of {first} in evenness over {listed(fragile)} does not survive another "
            "choice of languages."
        )
    return lines


def _figures(row: Row) -> str:
    return f"{row['mean_tokens']:,.0f} tokens a language, Gini {row['gini']:.3f}"
