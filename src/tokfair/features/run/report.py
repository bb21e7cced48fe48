"""`tokfair.report`: write the page, figures and tables of a result, or of a part of it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tokfair.core.display import printable, records
from tokfair.core.errors import InputError
from tokfair.core.files import StrPath, user_path
from tokfair.features.run.options import ReportOptions
from tokfair.measure.scoring import narrowed
from tokfair.measure.selection import LanguageSets
from tokfair.output.answer import Answer
from tokfair.output.figures import Style
from tokfair.output.report import Contents, find_label, write_result
from tokfair.output.result import Result, load
from tokfair.result import Result as StoredResult
from tokfair.result import is_result, schema


@dataclass(frozen=True, eq=False, repr=False)
class Report(Answer):
    folder: Path
    result: Result  # the part that the report shows

    @property
    def table(self) -> pd.DataFrame:
        """The summary of that part."""
        return self.result.summary

    @property
    def basis(self) -> list[str]:
        return self.result.basis

    def as_json(self) -> dict[str, Any]:
        described = {"folder": str(self.folder), "signature": self.result.signature}
        return described | {"summary": records(self.table)}

    def print(self) -> None:
        print(printable(f"Wrote {self.folder}; open {self.folder / 'report.html'}"))


def report(
    result: Result | StrPath,
    *,
    languages: str | Iterable[str] | None = None,
    tokenizers: str | Iterable[str] | None = None,
    title: str | None = None,
    output: StrPath | None = None,
    paper: bool = False,
    columns: int | None = None,
    relative_to: str | None = None,
    figures: str | Iterable[str] | None = None,
    formats: str | Iterable[str] | None = None,
) -> Report:
    """Write report.html, plots/ and tables/, without needing the corpus or the tokenizers.

    `languages` and `tokenizers` choose a part, whose ranks and summaries are recomputed.
    `output` becomes a result folder of that part; without it the report goes into the result's own
    folder, and its data is kept. `paper` gives figures with no title or footer and LaTeX floats,
    each `columns` wide: 1 or 2, and by default 1 where that is enough. `relative_to`, `figures`
    and `formats` are as for `run`.
    """
    options = ReportOptions.of(locals())
    if isinstance(options.result, str | os.PathLike):
        whole, folder = load(options.result), options.output or user_path(options.result)
    elif not isinstance(options.result, StoredResult):
        raise InputError(f"Give a result or its folder, not a {type(result).__name__}.")
    elif options.output:
        whole, folder = Result.of(options.result), options.output
    else:
        raise InputError("This result has no folder of its own. Give `output`.")

    codes = find_languages(whole, options.languages or ())
    part = Result.of(narrowed(whole, codes, find_tokenizers(whole, options.tokenizers)))
    stored = whole if _is_own_folder(folder, whole) else part
    contents = Contents.of(True, options.relative_to, options.figures, options.formats)
    contents = replace(contents, style=Style(options.paper, options.columns), title=options.title)
    write_result(stored, folder, contents, shown=part)
    return Report(folder, part)


def _is_own_folder(folder: Path, result: Result) -> bool:
    """Whether this is the result's own folder, where a part must not replace the whole."""
    return is_result(folder) and load(folder).manifest == result.manifest


def find_languages(result: Result, queries: Sequence[str]) -> list[str]:
    """Return the codes that the queries mean, or all codes if there is no query."""
    codes, groups = list(result.manifest["languages"]), result.manifest["config"].get("groups", {})
    sets = LanguageSets(codes, lambda: schema.languages(result.manifest), groups)
    return sets.find(queries or codes)


def find_tokenizers(result: Result, names: Sequence[str]) -> list[str]:
    """Match labels in any letter case. Return all labels if no name is given."""
    labels = list(result.manifest["tokenizers"])
    return [find_label(name, labels) for name in names] or labels
