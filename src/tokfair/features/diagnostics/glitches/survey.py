"""All that `glitch` finds out about one model or bare tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tokfair.backends import Source, locate
from tokfair.core.errors import InputError
from tokfair.core.files import user_path
from tokfair.core.version import __version__
from tokfair.features.diagnostics.glitches import embeddings, suspects
from tokfair.features.diagnostics.glitches.entries import Entry, entries_of
from tokfair.features.diagnostics.glitches.model_files import Folder, Repository
from tokfair.features.diagnostics.glitches.suspects import Row
from tokfair.measure.inputs import Inputs
from tokfair.measure.selection import choose_languages, labelled
from tokfair.sources import hub
from tokfair.vocabulary.reachable import witnesses

# A lone control byte or a placeholder is untrained in nearly every model, and is only counted.
_LISTED = ("text", "fragment", "special")


@dataclass(frozen=True)
class Survey:
    model: str
    vocabulary: int
    suspect: int  # without weights, the tokens that no text was found for
    tokens: list[Row]  # most suspect first
    scripts: list[Row]
    signature: str
    weights: dict[str, Any] | None = None
    corpus: str | None = None
    languages: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def survey(
    inputs: Inputs, top: int, tensor: str | None, unused: Sequence[int], with_corpus: bool
) -> Survey:
    ((label, spec),) = labelled(inputs.config.tokenizers, inputs.live).items()
    source = inputs.live.get(label) or locate(spec, offline=inputs.execution.offline)
    tokenizer = source.load()
    entries: Sequence[Entry] = entries_of(tokenizer, source)
    # The corpus first, so that a wrong name costs no download.
    config = inputs.config
    codes = choose_languages(inputs.corpus, config.languages, config.groups) if with_corpus else []
    files = _files(inputs, source)
    matrix = embeddings.find(files, tensor) if files else None
    signature = [f"tokenizer:{source.fingerprint[:12]}", f"tokfair:{__version__}"]

    def unreachable(among: Sequence[Entry]) -> list[Entry]:
        sought = {e.id: e.data for e in among if e.kind not in ("special", "placeholder")}
        found = witnesses(lambda texts: tokenizer.encode(texts).rows(), sought)
        return [entry for entry in among if entry.id in sought and entry.id not in found]

    suspect = np.zeros(entries[-1].id + 1, np.bool_)
    if matrix is None:
        if with_corpus or tensor or unused:
            raise InputError(
                f"{label} is a bare tokenizer, and --corpus, -l, --tensor and --unused need "
                "weights. Give a model's folder with its safetensors, or hf:ORG/REPO."
            )
        dead = sorted(unreachable(entries), key=lambda entry: entry.kind == "byte")
        suspect[[entry.id for entry in dead]] = True
        tokens = [_row(entry, None, suspect=True, reachable=False) for entry in dead[:top]]
        scripts = suspects.by_script(entries, suspect)
        return Survey(label, len(entries), len(dead), tokens, scripts, "|".join(signature))

    weighed, found = suspects.weigh(entries, matrix, unused)
    values, notes = found.values, [*found.notes]
    if rowless := len(entries) - len(weighed):
        notes.append(f"Tokens that have no row in the matrix, and are left out: {rowless:,}.")
    suspect[[e.id for e in weighed if values[e.id] < found.threshold]] = True
    listed = sorted((e for e in weighed if e.kind in _LISTED), key=lambda e: values[e.id])[:top]
    dead_ids = {entry.id for entry in unreachable(listed)}
    corpus, languages = None, []
    if with_corpus:
        text = inputs.corpus.select(codes)
        corpus, notes = f"{text.name}: {len(text):,} segments", [*notes, *text.notes]
        signature.insert(0, f"corpus:{text.digest[:12]}")
        languages = suspects.by_language(tokenizer, suspect, inputs.corpus, codes)
    return Survey(
        label,
        len(weighed),
        int(suspect.sum()),
        [_row(e, float(values[e.id]), bool(suspect[e.id]), e.id not in dead_ids) for e in listed],
        suspects.by_script(weighed, suspect),
        "|".join([f"weights:{found.digest[:12]}", *signature]),
        {"tensor": matrix.name, "tied": matrix.tied, "method": found.method}
        | {"threshold": found.threshold},
        corpus,
        languages,
        notes,
    )


def _files(inputs: Inputs, source: Source) -> Folder | Repository | None:
    """Where the weights would be. A catalogue name or a file is only a tokenizer."""
    given = inputs.config.tokenizers[0].source
    if given.startswith("hf:"):
        repo = given.removeprefix("hf:").partition("@")[0]
        return Repository(repo, source.revision, inputs.execution.offline or hub.is_offline())
    return Folder(user_path(given)) if source.files and user_path(given).is_dir() else None


def _row(entry: Entry, indicator: float | None, suspect: bool, reachable: bool) -> Row:
    return {
        "id": entry.id,
        "text": entry.text,
        "indicator": indicator,
        "suspect": suspect,
        "kind": entry.kind,
        "reachable": None if entry.kind == "special" else reachable,
    }
