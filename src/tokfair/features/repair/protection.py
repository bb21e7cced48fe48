"""Text that must keep its ids. A token that is spelled nowhere in it can never be used there."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from tokfair.backends import Tokenizer
from tokfair.core import progress
from tokfair.core.errors import InputError, listed
from tokfair.core.files import StrPath, user_path
from tokfair.corpora.plain import files_under, read_lines
from tokfair.features.repair.material import Material
from tokfair.vocabulary.editable import Editable, Token
from tokfair.vocabulary.pretokenize import Cutter
from tokfair.vocabulary.words import Numbered, batches, count_words

_LINES_TOGETHER = 200  # of a protected file: line ends and indentation are part of its words


class Shield:
    def __init__(
        self,
        vocabulary: Editable,
        cutter: Cutter,
        material: Material,
        files: Sequence[Path],
        keep_ascii: bool,
    ) -> None:
        self._material, self._files, self._keep_ascii = material, files, keep_ascii
        self._vocabulary = vocabulary
        self._space = (vocabulary.spelling.space or " ").encode()
        self._seen = _Spellings(cutter, self._given())
        self._unseen = _Spellings(cutter, enumerate(material.held_out[material.reference]))
        self._spared: dict[bytes, Token] = {}  # refused only for the sake of the held-out text

    def allows(self, token: Token) -> bool:
        if self._keep_ascii and token.text.replace(self._space, b" ").isascii():
            return False
        if token.text in self._seen:
            return False
        if is_spared := token.text in self._unseen:
            self._spared[token.text] = token
        return not is_spared

    def verify(self, base: Tokenizer, new: Tokenizer, cause: str) -> int:
        """Encode all of it with both. Returns how many segments of the reference there are."""
        material, count = self._material, 0
        held_out = enumerate(filter(None, material.held_out[material.reference]))
        parts = [
            (material.reference, p) for p in (material.lines(material.own_reference), held_out)
        ]
        with progress.track("Protected segments checked", 0) as advance:
            for name, lines in (*parts, *((str(file), _blocks(file)) for file in self._files)):
                for _, texts in batches(lines):
                    if rows := changed(base, new, texts):
                        raise InputError(
                            f"{name} would change, at {texts[rows[0]]!r:.200}. {cause}"
                        )
                    count += len(texts) * (name == material.reference)
                    advance(len(texts))
        return count

    def at_risk(self, base: Tokenizer, tokens: Sequence[Token]) -> int:
        """How many held-out segments the tokens refused for their sake would have changed."""
        made, material = {token.text for token in tokens}, self._material
        spared = [
            token
            for token in self._spared.values()
            if all(
                p in made or self._vocabulary.entry_of(p) in self._vocabulary.ids
                for p in token.parts
            )
        ]
        if not spared:
            return 0
        unguarded = self._vocabulary.tokenizer([*tokens, *spared])
        return len(changed(base, unguarded, list(material.held_out[material.reference])))

    def _given(self) -> Iterator[tuple[int, str]]:
        yield from self._material.lines(self._material.own_reference)
        for file in self._files:
            yield from _blocks(file)


def changed(base: Tokenizer, new: Tokenizer, texts: Sequence[str]) -> list[int]:
    """Which of the texts get other ids."""
    old, now = base.encode(texts), new.encode(texts)
    return [row for row, (a, b) in enumerate(zip(old.rows(), now.rows(), strict=True)) if a != b]


def protected_files(paths: Iterable[StrPath], notes: list[str]) -> list[Path]:
    """A file that is named must be text; in a folder, those that are not are noted."""
    files, skipped = [], []
    for path in map(user_path, paths):
        if not path.exists():
            raise InputError(f"--protect {path} does not exist.")
        found = {file: _fault(file) for file in files_under(path)}
        if all(found.values()):
            raise found.get(path) or InputError(f"--protect {path} holds no UTF-8 text.")
        files += [file for file, fault in found.items() if not fault]
        skipped += [file.name for file, fault in found.items() if fault]
    if skipped:
        notes.append(f"Not protected, as they are not UTF-8 text: {listed(skipped)}.")
    return files


class _Spellings:
    """Every part of every word of some text."""

    def __init__(self, cutter: Cutter, lines: Numbered) -> None:
        words = count_words(cutter, lines).texts
        self._joined = b"\xff".join(words.data[a:b] for a, b in words.bounds())  # never in UTF-8
        self._bytes = set(self._joined)

    def __contains__(self, text: bytes) -> bool:
        return self._bytes.issuperset(text) and text in self._joined


def _blocks(file: Path) -> Iterator[tuple[int, str]]:
    lines = read_lines(file, newline="")
    return enumerate(iter(lambda: "".join(islice(lines, _LINES_TOGETHER)), ""))


def _fault(file: Path) -> InputError | None:
    try:
        for _ in read_lines(file):
            pass
    except InputError as error:
        return error
    return None
