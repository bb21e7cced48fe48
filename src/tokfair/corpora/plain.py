"""Stream plain text in each language, for training. It does not have to be parallel."""

import bz2
import gzip
import lzma
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from tokfair.core import languages
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError
from tokfair.core.files import refuse_lfs_pointer, user_path
from tokfair.corpora import load_corpus, paths
from tokfair.corpora.corpus import MAX_SEGMENT_BYTES, Corpus, UnequalLengthsError
from tokfair.corpora.notes import note
from tokfair.corpora.reader import names_fields
from tokfair.corpora.tabular.choice import FieldChoiceError, NotParallelError

MAX_PARALLEL_BYTES = 200_000_000  # larger text is streamed, even if its lines are aligned

_COMPRESSION_RATIO = 4  # assumed, to estimate the size of a compressed text
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


@dataclass(frozen=True)
class Lines:
    """The lines of some files, without line ends. Each iteration reads the files again."""

    files: Sequence[Path]

    def __iter__(self) -> Iterator[str]:
        for path in self.files:
            yield from (line.removesuffix("\n") for line in read_lines(path))


@dataclass(frozen=True)
class PlainText:
    """Like a Corpus, but the lines of its languages are not translations of each other."""

    name: str
    texts: Mapping[str, Iterable[str]]
    notes: tuple[str, ...] = ()

    def find(self, language: str) -> str:
        return languages.find(language, self.texts)


def load_text(
    spec: CorpusSpec, *, plain: bool = False, offline: bool = False
) -> Corpus | PlainText:
    """Text files are streamed if `plain`, or if they are large or not aligned."""
    path = user_path(spec.source)
    needs_reader = spec.splits or spec.columns or spec.subsets or names_fields(spec)
    text = _plain_text(path) if spec.source and path.exists() and not needs_reader else None
    if text and (plain or _is_large(path)):
        return text
    try:
        return load_corpus(spec, offline=offline)
    except NotParallelError as error:  # which does not matter for training
        return load_corpus(spec.model_copy(update={"text": error.text}), offline=offline)
    except InputError as error:
        if text is None or isinstance(error, FieldChoiceError):
            raise
        reason = "its files are not parallel text"
        if isinstance(error, UnequalLengthsError):
            reason = error.difference
        return replace(text, notes=(*text.notes, f"Read as plain text, because {reason}."))


def read_lines(path: Path, newline: str | None = None) -> Iterator[str]:
    """Yield a UTF-8 file's lines, with their ends. A very long line is yielded in parts."""
    refuse_lfs_pointer(path)
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
            yield from iter(lambda: file.readline(MAX_SEGMENT_BYTES // 4), "")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"Could not read {path}: {error}.") from None


def files_under(path: Path) -> list[Path]:
    """Return the file itself, or the files in the folder that are not hidden."""
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file())
    return sorted(f for f in found if not any(p[0] == "." for p in f.relative_to(path).parts))


def _plain_text(path: Path) -> PlainText | None:
    root = path if path.is_dir() else path.parent
    files = {file: _uncompressed_name(file) for file in files_under(path)}
    named = filter(_is_text, files.values())
    places = paths.locate({name: name.relative_to(root).as_posix() for name in named})
    by_language = defaultdict(list)
    for file, name in files.items():
        if name in places:
            by_language[places[name].label].append(file)
    ignored = (file.relative_to(root).as_posix() for file, n in files.items() if n not in places)
    texts = {code: Lines(by_language[code]) for code in sorted(by_language)}
    return PlainText(path.name, texts, (*note("Files ignored", ignored),)) if texts else None


def _is_large(path: Path) -> bool:
    files = (file for file in files_under(path) if _is_text(_uncompressed_name(file)))
    sizes = (
        f.stat().st_size * (1 if f == _uncompressed_name(f) else _COMPRESSION_RATIO) for f in files
    )
    return sum(sizes) > MAX_PARALLEL_BYTES


def _uncompressed_name(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in _OPENERS else file


def _is_text(file: Path) -> bool:
    return file.suffix.lower() in paths.TEXT_SUFFIXES or paths.is_language(file.suffix[1:])
