"""Order models by the money that the same requests cost in a mix of languages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from tokfair.core.errors import InputError, listed
from tokfair.features.advice.bill import missing_price
from tokfair.features.advice.estimate import Estimate, places
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.price_list import edition
from tokfair.features.advice.request import Workload
from tokfair.features.advice.tariff import Tariff, Usage
from tokfair.features.advice.totals import Totals
from tokfair.metrics.bootstrap import Floats

_FLAGS = {
    "tokenizer": "-t MODEL=TOKENIZER, or --result DIR with a run that measured it",
    "price": "--input-price MODEL=USD and --output-price MODEL=USD, or --provider MODEL=ID",
}


@dataclass(frozen=True)
class Priced:
    """Against the cheapest, a price is its own times the two factors; None if that one is free."""

    rank: int
    model: str
    tokenizer: str
    per_1000_requests: Estimate
    percent_over_cheapest: Estimate | None
    price_list_factor: float | None  # its prices, on the cheapest's tokens
    tokenizer_factor: float | None  # its own tokens, at its prices
    window_percent: Estimate | None  # in the language that needs the most
    per_1000_in_reference: float
    monthly: Estimate | None
    tokenizer_known_by: str | None
    workload: Workload
    tariff: Tariff

    @property
    def fits(self) -> bool:
        return not self.window_percent or self.window_percent.value <= 100


@dataclass(frozen=True)
class LeftOut:
    model: str
    missing: str  # "tokenizer", "price", "premium" or "model"
    reason: str
    flag: str | None  # that supplies it


@dataclass(frozen=True)
class Comparison:
    mix: Mapping[str, float]
    thin: list[str]
    sized_for: str | None  # the model in whose tokens the size is given
    workload: Workload | None  # that model's
    models: list[Priced]
    left_out: list[LeftOut]


def compare(
    totals: Totals, offers: Sequence[Offer], mix: Mapping[str, float], work: Mapping[str, Workload]
) -> Comparison:
    if not mix:
        raise InputError("To compare models, name the languages of the traffic, as in hi=60 en=40.")
    left_out = [
        LeftOut(offer.name, missing, reason, _FLAGS.get(missing))
        for offer in offers
        for missing, reason in _faults(offer, totals, mix, work).items()
    ]
    yardsticks = [o for o in offers if not o.model and totals.tokenizers[str(o.tokenizer)].baseline]
    if len(yardsticks) < len(offers):
        left_out += [
            LeftOut(o.name, "model", "A yardstick is not ranked.", None) for o in yardsticks
        ]
    priced = {o.name: o for o in offers if all(o.name != gap.model for gap in left_out)}
    # The reference comes first, with no share, for the price of the same requests in it.
    codes, shares = [totals.reference, *mix], np.array([0, *mix.values()])
    premiums = cache(lambda label, over: totals.premiums(label, codes, over))
    usage = {n: work[n].usage(premiums(o.tokenizer, work[n].sized_by)) for n, o in priced.items()}

    def price(name: str, of: Usage) -> Floats:
        return 1000 * priced[name].tariff.price(of)

    prices = {name: price(name, usage[name]) @ shares for name in priced}
    ranks = places(prices)

    def row(name: str, cheapest: str) -> Priced:
        offer, own, least, used = priced[name], prices[name], prices[cheapest], usage[name]
        at_cheapests_tokens = float(price(name, usage[cheapest])[0] @ shares)
        longest = (used.input + used.output)[:, 1:].max(axis=1)
        window, requests = offer.tariff.context_window, work[name].requests
        return Priced(
            ranks[name],
            name,
            str(offer.tokenizer),
            Estimate.of(own),
            Estimate.of(100 * (own / least - 1)) if least[0] else None,
            at_cheapests_tokens / float(least[0]) if least[0] else None,
            float(own[0]) / at_cheapests_tokens if least[0] and at_cheapests_tokens else None,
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
    return Comparison(mix, totals.thin(mix), first, work[first] if first else None, rows, left_out)


def price_notes(offers: Sequence[Offer], now: datetime) -> list[str]:
    notes = []
    if any(offer.tariff.provider for offer in offers):
        notes.append(f"Listed prices are those on {now:%Y-%m-%d} in {edition(now)}.")
    if hourly := [offer.name for offer in offers if offer.tariff.varies_by_hour]:
        notes.append(
            f"The price of {listed(hourly)} varies by the hour, so the order may too. "
            f"This is at {now:%H:%M} UTC."
        )
    return notes


def _faults(
    offer: Offer, totals: Totals, mix: Mapping[str, float], work: Mapping[str, Workload]
) -> Mapping[str, str]:
    if offer.faults or not offer.tokenizer:
        return offer.faults
    withheld = totals.tokenizers[offer.tokenizer].withheld
    if withheld.keys() & mix:
        where = listed(totals.names[code] for code in mix if code in withheld)
        return {"premium": f"{offer.tokenizer} loses the text of {where}, or failed on it."}
    missing = missing_price(offer.tariff, work[offer.name], f"{offer.name}=")
    return {"price": missing} if missing else {}
