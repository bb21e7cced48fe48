"""One text file per language, one segment per line."""

import codecs
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from tokfair.core.errors import InputError
from tokfair.core.files import read_text, refuse_lfs_pointer
from tokfair.core.texts import Texts
from tokfair.corpora import paths
from tokfair.corpora.alignment import join_corpora
from tokfair.corpora.corpus import (
    Corpus,
    require_equal_lengths,
    require_short,
)
from tokfair.corpora.messages import inline_plurals
from tokfair.corpora.notes import language_note
from tokfair.corpora.paths import Place
from tokfair.corpora.reader import File, NoTranslationsError, Reader, ReadRequest
from tokfair.corpora.readers import tables
from tokfair.corpora.tabular.table import role_of
from tokfair.corpora.values import is_identifier, mostly, sample

_RANGE = "<range>"
_WIDE_SPACES = [0xC285, 0xC2A0, 0xE19A, 0xE280, 0xE281, 0xE380]  # by their first two bytes


def read_lines(path: Path) -> list[str]:
    """Only a line feed ends a line; a carriage return before it is dropped."""
    text = read_text(path)
    lines = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
    if len(lines) == 1 and text.count("\r") > 1:
        raise InputError(f"{path} ends its lines with carriage returns. Save it with line feeds.")
    return lines if lines[-1] else lines[:-1]


def read_aligned(files: Mapping[str, Path]) -> dict[str, Texts]:
    """Read files of equal length. Blank lines after the end of the longest text are dropped."""
    texts = {code: _read_texts(path) for code, path in files.items()}
    ends = (np.flatnonzero(segments.sizes).max(initial=-1) + 1 for segments in texts.values())
    length = int(max(ends))
    require_equal_lengths({str(files[code]): min(len(s), length) for code, s in texts.items()})
    return {code: segments.between(0, length) for code, segments in texts.items()}


def claims(file: File) -> bool:
    return paths.is_text_file(file) and not tables.claims(file)


def read(request: ReadRequest) -> Corpus:
    sides = {file: place for file in request.files if (place := paths.side_of_pair(file.name))}
    others = {file: paths.without_side(file.name) for file in request.files if file not in sides}
    found = paths.locate(others) | sides
    # If a source has two reference translations, only the first is counted.
    first: dict[Place, File] = {}
    for file in filter(found.__contains__, request.files):
        first.setdefault(found[file], file)
    places = paths.as_one_group({file: place for place, file in first.items()})
    isolated = paths.isolated_groups(places.values())
    return read_placed(request, {f: p for f, p in places.items() if p.group not in isolated})


def read_placed(request: ReadRequest, places: Mapping[File, Place]) -> Corpus:
    """Read each group of files and join the groups, so each pair may have its own English."""
    request.using(places)
    places = {file: place for file, place in places.items() if _is_text(file, place.label)}
    if not places:
        raise NoTranslationsError(
            f"{request.name} is one text, with no translation. Name each language's file after "
            "it: en.txt, de.txt."
        )
    request.refuse_table_keys()
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    fields: dict[str, str] = {}
    for file, place in places.items():
        groups[place.group][place.label] = file.path
        fields[place.group] = place.group or file.name.replace(place.label, "*", 1)
    parts = {
        g: part for g, files in groups.items() if (part := _corpus(request.name, fields[g], files))
    }
    if not parts:
        raise NoTranslationsError(f"The corpus {request.name} holds no text.")
    corpus = join_corpora(request.name, parts)
    empty = {code: "" for code, texts in corpus.texts.items() if not texts.data}
    notes = (
        *corpus.notes,
        *request.using(places),
        *language_note("Languages left out because they have no text", empty),
    )
    texts = {code: texts for code, texts in sorted(corpus.texts.items()) if texts.data}
    return inline_plurals.expand_plurals(replace(corpus, texts=texts, notes=notes))


def _corpus(name: str, field: str, files: Mapping[str, Path]) -> Corpus | None:
    """eBible writes <range> for a verse that is part of the line above. Both become gaps."""
    texts, merged = read_aligned(files), {}
    for code in [code for code in texts if _RANGE.encode() in texts[code].data]:
        lines = list(texts[code])
        if rows := {
            r for at, line in enumerate(lines) if line.strip() == _RANGE for r in (at - 1, at)
        }:
            texts[code] = Texts.of("" if at in rows else line for at, line in enumerate(lines))
            merged[code] = f"{len(rows - {-1}):,}"
    notes = language_note(f"Verses left out because {_RANGE} merges them with a neighbour", merged)
    if not any(each.data for each in texts.values()):
        return None
    length = len(next(iter(texts.values())))
    return Corpus(name, texts, notes=notes, fields=[field] * length)


def _is_text(file: File, label: str) -> bool:
    """Whether the file holds text. id.txt may be Indonesian, or a list of identifiers."""
    holds_ids = role_of(label) and mostly(is_identifier, sample(read_lines(file.path)))
    return not holds_ids and not paths.is_pseudo(label)


def _read_texts(path: Path) -> Texts:
    refuse_lfs_pointer(path)
    if (plain := plain_lines(path.read_bytes())) is not None:
        return require_short(plain, path)
    segments = [b"" if line.isspace() else line.encode() for line in read_lines(path)]
    return require_short(Texts.of_bytes(segments), path)


def plain_lines(content: bytes) -> Texts | None:
    """Split the common kind of file quickly, without decoding it.

    Return None unless it is UTF-8 with no byte-order mark, carriage return or line of spaces.
    """
    import pyarrow as pa

    if not content.endswith(b"\n") or content.startswith(codecs.BOM_UTF8) or b"\r" in content:
        return None
    data = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    texts = Texts(content.replace(b"\n", b""), np.append(0, ends - np.arange(len(ends))))
    try:
        texts.arrow().view(pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return None
    starts = np.append(0, ends[:-1] + 1)
    heads = 256 * data[starts].astype(int) + data.take(starts + 1, mode="clip")
    suspects = np.flatnonzero((heads < 0x2100) | np.isin(heads, _WIDE_SPACES)).tolist()
    return None if any(texts[row].isspace() for row in suspects) else texts


READER = Reader("text files", claims, read, is_optional=True)
