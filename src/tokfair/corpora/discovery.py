"""Offer a path's files to the readers, and put together what they find."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokfair.core import languages
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError, listed
from tokfair.corpora import paths
from tokfair.corpora.alignment import join_corpora
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import LEFT_OUT, merged, note
from tokfair.corpora.reader import File, NoTranslationsError, Priority, Reader, ReadRequest
from tokfair.corpora.readers import registry
from tokfair.sources import archive

_WHERE = "under [corpus] in a config"
_FEW_FILES = 5
_IGNORED_SILENTLY = (".git", ".DS_Store", "__MACOSX", "__pycache__")
_SKIPPED = (".", "~$", "node_modules", *_IGNORED_SILENTLY)
_INSTALLED = {"bower_components", "Carthage", "Pods", "site-packages", "vendor", "venv"}
_BUILT = {"_build", "_site", "build", "DerivedData", "dist", "obj", "out", "target"}


def read(path: Path, spec: CorpusSpec, name: str) -> Corpus:
    """`path` is a file, a folder or an archive."""
    if path.is_file() and path.name.lower().endswith(archive.SUFFIXES):
        path = archive.unpack(path)
    path, readers = innermost(path), registry()
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty. Export or download it again.")
    if spec.subsets and set(spec.subsets) <= readers.keys():
        readers = {key: readers[key] for key in spec.subsets}
        spec = spec.model_copy(update={"subsets": ()})
    search = _Search(name, spec, readers, *walk(path, with_built=False))
    if not search.run() and search.skipped:  # a package may hold nothing but its dist folder
        wider = _Search(name, spec, readers, *walk(path, with_built=True))
        search = wider if len(wider.files) > len(search.files) and wider.run() else search
    return search.corpus()


@dataclass
class _Search:
    name: str
    spec: CorpusSpec
    readers: Mapping[str, Reader]
    files: Sequence[File]
    skipped: Sequence[str]
    found: dict[str, Corpus] = field(default_factory=dict)  # by reader, as is the next
    faults: dict[str, InputError] = field(default_factory=dict)

    def run(self) -> bool:
        """Whether there are translations, and not just one language or source code."""
        for turn in Priority:
            if self._parallel() or (self.found and turn not in (Priority.PAGES, Priority.GUESS)):
                break
            for key in (key for key, reader in self.readers.items() if reader.priority == turn):
                self._try(key)
            for key, fault in self.faults.items():
                if not (isinstance(fault, NoTranslationsError) or self._is_excused(key)):
                    raise fault
        return any(self.readers[key].priority != Priority.LAST for key in self._parallel())

    def _is_excused(self, key: str) -> bool:
        """Whether a reader's fault is only worth a note. A stray table excuses no text files."""
        others = [k for k in self._parallel() if key != "lines" or not self.readers[k].is_optional]
        return self.readers[key].is_optional and bool(others)

    def _try(self, key: str) -> None:
        if not (claimed := self._claimed(key)):
            return
        try:
            corpus = self.readers[key].read(ReadRequest(self.name, claimed, self.spec))
        except InputError as error:
            error.args = (archive.as_packed(str(error)),)
            self.faults[key] = error
            return
        # In a large tree, some file's name is bound to look like one language or another.
        is_guess = self.readers[key].priority != Priority.LAST and len(self.readers) > 1
        is_few = len(self.files) > max(_FEW_FILES, 2 * len(claimed))
        is_english = any(map(languages.is_english, corpus.texts))
        if len(corpus.texts) > 1 or is_english or not (is_guess and is_few):
            self.found[key] = corpus

    def corpus(self) -> Corpus:
        parts = self._parallel() or self.found
        if not parts:
            raise self._refusal()
        if len(parts) > 1 and not self._parallel():
            raise InputError(
                f"{self.name} holds one language each as {listed(map(self._title, parts))}. "
                "Save the translations in one format."
            )
        corpus = replace(join_corpora(self.name, parts), reader=", ".join(map(self._title, parts)))
        if any(self.readers[key].priority == Priority.LAYOUT for key in parts):
            return corpus if corpus.credit else replace(corpus, name=self.name)
        return replace(
            corpus, name=self.name, notes=merged([*corpus.notes, *self._notes(parts)], {})
        )

    def _notes(self, parts: Mapping[str, Corpus]) -> list[str]:
        notes: list[str] = []
        if len(parts) > 1:
            sizes = listed(f"{key} ({len(part):,} segments)" for key, part in parts.items())
            choice = f'For one alone, give its files or set `subsets = ["{next(iter(parts))}"]`'
            notes.append(f"Several kinds of file were read: {sizes}. {choice} {_WHERE}.")
        rest = set(self.files).difference(*map(self._claimed, parts))
        near_misses: list[str] = []  # which come first, being the likeliest to be missed
        for key, reader in registry().items():
            if reader.priority in (Priority.TRANSLATIONS, Priority.PAGES):
                left = [file for file in self._claimed(key) if file in rest]
                rest.difference_update(left)
                if why := left and self._why_not(key, left):
                    notes += note(f"Left out, {reader.title} {why}", (file.name for file in left))
                else:
                    near_misses += (file.name for file in left)
        notes += note(LEFT_OUT, [*near_misses, *sorted(file.name for file in rest)])
        return [*notes, *note("Skipped as hidden, linked, built or installed", self.skipped)]

    def _why_not(self, key: str, files: Sequence[File]) -> str:
        """Nothing, if there is no sign that they are translations."""
        if key in self.found:
            return "in one language only"
        if fault := self.faults.get(key):
            is_sound = isinstance(fault, NoTranslationsError)
            return "" if is_sound else f"that could not be read ({str(fault).rstrip('.')})"
        places = paths.locate({file: file.name for file in files})
        was_passed_over = key not in self.readers or registry()[key].priority == Priority.PAGES
        if was_passed_over and any(paths.is_language(place.label) for place in places.values()):
            return f'that `subsets = ["{key}"]` {_WHERE} would read instead'
        return ""

    def _refusal(self) -> InputError:
        """A reader's own words, where it was given all there is or a table's keys."""
        for key, fault in self.faults.items():
            is_table = key == "tables" or self.spec.columns or self.spec.subsets
            if is_table or len(self._claimed(key)) == len(self.files):
                return self.faults.get("tables", fault)
        skipped = f" These were skipped: {listed(self.skipped)}." if self.skipped else ""
        return InputError(
            f"{self.name} holds no translations that tokfair recognises. Give a folder with a file "
            f"per language (en.txt, de.txt), an app's message files, or a table.{skipped}"
        )

    def _parallel(self) -> dict[str, Corpus]:
        return {key: corpus for key, corpus in self.found.items() if len(corpus.texts) > 1}

    def _claimed(self, key: str) -> list[File]:
        return list(filter(registry()[key].claims, self.files))

    def _title(self, key: str) -> str:
        return self.readers[key].title


