"""How far premiums agree between corpora: cell by cell, as ranks, and by group of languages."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tokfair.features.studies.runs import Runs
from tokfair.result.groups import by_group, groups_of

_AGREEMENT = ["corpus", "other", "tokenizer", "cells", "rank_correlation"]
_AGREEMENT += ["median_gap", "largest_gap", "intervals", "disjoint"]


def ranges(runs: Runs) -> pd.DataFrame:
    """A row per tokenizer and language that has a premium in two corpora or more."""
    measured = runs.cells[runs.cells["status"] == "ok"]
    table = measured.groupby(["tokenizer", "key"], sort=False, as_index=False).agg(
        name=("name", "first"),
        thin=("thin", "any"),
        corpora=("premium", "count"),
        lowest=("premium", "min"),
        highest=("premium", "max"),
        intervals=("low", "count"),
        floor=("low", "max"),
        ceiling=("high", "min"),
    )
    table["gap"] = table["highest"] / table["lowest"] - 1
    overlap = (table.pop("floor") <= table.pop("ceiling")).astype("boolean")
    table["overlap"] = overlap.where(table.pop("intervals") > 1)
    return table[table["corpora"] > 1].reset_index(drop=True)


def paired(runs: Runs, one: str, other: str) -> pd.DataFrame:
    """The firm premiums that two corpora both have; the second's columns end in `_other`."""
    firm = runs.cells[(runs.cells["status"] == "ok") & ~runs.cells["thin"]]
    ours, theirs = (firm[firm["corpus"] == name] for name in (one, other))
    both = ours.merge(theirs, on=["tokenizer", "key"], suffixes=("", "_other"))
    return both.assign(
        disjoint=(both["low"] > both["high_other"]) | (both["low_other"] > both["high"])
    )


def agreement(runs: Runs) -> pd.DataFrame:
    """For each two corpora: a row per tokenizer, then one with no label for all but baselines."""
    rows = []
    for one, other in combinations(runs.results, 2):
        both = paired(runs, one, other)
        for label, among in [*((label, [label]) for label in runs.tokenizers), ("", runs.rivals)]:
            cells = both[both["tokenizer"].isin(among)]
            rows.append({"corpus": one, "other": other, "tokenizer": label, **_figures(cells)})
    return pd.DataFrame(rows, columns=_AGREEMENT)


def groups(runs: Runs, kind: str) -> pd.DataFrame:
    """A row per corpus, group and tokenizer, on the languages that all corpora have."""
    first = next(iter(runs.results))
    named = {
        group: {runs.keys[first][code] for code in codes}
        for group, codes in groups_of(runs.alike[first], kind).items()
    }
    tables = {
        name: by_group(
            result,
            {
                g: [c for c, key in runs.keys[name].items() if key in keys]
                for g, keys in named.items()
            },
        )
        for name, result in runs.alike.items()
    }
    return pd.concat(tables, names=["corpus"]).reset_index(0).reset_index(drop=True)


def _figures(cells: pd.DataFrame) -> dict[str, Any]:
    ours, theirs = cells["premium"], cells["premium_other"]
    gaps = pd.Series(np.maximum(ours / theirs, theirs / ours) - 1)
    can_rank = len(cells) > 2 and ours.nunique() > 1 and theirs.nunique() > 1
    return {
        "cells": len(cells),
        "rank_correlation": ours.rank().corr(theirs.rank()) if can_rank else np.nan,  # Spearman's
        "median_gap": gaps.median(),
        "largest_gap": gaps.max(),
        "intervals": (cells["low"].notna() & cells["low_other"].notna()).sum(),
        "disjoint": cells["disjoint"].sum(),
    }
