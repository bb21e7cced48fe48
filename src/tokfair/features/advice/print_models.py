"""Several models' prices side by side, for a terminal."""

from tokfair.core.display import NOTHING, Table
from tokfair.core.errors import listed
from tokfair.features.advice.answer import (
    cell,
    column_format,
    excess,
    mix_text,
    place,
    say,
    winners,
)
from tokfair.features.advice.comparison import Comparison, LeftOut, Priced
from tokfair.features.advice.print_bill import INTERVALS, prices_text, request_text
from tokfair.features.advice.request import Request
from tokfair.features.advice.totals import Totals

_MOST_IN_FULL = 8  # models that get a line each under the table


def print_comparison(found: Comparison, request: Request, totals: Totals) -> None:
    say(headline(found, totals))
    if models := found.models:
        say(sizing(found, request, totals), "")
        _table(models).print()
        say(
            "",
            "By prices: its price list against the cheapest's, on the cheapest's tokens. "
            "By tokens: what its own tokenizer then does. They multiply.",
            f"Window: the share used, in the language that needs the most. {INTERVALS}",
        )
    if over := [row.model for row in models if not row.fits]:
        say(f"The request does not fit the window of {listed(over)}.")
    if len(models) <= _MOST_IN_FULL:
        say(*map(_terms, models))
    else:
        say("--json gives each model's prices, and how its tokenizer is known.")
    say(*_left_out(found.left_out), *totals.basis())


def what_it_rests_on(found: Comparison, request: Request, totals: Totals) -> list[str]:
    size = [sizing(found, request, totals)] if found.models else []
    return [*size, *_left_out(found.left_out), *totals.basis()]


def headline(found: Comparison, totals: Totals) -> str:
    mix = mix_text(found.mix, totals)
    if not found.models:
        return f"No model here can be priced for {mix}."
    if found.thin:
        thin = listed(totals.names[code] for code in found.thin)
        return f"Prices for {mix}. No cheapest is named: the evidence on {thin} is thin."
    if not (fitting := [row for row in found.models if row.fits]):
        return f"For {mix}, the request fits no model's window."
    first = fitting[0]
    names = winners([row.model for row in fitting if row.rank == first.rank])
    price = f"{first.per_1000_requests.value:{column_format([first.per_1000_requests])}}"
    which = "Cheapest" if first is found.models[0] else "Cheapest whose window holds the request,"
    return f"{which} for {mix}: {names}, at ${price} for 1,000 requests."


def sizing(found: Comparison, request: Request, totals: Totals) -> str:
    if not (work := found.workload):
        return ""
    return (
        f"Each prices {request_text(request, work, totals)}. That size is set once, under the "
        f"tokenizer of {found.sized_for}, and scaled for the others by their real counts."
    )


def _table(models: list[Priced]) -> Table:
    ranks = [row.rank for row in models]
    money = column_format(row.per_1000_requests for row in models)
    month = column_format((row.monthly for row in models), fewest_decimals=0)

    def factor(row: Priced, value: float | None) -> str:
        return NOTHING if value is None or row is models[0] else f"{value:,.2f}×"

    def window(row: Priced) -> str:
        return f"{row.window_percent.value:,.2f}%" if row.window_percent else NOTHING

    columns = {
        "Rank": [place(row.rank, ranks) for row in models],
        "Model": [row.model for row in models],
        "Tokenizer": [row.tokenizer for row in models],
        "Per 1,000 requests": [cell(row.per_1000_requests, money, "$") for row in models],
        "Over cheapest": [_excess(row) for row in models],
        "By prices": [factor(row, row.price_list_factor) for row in models],
        "By tokens": [factor(row, row.tokenizer_factor) for row in models],
        "Window": [window(row) for row in models],
    }
    if models[0].monthly:
        columns["A month"] = [f"${row.monthly.value:{month}}" for row in models if row.monthly]
    if len(models) > _MOST_IN_FULL:
        columns["Provider"] = [row.tariff.provider or NOTHING for row in models]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _excess(row: Priced) -> str:
    over = row.percent_over_cheapest
    return excess(over, "+,.0f" if over and over.value >= 100 else "+z.1f")


def _terms(row: Priced) -> str:
    tariff, framing = row.tariff, row.workload.framing
    parts = [f"{prices_text(tariff, cached=row.workload.cached)}."]
    parts += [f"From {source}." for source in tariff.sources if source.startswith("your")]
    parts += [f"Framing: {framing.tokens:,} tokens."] if framing else []
    parts += [f"Tokenizer known by: {row.tokenizer_known_by}."] if row.tokenizer_known_by else []
    return f"{row.model}{f' at {tariff.provider}' if tariff.provider else ''}: {' '.join(parts)}"


def _left_out(gaps: list[LeftOut]) -> list[str]:
    if len(gaps) <= _MOST_IN_FULL:
        return [f"Left out, with no {gap.missing}: {gap.model}. {gap.reason}" for gap in gaps]
    groups: dict[tuple[str, str | None], list[str]] = {}
    for gap in gaps:
        groups.setdefault((gap.missing, gap.flag), []).append(gap.model)
    return [
        f"Left out, with no {missing}{f' (give {flag})' if flag else ''}: {', '.join(models)}."
        for (missing, flag), models in groups.items()
    ]
