"""How premiums spread within each script, family or other group: a panel per tokenizer."""

import math
from statistics import median

from tokfair.output.figures.fonts import label
from tokfair.output.figures.parts import NO_PREMIUM, STRIPE, Grid, PremiumScale, split
from tokfair.output.figures.sheet import BODY, SMALL, STRONG, Marker, Sheet
from tokfair.output.palette import SERIES
from tokfair.output.tables import summary_tables
from tokfair.output.tables.captions import GROUPINGS, credit
from tokfair.result import Result
from tokfair.result.groups import groups_of

_MOST_ROWS, _ROW, _NARROWEST, _IN_A_COLUMN, _GUTTER = 12, 12, 130, 95, 14
_DOT, _MEDIAN = (
    Marker(SERIES[0], size=3.4, opacity=0.65),
    Marker(SERIES[1], "|", _ROW - 1, hollow=True),
)
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples scatter dots evenly, with nothing random


def sheet(result: Result, kind: str, page: Sheet) -> Sheet:
    grid = Grid(result)
    title = f"Token premiums against {grid.reference}, by {kind}"
    if not grid.measured:
        return grid.blank(title, NO_PREMIUM, page)
    thin = summary_tables.low_sample_languages(result)
    solid = {n: [c for c in codes if c not in thin] for n, codes in groups_of(result, kind).items()}
    if not (groups := _largest({name: codes for name, codes in solid.items() if codes}, kind)):
        return grid.blank(title, f"No {kind} has a language with a firm premium.", page)
    names = [f"{label(name)} ({len(codes)})" for name, codes in groups.items()]
    left = max(map(BODY.width, names)) + 6
    across = max(3, math.ceil(math.sqrt(len(grid.tokenizers))))
    rows = split(grid.tokenizers, across if page.columns != 1 or len(grid.tokenizers) > 2 else 1)
    headings = (STRONG.width(grid.name(tokenizer)) for tokenizer in grid.tokenizers)
    room = (page.width - left + _GUTTER - 6) / len(rows[0]) - _GUTTER
    width = max(_IN_A_COLUMN if page.columns else _NARROWEST, room, *headings)
    # Words in a script without spaces would squeeze every real vocabulary into a corner.
    baselines = summary_tables.baselines(result)
    trained = [tokenizer for tokenizer in grid.tokenizers if tokenizer not in baselines]
    shown = [code for codes in groups.values() for code in codes]
    scales = [PremiumScale.around(grid.covered(t, shown), width) for t in (trained, baselines)]
    for row, tokenizers in enumerate(rows):
        top = row * (len(groups) * _ROW + 46)
        for line, name in enumerate(names):
            page.text(left - 6, top + (line + 0.5) * _ROW, name, align=1)
        for column, tokenizer in enumerate(tokenizers):
            x, scale = left + column * (width + _GUTTER), scales[tokenizer in baselines]
            page.text(x, top - 18, grid.name(tokenizer), STRONG)
            for line, codes in enumerate(groups.values()):
                y = top + (line + 0.5) * _ROW
                if line % 2 == 0:
                    page.box(x, y - _ROW / 2, width, _ROW, STRIPE)
                premiums = [cell["premium"] for cell in grid.covered([tokenizer], codes)]
                _strip(page, scale, premiums, x, y)
                if not premiums:
                    causes = sorted({grid.cells[tokenizer, code]["status"] for code in codes})
                    page.text(x + width - 2, y, ", ".join(causes), SMALL, 1)
            scale.rule(page, x, top, top + len(groups) * _ROW)
    lead = "A dot is a language, and a bar the median of its row; log scale."
    if trained and baselines:
        lead += " Baselines have a range of their own."
    if len(grid.measured) < len(grid.cells):
        lead += " Lossy and failed cells are left out."
    return grid.captioned(page, title, f"{lead} {credit(kind)}".strip())


def _strip(page: Sheet, scale: PremiumScale, premiums: list[float], x: float, y: float) -> None:
    for index, premium in enumerate(premiums):
        page.dot(_DOT, x + scale(premium), y + ((index * _GOLDEN + 0.5) % 1 - 0.5) * (_ROW - 5))
    if len(premiums) > 1:
        page.dot(_MEDIAN, x + scale(median(premiums)), y)


def _largest(groups: dict[str, list[str]], kind: str) -> dict[str, list[str]]:
    """Of very many, the largest, and then all the rest as one."""
    if len(groups) <= 2 * _MOST_ROWS or kind == "group":
        return groups
    ordered = list(groups.items())
    rest = [code for _, codes in ordered[_MOST_ROWS - 1 :] for code in codes]
    return dict(ordered[: _MOST_ROWS - 1]) | {f"Other {GROUPINGS[kind]}": rest}
