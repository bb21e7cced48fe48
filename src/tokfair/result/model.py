"""The data of one run, as a result folder stores it."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

import pandas as pd

from tokfair.core.counts import Counts
from tokfair.core.errors import listed
from tokfair.core.notes import Note
from tokfair.metrics.bootstrap import Bootstrap
from tokfair.result import parquet, schema


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The tables of one run. docs/results.md describes every column."""

    manifest: Mapping[str, Any]
    premiums: pd.DataFrame
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    # By language: its `text`, and by tokenizer its `spans` as [text, tokens, unknown].
    examples: Mapping[str, Any]
    read_counts: Callable[[], Counts]

    @property
    def signature(self) -> str:
        return str(self.manifest["signature"])

    @property
    def reference(self) -> str:
        return str(self.manifest["reference"])

    @property
    def warnings(self) -> list[Note]:
        return schema.notes(self.manifest)

    @property
    def is_empty(self) -> bool:
        """Whether every cell failed."""
        return bool((self.premiums["status"] == "failed").all())

    @property
    def failures(self) -> list[str]:
        """A line for each tokenizer and cause."""
        failed = self.premiums[self.premiums["status"] == "failed"]
        lines = []
        for (label, reason), cells in failed.groupby(["tokenizer", "reason"], sort=False):
            everywhere = len(cells) == len(self.manifest["languages"])
            where = "" if everywhere else f" on {listed(cells['name'])}"
            lines.append(f"{label} failed{where}: {reason}")
        return lines

    @cached_property
    def counts(self) -> pd.DataFrame:
        """A row per tokenizer, language and segment."""
        return parquet.as_frame(self.arrays)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """A row per language and segment: its document, domain and sizes."""
        return parquet.segments_frame(self.arrays)

    @cached_property
    def arrays(self) -> Counts:
        return self.read_counts()

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.manifest["config"]["seed"], self.manifest["config"]["resamples"])

    def __getstate__(self) -> dict[str, Any]:
        """With the counts themselves, since the folder may be gone when it is unpickled."""
        kept = {field.name: getattr(self, field.name) for field in fields(self)}
        return kept | {"read_counts": partial(copy, self.arrays)}
