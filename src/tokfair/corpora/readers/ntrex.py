"""NTREX-128's layout: NTREX-128/newstest2019-ref.CODE.txt, with DOCUMENT_IDS.tsv beside it."""

import re
from dataclasses import replace
from pathlib import Path

from tokfair.core.errors import InputError
from tokfair.corpora.corpus import Corpus, require_equal_lengths
from tokfair.corpora.credit import credited_if_genuine
from tokfair.corpora.notes import language_note
from tokfair.corpora.reader import File, Priority, Reader, ReadRequest
from tokfair.corpora.readers.lines import read_aligned, read_lines

_FILE = re.compile(r"newstest2019-(?:src|ref)(?P<translation>-\d+)?\.(?P<code>.+)\.txt")


def claims(file: File) -> bool:
    return file.name.removeprefix("NTREX-128/") == "newstest2019-src.eng.txt"


def read(request: ReadRequest) -> Corpus:
    request.refuse_table_keys()
    corpus = credited_if_genuine(_read(request.files[0].stored.parent), "ntrex")
    flawed = (
        {"mya": "FLORES-200 has it in Unicode"} if corpus.credit and "mya" in corpus.texts else {}
    )
    return replace(
        corpus, notes=(*language_note("Mostly in the older Zawgyi encoding", flawed), *corpus.notes)
    )


def _read(folder: Path) -> Corpus:
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if name := _FILE.fullmatch(path.name):
            code = name["code"] + (name["translation"] or "")  # the second Spanish is spa-2
            if files.setdefault(code, path) != path:
                raise InputError(f"{files[code]} and {path} are both {code}. Rename one.")
    texts = read_aligned(dict(sorted(files.items())))
    table = folder.resolve().parent / "DOCUMENT_IDS.tsv"
    if not table.is_file():
        return Corpus(folder.name, texts, notes=(f"Without {table.name}, documents are unknown.",))
    documents = [line for line in read_lines(table) if line]
    require_equal_lengths({str(files["eng"]): len(texts["eng"]), str(table): len(documents)})
    return Corpus(folder.name, texts, documents=documents)


READER = Reader("NTREX's layout", claims, read, Priority.LAYOUT)
