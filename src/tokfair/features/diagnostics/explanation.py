"""A cell of `run`, with the evidence for its cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tokfair.backends import Source
from tokfair.core import progress
from tokfair.core.config import Config
from tokfair.core.display import records
from tokfair.corpora.corpus import Corpus
from tokfair.features.diagnostics import causes
from tokfair.measure.inputs import Inputs
from tokfair.result import Result

MAX_EVIDENCE_BYTES = 2_000_000  # per language; more than any in FLORES


@dataclass(frozen=True)
class Explanation:
    cell: Mapping[str, Any]  # its row of premiums.csv
    reference: str  # the language's name
    reference_script: str
    vocabulary: int | None
    script_entries: int | None = None
    reference_script_entries: int | None = None
    evidence: causes.Evidence | None = None


def explain(inputs: Inputs, top: int) -> tuple[Result, list[Explanation], list[str]]:
    """The run, its cells explained, and what failed. With no language named, the dearest is."""
    config, whole = inputs.config, inputs.corpus
    result = inputs.measure()
    base = result.manifest["languages"][result.reference]
    rows = [row for row in records(result.premiums) if row["language"] != result.reference]

    def look(label: str, source: Source) -> list[Explanation]:
        cells = [row for row in rows if row["tokenizer"] == label and row["status"] != "failed"]
        if not config.languages:
            cells = sorted(cells, key=lambda c: (c["premium"] or 0, c["lost"] or 0))[-1:]
        known = (base["name"], base["script"], result.manifest["tokenizers"][label]["vocabulary"])
        if all(cell["lost"] is None for cell in cells):  # it only counts, perhaps for a fee
            return [Explanation(cell, *known) for cell in cells]
        tokenizer, explained = source.load(), []
        entries = cache(lambda script: causes.script_entries(tokenizer, script))
        with progress.track(f"Languages examined under {label}", len(cells)) as advance:
            for cell in cells:
                segments = _segments(whole, config, cell["language"], result.reference)
                evidence = causes.gather(tokenizer, segments, cell["script"], top)
                counts = entries(cell["script"]), entries(base["script"])
                explained.append(Explanation(cell, *known, *counts, evidence))
                advance(1)
        return explained

    findings = inputs.examine(look)
    broken = set(result.summary["tokenizer"][result.summary["failed"] > 0])
    failures = [f"{k} failed: {why}" for k, why in findings.failed.items() if k not in broken]
    explained = [each for group in findings.found.values() for each in group]
    return result, explained, [*result.failures, *failures]


def _segments(whole: Corpus, config: Config, code: str, reference: str) -> list[str]:
    """Those that the premium rests on; of a large corpus, some spread evenly through it."""
    pair = whole.select([code, reference]).normalized(config.normalize)
    pair = pair.joined() if config.joined else pair
    texts = pair.texts[code]
    shared = np.flatnonzero((texts.sizes > 0) & (pair.texts[reference].sizes > 0))
    step = 1 + int(texts.sizes[shared].sum()) // MAX_EVIDENCE_BYTES
    return list(texts.take(shared[::step]))
