"""CSV, TSV, JSON Lines, Parquet and xlsx: one table, or a folder of them."""

from collections.abc import Iterator
from dataclasses import replace

from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.reader import File, Reader, ReadRequest, tracked
from tokfair.corpora.tabular import formats
from tokfair.corpora.tabular.build import build
from tokfair.corpora.tabular.table import DataTable

_SPLITS = ("train", "dev", "devtest", "test", "validation")


def claims(file: File) -> bool:
    if file.suffix == ".txt":  # as Excel saves its TSV
        is_lines = paths.is_language(file.name[: -len(".txt")]) or not file.is_alone
        return (bool(paths.pair_in_name(file.name)) or not is_lines) and _has_tab(file)
    if file.suffix == ".json":
        return formats.is_table(file.path)
    return file.suffix in formats.SUFFIXES


def read(request: ReadRequest) -> Corpus:
    spec, files = request.spec, [file for file in request.files if not file.is_alone]
    stated = {file: place.label for file, place in paths.locate({f: f.name for f in files}).items()}
    splits = {f: next((w for w in paths.words(f.name) if w in _SPLITS), "") for f in files}

    def tables() -> Iterator[DataTable]:
        for file in tracked(request.files):
            found = formats.read(file.path, spec.columns.values(), spec.subsets, stated.get(file))
            name = "" if file.is_alone else file.name
            yield from (replace(table, split=splits.get(file, ""), file=name) for table in found)

    return build(request.name, tables(), spec.columns)


def _has_tab(file: File) -> bool:
    with file.path.open("rb") as content:
        return b"\t" in content.read(100_000)


READER = Reader("tables", claims, read, is_optional=True)
