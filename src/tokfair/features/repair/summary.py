"""The printed summary of a repair: what it gained, what it kept, and what it costs."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tokfair.core.display import NOTHING, Table, counted, is_missing, printable, records
from tokfair.features.repair.outcome import Facts, Outcome, premiums_of

_MAX_ROWS = 25
_DETAIL_WIDTH = 70
_USUAL_WIDTH = 4096


def print_repair(outcome: Outcome, lines: Iterable[str]) -> None:
    facts, (reference, *others) = outcome.facts, records(outcome.table)
    print(
        printable(f"{facts.tokenizer} ({facts.family}): {facts.added:,} tokens added"), end="\n\n"
    )
    columns: dict[str, Callable[[dict[str, Any]], str]] = {
        "Language": lambda row: row["name"] + " (low sample)" * row["thin"],
        "Added": lambda row: f"{row['added']:,}",
        "Tokens before": lambda row: f"{row['tokens_before']:,}",
        "after": lambda row: f"{row['tokens_after']:,}",
    }
    if len(outcome.after.premiums) > 1:
        columns["Premium before (95%)"] = lambda row: _premium(row, "before")
        columns["after (95%)"] = lambda row: _premium(row, "after")
    if any(row["lost_before"] for row in others):
        columns["Lost before"] = lambda row: f"{row['lost_before']:.1%}"
        columns["lost after"] = lambda row: f"{row['lost_after']:.1%}"
    rows = [[cell(row) for cell in columns.values()] for row in (reference, *others[:_MAX_ROWS])]
    Table(list(columns), rows).print()
    if others[_MAX_ROWS:]:
        print(f"and {len(others) - _MAX_ROWS} more, in before_after.csv")
    print("", *map(printable, lines), "", sep="\n")
    for each in facts.runtimes:
        start = f"{each.runtime:15}{each.status:13}"
        detail = textwrap.wrap(printable(each.detail), _DETAIL_WIDTH, break_on_hyphens=False)
        print(start + f"\n{' ' * len(start)}".join(detail))
    print("", outcome.after.signature, sep="\n")


def findings(outcome: Outcome) -> Iterator[str]:
    facts, names = outcome.facts, outcome.table.set_index("language")["name"]
    old, new = premiums_of(outcome.before), premiums_of(outcome.after)
    for when, premiums in (("Before", old), ("After", new)):
        if len(premiums):
            count = counted(len(premiums), "language")
            yield (
                f"{when}: worst premium {premiums.max():.2f} ({names[str(premiums.idxmax())]}), "
                f"median {premiums.median():.2f}, of {count}"
                + (" with a premium." if len(premiums) < len(names) - 1 else ".")
            )
    if facts.target:
        yield (
            f"The target of {facts.target:g} is met. The held-out text decided where to stop."
            if outcome.target_met
            else f"The target of {facts.target:g} is not met."
        )
    if facts.added < facts.asked and not outcome.target_met:
        yield (
            f"It stopped at {facts.added:,} of the {facts.asked:,} tokens allowed. Any other would "
            f"save under {100 * facts.min_gain:g}% of a language's tokens (--min-gain), occur in "
            f"under {counted(facts.min_documents, 'document')} (--min-documents), change "
            "protected text or be unreachable. More training text gives more tokens."
        )
    yield from _unchanged_text(outcome, names[facts.reference])
    if facts.added:
        yield _new_rows(facts)
        yield (
            "A model is worse with the new tokens until further training has set their rows: run "
            "`tokfair adapt MODEL --repair DIR --corpus CORPUS -o OUT`."
        )
        yield (
            "Before you publish it, check the new tokens in added.csv for private text. The "
            f"longest are: {', '.join(facts.longest_tokens)}"
        )


def footer(outcome: Outcome) -> list[str]:
    return [grounds(outcome), *outcome.notes]


def grounds(outcome: Outcome) -> str:
    """The training text and the test text, in a sentence each."""
    facts = outcome.facts
    size = f": {facts.judged_segments:,} segments" if len(outcome.after.premiums) > 1 else ""
    return (
        f"Trained on {facts.learnt_segments:,} segments of {facts.learnt_from}, all languages "
        f"together. Evaluated on held-out text, {facts.judged_on}{size}."
    )


def _unchanged_text(outcome: Outcome, reference: str) -> Iterator[str]:
    facts = outcome.facts
    files = counted(facts.protected_files, "protected file")
    yield (
        f"{reference} keeps its ids on all {facts.reference_segments:,} segments given"
        + (f", and so does the text of {files}" if facts.protected_files else "")
        + f". The {facts.judged_segments:,} held-out ones were protected too. Without that, "
        f"{facts.would_have_changed:,} of them would have changed "
        f"({facts.would_have_changed / facts.judged_segments:.1%}), so expect about that share in "
        f"other {reference} text."
    )
    if facts.keep_ascii:
        yield "No ASCII text can change: every new token contains a character outside ASCII."
    if facts.lifted:
        yield (
            "The split pattern now keeps marks inside words, also in languages that were not "
            "measured here. ASCII is split as before."
        )


def _new_rows(facts: Facts) -> str:
    width, end = facts.width or _USUAL_WIDTH, facts.first_id + facts.added
    line = (
        f"New ids are {facts.first_id:,} to {end - 1:,}: {facts.added * width / 1e6:,.2f} million "
        f"embedding parameters at {'the model’s' if facts.width else 'a'} width of {width:,}, and "
        "twice that if the output rows are not tied."
    )
    if not facts.model_rows:
        return f"{line} The model's spare rows are unknown, since no config.json gave its size."
    fitting = min(max(0, facts.model_rows - facts.first_id), facts.added)
    need = "it need not grow" if fitting == facts.added else f"it must grow to {end:,}"
    return (
        f"{line} The model has {facts.model_rows:,} rows. {fitting:,} of the new ids fit into "
        f"spare ones, so {need}."
    )


def _premium(row: dict[str, Any], when: str) -> str:
    premium, low, high = (row[f"{key}_{when}"] for key in ("premium", "low", "high"))
    if is_missing(premium):
        return "lossy" if row[f"status_{when}"] == "lossy" else NOTHING
    return f"{premium:.2f}" + ("" if is_missing(low) or low == high else f" ({low:.2f}–{high:.2f})")
