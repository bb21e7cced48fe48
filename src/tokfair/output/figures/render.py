"""The former names of `charts.save`, for the features that have not switched yet."""

from matplotlib.figure import Figure

from tokfair.output.figures.charts import Chart as _Plot
from tokfair.output.figures.charts import save

__all__ = ["_Plot", "figure", "save"]


def figure(drawn: Figure) -> Figure:
    return drawn
