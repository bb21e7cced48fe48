"""CSV, TSV, JSON Lines, Parquet and xlsx: one table, or a folder of them."""

from collections.abc import Iterator
from dataclasses import replace

from tokfair.corpora import paths
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.reader import File, Reader, ReadRequest, tracked
from tokfair.corpora.tabular import formats
from tokfair.corpora.tabular.build import build, column_names
from tokfair.corpora.tabular.table import DataTable


def claims(file: File) -> bool:
    if file.suffix == ".json":
        return formats.is_table(file.path)
    if file.suffix in formats.SUFFIXES:
        return True
    if not paths.is_text_file(file):
        return False
    if formats.is_json_lines(file.head):
        return True
    if b"\t" not in file.head:
        return False
    # Excel saves its TSV as .txt. A text file with a tab in every line is a table too.
    is_lone = file.is_alone and not paths.is_language(file.name[: -len(".txt")])
    if file.suffix == ".txt" and (is_lone or paths.pair_in_name(file.name)):
        return True
    lines = [line.strip() for line in file.head.split(b"\n")]
    return all(b"\t" in line for line in lines[:-1] or lines if line)


def read(request: ReadRequest) -> Corpus:
    spec, places = request.spec, paths.locate_data(request.files)

    def tables() -> Iterator[DataTable]:
        for file in tracked(request.files):
            label, group = places[file]
            for table in formats.read(file.path, column_names(spec), spec.subsets, label or None):
                if not file.is_alone:
                    table = replace(table, split=paths.split_in(file.name), file=file.name)
                yield replace(table, group=group)

    return build(request.name, tables(), spec)


READER = Reader("tables", claims, read, is_optional=True, has_fields=True)
