"""The text whose ids must not change.

A candidate token is skipped if it occurs inside any word of that text, since only then could it
change how the word is encoded.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, product
from pathlib import Path

from tokfair.backends import Tokenizer
from tokfair.backends.huggingface import HuggingFace
from tokfair.core import progress
from tokfair.core.errors import InputError, listed
from tokfair.core.languages import named
from tokfair.corpora.plain import files_under, read_lines
from tokfair.features.repair.data import RepairData
from tokfair.features.repair.options import RepairOptions
from tokfair.features.repair.runtimes import converter_probe, pre_tokenizer_name
from tokfair.vocabulary.editable import EditableVocabulary, Family, NewToken
from tokfair.vocabulary.merge_learner import TokenFilter
from tokfair.vocabulary.words import NumberedLines, WordSplitter, batches, count_words

_LINES_PER_BLOCK = 200  # files are read in blocks, since line ends and indentation form words too
_NOTABLE_SKIPS = 3
_ASCII_DIGIT = re.compile(rb"[0-9]")
_ASCII_WITHOUT_LETTERS = re.compile(rb"(?:[^A-Za-z\x80-\xff]|\xe2\x96\x81)+")  # or ▁ for a space


class ProtectedText:
    """The reference language, the files under --protect, and with --keep-ascii all of ASCII.

    The probe text of llama.cpp's converter is protected too, so that the repair still converts.
    """

    def __init__(
        self,
        vocabulary: EditableVocabulary,
        unrepaired: HuggingFace,
        splitter: WordSplitter,
        data: RepairData,
        options: RepairOptions,
    ) -> None:
        """`unrepaired` is the vocabulary's tokenizer with nothing added."""
        self._vocabulary, self._data, self._keep_ascii = vocabulary, data, options.keep_ascii
        self._space = (vocabulary.spelling.space or " ").encode()
        self.files = _text_files(options.protect, data.notes)
        given = chain(data.training_lines(data.training_reference), *map(_blocks, self.files))
        self._given = _WordParts(splitter, given)
        held_out = enumerate(data.held_out[data.reference])
        overlapping = data.overlapping_lines(data.training_reference)
        self._held_out = _WordParts(splitter, chain(held_out, overlapping))
        self._skipped_for_held_out: dict[bytes, NewToken] = {}
        # A newer converter may know a byte-level base. It reads SentencePiece without the probe.
        is_probed = vocabulary.family is Family.BYTE_BPE or (
            vocabulary.family is Family.WORDPIECE and pre_tokenizer_name(unrepaired, vocabulary)
        )
        self._probe = (
            _probe_tokens(vocabulary, unrepaired, splitter)
            if is_probed and options.protect_probe
            else lambda token: False
        )
        self._skipped_for_probe: dict[bytes, str] = {}  # with their languages

    def allows(self, token: NewToken) -> bool:
        # Numbers, and the spaces and signs of source code, stay as the base encodes them.
        is_layout = _ASCII_DIGIT.search(token.text) or _ASCII_WITHOUT_LETTERS.fullmatch(token.text)
        if is_layout and not token.was_lost:
            return False
        if self._keep_ascii and token.text.replace(self._space, b" ").isascii():
            return False
        if token.text in self._given:
            return False
        if token.text in self._held_out:
            self._skipped_for_held_out[token.text] = token
            return False
        if self._probe(token):
            self._skipped_for_probe[token.text] = token.language
            return False
        return True

    def probe_notes(self) -> list[str]:
        """Name the languages that lost more than a few tokens to the probe."""
        counts = Counter(self._skipped_for_probe.values()).most_common()
        costs = [named(code, str(count)) for code, count in counts if count >= _NOTABLE_SKIPS]
        note = (
            "Some tokens were skipped because they would change the probe text by which "
            f"llama.cpp's converter recognises the tokenizer: {listed(costs)}. If you do not need "
            "GGUF, --no-protect-probe makes these languages cheaper."
        )
        return [note] if costs else []

    def verify(self, base: Tokenizer, new: Tokenizer, advice: str) -> int:
        """Raise unless both give the same ids. Returns the number of reference segments."""
        data, count = self._data, 0
        held_out = enumerate(filter(None, data.held_out[data.reference]))
        reference = chain(data.training_lines(data.training_reference), held_out)
        parts = [
            (data.reference, reference),
            (data.reference, data.overlapping_lines(data.training_reference)),
            *((str(file), _blocks(file)) for file in self.files),
        ]
        with progress.track("Protected segments checked", 0) as advance:
            for name, lines in parts:
                for _, texts in batches(lines):
                    if rows := changed_rows(base, new, texts):
                        text = texts[rows[0]]
                        raise InputError(f"{name} would change, at {text!r:.200}. {advice}")
                    count += len(texts) * (lines is reference)
                    advance(len(texts))
        return count

    def would_have_changed(self, base: Tokenizer, tokens: Sequence[NewToken]) -> int:
        """How many held-out reference segments would change if they were not protected too."""
        vocabulary, new = self._vocabulary, {token.text for token in tokens}
        skipped = [
            token
            for token in self._skipped_for_held_out.values()
            if all(
                part in new or vocabulary.entry_of(part) in vocabulary.ids for part in token.parts
            )
        ]
        if not skipped:
            return 0
        unprotected = vocabulary.tokenizer([*tokens, *skipped])
        return len(changed_rows(base, unprotected, list(self._data.held_out[self._data.reference])))


