"""`tokfair.run`: measure one corpus, or several to compare."""

import re
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

import tokfair
from tokfair.core.display import made_distinct
from tokfair.core.files import StrPath, user_path
from tokfair.features.run.options import RunOptions
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Answer
from tokfair.output.result import Result
from tokfair.result import check_target
from tokfair.result.saving import check_comparison_target


def run(
    config: StrPath | None = None,
    *,
    corpus: StrPath | Mapping[str, Any] | pd.DataFrame | list[StrPath] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    tokenizers: Any = None,
    languages: str | Iterable[str] | None = None,
    output: StrPath | None = None,
    report: bool = True,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    offline: bool = False,
    **settings: Any,
) -> Result:
    """Measure token premiums. Arguments override `config`, a TOML file or a built-in one's name.

    `corpus` is a name, a path, or `{language: [segments]}`. `tokenizers` is one tokenizer, a
    list, or `{label: tokenizer}`; each is a name, a path, a library's object or a function.
    `settings` are any other config keys, such as `reference`. A folder is written only if
    `output` is given, here or in the config.
    With a list of corpora, it returns what `compare` does. `scheduler` is the address of a Dask
    cluster to count on.
    """
    arguments = dict(locals())
    arguments |= arguments.pop("settings")
    options = RunOptions.of(arguments)
    inputs = Inputs.resolve(options)
    if inputs.config.corpora:
        # Typed as the usual answer, so that no caller with one corpus has to narrow it.
        return cast(Result, _run_each_corpus(inputs, options.report))

    if folder := inputs.config.output:
        check_target(Path(folder))
    result = Result.of(inputs.measure())
    if folder:
        result.save(folder, report=options.report)
    return result


def _run_each_corpus(inputs: Inputs, report: bool) -> Answer:
    """The output folder gets the comparison, and under `results/` a folder for each corpus."""
    config = inputs.config
    output = user_path(config.output) if config.output else None
    stems = [re.sub(r"\W+", "-", Path(each.source).name.split(".")[0]) for each in config.corpora]
    folders = made_distinct([stem or "corpus" for stem in stems], "{}-{}")
    if output:
        check_comparison_target(output)
        for folder in folders:
            check_target(output / "results" / folder)

    results = []
    for corpus, folder in zip(config.corpora, folders, strict=True):
        # `corpora` stays set, which lets the run skip the languages that this corpus lacks.
        one = replace(inputs, config=config.model_copy(update={"corpus": corpus}))
        results.append(Result.of(one.measure()))
        if output:
            results[-1].save(output / "results" / folder, report=report)

    comparison = tokfair.compare(results)
    if output:
        comparison.save(output, report=report)
    return comparison
