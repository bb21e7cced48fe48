"""Every premium, as a coloured cell with its figure."""

from typing import Any

from tokfair.output import palette
from tokfair.output.figures.fonts import label
from tokfair.output.figures.parts import Grid, fold
from tokfair.output.figures.sheet import BODY, SMALL, Sheet, Type
from tokfair.result import Result

_NARROWEST, _WIDEST, _GUTTER, _GAP = 25, 80, 14, 5
_KEY_STEP, _KEY_SHADES = 30, 10


def sheet(result: Result, page: Sheet) -> Sheet:
    grid = Grid(result)
    labels = [label(tokenizer) for tokenizer in grid.tokenizers]
    gap = _GAP * bool(grid.yardsticks)
    few = len(grid.languages) <= 15
    height = 16 if few else 10.5
    width = min(max((page.width - grid.name_width - gap) / len(labels), _NARROWEST), _WIDEST)
    if len(grid.languages) > 45:
        width = _NARROWEST
    block_width = grid.name_width + width * len(labels) + gap + _GUTTER
    offsets = [i * width + gap * (t in grid.yardsticks) for i, t in enumerate(grid.tokenizers)]
    level = max(map(BODY.width, labels)) < width - 4
    for block, codes in enumerate(fold(grid.languages, height, block_width)):
        left = block * block_width + grid.name_width
        for offset, text in zip(offsets, labels, strict=True):
            x = left + offset + width / 2
            page.text(x, -6, text, align=0.5 if level else 0, angle=0 if level else 50)
        for row, code in enumerate(codes):
            page.text(left - 4, (row + 0.5) * height, grid.names[code], align=1)
            for offset, tokenizer in zip(offsets, grid.tokenizers, strict=True):
                fill, text, ink = _look(grid.cells[tokenizer, code])
                x, y = left + offset, row * height
                page.box(x + 0.4, y + 0.4, width - 0.8, height - 0.8, fill)
                page.text(x + width / 2, y + height / 2, text, Type(7.5 if few else 6.5, ink), 0.5)
    _key(page, grid, page.bottom + 10)
    return grid.captioned(
        page,
        f"Token premiums against {grid.reference}",
        f"2 means twice as many tokens as {grid.reference} for the same content. Tokenizers in "
        f"rank order{', then the baselines' * bool(gap)}; languages by their median premium.",
    )


def _look(cell: dict[str, Any]) -> tuple[str, str, str]:
    if cell["status"] != "ok":
        return palette.WITHHELD if cell["status"] == "lossy" else "white", cell["status"], "#454c55"
    premium = cell["premium"]
    ink = "white" if premium >= palette.HEAT_IS_DARK_FROM else "black"
    return palette.heat(premium), f"{premium:.{2 if premium < 100 else 0}f}", ink


def _key(page: Sheet, grid: Grid, y: float) -> None:
    left, shade = 8, _KEY_STEP / _KEY_SHADES
    for step in range((len(palette.HEAT_PREMIUMS) - 1) * _KEY_SHADES + 1):
        premium = palette.HEAT_PREMIUMS[0] * 2 ** (step / _KEY_SHADES)
        page.box(left + step * shade, y, shade + 0.3, 7, palette.heat(premium))
    for step, premium in enumerate(palette.HEAT_PREMIUMS):
        page.text(left + step * _KEY_STEP + shade / 2, y + 13, f"{premium:g}×", SMALL, 0.5)
    if grid.result.summary["lossy"].any():
        limit = grid.result.manifest["config"]["lossy_above"]
        x = left + len(palette.HEAT_PREMIUMS) * _KEY_STEP
        text = f"lossy: over {100 * limit:g}% of the text is lost, so no premium"
        if page.columns == 1:
            x, y = left, y + 21
        page.box(x, y, 14, 7, palette.WITHHELD)
        page.text(x + 18, y + 3.5, text, SMALL)