def changed_rows(base: Tokenizer, new: Tokenizer, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that the two tokenizers give different ids."""
    pairs = zip(base.encode(texts).rows(), new.encode(texts).rows(), strict=True)
    return [row for row, (before, after) in enumerate(pairs) if before != after]


def copied_entry_notes(
    vocabulary: EditableVocabulary, base: Tokenizer, unrepaired: HuggingFace, *, keep_ascii: bool
) -> list[str]:
    """Look for text in which the model now matches one of the base's added tokens.

    That needs text which the added token itself misses: a longer word if it is `single_word`, or
    another spelling that the normaliser turns into it.
    """
    assert unrepaired.pieces is not None
    texts = []
    for entry in vocabulary.copied_entries:
        spelled = unrepaired.pieces.bytes_at(vocabulary.ids[entry]).decode(errors="ignore").strip()
        forms = {entry, spelled, spelled.upper(), f"{spelled[:1]}\x01{spelled[1:]}"}
        contexts = product(sorted(forms), ("", "q", "_", " "), ("", "q", "0", "_"))
        texts += [before + form + after for form, before, after in contexts]
    copied = {vocabulary.ids[entry] for entry in vocabulary.copied_entries}
    changed = [texts[row] for row in changed_rows(base, unrepaired, texts)] if texts else []
    for text in sorted(changed, key=lambda text: not text.isascii()):
        if matched := copied.intersection(unrepaired.encode([text]).rows()[0]):
            problem = (
                f"To keep its id, the base's added token {vocabulary.entries[min(matched)]!r} has "
                f"to join the model's vocabulary. Text such as {text!r} then gets other ids."
            )
            if keep_ascii and text.isascii():
                raise InputError(
                    f"--keep-ascii cannot be kept. {problem} Leave the flag out, and give "
                    "--protect the text that must not change."
                )
            return [problem]
    return []


def _probe_tokens(
    vocabulary: EditableVocabulary, unrepaired: HuggingFace, splitter: WordSplitter
) -> TokenFilter:
    """A test for tokens that would change the converter's probe.

    The probe has Khmer, Chinese and Bulgarian words, so for BPE the test is exact: a merge applies
    only to two neighbouring tokens, or to a whole word.
    """
    assert unrepaired.pieces is not None
    probe = converter_probe()
    parts = _WordParts(splitter, [(0, probe)])
    pieces = map(unrepaired.pieces.bytes_at, unrepaired.encode([probe]).rows()[0])
    words, _ = splitter.split([probe])
    merges = {left + right for left, right in pairwise(pieces)}
    merges |= {words.data[start:end] for start, end in words.bounds()}
    return lambda token: token.text in (merges if vocabulary.has_merges and token.parts else parts)


class _WordParts:
    """Tells whether some bytes occur inside any word of a text."""

    def __init__(self, splitter: WordSplitter, lines: NumberedLines) -> None:
        words = count_words(splitter, lines).texts
        self._joined = b"\xff".join(words.data[a:b] for a, b in words.bounds())  # never in UTF-8
        self._bytes = set(self._joined)

    def __contains__(self, text: bytes) -> bool:
        return self._bytes.issuperset(text) and text in self._joined


def _text_files(paths: Iterable[Path], notes: list[str]) -> list[Path]:
    """A named file must be text. Inside a folder, other files are skipped with a note."""
    files, skipped = [], []
    for path in paths:
        if not path.exists():
            raise InputError(f"--protect {path} does not exist.")
        errors = {file: _read_error(file) for file in files_under(path)}
        if all(errors.values()):
            raise errors.get(path) or InputError(f"--protect {path} holds no UTF-8 text.")
        files += [file for file, error in errors.items() if not error]
        skipped += [file.name for file, error in errors.items() if error]
    if skipped:
        notes.append(f"These files are not UTF-8 text, and were not protected: {listed(skipped)}.")
    return files


def _blocks(file: Path) -> Iterator[tuple[int, str]]:
    lines = read_lines(file, newline="")
    return enumerate(iter(lambda: "".join(islice(lines, _LINES_PER_BLOCK)), ""))


def _read_error(file: Path) -> InputError | None:
    try:
        for _ in read_lines(file):
            pass
    except InputError as error:
        return error
    return None
