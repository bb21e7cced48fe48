"""Source code. Each file is a segment of the language `code`, and its syntax is its domain."""

from collections import Counter

from tokfair.core.errors import InputError
from tokfair.core.files import read_text
from tokfair.core.texts import Texts
from tokfair.corpora.corpus import MAX_SEGMENT_BYTES, Corpus
from tokfair.corpora.notes import note
from tokfair.corpora.reader import File, NoTranslationsError, Priority, Reader, ReadRequest
from tokfair.corpora.readers import qt
from tokfair.sources import archive

LABEL = "code"

_SUFFIXES = {
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .cxx .hh .hpp",
    "Go": ".go",
    "Java": ".java",
    "JavaScript": ".js .cjs .mjs .jsx",
    "Kotlin": ".kt",
    "PHP": ".php",
    "Python": ".py .pyi",
    "Ruby": ".rb",
    "Rust": ".rs",
    "Shell": ".sh",
    "SQL": ".sql",
    "Swift": ".swift",
    "TypeScript": ".ts .mts .cts .tsx",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def is_source(file: File) -> bool:
    return file.suffix in _LANGUAGES and not qt.claims(file)


def claims(file: File) -> bool:
    installed = "site-packages/" in file.name  # in a virtual environment
    return is_source(file) and not installed and file.path.is_file()


def read(request: ReadRequest) -> Corpus:
    request.refuse_table_keys()
    sizes = {file: file.path.stat().st_size for file in request.files}
    archive.require_small(request.name, sizes.values())
    texts, left_out = {}, []
    for file, size in sizes.items():
        try:
            if size > MAX_SEGMENT_BYTES:
                left_out.append(f"{file.name} (over {MAX_SEGMENT_BYTES:,} bytes)")
            elif (text := read_text(file.path)).strip():
                texts[file] = text
        except InputError:
            left_out.append(f"{file.name} (not UTF-8 text)")
    notes = note("Source files left out", left_out)
    if not texts:
        raise NoTranslationsError(" ".join([f"{request.name} holds no source code.", *notes]))
    domains = [_LANGUAGES[file.suffix] for file in texts]
    counts = (f"{name} ({count:,})" for name, count in Counter(domains).most_common())
    return Corpus(
        request.name,
        {LABEL: Texts.of(texts.values())},
        documents=[file.name for file in texts],
        domains=domains,
        notes=(*note("Read as source code, a segment per file", counts), *notes),
    )


READER = Reader("source code", claims, read, Priority.LAST)
