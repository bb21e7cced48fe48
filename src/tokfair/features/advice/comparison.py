"""Rank models by what the same requests cost in a mix of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from tokfair.core.display import NOTHING, Table
from tokfair.core.errors import InputError, listed
from tokfair.features.advice.answer import (
    INTERVALS,
    Estimate,
    column_format,
    estimate_text,
    excess_text,
    mix_text,
    rank_text,
    rank_with_ties,
    say,
    winners_text,
)
from tokfair.features.advice.bill import missing_price
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.price_list import Pricing, TokenUsage, prices_text, version_and_date
from tokfair.features.advice.request import Request, Workload, request_text
from tokfair.features.advice.totals import Totals
from tokfair.metrics.bootstrap import Floats

_MAX_DETAILED = 8  # with more models than this, their details are left to --json
_FLAGS = {
    "tokenizer": "-t MODEL=TOKENIZER, or --result DIR with a run that measured it",
    "price": "--input-price MODEL=USD and --output-price MODEL=USD, or --provider MODEL=ID",
}


@dataclass(frozen=True)
class PricedModel:
    """Its price is the cheapest price times the two factors. They are None if that price is 0."""

    rank: int
    model: str
    tokenizer: str
    per_1000_requests: Estimate
    percent_over_cheapest: Estimate | None
    price_list_factor: float | None  # the effect of its prices, on the cheapest model's tokens
    tokenizer_factor: float | None  # the effect of its own token counts, at its prices
    window_percent: Estimate | None  # in the language that needs the most
    per_1000_in_reference: float
    monthly: Estimate | None
    tokenizer_known_by: str | None
    workload: Workload
    tariff: Pricing

    @property
    def fits(self) -> bool:
        return not self.window_percent or self.window_percent.value <= 100

    @property
    def has_warning(self) -> bool:
        return bool(self.tariff.rerouted or self.tariff.deprecated)


@dataclass(frozen=True)
class LeftOut:
    model: str
    missing: str  # "tokenizer", "price", "premium" or "model"
    reason: str
    flag: str | None  # the flag that supplies what is missing


@dataclass(frozen=True)
class ModelComparison:
    mix: Mapping[str, float]
    thin: list[str]
    sized_for: str | None  # the model in whose tokens the size is given
    workload: Workload | None  # that model's
    models: list[PricedModel]
    left_out: list[LeftOut]


def compare(
    totals: Totals, offers: Sequence[Offer], mix: Mapping[str, float], work: Mapping[str, Workload]
) -> ModelComparison:
    if not mix:
        raise InputError("To compare models, name the languages of the traffic, as in hi=60 en=40.")
    left_out = [
        LeftOut(offer.name, missing, reason, _FLAGS.get(missing))
        for offer in offers
        for missing, reason in _missing(offer, totals, mix, work).items()
    ]
    baselines = [o for o in offers if not o.model and totals.tokenizers[str(o.tokenizer)].baseline]
    if len(baselines) < len(offers):
        left_out += [LeftOut(o.name, "model", "A baseline is not ranked.", None) for o in baselines]
    priced = {o.name: o for o in offers if all(o.name != gap.model for gap in left_out)}
    # The reference comes first, with no share, for the price of the same requests in it.
    codes, shares = [totals.reference, *mix], np.array([0, *mix.values()])
    premiums = cache(lambda label, over: totals.premiums(label, codes, over))
    usage = {n: work[n].usage(premiums(o.tokenizer, work[n].sized_by)) for n, o in priced.items()}

    def price(name: str, of: TokenUsage) -> Floats:
        return 1000 * priced[name].tariff.price(of)

    prices = {name: price(name, usage[name]) @ shares for name in priced}
    ranks = rank_with_ties(prices)

    def row(name: str, cheapest: str) -> PricedModel:
        offer, own, least, used = priced[name], prices[name], prices[cheapest], usage[name]
        at_same_tokens = float(price(name, usage[cheapest])[0] @ shares)
        longest = (used.input + used.output)[:, 1:].max(axis=1)
        window, requests = offer.tariff.context_window, work[name].requests
        return PricedModel(
            ranks[name],
            name,
            str(offer.tokenizer),
            Estimate.of(own),
            Estimate.of(100 * (own / least - 1)) if least[0] else None,
            at_same_tokens / float(least[0]) if least[0] else None,
            float(own[0]) / at_same_tokens if least[0] and at_same_tokens else None,
            Estimate.of(100 * longest / window) if window else None,
            float(price(name, used)[0, 0]),
            Estimate.of(own * requests / 1000) if requests else None,
            offer.known_by,
            work[name],
            offer.tariff,
        )

    order = list(ranks)
    first = next(
        (o.name for o in offers if o.name in work and o.tokenizer == work[o.name].sized_by), None
    )
    rows = [row(name, order[0]) for name in order]
    return ModelComparison(
        mix, totals.low_sample(mix), first, work[first] if first else None, rows, left_out
    )


def price_notes(offers: Sequence[Offer], now: datetime) -> list[str]:
    notes = []
    if any(offer.tariff.provider for offer in offers):
        notes.append(f"Prices are for {now:%Y-%m-%d}, from {version_and_date(now)}.")
    if hourly := [offer.name for offer in offers if offer.tariff.varies_by_hour]:
        notes.append(
            f"The price of {listed(hourly)} varies by the hour, so the order may change. "
            f"These prices are for {now:%H:%M} UTC."
        )
    return notes


def _missing(
    offer: Offer, totals: Totals, mix: Mapping[str, float], work: Mapping[str, Workload]
) -> Mapping[str, str]:
    if offer.missing or not offer.tokenizer:
        return offer.missing
    withheld = totals.tokenizers[offer.tokenizer].withheld
    if withheld.keys() & mix:
        where = listed(totals.names[code] for code in mix if code in withheld)
        return {"premium": f"{offer.tokenizer} loses the text of {where}, or failed on it."}
    missing = missing_price(offer.tariff, work[offer.name], f"{offer.name}=")
    return {"price": missing} if missing else {}


def print_comparison(found: ModelComparison, request: Request, totals: Totals) -> None:
    say(_headline(found, totals))
    if models := found.models:
        say(sizing(found, request, totals), "")
        _table(models).print()
        say(
            "",
            "By prices and By tokens split the difference from the cheapest model into two "
            "factors: the price list and the tokenizer.",
            f"Window is the share of the context window that the longest request uses. {INTERVALS}",
        )
    if any(row.has_warning for row in models):
        say("* marks a model that is rerouted or deprecated. The notes below say more.")
    if over := [row.model for row in models if not row.fits]:
        say(f"The request does not fit the window of {listed(over)}.")
    if len(models) <= _MAX_DETAILED:
        say(*map(_details, models))
    else:
        say("--json gives each model's prices, price comments and tokenizer source.")
    say(*_left_out(found.left_out), *totals.basis())


def comparison_basis(found: ModelComparison, request: Request, totals: Totals) -> list[str]:
    size = [sizing(found, request, totals)] if found.models else []
    return [*size, *_left_out(found.left_out), *totals.basis()]


def _headline(found: ModelComparison, totals: Totals) -> str:
    mix = mix_text(found.mix, totals)
    if not found.models:
        return f"No model here can be priced for {mix}."
    if found.thin:
        names = listed(totals.names[code] for code in found.thin)
        return f"Prices for {mix}. No winner is named, because the sample of {names} is too small."
    if not (fitting := [row for row in found.models if row.fits]):
        return f"For {mix}, the request fits no model's window."
    first = fitting[0]
    best = [row for row in fitting if row.rank == first.rank]
    names = winners_text([row.model for row in best])
    price = f"{first.per_1000_requests.value:{column_format([first.per_1000_requests])}}"
    which = "Cheapest" if first is found.models[0] else "Cheapest whose window holds the request,"
    headline = f"{which} for {mix}: {names}, at ${price} for 1,000 requests."
    if doubtful := [row.model for row in best if row.has_warning]:
        headline += f" See the note on {listed(doubtful)} below."
    return headline


def sizing(found: ModelComparison, request: Request, totals: Totals) -> str:
    if not (work := found.workload):
        return ""
    return (
        f"Prices are for {request_text(request, work, totals)}. That size is set once, under the "
        f"tokenizer of {found.sized_for}, and scaled for the others by their real counts."
    )


def _table(models: list[PricedModel]) -> Table:
    ranks = [row.rank for row in models]
    money = column_format(row.per_1000_requests for row in models)
    month = column_format((row.monthly for row in models), fewest_decimals=0)

    def factor(row: PricedModel, value: float | None) -> str:
        return NOTHING if value is None or row is models[0] else f"{value:,.2f}×"

    def window(row: PricedModel) -> str:
        return f"{row.window_percent.value:,.2f}%" if row.window_percent else NOTHING

    columns = {
        "Rank": [rank_text(row.rank, ranks) for row in models],
        "Model": [row.model + " *" * row.has_warning for row in models],
        "Tokenizer": [row.tokenizer for row in models],
        "Per 1,000 requests": [estimate_text(row.per_1000_requests, money, "$") for row in models],
        "Over cheapest": [_excess(row) for row in models],
        "By prices": [factor(row, row.price_list_factor) for row in models],
        "By tokens": [factor(row, row.tokenizer_factor) for row in models],
        "Window": [window(row) for row in models],
    }
    if models[0].monthly:
        columns["A month"] = [f"${row.monthly.value:{month}}" for row in models if row.monthly]
    if len(models) > _MAX_DETAILED:
        columns["Provider"] = [row.tariff.provider or NOTHING for row in models]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _excess(row: PricedModel) -> str:
    over = row.percent_over_cheapest
    return excess_text(over, "+,.0f" if over and over.value >= 100 else "+z.1f")


def _details(row: PricedModel) -> str:
    tariff, framing = row.tariff, row.workload.framing
    parts = [f"{prices_text(tariff, cached=row.workload.cached)}."]
    # The price list is always the first source, and a note names it once for all models.
    parts += [f"From {source}." for source in tariff.sources[bool(tariff.provider) :]]
    parts += [f"Framing: {framing.tokens:,} tokens."] if framing else []
    parts += [f"Tokenizer source: {row.tokenizer_known_by}."] if row.tokenizer_known_by else []
    parts += [f"The price list comments: {tariff.comment}"] if tariff.comment else []
    return f"{row.model}{f' at {tariff.provider}' if tariff.provider else ''}: {' '.join(parts)}"


def _left_out(gaps: list[LeftOut]) -> list[str]:
    if len(gaps) <= _MAX_DETAILED:
        return [f"Left out: {gap.model}. {gap.reason}" for gap in gaps]
    groups: dict[tuple[str, str | None], list[str]] = {}
    for gap in gaps:
        groups.setdefault((gap.missing, gap.flag), []).append(gap.model)
    return [
        f"Left out for lack of a {missing}{f' (give {flag})' if flag else ''}: {', '.join(models)}."
        for (missing, flag), models in groups.items()
    ]
