"""The worst and the median premium against the number of tokens added."""

from matplotlib.ticker import MaxNLocator

from tokfair.core.display import counted
from tokfair.features.repair.outcome import Outcome
from tokfair.features.repair.summary import grounds
from tokfair.output.figures.fonts import label
from tokfair.output.figures.sheet import SMALL, Marker, Pen, Sheet, Type
from tokfair.output.palette import SERIES

_LEFT, _WIDTH, _HEIGHT = 24, 360, 200
_KEY_ROW = 10


def draw(outcome: Outcome) -> Sheet:
    page, points = Sheet(), outcome.curve.dropna()
    title = f"What each added token buys: {label(outcome.facts.tokenizer)}"
    if points.empty:
        page.caption(title, "No language has a premium.", grounds(outcome))
        return page
    levels = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, points["worst"].max())
    most = max(outcome.facts.added, 1)

    def place(added: float, premium: float) -> tuple[float, float]:
        return _LEFT + _WIDTH * added / most, _HEIGHT * (1 - premium / levels[-1])

    for level in levels:
        page.line(Pen(), place(0, level), place(most, level))
        page.text(_LEFT - 4, place(0, level)[1], f"{level:g}×", SMALL, 1)
    for added in MaxNLocator(8, steps=[1, 2, 5, 10], integer=True).tick_values(0, most):
        if added <= most:
            page.text(place(added, 0)[0], _HEIGHT + 8, f"{added:,.0f}", SMALL, 0.5)
    page.text(_LEFT + _WIDTH / 2, _HEIGHT + 21, "Tokens added", align=0.5)
    below = -float(_KEY_ROW)
    for measure, colour, dashes in (("worst", SERIES[1], "solid"), ("median", SERIES[0], "dashed")):
        line = [place(*point) for point in zip(points["added"], points[measure], strict=True)]
        page.line(Pen(colour, 1.4, dashes), *line)
        for x, y in line if len(line) < 10 else (line[0], line[-1]):
            page.dot(Marker(colour), x, y)
        below = max(line[-1][1], below + _KEY_ROW)
        words = f"{measure} {points[measure].iloc[-1]:.2f}×"
        page.text(_LEFT + _WIDTH + 7, below, words, Type(colour=colour))
    counts, reference = points["languages"], outcome.table["name"].iloc[0]
    lead = f"Premiums against {reference}, over {counted(int(counts.max()), 'language')}."
    if counts.min() < counts.max() or len(points) < len(outcome.curve):
        lead += " A lossy language has none, and joins the curves once it has its characters."
    page.caption(title, lead, grounds(outcome), outcome.after.signature)
    return page
