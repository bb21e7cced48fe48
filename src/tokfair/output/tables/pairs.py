"""Tables and sentences that compare two tokenizers. Evenness is always shown with cost."""

from tokfair.core.display import NOTHING, Table, number, records
from tokfair.metrics.comparisons import survives_languages
from tokfair.output.tables import summary_tables
from tokfair.output.tables.summary_tables import Row
from tokfair.result import Result

FRAGILE = "*"


def ranked_pairs(result: Result) -> list[Row]:
    """The pairs of ranked tokenizers. Pairs with a baseline are only in comparisons.csv."""
    ranked = {row["tokenizer"] for row in summary_tables.standings(result) if row["rank"]}
    return [x for x in records(result.comparisons) if {x["tokenizer"], x["other"]} <= ranked]


def cheaper_everywhere(pair: Row) -> str:
    """The label that needs fewer tokens in every shared language, or an empty string."""
    sides = {"tokenizer": pair["cheaper_in"], "other": pair["dearer_in"]}
    return next((pair[side] for side, count in sides.items() if count == pair["languages"]), "")


def sentence(pair: Row) -> str:
    """Cost first, then evenness, then whether that outlasts another choice of languages."""
    one, other, total, ratio = (
        pair[k] for k in ("tokenizer", "other", "languages", "tokens_ratio")
    )
    count = pair["cheaper_in"]
    if ratio > 1:
        one, other, count, ratio = other, one, pair["dearer_in"], 1 / ratio
    if not pair["cheaper_in"] and not pair["dearer_in"]:
        return f"{one} and {other} need the same tokens in all {total} languages."
    share = f"all {total} languages" if count == total else f"{count} of {total} languages"
    share += " and more in none" * (count == pair["cheaper_in"] + pair["dearer_in"] < total)
    cost = f"{one} needs fewer tokens than {other} in {share}, {1 - ratio:.1%} fewer in all."
    if not pair["fairer"]:
        return f"{cost} Neither is clearly more even."
    doubt = "" if survives_languages(pair) else ", but that may not hold for other languages"
    return f"{cost} {pair['fairer']} is more even{doubt}."


def verdicts(result: Result) -> Table:
    headers = ["Cheaper in all", "Fewer / more tokens in", "Tokens", "Gini gap", "More even"]
    return Table(
        ["Tokenizer", "Other", *headers],
        [
            [
                pair["tokenizer"],
                pair["other"],
                cheaper_everywhere(pair) or "neither",
                f"{pair['cheaper_in']} / {pair['dearer_in']}",
                f"{pair['tokens_ratio'] - 1:+.1%}",
                number(pair["gini_difference"], _form(pair)),
                pair["fairer"] + FRAGILE * (not survives_languages(pair))
                if pair["fairer"]
                else "tie",
            ]
            for pair in ranked_pairs(result)
        ],
    )


def tests(result: Result) -> Table:
    headers = ["Languages", "Gini gap", "95% over documents", "95% over languages", "p (Holm)"]
    return Table(
        ["Tokenizer", "Other", *headers],
        [
            [
                pair["tokenizer"],
                pair["other"],
                str(pair["languages"]),
                number(pair["gini_difference"], _form(pair)),
                summary_tables.span(pair["low"], pair["high"], _form(pair), " to "),
                summary_tables.span(
                    pair["low_languages"], pair["high_languages"], _form(pair), " to "
                ),
                p_text(pair["p_holm"], result.bootstrap.resamples),
            ]
            for pair in ranked_pairs(result)
        ],
    )


def p_text(p: float | None, resamples: int) -> str:
    """Format a p-value, down to the smallest that this many resamples can show."""
    if p is None:
        return NOTHING
    least = max(1 / resamples, 0.001)
    return f"<{least:.2g}" if p <= least else f"{p:.3f}"


def _form(pair: Row) -> str:
    """A significant difference can be tiny, and must not be rounded to zero."""
    return "+.1e" if 0 < abs(pair["gini_difference"]) < 0.001 else "+.3f"
