"""Prices as bars: what the requests would cost in the reference language, and what is added."""

from collections.abc import Sequence
from typing import NamedTuple

from tokfair.core.errors import InputError
from tokfair.features.advice.answer import Estimate, column_format, language_text, mix_text
from tokfair.features.advice.bill import Bill
from tokfair.features.advice.comparison import Comparison, sizing
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.request import Request, request_text
from tokfair.features.advice.totals import Totals
from tokfair.output.figures.fonts import drawable, label
from tokfair.output.figures.sheet import BODY, SMALL, Pen, Sheet
from tokfair.output.palette import INK, SERIES

_MOST_BARS, _ROW, _BAR, _LENGTH = 25, 13, 8, 270
_BASE, _ADDED = SERIES[0], SERIES[4]


class _Bar(NamedTuple):
    name: str
    price: Estimate
    in_reference: float
    remark: str


def models_sheet(found: Comparison, request: Request, totals: Totals) -> Sheet:
    bars = [
        _Bar(
            row.model,
            row.per_1000_requests,
            row.per_1000_in_reference,
            row.tokenizer + ("" if row.fits else "; over its window"),
        )
        for row in found.models
    ]
    sheet = _bars(bars[:_MOST_BARS], totals)
    lead = sizing(found, request, totals)
    if bars[_MOST_BARS:]:
        lead += f" These are the {_MOST_BARS} cheapest of {len(bars)}."
    return _captioned(sheet, f"1,000 requests in {mix_text(found.mix, totals)}", lead, totals)


def bill_sheet(bill: Bill, offer: Offer, request: Request, totals: Totals) -> Sheet:
    priced = [(x, x.price_per_thousand) for x in bill.languages if x.price_per_thousand]
    bars = [_Bar(language_text(x.language, totals), p, priced[0][1].value, "") for x, p in priced]
    bars.sort(key=lambda bar: bar.price.value)
    lead = f"Each is {request_text(request, bill.workload, totals)}."
    return _captioned(_bars(bars, totals), f"1,000 requests to {offer.name}", lead, totals)


def _bars(bars: Sequence[_Bar], totals: Totals) -> Sheet:
    if not bars:
        raise InputError("There is no price to plot. Without --plot, the output says why.")
    sheet, form = Sheet(), column_format(bar.price for bar in bars)
    left = max(BODY.width(label(bar.name)) for bar in bars) + 6
    scale = _LENGTH / (max(bar.price.high or bar.price.value for bar in bars) or 1)
    reference = label(totals.names[totals.reference])
    x = left
    for colour, meaning in ((_BASE, f"The same in {reference}"), (_ADDED, "Added by language")):
        sheet.box(x, 0, _BAR, _BAR, colour)
        sheet.text(x + _BAR + 4, _BAR / 2, meaning)
        x += BODY.width(meaning) + 3 * _BAR
    for index, (name, price, in_reference, remark) in enumerate(bars):
        y, top = (index + 2) * _ROW, (index + 2) * _ROW - _BAR / 2
        sheet.text(left - 6, y, label(name), align=1)
        if in_reference > price.value * 1.001:  # the bar cannot show a saving
            remark = f"{remark} (${in_reference:{form}} in {reference})".strip()
        base = min(in_reference, price.value) * scale
        sheet.box(left, top, base, _BAR, _BASE)
        sheet.box(left + base, top, price.value * scale - base, _BAR, _ADDED)
        low, high = (left + (end or price.value) * scale for end in (price.low, price.high))
        sheet.line(Pen(INK, 0.8), (low, y), (high, y))
        sheet.text(high + 4, y, figure := f"${price.value:{form}}")
        sheet.text(high + 9 + BODY.width(figure), y, drawable(remark), SMALL)
    return sheet


def _captioned(sheet: Sheet, title: str, lead: str, totals: Totals) -> Sheet:
    lead += " Black lines are 95% intervals."
    sheet.caption(*map(drawable, [f"The price of {title}", lead, *totals.basis()]))
    return sheet
