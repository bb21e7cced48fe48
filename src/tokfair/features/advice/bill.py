"""What the same request costs in each language under one model, and a month of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tokfair.core.errors import InputError
from tokfair.features.advice.estimate import Estimate
from tokfair.features.advice.request import Workload
from tokfair.features.advice.tariff import Tariff
from tokfair.features.advice.totals import Totals


@dataclass(frozen=True)
class Line:
    """One language. A figure is None unless the status is ok and what it needs is known."""

    language: str
    name: str
    share: float | None
    status: str
    thin: bool
    premium: Estimate | None = None
    input_tokens: Estimate | None = None
    output_tokens: Estimate | None = None
    extra_steps: Estimate | None = None
    window_percent: Estimate | None = None
    price_per_thousand: Estimate | None = None
    monthly: Estimate | None = None


@dataclass(frozen=True)
class Bill:
    tokenizer: str
    workload: Workload
    tariff: Tariff
    languages: list[Line]
    per_1000_requests: Estimate | None  # of the mix; None if any of its languages is withheld
    monthly: Estimate | None
    monthly_in_reference: float | None


def make_bill(
    totals: Totals, label: str, mix: Mapping[str, float], work: Workload, tariff: Tariff
) -> Bill:
    """Without a mix, every language gets a line."""
    if work.requests and not mix:
        raise InputError("A monthly bill needs the languages of the traffic, as in hi=60 en=40.")
    wants_money = work.requests or tariff.input_per_million or tariff.output_per_million
    if wants_money and (missing := missing_price(tariff, work)):
        raise InputError(missing)
    withheld = totals.tokenizers[label].withheld
    asked = list(dict.fromkeys([totals.reference, *(mix or totals.names)]))
    codes = [code for code in asked if code not in withheld]
    premiums = totals.premiums(label, codes)
    usage = work.usage(premiums)
    figures = {
        "premium": premiums,
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "extra_steps": usage.output - work.output_tokens,
    }
    if tariff.context_window:
        figures["window_percent"] = 100 * (usage.input + usage.output) / tariff.context_window
    prices, shares = tariff.price(usage), np.array([mix.get(code, 0) for code in codes])
    per_1000 = monthly = in_reference = None
    if wants_money:
        figures["price_per_thousand"] = 1000 * prices
        if work.requests:
            figures["monthly"] = prices * shares * work.requests
    if wants_money and mix and not withheld.keys() & mix:
        per_1000 = Estimate.of(1000 * prices @ shares)
        if work.requests:
            monthly = Estimate.of(work.requests * prices @ shares)
            in_reference = float(prices[0, 0]) * work.requests

    def line(code: str) -> Line:
        own = {} if code in withheld else figures
        estimates = {name: Estimate.of(rows[:, codes.index(code)]) for name, rows in own.items()}
        status, thin = withheld.get(code, "ok"), bool(totals.thin([code]))
        return Line(code, totals.names[code], mix.get(code), status, thin, **estimates)

    return Bill(label, work, tariff, list(map(line, asked)), per_1000, monthly, in_reference)


def missing_price(tariff: Tariff, work: Workload, whose: str = "") -> str | None:
    """A price that is not known is never taken for zero."""
    if not tariff.input_per_million:
        return f"The price of input is not known. Give --input-price {whose}USD."
    if work.output_tokens and not tariff.output_per_million:
        flags = f"--output-price {whose}USD, or --output-tokens 0"
        return f"The price of output is not known. Give {flags}."
    return None
