"""What a request costs in each language under one model, and what a month of requests costs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tokfair.core.display import Table
from tokfair.core.errors import InputError, listed
from tokfair.features.advice.answer import (
    INTERVALS,
    Estimate,
    column_format,
    estimate_text,
    language_text,
    say,
)
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.price_list import Pricing, prices_text
from tokfair.features.advice.request import Request, Workload, request_text
from tokfair.features.advice.totals import Totals


@dataclass(frozen=True)
class BillLine:
    """One language. A number is None if the status is not ok, or if its inputs are not known."""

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
    tariff: Pricing
    languages: list[BillLine]
    per_1000_requests: Estimate | None  # of the mix; None if any of its languages is withheld
    monthly: Estimate | None
    monthly_in_reference: float | None


def make_bill(
    totals: Totals, label: str, mix: Mapping[str, float], work: Workload, tariff: Pricing
) -> Bill:
    """If `mix` is empty, every language gets a line."""
    if work.requests and not mix:
        raise InputError("A monthly bill needs the languages of the traffic, as in hi=60 en=40.")
    needs_price = work.requests or tariff.input_per_million or tariff.output_per_million
    if needs_price and (missing := missing_price(tariff, work)):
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
    if needs_price:
        figures["price_per_thousand"] = 1000 * prices
        if work.requests:
            figures["monthly"] = prices * shares * work.requests
    if needs_price and mix and not withheld.keys() & mix:
        per_1000 = Estimate.of(1000 * prices @ shares)
        if work.requests:
            monthly = Estimate.of(work.requests * prices @ shares)
            in_reference = float(prices[0, 0]) * work.requests

    def line(code: str) -> BillLine:
        own = {} if code in withheld else figures
        estimates = {name: Estimate.of(rows[:, codes.index(code)]) for name, rows in own.items()}
        status, thin = withheld.get(code, "ok"), bool(totals.low_sample([code]))
        return BillLine(code, totals.names[code], mix.get(code), status, thin, **estimates)

    return Bill(label, work, tariff, list(map(line, asked)), per_1000, monthly, in_reference)


def missing_price(tariff: Pricing, work: Workload, prefix: str = "") -> str | None:
    """An error message if a price is unknown, so that it is never treated as zero."""
    if not tariff.input_per_million:
        return f"The price of input is not known. Give --input-price {prefix}USD."
    if work.output_tokens and not tariff.output_per_million:
        flags = f"--output-price {prefix}USD, or --output-tokens 0"
        return f"The price of output is not known. Give {flags}."
    return None


def print_bill(bill: Bill, offer: Offer, request: Request, totals: Totals) -> None:
    work, tariff, reference = bill.workload, bill.tariff, totals.names[totals.reference]
    subject = f"{offer.model}, counted with {bill.tokenizer}" if offer.model else bill.tokenizer
    say(f"{subject}: {request_text(request, work, totals)}.", "")
    _request_table(bill, totals).print()
    if work.requests:
        say("")
        _month_table(bill, work.requests, totals).print()
    say("", f"Extra steps are the output tokens beyond those of {reference}. {INTERVALS}")
    lines = bill.languages
    if over := [x.name for x in lines if x.window_percent and x.window_percent.value > 100]:
        say(f"The request does not fit the window in {listed(over)}.")
    if faulty := [line.name for line in lines if line.status != "ok"]:
        say(f"No figures for {listed(faulty)}: {bill.tokenizer} loses their text, or failed.")
    window = tariff.context_window
    prices = prices_text(tariff, cached=work.cached)
    say(f"Prices: {prices or 'not known; give --input-price and --output-price'}.")
    say(f"Window: {f'{window:,} tokens' if window else 'not known; give --context-window'}.")
    say(*(f"Source: {source}." for source in tariff.sources))
    if tariff.comment:
        say(f"The price list comments: {tariff.comment}")
    if offer.known_by:
        say(f"Tokenizer source: {offer.known_by}.")
    if framing := work.framing:
        say(
            f"Framing: {framing.messages:,} × {framing.per_message} + {framing.per_request} = "
            f"{framing.tokens:,} more input tokens, from {framing.source}."
        )
    say(*totals.basis())


def _request_table(bill: Bill, totals: Totals) -> Table:
    money = column_format(line.price_per_thousand for line in bill.languages)
    percent = column_format(line.window_percent for line in bill.languages)
    rows = [
        [
            language_text(line.language, totals),
            line.premium.text(".2f") if line.premium else line.status,
            estimate_text(line.price_per_thousand, money, "$"),
            estimate_text(line.window_percent, percent, after="%"),
            estimate_text(line.extra_steps, "z,.0f"),
        ]
        for line in bill.languages
    ]
    if bill.per_1000_requests and sum(bool(line.share) for line in bill.languages) > 1:
        rows.append(["The mix", "", estimate_text(bill.per_1000_requests, money, "$"), "", ""])
    return Table(
        ["Language", "Premium", "Per 1,000 requests", "Of the window", "Extra steps"], rows
    )


def _month_table(bill: Bill, requests: float, totals: Totals) -> Table:
    parts = [
        (language_text(x.language, totals), x.share, x.monthly) for x in bill.languages if x.share
    ]
    parts.append(("Total", 1, bill.monthly))
    if (alone := bill.monthly_in_reference) is not None:
        parts.append((f"If all were in {totals.names[totals.reference]}", 1, Estimate(alone)))
    form = column_format([amount for *_, amount in parts], fewest_decimals=0)
    return Table(
        ["Language", "Share", "Requests", "A month"],
        [
            [name, f"{share:.1%}", f"{share * requests:,.0f}", estimate_text(amount, form, "$")]
            for name, share, amount in parts
        ],
    )
