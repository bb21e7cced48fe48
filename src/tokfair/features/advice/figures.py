"""Prices as bars: what the requests would cost in the reference language, and what is added."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tokfair.core.errors import InputError
from tokfair.features.advice.answer import Estimate, column_format, language_text, mix_text
from tokfair.features.advice.bill import Bill
from tokfair.features.advice.comparison import ModelComparison, sizing
from tokfair.features.advice.offers import Offer
from tokfair.features.advice.request import Request, request_text
from tokfair.features.advice.totals import Totals
from tokfair.output.figures import TEXT_WIDTH, fonts
from tokfair.output.figures.charts import Caption, chart
from tokfair.output.figures.fonts import label
from tokfair.output.palette import INK, SERIES

_MOST_BARS, _ROW, _LENGTH = 25, 14, 270
_BASE, _ADDED = SERIES[0], SERIES[4]


class _Bar(NamedTuple):
    name: str
    price: Estimate
    in_reference: float
    remark: str


def draw_models(
    found: ModelComparison, request: Request, totals: Totals, ax: Axes | None = None
) -> Figure:
    bars = [
        _Bar(
            row.model,
            row.per_1000_requests,
            row.per_1000_in_reference,
            row.tokenizer + ("" if row.fits else "; over its window"),
        )
        for row in found.models
    ]
    explanation = sizing(found, request, totals)
    if bars[_MOST_BARS:]:
        explanation += f" These are the {_MOST_BARS} cheapest of {len(bars)}."
    return _bars(
        bars[:_MOST_BARS],
        f"1,000 requests in {mix_text(found.mix, totals)}",
        explanation,
        totals,
        ax,
    )


def draw_bill(
    bill: Bill, offer: Offer, request: Request, totals: Totals, ax: Axes | None = None
) -> Figure:
    priced = [(x, x.price_per_thousand) for x in bill.languages if x.price_per_thousand]
    bars = [_Bar(language_text(x.language, totals), p, priced[0][1].value, "") for x, p in priced]
    bars.sort(key=lambda bar: bar.price.value)
    explanation = f"Each is {request_text(request, bill.workload, totals)}."
    return _bars(bars, f"1,000 requests to {offer.name}", explanation, totals, ax)


def _bars(
    bars: Sequence[_Bar], subject: str, explanation: str, totals: Totals, ax: Axes | None
) -> Figure:
    if not bars:
        raise InputError("There is no price to plot. Without --plot, the output says why.")
    form, reference = column_format(bar.price for bar in bars), totals.names[totals.reference]
    names, rows = [label(bar.name) for bar in bars], range(len(bars))
    prices = [bar.price.value for bar in bars]
    bases = [min(bar.in_reference, bar.price.value) for bar in bars]
    lows = [bar.price.low or bar.price.value for bar in bars]
    highs = [bar.price.high or bar.price.value for bar in bars]

    def remark(bar: _Bar) -> str:
        is_saving = bar.in_reference > bar.price.value * 1.001  # which a bar cannot show
        saving = f"(${bar.in_reference:{form}} in {reference})" * is_saving
        words = filter(None, [f"${bar.price.value:{form}}", bar.remark, saving])
        return fonts.literal(fonts.drawable("  ".join(words)))

    remarks = list(map(remark, bars))
    explanation += " Black lines are 95% intervals."
    caption = Caption(f"The price of {subject}", explanation, totals.basis())
    size = (
        max(TEXT_WIDTH, fonts.widest(names) + _LENGTH + fonts.widest(remarks)),
        50 + _ROW * len(bars),
    )
    with chart(caption, size, ax=ax) as (figure, [ax]):
        added = [price - base for price, base in zip(prices, bases, strict=True)]
        ax.barh(rows, bases, 0.6, color=_BASE, label=f"The same in {label(reference)}")
        ax.barh(rows, added, 0.6, left=bases, color=_ADDED, label="Added by language")
        ax.hlines(rows, lows, highs, colors=INK, linewidth=0.8)
        for row, high, text in zip(rows, highs, remarks, strict=True):
            ax.annotate(text, (high, row), (4, 0), textcoords="offset points", va="center")
        ax.set_yticks(rows, names)
        ax.set(ylim=(len(bars) - 0.5, -0.5), xlabel="US dollars per 1,000 requests")
        ax.set_xlim(0, (max(highs) or 1) * (1 + (fonts.widest(remarks) + 10) / _LENGTH))
        ax.grid(False)
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure
