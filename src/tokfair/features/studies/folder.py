"""The figures of a comparison by name, and the folder that `tokfair compare -o` writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tokfair.core.errors import unknown_name
from tokfair.features.studies import tables as corpora
from tokfair.features.studies.runs import Runs
from tokfair.output.figures import Style
from tokfair.output.report import Contents, Files
from tokfair.output.tables.captions import GROUPINGS
from tokfair.result import csv_tables
from tokfair.result.groups import kinds
from tokfair.result.saving import COMPARISON_FOLDER, check_comparison_target

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tokfair.features.studies.figures import UsersAxes


def figure_names(runs: Runs) -> list[str]:
    return ["corpora", *_groupings(runs)]


def figure(runs: Runs, name: str, style: Style, ax: "UsersAxes" = None) -> "Figure":
    from tokfair.features.studies import figures

    groupings = _groupings(runs)
    if name == "corpora":
        return figures.gaps(runs, style, ax)
    if name in groupings:
        return figures.medians(runs, groupings[name], style, ax)
    known = figure_names(runs)
    raise unknown_name("figure", name, known, f"The figures are: {', '.join(known)}.")


def write(runs: Runs, tables: Mapping[str, pd.DataFrame], folder: Path, contents: Contents) -> None:
    names = contents.chosen_figures(figure_names(runs))
    check_comparison_target(folder)
    with COMPARISON_FOLDER.write(folder) as draft:
        signatures = {name: each.signature for name, each in runs.results.items()}
        signed = runs.premiums["corpus"].map(signatures)
        csv_tables.write(runs.premiums, draft / "premiums.csv", signed)
        for name, table in tables.items():
            csv_tables.write(table, draft / f"{name}.csv", corpora.sources(runs)[-1])
        files = Files(draft, "compare", contents.style, contents.formats)
        files.tables(corpora.captioned_tables(runs, **tables))
        for name in names:
            files.figure(name, figure(runs, name, contents.style))


def _groupings(runs: Runs) -> dict[str, str]:
    return {GROUPINGS[kind]: kind for kind in kinds(runs.first)}
