"""The stored tables' columns, by format version. A released version's never change."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokfair.core.languages import Language
from tokfair.core.notes import Note
from tokfair.sources import catalog

FORMAT_VERSION = 3

TEXT, WHOLE, REAL, FLAG = "object", "Int64", "float64", "bool"

_ADDED = {
    1: {
        "premiums": {
            "tokenizer": TEXT,
            "language": TEXT,
            "name": TEXT,
            "tokens": WHOLE,
            "reference_tokens": WHOLE,
            "premium": REAL,
            "low": REAL,
            "high": REAL,
            "lost": REAL,
            "status": TEXT,
            "script": TEXT,
            "segments": WHOLE,
            "characters_per_token": REAL,
            "bytes_per_token": REAL,
            "fertility": REAL,
            "round_trip": REAL,
            "renyi_efficiency": REAL,
            "characters_factor": REAL,
            "bytes_factor": REAL,
            "tokens_factor": REAL,
            "floor": WHOLE,
            "floor_premium": REAL,
            "reason": TEXT,
        },
        "summary": {
            "tokenizer": TEXT,
            "rank": WHOLE,
            "coverage": WHOLE,
            "lossy": WHOLE,
            "failed": WHOLE,
            "median": REAL,
            "p90": REAL,
            "worst": REAL,
            "worst_language": TEXT,
            "gini": REAL,
            "gini_low": REAL,
            "gini_high": REAL,
            "speaker_weighted": REAL,
            "reference_tokens": WHOLE,
        },
        "comparisons": {
            "tokenizer": TEXT,
            "other": TEXT,
            "languages": WHOLE,
            "gini_difference": REAL,
            "low": REAL,
            "high": REAL,
            "p": REAL,
            "p_holm": REAL,
            "fairer": TEXT,
        },
    },
    2: {
        "premiums": {
            "thin": FLAG,
            "key": TEXT,
            "family": TEXT,
            "macroarea": TEXT,
            "speakers": WHOLE,
        },
        "summary": {"mean_tokens": REAL, "baseline": FLAG},
        "comparisons": {
            "cheaper_in": WHOLE,
            "dearer_in": WHOLE,
            "tokens_ratio": REAL,
            "low_languages": REAL,
            "high_languages": REAL,
        },
    },
    3: {},  # only the manifest gained keys
}


def tables(version: int = FORMAT_VERSION) -> dict[str, dict[str, str]]:
    """Each table's columns, in order, with their pandas types."""
    steps = [_ADDED[step] for step in range(1, version + 1)]
    return {
        name: {column: kind for step in steps for column, kind in step.get(name, {}).items()}
        for name in _ADDED[1]
    }


def languages(manifest: Mapping[str, Any]) -> list[Language]:
    return [Language(code, x["name"], x["script"]) for code, x in manifest["languages"].items()]


def baselines(manifest: Mapping[str, Any]) -> list[str]:
    """The tokenizers that have no trained vocabulary, such as `bytes`."""
    return [label for label, x in manifest["tokenizers"].items() if x["backend"] == "baselines"]


def encoders(manifest: Mapping[str, Any]) -> list[str]:
    """The tokenizers that the catalogue marks as an encoder's, such as mBERT's."""
    known = catalog.tokenizers()
    entries = {label: known.get(each["catalog"]) for label, each in manifest["tokenizers"].items()}
    return [label for label, entry in entries.items() if entry and entry.encoder]


def notes(manifest: Mapping[str, Any]) -> list[Note]:
    pairs = zip(manifest["warnings"], manifest["warning_kinds"], strict=True)
    return [Note(text, about["kind"], about["tokenizer"]) for text, about in pairs]


def stored_notes(notes: Sequence[Note]) -> dict[str, Any]:
    """The manifest's keys for them. `warnings` stays a list of strings, as released."""
    return {
        "warnings": [str(note) for note in notes],
        "warning_kinds": [{"kind": note.kind, "tokenizer": note.tokenizer} for note in notes],
    }
