"""`tokfair.compare`: runs on different corpora, side by side."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from tokfair.core.display import made_distinct
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath
from tokfair.features.studies import agreement
from tokfair.features.studies.comparison import Comparison as Comparison
from tokfair.features.studies.conclusions import conclusions
from tokfair.features.studies.options import CompareOptions
from tokfair.features.studies.runs import Runs
from tokfair.output.result import Result, load

Given: TypeAlias = Result | StrPath


def compare(
    *results: Given | Iterable[Given] | Mapping[str, Given],
    output: StrPath | None = None,
    paper: bool = False,
    columns: int | None = None,
) -> Comparison:
    """Set results on different corpora side by side, and say which conclusions hold in all.

    Each is a Result or its folder; `{name: result}` names the corpora. With `output`, the tables
    and figures are written there, and `paper` and `columns` are as for `report`.
    """
    options = CompareOptions.of(locals())
    named = _named(results)
    if len(named) < 2:
        raise InputError("A comparison needs two results or more, each on its own corpus.")
    runs = Runs(named)
    found = Comparison(
        named, agreement.ranges(runs), agreement.agreement(runs), conclusions(runs), runs
    )
    if options.output:
        found.save(options.output, paper=options.paper, columns=options.columns)
    return found


def _named(given: Sequence[Any]) -> dict[str, Result]:
    """By the names that were given, or else by their corpora's, told apart by folder or number."""
    if len(given) == 1 and isinstance(given[0], Mapping):
        return {str(name): _opened(each) for name, each in given[0].items()}
    if len(given) == 1 and isinstance(given[0], Iterable) and not isinstance(given[0], str):
        given = list(given[0])
    results = [_opened(each) for each in given]
    names = [result.manifest["corpus"]["name"] for result in results]
    names = [
        f"{name} in {Path(each).resolve().name}"
        if names.count(name) > 1 and not isinstance(each, Result)
        else name
        for name, each in zip(names, given, strict=True)
    ]
    return dict(zip(made_distinct(names, "{} ({})"), results, strict=True))


def _opened(given: object) -> Result:
    if isinstance(given, str | os.PathLike):
        return load(given)
    if not isinstance(given, Result):
        raise InputError(f"Compare results or their folders, not a {type(given).__name__}.")
    return given
