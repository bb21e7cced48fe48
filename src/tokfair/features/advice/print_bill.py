"""One model's bill, for a terminal."""

from tokfair.core.display import Table
from tokfair.core.errors import listed
from tokfair.features.advice.answer import cell, column_format, language_text, say
from tokfair.features.advice.bill import Bill
from tokfair.features.advice.estimate import Estimate
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.request import Request, Workload
from tokfair.features.advice.tariff import Rate, Tariff
from tokfair.features.advice.totals import Totals

INTERVALS = "In brackets: 95% interval, for text like the corpus's."


def print_bill(bill: Bill, offer: Offer, request: Request, totals: Totals) -> None:
    work, tariff, reference = bill.workload, bill.tariff, totals.names[totals.reference]
    whose = f"{offer.model}, counted with {bill.tokenizer}" if offer.model else bill.tokenizer
    say(f"{whose}: {request_text(request, work, totals)}.", "")
    _requests(bill, totals).print()
    if work.requests:
        say("")
        _month(bill, work.requests, totals).print()
    say("", f"Extra steps: more tokens to generate than in {reference}. {INTERVALS}")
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
    if offer.known_by:
        say(f"Tokenizer known by: {offer.known_by}.")
    if framing := work.framing:
        say(
            f"Framing: {framing.messages:,} × {framing.per_message} + {framing.per_request} = "
            f"{framing.tokens:,} more input tokens, from {framing.source}."
        )
    say(*totals.basis())


def request_text(request: Request, work: Workload, totals: Totals) -> str:
    def size(tokens: float, words: float | None) -> str:
        return (
            f"{tokens:,.0f} tokens" if words is None else f"{words:,} words ({tokens:,.0f} tokens)"
        )

    text = (
        f"a request of {size(work.input_tokens, request.input_words)} in and "
        f"{size(work.output_tokens, request.output_words)} out in "
        f"{totals.names[totals.reference]}, and the same content in other languages"
    )
    cached = "cached " if work.cached else ""
    system = f", after {work.system_tokens:,.0f} {cached}system tokens that are the same in all"
    return text + (system if work.system_tokens else "")


def prices_text(tariff: Tariff, *, cached: bool) -> str:
    rates = {
        "a million input tokens": tariff.input_per_million,
        "a million cached ones": tariff.cached_per_million if cached else None,
        "a million output tokens": tariff.output_per_million,
        "a thousand requests": tariff.per_thousand_requests,
    }
    return "; ".join(_rate(rate, unit) for unit, rate in rates.items() if rate)


def _requests(bill: Bill, totals: Totals) -> Table:
    money = column_format(line.price_per_thousand for line in bill.languages)
    percent = column_format(line.window_percent for line in bill.languages)
    rows = [
        [
            language_text(line.language, totals),
            line.premium.text(".2f") if line.premium else line.status,
            cell(line.price_per_thousand, money, "$"),
            cell(line.window_percent, percent, after="%"),
            cell(line.extra_steps, "z,.0f"),
        ]
        for line in bill.languages
    ]
    if bill.per_1000_requests and sum(bool(line.share) for line in bill.languages) > 1:
        rows.append(["The mix", "", cell(bill.per_1000_requests, money, "$"), "", ""])
    return Table(
        ["Language", "Premium", "Per 1,000 requests", "Of the window", "Extra steps"], rows
    )


def _month(bill: Bill, requests: float, totals: Totals) -> Table:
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
            [name, f"{share:.1%}", f"{share * requests:,.0f}", cell(amount, form, "$")]
            for name, share, amount in parts
        ],
    )


def _rate(rate: Rate, unit: str) -> str:
    tiers = [f"${price:g} above {start:,} of input" for start, price in rate.tiers.items()]
    return f"${rate.base:g} for {unit}" + (f" ({', '.join(tiers)})" if tiers else "")
