"""The worst and the median premium against the number of tokens added."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tokfair.core.display import counted
from tokfair.features.repair.outcome import Outcome
from tokfair.features.repair.summary import grounds
from tokfair.output.figures import TEXT_WIDTH
from tokfair.output.figures.charts import Caption, blank, chart
from tokfair.output.palette import SERIES


def draw(outcome: Outcome, ax: Axes | None = None) -> Figure:
    points = outcome.curve.dropna()
    title = f"Premiums as tokens are added to {outcome.facts.tokenizer}"
    sources = [grounds(outcome), outcome.after.signature]
    if points.empty:
        return blank(Caption(title, "No language has a premium.", sources), ax=ax)
    counts, reference = points["languages"], outcome.table["name"].iloc[0]
    explanation = f"Premiums against {reference}, over {counted(int(counts.max()), 'language')}."
    if counts.min() < counts.max() or len(points) < len(outcome.curve):
        explanation += " A lossy language joins the curves once its characters have been added."

    with chart(Caption(title, explanation, sources), (TEXT_WIDTH, 240), ax=ax) as (figure, [ax]):
        for measure, colour, dashes in (("worst", SERIES[1], "-"), ("median", SERIES[0], "--")):
            values = points[measure]
            ax.plot(
                points["added"],
                values,
                f"o{dashes}",
                color=colour,
                markevery=None if len(points) < 10 else [0, -1],
                label=f"{measure.capitalize()}: {values.iloc[0]:.2f}× to {values.iloc[-1]:.2f}×",
            )
        ax.set(xlabel="Tokens added", ylabel="Token premium")
        ax.set_ylim(0, 1.08 * points["worst"].max())
        ax.locator_params(axis="x", integer=True)
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.yaxis.set_major_formatter("{x:g}×")
        ax.legend()
    return figure
