"""Lorenz curves: the further one sags, the less evenly its tokenizer treats languages."""

from itertools import accumulate

from tokfair.metrics.profile import Profile
from tokfair.output.figures.parts import Grid, split
from tokfair.output.figures.sheet import BODY, SMALL, Pen, Sheet
from tokfair.output.palette import FAINT, SERIES
from tokfair.result import Result

_LEFT, _KEY_ROW = 40, 11
_DASHES = ("solid", "dashed", "dashdot")
_PENS = [Pen(colour, 1.2, _DASHES[i % len(_DASHES)]) for i, colour in enumerate(SERIES)]


def sheet(result: Result, page: Sheet) -> Sheet:
    grid = Grid(result)
    title = "How unevenly tokens fall on languages"
    if not (scored := grid.scored):
        return grid.blank(title, "No tokenizer covers two languages.", page)
    groups = split(scored, len(_PENS))
    total, profiles = len(grid.languages), Profile.each(result.premiums, result.reference)
    keys = {
        row["tokenizer"]: f"{grid.name(row['tokenizer'])}: {row['gini']:.3f}"
        + (f", on {row['coverage']} of {total}" if row["coverage"] < total else "")
        for row in scored
    }
    alone = len(groups) == 1 and page.columns != 1
    across = 2 if len(groups) == 4 or page.columns else 3
    side = 240 if alone else 165 if page.columns else 200
    step = max(side, max(map(BODY.width, keys.values())) + 24) + _LEFT + 16
    for panel, group in enumerate(groups):
        left = _LEFT + panel % across * step
        top = panel // across * (side + 60 + len(_PENS) * _KEY_ROW)
        _frame(page, left, top, side)
        x, y = (left + side + 18, top + 4) if alone else (left, top + side + 38)
        page.text(x, y, "Tokenizer: Gini", SMALL)
        for place, (row, pen) in enumerate(zip(group, _PENS, strict=False), 1):
            profile = profiles[row["tokenizer"]]
            points = curve(list(profile.premiums[profile.counted]))
            page.line(pen, *((left + a * side, top + (1 - b) * side) for a, b in points))
            page.line(pen, (x, y + place * _KEY_ROW), (x + 20, y + place * _KEY_ROW))
            page.text(x + 24, y + place * _KEY_ROW, keys[row["tokenizer"]])
    lead = (
        "Lorenz curves. On the diagonal every language costs the same; the Gini is twice the area "
        "between it and a curve. Each curve is over the languages that its tokenizer covers."
    )
    return grid.captioned(page, title, lead)


def curve(costs: list[float]) -> list[tuple[float, float]]:
    sums = list(accumulate(sorted(costs), initial=0.0))
    return [(count / len(costs), spent / sums[-1]) for count, spent in enumerate(sums)]


def _frame(page: Sheet, left: float, top: float, side: float) -> None:
    bottom = top + side
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = left + share * side, bottom - share * side
        page.line(Pen(), (x, top), (x, bottom))
        page.line(Pen(), (left, y), (left + side, y))
        page.text(x, bottom + 8, f"{share:.0%}", SMALL, 0.5)
        page.text(left - 4, y, f"{share:.0%}", SMALL, 1)
    page.line(Pen(FAINT, 0.6), (left, bottom), (left + side, top))
    page.text(left + side / 2, bottom + 21, "Share of languages, cheapest first", align=0.5)
    page.text(left - 32, top + side / 2, "Share of tokens", align=0.5, angle=90)
