"""Describe a run, so that its numbers can be traced and repeated."""

import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from tokfair.backends import Source
from tokfair.backends.identity import with_folder
from tokfair.core.config import Config, TokenizerSpec
from tokfair.core.counts import Cell, Counts
from tokfair.core.notes import Note, as_notes
from tokfair.core.version import METRIC_VERSION, __version__
from tokfair.corpora.corpus import Corpus
from tokfair.counting.cell import Counted, Failure, Key, Outcome
from tokfair.metrics.language_facts import speakers
from tokfair.result import FORMAT_VERSION, schema

_LIBRARIES = ("numpy", "pandas", "tiktoken", "tokenizers", "sentencepiece", "langcodes")


@dataclass(frozen=True)
class TokenizerCounts:
    """One tokenizer's part in a run."""

    given: str  # as the user named it
    source: Source | None  # None if its files could not be found or downloaded
    outcomes: Mapping[str, Outcome]

    @classmethod
    def of(
        cls,
        spec: TokenizerSpec,
        source: Source | Failure,
        codes: Iterable[str],
        outcomes: Mapping[Key, Outcome],
    ) -> "TokenizerCounts":
        if isinstance(source, Failure):
            return cls(spec.source, None, dict.fromkeys(codes, source))
        return cls(spec.source, source, {code: outcomes[spec.label or "", code] for code in codes})

    @property
    def cells(self) -> dict[str, Cell | str]:
        return {c: o.cell if isinstance(o, Counted) else o.reason for c, o in self.outcomes.items()}


def signature(config: Config, corpus: Corpus, reference: str) -> str:
    fields = {
        "corpus": corpus.digest[:12],
        "ref": reference,
        "count": "joined" if config.joined else "segment",
        "norm": config.normalize or "none",
        "lossy": f"{config.lossy_above:g}",
        "metric": METRIC_VERSION,
        "seed": config.seed,
        "draws": config.resamples,
        "tokfair": __version__,
    }
    return "|".join(f"{key}:{value}" for key, value in fields.items())


def describe_run(
    config: Config,
    corpus: Corpus,
    counts: Counts,
    measured: Mapping[str, TokenizerCounts],
    warnings: list[Note],
) -> dict[str, Any]:
    people = speakers(counts.languages)
    tokenizers = {label: _describe_tokenizer(each) for label, each in measured.items()}
    notes = [
        Note(f"{label}: {text}", "tokenizer", label)
        for label, each in tokenizers.items()
        for text in each["notes"]
    ]
    return {
        "format": "tokfair-result",
        "format_version": FORMAT_VERSION,
        "signature": signature(config, corpus, config.reference),
        "metric_version": METRIC_VERSION,
        "reference": config.reference,
        "config": config.model_dump(mode="json", exclude={"output"}),
        "corpus": {
            "name": corpus.name,
            "credit": corpus.credit,
            "digest": corpus.digest,
            "splits": list(dict.fromkeys(corpus.splits or ())),
            "segments": len(counts.clusters),
            "documents": int(counts.clusters.max()) + 1,
        },
        "languages": {
            language.code: {
                "name": language.name,
                "script": language.script,
                "digest": corpus.texts[language.code].digest,
                "speakers": people[language.code],
            }
            for language in counts.languages
        },
        "tokenizers": tokenizers,
        "versions": {"tokfair": __version__, "python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
        **schema.stored_notes([*as_notes("reading", corpus.notes), *warnings, *notes]),
    }


def _describe_tokenizer(measured: TokenizerCounts) -> dict[str, Any]:
    source = measured.source
    counted = {code: each for code, each in measured.outcomes.items() if isinstance(each, Counted)}
    cells = counted.values()
    identity = next((cell.identity for cell in cells), None)
    return {
        "source": measured.given,
        "catalog": source and source.name,
        "backend": source and source.backend,
        "sha256": list(source.hashes) if source else [],
        "revision": source and source.revision,
        "fingerprint": source.fingerprint if source and source.cacheable else None,
        "engine": ", ".join(_distinct(cell.engine for cell in cells)),
        "vocabulary": next((cell.vocabulary for cell in cells), None),
        "notes": _distinct(note for cell in cells for note in cell.notes),
        "identity": source and identity and with_folder(identity, source),
        "ids_digests": {c: x.cell.ids_digest for c, x in counted.items() if x.cell.ids_digest},
    }


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
