"""Offer a path's files to the readers, and combine what they find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from tokfair.core import languages
from tokfair.core.config import CorpusSpec
from tokfair.core.errors import InputError, listed
from tokfair.corpora import fields, paths, walk
from tokfair.corpora.alignment import join_corpora
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.notes import LEFT_OUT, merged, note
from tokfair.corpora.reader import (
    File,
    NoTranslationsError,
    Priority,
    Reader,
    ReadRequest,
    names_fields,
)
from tokfair.corpora.readers import code, registry
from tokfair.sources import archive

_WHERE = "under [corpus] in a config"
_FEW_FILES = 5
_MANY_LINES = 200


def read(path: Path, spec: CorpusSpec, name: str) -> Corpus:
    """Read a file, a folder or an archive."""
    if path.is_file() and path.name.lower().endswith(archive.SUFFIXES):
        path = archive.unpack(path)
    path, readers = walk.innermost(path), registry()
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty. Export or download it again.")
    if spec.subsets and set(spec.subsets) <= readers.keys():
        readers = {key: readers[key] for key in spec.subsets}
        spec = spec.model_copy(update={"subsets": ()})

    search = _Search(name, spec, readers, *walk.files(path, with_built=False))
    if search.run():
        return search.corpus()
    # A package may hold nothing but its dist folder, and a data set nothing but archives.
    files, skipped = walk.files(path, with_built=True)
    if "code" not in search.found:
        files = walk.with_archives_unpacked(files, name)
    if set(files) != set(search.files):
        wider = _Search(name, spec, readers, files, skipped)
        if wider.run() or (wider.found.keys() - {"code"} and not search.found):
            search = wider
    return search.corpus()


@dataclass
class _Search:
    """One pass of the readers over some files. The dictionaries are keyed by reader."""

    name: str
    spec: CorpusSpec
    readers: Mapping[str, Reader]
    files: Sequence[File]
    skipped: Sequence[str]
    found: dict[str, Corpus] = field(default_factory=dict)
    untranslated: dict[str, Corpus] = field(default_factory=dict)  # the same in every language
    errors: dict[str, InputError] = field(default_factory=dict)

    def run(self) -> bool:
        """Try the readers. Return whether they found more than one language."""
        for priority in Priority:
            may_improve = priority in (Priority.PAGES, Priority.GUESS)
            if self._parallel() or ((self.found or self.untranslated) and not may_improve):
                break
            if priority == Priority.GUESS and self.untranslated:
                break
            for key, reader in self.readers.items():
                if reader.priority == priority:
                    self._try(key)
            for key, error in self.errors.items():
                if not (isinstance(error, NoTranslationsError) or self._may_fail(key)):
                    raise error
        return bool(self._parallel())

    def corpus(self) -> Corpus:
        parts = self._parallel() or self.found or self._untranslated_if_that_is_all()
        if not parts:
            raise self._refusal()
        titles = [self.readers[key].title for key in parts]
        if len(parts) > 1 and any(len(part.texts) == 1 for part in parts.values()):
            raise InputError(
                f"{self.name} holds one language each as {listed(titles)}. "
                "Save the translations in one format."
            )
        corpus = replace(join_corpora(self.name, parts), reader=", ".join(titles))
        if any(self.readers[key].priority == Priority.LAYOUT for key in parts):
            return corpus if corpus.credit else replace(corpus, name=self.name)

        dropped = [part for key, part in self.untranslated.items() if key not in parts]
        same = [size for part in dropped for size in part.field_sizes if not size.why_left_out]
        notes = [*corpus.notes, *fields.note_of(size.name for size in same), *self._notes(parts)]
        same = [size._replace(why_left_out=fields.UNTRANSLATED) for size in same]
        sizes = (*corpus.field_sizes, *same) if corpus.field_sizes else ()
        return replace(corpus, name=self.name, notes=merged(notes, {}), field_sizes=sizes)

    def _try(self, key: str) -> None:
        reader = self.readers[key]
        if not (claimed := self._claimed(key)) or not self._is_allowed(key):
            return
        try:
            corpus = reader.read(ReadRequest(self.name, claimed, self.spec))
        except InputError as error:
            error.args = (archive.as_packed(str(error)),)
            self.errors[key] = error
            return
        if key == "lines" and not self._is_chosen and (names := _unrelated_files(corpus)):
            self.errors[key] = InputError(
                f"The lines of {listed(names)} do not seem to be translations: their lengths are "
                "unrelated from one language to another. A premium needs the same content in every "
                f'language. To measure them as they are, set `subsets = ["lines"]` {_WHERE}.'
            )
            return
        if fields.is_untranslated(corpus):
            self.untranslated[key] = fields.checked(corpus)
            return
        # In a large tree, some file's name is bound to look like one language or another.
        is_guess = reader.priority != Priority.LAST and len(self.readers) > 1
        is_few = len(self.files) > max(_FEW_FILES, 2 * len(claimed))
        is_english = any(map(languages.is_english, corpus.texts))
        if len(corpus.texts) > 1 or is_english or not (is_guess and is_few):
            self.found[key] = fields.checked(corpus)

    def _is_allowed(self, key: str) -> bool:
        """A fallback must not stand in for translations that no reader understood."""
        reader = self.readers[key]
        if names_fields(self.spec) and not reader.has_fields:
            return False
        if self._is_chosen:
            return True
        if reader.priority == Priority.LAST:
            return not self._named_by_language
        if reader.priority == Priority.PAGES:
            pages = [file for file in self._claimed(key) if file in self._named_by_language]
            is_readme = all("readme" in file.name.lower() for file in pages)
            return not (is_readme and self._unread([key]))
        return True

    def _may_fail(self, key: str) -> bool:
        """Whether a reader's error is only worth a note, because others found translations.

        A stray table does not excuse text files that fail to line up.
        """
        others = [k for k in self._parallel() if key != "lines" or not self.readers[k].is_optional]
        return self.readers[key].is_optional and bool(others)

    @property
    def _is_chosen(self) -> bool:
        """Whether the user named the readers with `subsets`."""
        return len(self.readers) < len(registry())

    @cached_property
    def _named_by_language(self) -> list[File]:
        return paths.named_by_language(self.files, code.is_source)

    def _unread(self, keys: Sequence[str]) -> list[File]:
        """The files that are named after languages, and that none of these readers claims."""
        claimed = {file for key in keys for file in self._claimed(key)}
        return [file for file in self._named_by_language if file not in claimed]

    def _untranslated_if_that_is_all(self) -> dict[str, Corpus]:
        """Identical texts are measured, with a warning, unless other files may be the corpus."""
        return {} if self._unread(list(self.untranslated)) else self.untranslated

    def _notes(self, parts: Mapping[str, Corpus]) -> list[str]:
        notes: list[str] = []
        if len(parts) > 1:
            sizes = listed(f"{key} ({len(part):,} segments)" for key, part in parts.items())
            choice = f'To read only one, give its files or set `subsets = ["{next(iter(parts))}"]`'
            notes.append(f"Several kinds of file were read: {sizes}. {choice} {_WHERE}.")
        rest = set(self.files).difference(*map(self._claimed, [*parts, *self.untranslated]))
        sources = {file.stored.with_suffix("") for file in self.files if file.suffix == ".po"}
        rest -= {f for f in rest if f.suffix == ".mo" and f.stored.with_suffix("") in sources}
        packed = sorted(
            file.name for file in rest if archive.without_suffix(file.name) != file.name
        )
        notes += note("Archives not opened (to read them, give a folder with only them)", packed)
        rest -= {file for file in rest if file.name in packed}
        near_misses: list[str] = []  # listed first, since the user is most likely to miss them
        for key, reader in registry().items():
            if reader.priority in (Priority.TRANSLATIONS, Priority.PAGES):
                left = [file for file in self._claimed(key) if file in rest]
                rest.difference_update(left)
                if why := left and self._why_left_out(key, left):
                    notes += note(f"Left out, {reader.title} {why}", (file.name for file in left))
                else:
                    near_misses += (file.name for file in left)
        notes += note(LEFT_OUT, [*near_misses, *sorted(file.name for file in rest)])
        return [*notes, *note("Skipped as hidden, linked, built or installed", self.skipped)]

    def _why_left_out(self, key: str, files: Sequence[File]) -> str:
        """Return a reason, or nothing if there is no sign that the files are translations."""
        if key in self.found:
            return "in one language only"
        if error := self.errors.get(key):
            if isinstance(error, NoTranslationsError):
                return ""
            return f"that could not be read ({' '.join(str(error).split()).rstrip('.')})"
        places = paths.locate({file: file.name for file in files})
        if not any(paths.is_language(place.label) for place in places.values()):
            return ""
        if names_fields(self.spec) and not registry()[key].has_fields:
            return "because --text and --id do not apply to them"
        if key not in self.readers or registry()[key].priority == Priority.PAGES:
            return f'that `subsets = ["{key}"]` {_WHERE} would read instead'
        return ""

    def _refusal(self) -> InputError:
        """Use a reader's own error if it was given the files that matter."""
        unread = self._unread(list(self.untranslated))
        for key in sorted(self.errors, key=lambda key: key != "tables"):
            claimed = self._claimed(key)
            if unread:
                is_relevant = len(set(unread).intersection(claimed)) * 2 > len(unread)
            else:
                has_keys = self.spec.columns or self.spec.subsets or names_fields(self.spec)
                is_relevant = bool(key == "tables" or has_keys or len(claimed) == len(self.files))
            if is_relevant:
                return self.errors[key]
        if names_fields(self.spec):
            return InputError(
                f"{self.name} holds no table, JSON, YAML or TOML file of translations, so --text "
                "and --id do not apply to it. Remove them."
            )
        advice = "a file per language (en.txt, de.txt), an app's message files, or a table"
        if unread:
            as_code = f' To measure its source code, set `subsets = ["code"]` {_WHERE}.'
            return InputError(
                f"{self.name} has files for several languages in a format that tokfair cannot "
                f"read: {listed(file.name for file in unread)}. Convert them to {advice}."
                + (as_code if self._claimed("code") else "")
            )
        skipped = f" These were skipped: {listed(self.skipped)}." if self.skipped else ""
        return InputError(
            f"{self.name} holds no translations that tokfair recognises. "
            f"Give a folder with {advice}.{skipped}"
        )

    def _parallel(self) -> dict[str, Corpus]:
        return {key: corpus for key, corpus in self.found.items() if len(corpus.texts) > 1}

    def _claimed(self, key: str) -> list[File]:
        return list(filter(registry()[key].claims, self.files))


def _unrelated_files(corpus: Corpus) -> list[str]:
    """With two languages or little text, this may be a shifted line, which gets a warning."""
    is_clear = len(corpus.texts) > 2 and len(corpus) >= _MANY_LINES
    return fields.unrelated(corpus) if is_clear else []
