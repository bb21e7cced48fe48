"""The Gini against another figure, on a log scale, with each tokenizer named beside its dot."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from matplotlib.ticker import LogLocator, MaxNLocator

from tokfair.output.figures.fonts import label
from tokfair.output.figures.sheet import BODY, SMALL, Marker, Pen, Point, Sheet
from tokfair.output.palette import FAINT, SERIES
from tokfair.output.tables.summary_tables import Row

Box = tuple[float, float, float, float]  # left, top, right, bottom

_LEFT, _HALF_LINE, _TICK_ROOM = 34, 4.6, 26
_BASELINE = Marker(FAINT, "s", 4.5, hollow=True)


@dataclass(frozen=True)
class Scatter:
    rows: Sequence[Row]  # of the summary
    across: Mapping[str, float]  # by tokenizer; a row without one is drawn as a level line
    languages: int

    def draw(self, page: Sheet, axis: str) -> str:
        """Returns the sentences that explain its marks."""
        crowded = len(self.across) > 10
        width = page.width - _LEFT - 8 if page.columns else (520 if crowded else 400)
        height = width * (0.9 if page.columns == 1 else 0.73 if crowded else 0.62)
        x, y = self._across(page, width, height), self._up(page, width, height)
        page.text(_LEFT + width / 2, height + 21, axis, align=0.5)
        page.text(5, height / 2, "Gini (lower is more even)", align=0.5, angle=90)
        names: list[tuple[Point, str]] = []
        taken: list[Box] = []
        for row in self.rows:
            level, partial = y(row["gini"]), row["coverage"] < self.languages
            if row["tokenizer"] in self.across:
                at = x(self.across[row["tokenizer"]])
                dot = _BASELINE if row["baseline"] else Marker(SERIES[partial], "o", 5, partial)
                page.dot(dot, at, level)
                if row["gini_low"] is not None:
                    page.line(
                        Pen(dot.colour, 1), (at, y(row["gini_low"])), (at, y(row["gini_high"]))
                    )
                taken.append((at - 3.5, level - 3.5, at + 3.5, level + 3.5))
            else:
                at = _LEFT + width
                page.line(Pen(FAINT, 0.7, "dashed"), (_LEFT, level), (at, level))
                taken.append((_LEFT, level, at, level))
            share = f" ({row['coverage']}/{self.languages})" * partial
            names.append(((at, level), label(row["tokenizer"]) + share))
        _name_dots(page, names, taken, (_LEFT + width + 8, height))
        return self._key()

    def _across(self, page: Sheet, width: float, height: float) -> Callable[[float], float]:
        values = list(self.across.values()) or [32_000, 128_000]
        slack = max(1.1, (max(values) / min(values)) ** 0.12)
        low, high = min(values) / slack, max(values) * slack

        def x(value: float) -> float:
            return _LEFT + width * math.log(value / low, high / low)

        locators = [LogLocator(subs=subs) for subs in ([1], [1, 2, 5], [1, 1.5, 2, 3, 5, 7])]
        choices = [
            [tick for tick in locator.tick_values(low, high) if low <= tick <= high]
            for locator in (*locators, MaxNLocator(5, steps=[1, 2, 5, 10]))
        ]
        roomy = (t for t in choices if all(x(b) - x(a) > _TICK_ROOM for a, b in pairwise(t)))
        for tick in max(roomy, key=len, default=[]):
            page.line(Pen(), (x(tick), 0), (x(tick), height))
            text = f"{tick / 1000:,g}k" if tick >= 1000 else f"{tick:g}"
            page.text(x(tick), height + 8, text, SMALL, 0.5)
        return x

    def _up(self, page: Sheet, width: float, height: float) -> Callable[[float], float]:
        highest = max(0.01, *(row["gini_high"] or row["gini"] for row in self.rows))
        levels = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, 1.05 * highest)

        def y(gini: float) -> float:
            return height * (1 - gini / float(levels[-1]))

        for level in levels:
            page.line(Pen(), (_LEFT, y(level)), (_LEFT + width, y(level)))
            page.text(_LEFT - 4, y(level), f"{level:g}", SMALL, 1)
        return y

    def _key(self) -> str:
        dots = [row for row in self.rows if row["tokenizer"] in self.across]
        sentences = {
            "A Gini of 0 means that all languages cost the same.": True,
            "Upright lines are 95% intervals; a narrow one hides behind its dot.": any(
                row["gini_low"] is not None for row in dots
            ),
            "Squares are baselines.": any(row["baseline"] for row in dots),
            "Dashed lines are baselines, which learn no vocabulary.": len(dots) < len(self.rows),
            "A hollow circle leaves out some languages, which flatters it.": any(
                row["coverage"] < self.languages for row in dots
            ),
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _name_dots(page: Sheet, names: list[tuple[Point, str]], taken: list[Box], end: Point) -> None:
    """Each name takes the nearest free place, with a leader line if that is not beside its dot."""
    for (x, y), text in names:
        width = BODY.width(text)
        right = max(end[0], x + width + 10) if x - width - 10 < _LEFT else end[0]
        box = next(
            box
            for box in _places(x, y, width)
            if box[0] > _LEFT and box[2] < right and box[3] < end[1]
            if not any(_meet(box, other) for other in taken)
        )
        middle = box[1] + _HALF_LINE
        taken.append(box)
        page.text(box[0] + 1, middle, text)
        tip = (min(max(x, box[0]), box[2]), middle if not box[0] < x < box[2] else box[3])
        if math.dist((x, y), tip) > 8:
            page.line(Pen(FAINT, 0.4), (x, y), tip)
            along = [(x + (tip[0] - x) * i / 8, y + (tip[1] - y) * i / 8) for i in range(8)]
            taken += [(a, b, a, b) for a, b in along]


def _places(x: float, y: float, width: float) -> Iterator[Box]:
    for distance in range(5, 10_000, 5):
        for degrees in (0, 25, -25, 50, -50, 70, -70, 90):
            across, up = (distance * f(math.radians(degrees)) for f in (math.cos, math.sin))
            for left in (x + across, x - across - width - 2):
                yield left, y - up - _HALF_LINE, left + width + 2, y - up + _HALF_LINE


def _meet(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
