"""Evenness against vocabulary size."""

from tokfair.output.figures.parts import Grid
from tokfair.output.figures.scatter import Scatter
from tokfair.output.figures.sheet import Sheet
from tokfair.result import Result


def sheet(result: Result, page: Sheet) -> Sheet:
    grid, title = Grid(result), "Evenness against vocabulary size"
    sizes = {
        row["tokenizer"]: size
        for row in grid.scored
        if not row["baseline"]
        if (size := result.manifest["tokenizers"][row["tokenizer"]]["vocabulary"])
    }
    rows = [row for row in grid.scored if row["baseline"] or row["tokenizer"] in sizes]
    if not rows:
        return grid.blank(title, "No tokenizer has both a Gini and a known vocabulary size.", page)
    lead = Scatter(rows, sizes, len(grid.languages)).draw(page, "Vocabulary entries (log scale)")
    if missing := len(grid.tokenizers) - len(rows):
        lead += f" Not shown, for want of a size or a Gini: {missing}."
    return grid.captioned(page, title, f"{lead} Evenness says nothing of cost.")
