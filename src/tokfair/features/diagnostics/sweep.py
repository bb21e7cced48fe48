"""`tokfair.sweep`: measure tokens and premiums at smaller sizes of a BPE vocabulary."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pandas as pd
from matplotlib.figure import Figure

from tokfair.backends import Source
from tokfair.core import progress
from tokfair.core.config import TokenizerSpec
from tokfair.core.display import Table, records
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import StrPath
from tokfair.core.folders import scratch_folder
from tokfair.counting.cell import Failure
from tokfair.features.diagnostics.options import SweepOptions
from tokfair.features.diagnostics.sweep_figure import Sweep, sheet
from tokfair.measure import runner, selection
from tokfair.measure.inputs import Inputs
from tokfair.output.answer import Diagnosis
from tokfair.output.figures import FORMATS, render
from tokfair.output.tables import summary_tables
from tokfair.vocabulary.truncate import Vocabulary, vocabulary_of

MAX_SIZES = 30
DEFAULT_SIZES = (4_000, 8_000, 16_000, 32_000, 64_000, 128_000)

_COLUMNS = ("language", "name", "tokens", "reference_tokens", "premium", "low", "high", "status")


def _parse_sizes(given: object) -> list[int]:
    """Read one number, several numbers, or a text such as "10000,35k"."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    text = ",".join(map(str, cast(Iterable[object], given))) if is_many else str(given)
    parts = [
        re.fullmatch(r"([1-9][0-9]{0,8})(k?)", part.strip().lower()) for part in text.split(",")
    ]
    if not all(parts) or len(parts) > MAX_SIZES:
        raise InputError(f"Give up to {MAX_SIZES} sizes, as in --sizes 10000,35k: not {text!r}.")
    return [int(part[1]) * (1000 if part[2] else 1) for part in parts if part]


def _measure_sizes(inputs: Inputs, sizes: Sequence[int], width: int) -> Sweep:
    """If `sizes` is empty, measure the default sizes that fit and the whole vocabulary."""
    config = inputs.config
    if not config.tokenizers:
        raise InputError("Name the BPE tokenizer to cut, as in -t gpt2.")
    corpus = inputs.corpus
    reference = selection.find_reference(corpus, config.reference)
    others = [code for code in corpus.texts if code != reference]
    if others and {*map(corpus.find, config.languages)} == {reference}:
        progress.say(f"A premium needs a second language, so {others[0]} is added.")
        config = config.override(languages=others[:1])
    cuts: dict[str, Source] = {}
    origins: dict[str, tuple[str, int]] = {}
    with scratch_folder() as folder:
        for label, source in inputs.sources().items():
            vocabulary = _vocabulary(label, source)
            for size in _valid_sizes(label, vocabulary, sizes):
                cuts[f"{label}@{size}"] = vocabulary.cut(size, Path(folder, str(len(cuts))))
                origins[f"{label}@{size}"] = label, size
        specs = [TokenizerSpec(label=name, source=name) for name in cuts]
        result = runner.measure(config.override(tokenizers=specs), inputs.execution, corpus, cuts)
    points = []
    for row in records(result.premiums):
        label, size = origins[row["tokenizer"]]
        cut = {"tokenizer": label, "size": size, "embedding_parameters": size * width}
        points.append(cut | {key: row[key] for key in _COLUMNS})
    return Sweep(result, width, points)


def _vocabulary(label: str, source: Source | Failure) -> Vocabulary:
    if isinstance(source, Failure):
        raise UnavailableError(f"{label} failed: {source.reason}")
    try:
        return vocabulary_of(source)
    except InputError as error:
        raise InputError(f"Cannot cut {label}. {error}") from None


def _valid_sizes(label: str, vocabulary: Vocabulary, sizes: Sequence[int]) -> list[int]:
    least, whole = vocabulary.smallest, vocabulary.size
    if not sizes:
        return [*(size for size in DEFAULT_SIZES if least <= size < 0.8 * whole), whole]
    if min(sizes) < least:
        raise InputError(
            f"{label} needs {least:,} entries before its first merge. Give sizes from {least} up."
        )
    if max(sizes) > whole:
        progress.say(f"{label} has {whole:,} entries, so larger sizes are reduced to that.")
    return sorted({min(size, whole) for size in sizes})


@dataclass(frozen=True, eq=False, repr=False)
class Swept(Diagnosis):
    _sweep: Sweep

    @property
    def table(self) -> pd.DataFrame:
        """A row per tokenizer, size and language."""
        return pd.DataFrame(list(self._sweep.points))

    def plot(self) -> Figure:
        """Plot tokens and premiums against the vocabulary size."""
        return render.figure(sheet(self._sweep))

    def _json(self) -> dict[str, Any]:
        return {"width": self._sweep.width, "points": self._sweep.points}

    def _print_body(self) -> None:
        _print_sweep(self._sweep)


def sweep(
    tokenizers: Any = None,
    *,
    sizes: str | int | Iterable[int] | None = None,
    languages: str | Iterable[str] | None = None,
    corpus: StrPath | Mapping[str, Any] | None = None,
    split: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    reference: str | None = None,
    width: int = 4096,
    joined: bool | None = None,
    output: StrPath | None = None,
    config: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
    offline: bool = False,
) -> Swept:
    """Measure BPE `tokenizers` cut to each of `sizes`, a list or a text such as "10000,35k".

    `tokenizers` and `corpus` are as for `run`. The plot is written only if `output` is given.
    """
    options = SweepOptions.of(locals())
    plot = options.output
    if plot and plot.suffix[1:].lower() not in FORMATS:
        raise InputError(f"The plot's name, {plot}, must end in .png, .svg or .pdf.")
    inputs = Inputs.resolve(options)
    wanted = [] if options.sizes is None else _parse_sizes(options.sizes)
    found = _measure_sizes(inputs, wanted, options.width)
    if plot:
        render.save(sheet(found), [plot])
        progress.say(f"Wrote {plot}")
    result, facts = found.result, found.result.manifest["corpus"]
    return Swept(
        found,
        heading=f"{facts['name']}: {facts['segments']:,} segments. Tokens, and the premium over "
        f"{result.manifest['languages'][result.reference]['name']}, at each vocabulary size",
        signature=result.signature,
        warnings=result.warnings,
        failures=result.failures,
    )


def _millions(parameters: int) -> str:
    return f"{parameters / 1e6:,.{0 if parameters >= 1e7 else 1 if parameters >= 1e6 else 2}f}M"


def _print_sweep(found: Sweep) -> None:
    names = summary_tables.language_names(found.result)
    for label, curves in found.curves().items():
        first = next(iter(curves.values()))
        costs = [_millions(point["embedding_parameters"]) for point in first]
        rows = [[names[code], *map(_cell, points)] for code, points in curves.items()]
        print()
        Table(
            [label, *(f"{point['size']:,}" for point in first)],
            [[f"Embedding parameters at width {found.width:,}", *costs], *rows],
        ).print()


def _cell(point: Mapping[str, Any]) -> str:
    if point["status"] != "ok":
        return str(point["status"])
    return f"{point['tokens']:,} ({point['premium']:.2f})"
