"""Words cut into morphemes, from MorphScore's CSV files or SIGMORPHON 2022's TSV files."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from tokfair.core.errors import InputError
from tokfair.core.files import read_text
from tokfair.corpora.notes import note
from tokfair.corpora.plain import files_under
from tokfair.corpora.tabular import delimited
from tokfair.sources import archive

_COLUMNS = ("full_word", "pt1", "rest")
_JOINT = " @@"
_SUFFIXES = (".csv", ".tsv", ".txt")
_ADVICE = (
    f"Give MorphScore's CSV files, with the columns {', '.join(_COLUMNS)}, or SIGMORPHON's TSV "
    "files, with a word, a tab, and its parts as in `un @@kind`."
)

Row = tuple[str, list[str]]  # a word and its parts


@dataclass
class Gold:
    """One language's."""

    words: list[list[str]] = field(default_factory=list)  # each as its parts
    skipped: int = 0  # rows whose parts do not spell their word
    partial: bool = False  # some words have only one of their boundaries marked


def read_gold(path: Path) -> tuple[dict[str, Gold], tuple[str, ...]]:
    """By language, which a file's name begins with; and a note on the other files."""
    if not path.exists():
        raise InputError(f"{path} does not exist. {_ADVICE}")
    found: dict[str, Gold] = {}
    ignored = []
    for file in _files(path):
        text = read_text(file) if file == path or file.suffix.lower() in _SUFFIXES else ""
        partial = _COLUMNS[0] in re.sub("[ -]", "_", text[:10_000].lower())
        if not (partial or _JOINT in text):
            ignored.append(file.name)
            continue
        gold = found.setdefault(re.split(r"(?i)\.|_morph", file.name)[0], Gold())
        gold.partial |= partial
        for word, parts in _morphscore(file) if partial else _sigmorphon(file, text):
            if all(parts) and normalize("NFC", "".join(parts)) == normalize("NFC", word):
                gold.words.append(parts)
            else:
                gold.skipped += 1
    if not any(gold.words for gold in found.values()):
        raise InputError(f"{path} holds no word that its parts spell. {_ADVICE}")
    return found, note("Files ignored", ignored)


def _files(path: Path) -> Iterator[Path]:
    files = files_under(path)
    archive.require_small(path, (file.stat().st_size for file in files))
    for file in files:
        packed = file.name.lower().endswith(archive.SUFFIXES)
        yield from files_under(archive.unpack(file)) if packed else [file]


def _morphscore(file: Path) -> Iterator[Row]:
    fields = delimited.read(file, _COLUMNS).fields
    columns = {re.sub("[ -]", "_", each.name.strip().lower()): each.cells for each in fields}
    if missing := [name for name in _COLUMNS if name not in columns]:
        raise InputError(f"{file} has no column {missing[0]}. {_ADVICE}")
    for cells in zip(*(columns[name] for name in _COLUMNS), strict=True):
        word, *parts = (str(cell or "") for cell in cells)
        yield word.strip(), parts if "".join(parts) == word.strip() else [*map(str.strip, parts)]


def _sigmorphon(file: Path, text: str) -> Iterator[Row]:
    lines = text.splitlines()
    jointed = [line for line in lines if _JOINT in line]
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in jointed))
    for number, line in enumerate(lines, 1):
        try:  # a line at a time, so that a stray quote cannot swallow the rest
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{file}, line {number}: {error}.") from None
        if cells := [cell.strip() for cell in cells if cell.strip()]:
            yield cells[0], [*cells, ""][1].split(_JOINT)
