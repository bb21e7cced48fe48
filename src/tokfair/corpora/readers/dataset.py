"""Hugging Face data sets, on the Hub or in a folder. `datasets` turns them into plain tables."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tokfair.core import progress
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import cache_root, read_text, refuse_lfs_pointer
from tokfair.core.folders import fill_once, scratch_folder
from tokfair.corpora import labels
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.reader import File, Reader, Request, Turn
from tokfair.corpora.tabular import formats
from tokfair.corpora.tabular.build import build
from tokfair.corpora.tabular.export import INDEX, RECORDS, export, is_saved
from tokfair.corpora.tabular.table import Table
from tokfair.sources import hub


def claims(file: File) -> bool:
    """A card that lists its configurations, or the record of a saved data set."""
    if file.name == "README.md":
        return bool(re.match(rb"(?s)---.*?\nconfigs:", file.path.read_bytes()))
    return file.name in RECORDS and is_saved(file.stored.parent)


def read(request: Request) -> Corpus:
    folder, name, spec = request.files[0].path.parent, request.name, request.spec
    for file in folder.rglob("*"):
        if file.suffix in (*formats.SUFFIXES, ".arrow"):
            refuse_lfs_pointer(file)
    with scratch_folder() as scratch:
        export(str(folder.resolve()), None, spec, scratch)
        return build(name, _tables(scratch, name, spec), spec.columns)


def read_hub(spec: CorpusSpec, *, offline: bool) -> Corpus:
    """`hf:ORG/NAME[@REVISION]`. A commit is fetched once; a branch, whenever it has moved."""
    repo, _, revision = spec.source[len("hf:") :].partition("@")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo):
        raise InputError(f"{spec.source!r} is not of the form hf:ORG/NAME or hf:ORG/NAME@REVISION.")
    folder, offline = _folder(spec), offline or hub.is_offline()
    kept = _kept_commit(folder)
    if offline and not kept:
        raise UnavailableError(f"{spec.source} is not in the cache. {hub.OFFLINE_ADVICE}")
    commit = kept if offline or kept == revision else hub.dataset_commit(repo, revision or None)

    def fetch(draft: Path) -> None:
        progress.say(f"Fetching hf:{repo}")
        export(repo, commit, spec, draft)

    fill_once(folder, lambda: _kept_commit(folder) == commit, fetch)
    corpus = build(repo, _tables(folder, repo, spec), spec.columns)
    return replace(
        corpus, reader=READER.title, notes=(f"Read from {repo} at commit {commit}.", *corpus.notes)
    )


def is_kept(spec: CorpusSpec) -> bool:
    return _kept_commit(_folder(spec)) is not None


def _folder(spec: CorpusSpec) -> Path:
    request = json.dumps([spec.source[len("hf:") :], spec.subsets, spec.splits])
    return cache_root() / "datasets" / hashlib.sha256(request.encode()).hexdigest()


def _kept_commit(folder: Path) -> str | None:
    index = _index(folder) if (folder / INDEX).is_file() else None
    is_whole = index and all((folder / file).is_file() for file, _, _ in index["parts"])
    return str(index["commit"]) if index and is_whole else None


def _index(folder: Path) -> Any:
    return json.loads(read_text(folder / INDEX))


def _tables(folder: Path, name: str, spec: CorpusSpec) -> Iterator[Table]:
    parts = _index(folder)["parts"]
    by_language = any(labels.is_sure(subset) for _, subset, _ in parts)
    for file, subset, split in parts:
        language = subset if by_language else None
        for table in formats.read(folder / file, spec.columns.values(), language=language):
            yield replace(table, origin=f"{name} ({subset}, {split})", split=split)


READER = Reader("Hugging Face data set", claims, read, Turn.LAYOUT)
