"""The folder that `tokfair compare -o` writes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from tokfair.core.errors import unknown_name
from tokfair.features.studies import tables as corpora
from tokfair.features.studies.runs import Runs
from tokfair.output.figures import Style
from tokfair.output.report import Files
from tokfair.output.tables.captions import GROUPINGS
from tokfair.result import csv_tables
from tokfair.result.groups import kinds
from tokfair.result.saving import COMPARISON_FOLDER, check_comparison_target

if TYPE_CHECKING:
    from tokfair.output.figures.sheet import Sheet


def laid_out(runs: Runs, name: str, style: Style) -> "Sheet":
    from tokfair.features.studies import figures as drawn

    groupings = {GROUPINGS[kind]: kind for kind in kinds(runs.first)}
    if name == "corpora":
        return style.lay_out(partial(drawn.gaps, runs))
    if name in groupings:
        return style.lay_out(partial(drawn.medians, runs, groupings[name]))
    known = ["corpora", *groupings]
    raise unknown_name("figure", name, known, f"The figures are: {', '.join(known)}.")


def write(
    runs: Runs,
    tables: Mapping[str, pd.DataFrame],
    folder: Path,
    style: Style,
    *,
    tables_only: bool = False,
) -> None:
    """Nothing is moved in until all is drawn, and no file of the user's is replaced."""
    check_comparison_target(folder)
    with COMPARISON_FOLDER.write(folder) as draft:
        signatures = {name: each.signature for name, each in runs.results.items()}
        signed = runs.premiums["corpus"].map(signatures)
        csv_tables.write(runs.premiums, draft / "premiums.csv", signed)
        for name, table in tables.items():
            csv_tables.write(table, draft / f"{name}.csv", corpora.sources(runs)[-1])
        files = Files(draft, "compare", style)
        files.tables(*[corpora.captioned_tables(runs, **tables)] * 2)
        for name in [] if tables_only else ["corpora", *(GROUPINGS[k] for k in kinds(runs.first))]:
            files.figure(name, laid_out(runs, name, style))
