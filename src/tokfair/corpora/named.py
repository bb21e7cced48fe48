"""Fetch and verify the corpora of the catalogue."""

from dataclasses import replace

from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import bundled
from tokfair.corpora import discovery
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.credit import credited, text_digest
from tokfair.corpora.reader import ReadRequest, names_fields
from tokfair.corpora.readers import dataset
from tokfair.sources import archive, catalog, downloads


def read(entry: catalog.CorpusEntry, spec: CorpusSpec, *, offline: bool) -> Corpus:
    if names_fields(spec):
        raise InputError(f"--text and --id do not apply to {entry.title}. Remove them.")
    if entry.hub:
        corpus = dataset.read_hub(_on_the_hub(entry, spec), offline=offline)
    elif entry.url:
        corpus = _downloaded(entry, entry.url, spec, offline=offline)
    else:
        corpus = replace(discovery.read(bundled("data") / "sample", spec, entry.title), notes=())
    return credited(corpus.only_splits(spec.splits), entry)


def is_ready(name: str) -> bool:
    """Whether the corpus can be read without a network."""
    entry = catalog.corpora()[name]
    if entry.hub:
        return dataset.is_cached(_on_the_hub(entry, CorpusSpec(source=name)))
    try:
        return not entry.url or downloads.download(entry.url, entry.sha256, offline=True).is_file()
    except UnavailableError:
        return False


def _on_the_hub(entry: catalog.CorpusEntry, spec: CorpusSpec) -> CorpusSpec:
    source = f"hf:{entry.hub}@{entry.revision}"
    return spec.model_copy(update={"source": source, "subsets": spec.subsets or entry.subsets})


def _downloaded(entry: catalog.CorpusEntry, url: str, spec: CorpusSpec, *, offline: bool) -> Corpus:
    if entry.sha256:
        file = downloads.download(url, entry.sha256, offline=offline)
        return discovery.read(archive.unpack(file), spec, entry.title)
    # GitHub may compress a commit differently over time, so we pin the text, not the archive.
    ReadRequest(entry.title, (), spec).refuse_table_keys()
    file = downloads.download(url, None, offline=offline)
    try:
        corpus = discovery.read(archive.unpack(file), spec, entry.title)
    except InputError:
        corpus = None
    if corpus is None or text_digest(corpus) != entry.text_digest:
        archive.forget(file)
        raise UnavailableError(
            f"The download of {url} was cut short or is not the pinned text. "
            "Nothing was kept; try again."
        )
    return corpus
