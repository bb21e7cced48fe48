"""The figures of each cell, on the segments that its language shares with the reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokfair.core.counts import SIZES, Cell, Counts
from tokfair.core.languages import Language, has_spaces
from tokfair.metrics.bootstrap import Bootstrap, Floats, interval
from tokfair.metrics.language_facts import keys, kinship, speakers

Row = dict[str, Any]

FEWEST_SEGMENTS = 30
THIN_RULE = f"fewer than {FEWEST_SEGMENTS} segments, and under a quarter of the reference's"


@dataclass(frozen=True)
class _Pair:
    """The segments that a language shares with the reference, and their sizes in both."""

    language: Language
    shared: NDArray[np.bool_]
    own: dict[str, int]
    reference: dict[str, int]


def premium_rows(
    counts: Counts, reference: str, lossy_above: float, bootstrap: Bootstrap
) -> tuple[list[Row], dict[str, Floats]]:
    """A row per tokenizer and language; and each tokenizer's premiums by draw and language."""
    pairs = [_pair(counts, language, reference) for language in counts.languages]
    whole_reference = next(pair for pair in pairs if pair.language.code == reference)
    segments = {pair.language.code: int(pair.shared.sum()) for pair in pairs}
    facts = language_columns(counts.languages, segments, reference)
    rows, draws = [], {}
    for label, cells in counts.cells.items():
        base = cells[reference]
        base_lost = None if isinstance(base, str) else _lost(base, whole_reference, "reference")
        column = [
            _row(cells[pair.language.code], base, base_lost, pair, lossy_above) for pair in pairs
        ]
        above, below = np.zeros((2, counts.clusters.max() + 1, len(pairs)))
        for index, (pair, row) in enumerate(zip(pairs, column, strict=True)):
            cell = cells[pair.language.code]
            if row["status"] == "ok" and isinstance(cell, Cell) and isinstance(base, Cell):
                above[:, index] = counts.by_document(cell.tokens * pair.shared)
                below[:, index] = counts.by_document(base.tokens * pair.shared)
        draws[label] = bootstrap.ratios(above, below)
        for row, low, high in zip(column, *interval(draws[label]), strict=True):
            rows.append(
                {"tokenizer": label, **facts[row["language"]], **row, "low": low, "high": high}
            )
    return rows, draws


def language_columns(
    languages: Sequence[Language], segments: Mapping[str, int], reference: str
) -> dict[str, Row]:
    """The columns that are the same under every tokenizer, by label."""
    key, people = keys(languages), speakers(languages)
    return {
        code: {
            "name": language.name,
            "script": language.script,
            "segments": segments[code],
            "thin": is_thin(segments[code], segments[reference]),
            "key": key[code],
            **kinship(code)._asdict(),
            "speakers": None if (count := people[code]) is None else round(count),
        }
        for language in languages
        for code in [language.code]
    }


def _pair(counts: Counts, language: Language, reference: str) -> _Pair:
    shared = counts.shared(language.code, reference)
    own, base = (
        {size: int(counts.sizes[code][size][shared].sum()) for size in SIZES}
        for code in (language.code, reference)
    )
    return _Pair(language, shared, own, base)


def _lost(cell: Cell, pair: _Pair, side: str) -> float | None:
    characters: int = getattr(pair, side)["non_space"]
    return None if cell.lost is None else int(cell.lost[pair.shared].sum()) / characters


def _row(
    cell: Cell | str, base: Cell | str, base_lost: float | None, pair: _Pair, lossy_above: float
) -> Row:
    language, shared, own = pair.language, pair.shared, pair.own
    row: Row = {"language": language.code}
    if isinstance(cell, str):
        return row | {"status": "failed", "reason": cell}
    if not shared.any():
        return row | {"status": "failed", "reason": "It shares no segment with the reference."}
    tokens = int(cell.tokens[shared].sum())
    row |= {
        "tokens": tokens,
        "lost": (lost := _lost(cell, pair, "own")),
        "round_trip": None if cell.round_trip is None else cell.round_trip[shared].mean(),
    }
    if isinstance(base, str):
        return row | {"status": "failed", "reason": "The reference language failed."}
    row["reference_tokens"] = base_tokens = int(base.tokens[shared].sum())
    base_lost = max(base_lost or 0, _lost(base, pair, "reference") or 0)
    for share, whose in ((lost or 0, "the"), (base_lost, "the reference's")):
        if share > lossy_above:
            return row | {"status": "lossy", "reason": f"It loses {share:.1%} of {whose} text."}
    if not tokens or not base_tokens:
        return row | {"status": "failed", "reason": "It gave no tokens."}
    floor = None if cell.floor is None else int(cell.floor[shared].sum())
    characters = own["characters"] / pair.reference["characters"]
    size = own["bytes"] / pair.reference["bytes"]
    return row | {
        "status": "ok",
        "reason": "",
        "premium": tokens / base_tokens,
        "characters_per_token": own["characters"] / tokens,
        "bytes_per_token": own["bytes"] / tokens,
        "fertility": tokens / own["words"] if has_spaces(language.script) else None,
        "renyi_efficiency": cell.renyi_efficiency,
        "characters_factor": characters,
        "bytes_factor": size / characters,
        "tokens_factor": tokens / base_tokens / size,
        "floor": floor,
        "floor_premium": None if floor is None else floor / base_tokens,
    }


def is_thin(segments: int, reference_segments: int) -> bool:
    """Whether a language is "low sample", by the segments that it shares with the reference."""
    return 0 < segments < min(FEWEST_SEGMENTS, reference_segments / 4)
