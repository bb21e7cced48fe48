"""Languages from dearest to cheapest, with a dot and an interval for each tokenizer."""

import math
from typing import Any

from tokfair.output.figures.parts import (
    MARKERS,
    NO_PREMIUM,
    STRIPE,
    Grid,
    PremiumScale,
    dot_key,
    fold,
    split,
)
from tokfair.output.figures.sheet import Pen, Sheet
from tokfair.output.palette import SERIES
from tokfair.result import Result

_PANEL, _IN_A_COLUMN, _GUTTER = 190, 130, 16


def sheet(result: Result, page: Sheet) -> Sheet:
    grid = Grid(result)
    title = f"Languages ranked by token premium against {grid.reference}"
    if not grid.measured:
        return grid.blank(title, NO_PREMIUM, page)
    # More tokenizers than there are colours would be a blur, so they get panels side by side.
    groups = split(grid.tokenizers, len(MARKERS))
    count = len(grid.languages)
    height = 10.5 if count > 45 else max(13, (4.5 if count <= 15 else 2.2) * len(groups[0]))
    least = _IN_A_COLUMN if page.columns else _PANEL
    room = (page.width - grid.name_width + _GUTTER - 6) / len(groups) - _GUTTER
    width = least if count > 45 else max(least, room)
    scales = [PremiumScale.around(grid.covered(group, grid.languages), width) for group in groups]
    block_width = grid.name_width + len(groups) * (width + _GUTTER)
    for block, codes in enumerate(fold(grid.languages, height, block_width)):
        left = block * block_width + grid.name_width
        for row, code in enumerate(codes):
            page.text(left - 4, (row + 0.5) * height, grid.names[code], align=1)
        for panel, (group, scale) in enumerate(zip(groups, scales, strict=True)):
            x = left + panel * (width + _GUTTER)
            scale.rule(page, x, 0, len(codes) * height)
            dot_key(page, [grid.name(tokenizer) for tokenizer in group], x, width)
            for row, code in enumerate(codes):
                if row % 2 == 0:
                    page.box(x, row * height, width, height, STRIPE)
                for place, tokenizer in enumerate(group):
                    y = row * height + 2 + (height - 4) * (place + 0.5) / len(group)
                    for cell in grid.covered([tokenizer], [code]):
                        page.dot(MARKERS[place], x + scale(cell["premium"]), y)
                        if cell["low"] is not None:
                            ends = [(x + scale(cell[end]), y) for end in ("low", "high")]
                            page.line(Pen(SERIES[place], 1), *ends)
    lead = f"Tokens for the same content, as a multiple of {grid.reference}'s, on a log scale."
    if len(groups) > 1:
        lead += " Each group of tokenizers has its own range."
    if reaches := [_reach(cell) for cell in grid.measured if cell["low"] is not None]:
        lead += f" Lines are 95% intervals, all within ±{math.ceil(100 * max(reaches))}%;"
        lead += " a narrow one hides behind its dot."
    if len(grid.measured) < len(grid.cells):
        lead += " A lossy or failed cell has no dot."
    return grid.captioned(page, title, lead)


def _reach(cell: dict[str, Any]) -> float:
    return float(max(abs(cell[end] / cell["premium"] - 1) for end in ("low", "high")))
