"""The interface of a reader. Each module in `readers` defines one `Reader`."""

import codecs
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from tokfair.core import progress
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import LEFT_OUT, note
from tokfair.sources import archive

_HEAD_BYTES = 16_384


class NoTranslationsError(InputError):
    """The files are valid but hold something else. Another reader may still find the corpus."""


@dataclass(frozen=True)
class File:
    name: str  # its path inside the corpus, with forward slashes and without .gz
    stored: Path
    is_alone: bool = False  # whether the corpus has no other file

    @cached_property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def path(self) -> Path:
        """The path of the file's content. A .gz file is unpacked first."""
        if self.stored.suffix.lower() != ".gz" or self.suffix == ".gz":
            return self.stored
        return archive.unpack(self.stored) / self.stored.stem

    @cached_property
    def head(self) -> bytes:
        """The start of the content, without a byte-order mark. UTF-16 is converted to UTF-8."""
        if not self.path.is_file():  # such as a broken link
            return b""
        with self.path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return head.decode("utf-16", "ignore").encode()
        return head.removeprefix(codecs.BOM_UTF8)


@dataclass(frozen=True)
class ReadRequest:
    name: str  # the name of the corpus
    files: Sequence[File]  # the files that the reader claimed, sorted
    spec: CorpusSpec

    def using(self, files: Iterable[File]) -> tuple[str, ...]:
        """Check that these files are within the limits, and return a note on the unused ones."""
        used = set(files)
        archive.require_small(self.name, (file.path.stat().st_size for file in used))
        others = (file.name for file in self.files if file not in used)
        return note(LEFT_OUT, others)

    def refuse_table_keys(self) -> None:
        if self.spec.columns or self.spec.subsets:
            raise NoTranslationsError(
                f"{self.name} is not a table. Remove `columns` and `subsets`."
            )


def names_fields(spec: CorpusSpec) -> bool:
    """Whether the user gave --text or --id."""
    return bool(spec.text or spec.id)


def tracked(files: Collection[File]) -> Iterator[File]:
    with progress.track("Reading files", len(files)) as advance:
        for file in files:
            yield file
            advance(1)


class Priority(IntEnum):
    """Readers of one priority are tried only if the earlier ones found no translations."""

    LAYOUT = 0  # a published layout, which decides what belongs to it
    TRANSLATIONS = 1
    PAGES = 2  # later, because many apps translate their README too
    GUESS = 3
    LAST = 4


@dataclass(frozen=True)
class Reader:
    title: str
    claims: Callable[[File], bool]  # called for every file, so it should be quick
    read: Callable[[ReadRequest], Corpus]
    priority: Priority = Priority.TRANSLATIONS
    # True if most files of this type are not translations. An error in one of them is then only a
    # note, provided that another reader finds a corpus.
    is_optional: bool = False
    has_fields: bool = False  # whether it applies --text and --id; if not, it is never given them
