"""A sweep as curves: tokens on the left, premiums on the right, a row per tokenizer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.ticker import MaxNLocator

from tokfair.output.figures.fonts import label
from tokfair.output.figures.parts import Grid
from tokfair.output.figures.sheet import SMALL, STRONG, Marker, Pen, Sheet
from tokfair.output.palette import SERIES, WITHHELD
from tokfair.result import Result

Point = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    result: Result  # in which every cut is a tokenizer
    width: int
    points: Sequence[Point]  # one per tokenizer, size and language

    def curves(self) -> dict[str, dict[str, list[Point]]]:
        """By tokenizer and language, in order of size."""
        curves: dict[str, dict[str, list[Point]]] = {}
        for point in self.points:
            curves.setdefault(point["tokenizer"], {}).setdefault(point["language"], []).append(
                point
            )
        return curves


Curves = Mapping[str, Sequence[Point]]

_WIDTH, _HEIGHT, _LEFT, _GAP, _ROW = 210, 170, 46, 52, 250
_TICK_ROOM, _KEY_ROW = 25, 11
_SHAPES = "osD^vPX*"


def sheet(found: Sweep) -> Sheet:
    grid, page = Grid(found.result), Sheet()
    named = _named(found)
    for row, (tokenizer, every) in enumerate(found.curves().items()):
        top = row * _ROW
        measured = {code: [p for p in ps if p["status"] == "ok"] for code, ps in every.items()}
        curves = {code: points for code, points in measured.items() if points}
        page.text(0, top - 22, label(tokenizer) + ("" if curves else ": no premium"), STRONG)
        if not curves:
            continue
        for column, measure in enumerate(("tokens", "premium")):
            _panel(page, _LEFT + column * (_WIDTH + _GAP), top, curves, named, measure)
        left = _LEFT + 2 * _WIDTH + _GAP + 18
        for place, code in enumerate(named):
            page.dot(Marker(SERIES[place], _SHAPES[place]), left, top + 4 + place * _KEY_ROW)
            page.text(left + 7, top + 4 + place * _KEY_ROW, grid.names[code])
    lead = (
        f"The vocabulary cut to its first entries. Premiums are against {grid.reference} at the "
        f"same size. Embedding parameters are entries times a width of {found.width:,}."
    )
    if len(named) < len({cell["language"] for cell in grid.measured}):
        lead += " Grey lines are the languages that are not named."
    if len(grid.measured) < len(grid.cells):
        lead += " Lossy and failed points are left out."
    return grid.captioned(page, "What a smaller vocabulary costs each language", lead)


def _named(found: Sweep) -> list[str]:
    """Dearest first. Of many: the reference, and others evenly from the dearest to the cheapest."""
    measured = sorted((p for p in found.points if p["status"] == "ok"), key=lambda p: p["size"])
    premiums = {point["language"]: point["premium"] for point in measured}  # at the largest size
    ranked, reference = sorted(premiums, key=lambda code: -premiums[code]), found.result.reference
    if len(ranked) <= len(SERIES):
        return ranked
    others, steps = [code for code in ranked if code != reference], len(SERIES) - 2
    chosen = {reference, *(others[i * (len(others) - 1) // steps] for i in range(steps + 1))}
    return [code for code in ranked if code in chosen]


def _panel(
    page: Sheet, left: float, top: float, curves: Curves, named: list[str], measure: str
) -> None:
    points = [point for curve in curves.values() for point in curve]
    costs = {point["size"]: point["embedding_parameters"] for point in points}
    low, high = math.log(min(costs)) - 0.15, math.log(max(costs)) + 0.15
    highest = max(point[measure] for point in points)
    levels = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, 1.03 * highest)
    bottom = top + _HEIGHT

    def place(size: int, value: float) -> tuple[float, float]:
        across = (math.log(size) - low) / (high - low)
        return left + _WIDTH * across, bottom - _HEIGHT * value / levels[-1]

    for level in levels:
        y = bottom - _HEIGHT * level / levels[-1]
        page.line(Pen(), (left, y), (left + _WIDTH, y))
        page.text(left - 4, y, f"{level:,.10g}" + "×" * (measure == "premium"), SMALL, 1)
    last = math.inf
    for size in sorted(costs, reverse=True):
        x = place(size, 0)[0]
        page.line(Pen(), (x, top), (x, bottom))
        if last - x >= _TICK_ROOM:
            page.text(x, bottom + 8, f"{size:,}", SMALL, 0.5)
            page.text(x, bottom + 17, millions(costs[size]), SMALL, 0.5)
            last = x
    page.text(left, top - 9, measure.capitalize())
    page.text(
        left + _WIDTH / 2, bottom + 30, "Entries (log scale), and embedding parameters", align=0.5
    )
    for code in sorted(curves, key=named.__contains__):  # grey ones first, so that they lie below
        line = [place(point["size"], point[measure]) for point in curves[code]]
        if code in named:
            pen = Pen(SERIES[named.index(code)], 1.2)
            marker = Marker(pen.colour, _SHAPES[named.index(code)])
        else:
            pen, marker = Pen(WITHHELD, 0.5), Marker(WITHHELD, size=1.5)
        page.line(pen, *line)
        for x, y in line:
            page.dot(marker, x, y)


def millions(parameters: int) -> str:
    return f"{parameters / 1e6:,.{0 if parameters >= 1e7 else 1 if parameters >= 1e6 else 2}f}M"
