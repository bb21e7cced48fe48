"""Evenness against cost: a tokenizer can be even by being dear for everyone."""

from tokfair.output.figures.parts import Grid
from tokfair.output.figures.scatter import Scatter
from tokfair.output.figures.sheet import Sheet
from tokfair.result import Result


def sheet(result: Result, page: Sheet) -> Sheet:
    grid, title = Grid(result), "Evenness against cost"
    if not grid.scored:
        return grid.blank(title, "No tokenizer covers two languages.", page)
    costs = {row["tokenizer"]: row["mean_tokens"] for row in grid.scored}
    scatter = Scatter(grid.scored, costs, len(grid.languages))
    key = scatter.draw(page, "Mean tokens a language (log scale)")
    return grid.captioned(page, title, f"Further left is cheaper, and lower is more even. {key}")
