"""`tokfair.run`: measure one corpus, or several to compare."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd

import tokfair
from tokfair.core.display import made_distinct
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import StrPath, user_path
from tokfair.counting.execution import Execution
from tokfair.features.run.options import RunOptions
from tokfair.measure import selection
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Answer
from tokfair.output.figures import names as figure_names
from tokfair.output.report import Contents, write_result
from tokfair.output.result import Result
from tokfair.output.tables.captions import GROUPINGS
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
    relative_to: str | None = None,
    figures: str | Iterable[str] | None = None,
    formats: str | Iterable[str] | None = None,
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
    `output` is given, here or in the config. `figures` and `formats` choose fewer plots for it, and
    `relative_to` adds each language's tokens relative to those of one tokenizer.
    With a list of corpora, it returns what `compare` does. `scheduler` is the address of a Dask
    cluster to count on.
    """
    arguments = dict(locals())
    arguments |= arguments.pop("settings")
    # Typed as the usual answer, so that no caller with one corpus has to narrow it.
    return cast(Result, execute(RunOptions.of(arguments)))


def execute(options: RunOptions, when_readable: Callable[[Answer], None] | None = None) -> Answer:
    """`when_readable` gets the answer once the data and page are written, before any figure."""
    inputs = Inputs.resolve(options)
    contents = _contents(options, inputs)
    if inputs.config.corpora:
        comparison = _run_each_corpus(inputs, contents)
        if when_readable:
            when_readable(comparison)
        return comparison

    if folder := inputs.config.output:
        check_target(Path(folder))
    result = Result.of(inputs.measure())
    if folder:
        _save(
            result,
            user_path(folder),
            contents,
            inputs.execution,
            when_readable and partial(when_readable, result),
        )
    return result


def _contents(options: RunOptions, inputs: Inputs) -> Contents:
    config = inputs.config
    contents = Contents.of(options.report, options.relative_to, options.figures, options.formats)
    if not config.output and contents != Contents(options.report):
        raise InputError(
            "`relative_to`, `figures` and `formats` choose what is written, so they need `output`."
        )
    labels = selection.labelled(config.tokenizers or selection.default_tokenizers(), inputs.live)
    known = figure_names(named_groups=bool(config.groups), relative=bool(contents.relative_to))
    contents.chosen_figures(known + ["corpora"] * bool(config.corpora))
    return contents.with_exact_label(list(labels))


def _save(
    result: Result,
    folder: Path,
    contents: Contents,
    execution: Execution,
    when_readable: Callable[[], None] | None = None,
) -> None:
    """If --relative-to names a default tokenizer that was skipped, the rest is still written."""
    base = contents.relative_to
    if base is None or base in result.manifest["tokenizers"]:
        write_result(result, folder, contents, when_readable=when_readable, execution=execution)
        return
    others = figure_names(named_groups=True, relative=False)
    without = replace(contents.only(others), relative_to=None)
    write_result(result, folder, without, when_readable=when_readable, execution=execution)
    raise UnavailableError(
        f"{base} could not be downloaded, so {folder} has no view relative to it. "
        f"Add another with `tokfair report {folder} --relative-to LABEL`."
    )


def _run_each_corpus(inputs: Inputs, contents: Contents) -> Answer:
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
            own = contents.only(figure_names(named_groups=True, relative=True))
            _save(results[-1], output / "results" / folder, own, inputs.execution)

    comparison = tokfair.compare(results)
    if output:
        shared = contents.only(["corpora", *GROUPINGS.values()])
        comparison.save(
            output, report=shared.report, figures=shared.figures, formats=shared.formats
        )
    return comparison
