"""A figure as plain marks, in points from the top left, on a sheet that grows to hold them.

Axes, ticks and text artists would cost matplotlib a minute at 204 languages by 20 tokenizers.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tokfair.output.figures import fonts
from tokfair.output.palette import FAINT, INK, RULE

Point = tuple[float, float]

TEXT_WIDTH = 450  # of a one-column page; no figure of the report is narrower
_COLUMN_WIDTHS = {1: 219, 2: 455}  # ACL's, which are among the narrowest in use
_PAGE_HEIGHT = 600


class Type(NamedTuple):
    size: float = 7.5
    colour: str = INK
    bold: bool = False

    def width(self, text: str) -> float:
        return fonts.width(text, self.size, self.bold)


class Pen(NamedTuple):
    colour: str = RULE
    width: float = 0.5
    dashes: str = "solid"


class Marker(NamedTuple):
    colour: str
    shape: str = "o"
    size: float = 4
    hollow: bool = False
    opacity: float = 1


class Text(NamedTuple):
    x: float  # where the baseline starts
    y: float
    text: str
    type: Type
    angle: float


BODY, SMALL, STRONG = Type(), Type(6.5, FAINT), Type(8, bold=True)
_TITLE, _LEAD, _FOOT = Type(11, bold=True), Type(7.5, FAINT), Type(6, FAINT)


class Sheet:
    def __init__(self, columns: int | None = None) -> None:
        """With `columns` it is for a paper: that wide, with its caption kept and not drawn."""
        self.columns, self.margin = columns, 2 if columns else 10
        self.width = _COLUMN_WIDTHS[columns] - 2 * self.margin if columns else TEXT_WIDTH
        self.words: Sequence[str] = ()  # the title, the lead, and footnotes
        self.boxes: dict[str, list[Sequence[Point]]] = defaultdict(list)
        self.lines: dict[Pen, list[Sequence[Point]]] = defaultdict(list)
        self.dots: dict[Marker, list[Point]] = defaultdict(list)
        self.texts: list[Text] = []
        self.left, self.top, self.right, self.bottom = 0.0, 0.0, float(self.width), 0.0

    @property
    def scale(self) -> float:
        """How far it must shrink to fit a paper's page."""
        if not self.columns:
            return 1
        tall = _PAGE_HEIGHT / max(self.bottom - self.top, _PAGE_HEIGHT)
        return min(self.width / (self.right - self.left), tall)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]
        self.boxes[colour].append(corners)
        self._hold(corners[0], corners[2])

    def line(self, pen: Pen, *points: Point) -> None:
        self.lines[pen].append(points)
        self._hold(*points)

    def dot(self, marker: Marker, x: float, y: float) -> None:
        self.dots[marker].append((x, y))

    def text(
        self, x: float, y: float, text: str, type: Type = BODY, align: float = 0, angle: float = 0
    ) -> None:
        """`align` is the share of the text that lies before (x, y): 0.5 centres it."""
        across, down = math.cos(math.radians(angle)), -math.sin(math.radians(angle))
        width, drop = type.width(text), 0.36 * type.size
        x, y = x - align * width * across - drop * down, y - align * width * down + drop * across
        self.texts.append(Text(x, y, text, type, angle))
        self._hold((x, y + drop), (x + width * across, y + width * down - 2 * drop))

    def caption(self, title: str, lead: str, *footnotes: str) -> None:
        """Last of all, when the figure's extent is known."""
        self.words = (title, lead, *footnotes)
        if self.columns:
            return
        left, room = self.left, self.right - self.left
        self.top, self.bottom = self.top - 8, self.bottom + 8
        for text, type in ((lead, _LEAD), (title, _TITLE)):
            for line in reversed(fonts.wrap(text, room, type.size, type.bold)):
                self.text(left, self.top - type.size, line, type)
        for text in footnotes:
            for line in fonts.wrap(text, room, _FOOT.size):
                self.text(left, self.bottom + 0.7 * _FOOT.size, line, _FOOT)

    def _hold(self, *points: Point) -> None:
        xs, ys = zip(*points, strict=True)
        self.left, self.right = min(self.left, *xs), max(self.right, *xs)
        self.top, self.bottom = min(self.top, *ys), max(self.bottom, *ys)