def innermost(path: Path) -> Path:
    """Past any folders that only wrap one thing, unless their name is its language."""
    while path.is_dir():
        inside = [entry for entry in path.iterdir() if not entry.name.startswith(_SKIPPED)]
        if len(inside) != 1 or (inside[0].is_dir() and paths.is_language(inside[0].name)):
            break
        path = inside[0]
    return path


def walk(root: Path, *, with_built: bool) -> tuple[list[File], list[str]]:
    """The files, and the names of what was skipped."""
    if not root.is_dir():
        return [File(_without_gz(root.name), root, is_alone=True)], []
    found, skipped = [], []
    for parent, folders, names in os.walk(root):
        here = Path(parent)
        unwanted = {name for name in (*folders, *names) if name.startswith(_SKIPPED)}
        unwanted |= {name for name in folders if (here / name).is_symlink()}
        unwanted |= (_INSTALLED if with_built else _INSTALLED | _BUILT).intersection(folders)
        skipped += [here / name for name in unwanted if name not in _IGNORED_SILENTLY]
        folders[:] = [name for name in folders if name not in unwanted]
        found += [here / name for name in names if name not in unwanted]
    relative = {path.relative_to(root).as_posix(): path for path in sorted(found)}
    files = [  # beside its unpacked twin, a file keeps its .gz and so is left out by name
        File(name if _without_gz(name) in relative else _without_gz(name), path)
        for name, path in relative.items()
    ]
    return files, [path.relative_to(root).as_posix() for path in sorted(skipped)]


def _without_gz(name: str) -> str:
    is_one_file = name.lower().endswith(".gz") and not name.lower().endswith(".tar.gz")
    return name[: -len(".gz")] if is_one_file else name
