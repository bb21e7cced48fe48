"""Map the vocabulary entries of a tokenizer.json to the text that they stand for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from tokfair.backends import tokenizers_api as api
from tokfair.backends.base import Padding

# GPT-2's alphabet: printable Latin-1 stands for itself, the other bytes for U+0100 and on.
_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
BYTE_LEVEL = {0x100 + n: b for n, b in enumerate(b for b in range(256) if b not in _PRINTABLE)}
_LETTERS = {byte: letter for letter, byte in BYTE_LEVEL.items()}
BYTE_ALPHABET = frozenset(map(chr, {*_PRINTABLE, *BYTE_LEVEL}))
_BYTE_ENTRY = re.compile(r"<0x([0-9A-Fa-f]{2})>")
# The WordPiece decoder's clean-up joins these to the word before.
_ATTACHED = (".", "?", "!", ",", "n't", "'m", "'s", "'ve", "'re")
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer")


def in_letters(text: bytes) -> str:
    """Write bytes in the alphabet of a byte-level vocabulary."""
    return text.decode("latin-1").translate(_LETTERS)


def from_letters(entry: str) -> bytes:
    """The bytes of a byte-level entry. An entry with other characters is taken as plain text."""
    if BYTE_ALPHABET.issuperset(entry):
        return entry.translate(BYTE_LEVEL).encode("latin-1")
    return entry.encode()


@dataclass(frozen=True)
class Spelling:
    spec: api.Spec

    def step(self, kind: str, *stages: str) -> api.Spec | None:
        """The first step of this kind. By default the decoder is skipped, as it may be wrong."""
        found = (step for stage in stages or _STAGES for step in api.steps(self.spec.get(stage)))
        return next((step for step in found if step.get("type") == kind), None)

    @cached_property
    def continuation(self) -> str:
        """The prefix of an entry that continues a word, such as BERT's `##`."""
        return self.spec["model"].get("continuing_subword_prefix") or ""

    @cached_property
    def space(self) -> str | None:
        """The character that replaces a space, such as SentencePiece's `▁`."""
        if metaspace := self.step("Metaspace"):
            return str(metaspace["replacement"])
        for step in api.steps(self.spec.get("normalizer")):
            if step.get("pattern") == {"String": " "} and step.get("content", "").strip():
                return str(step["content"])
        return None

    @cached_property
    def _ending(self) -> str:
        return self.spec["model"].get("end_of_word_suffix") or ""

    @cached_property
    def _is_word_level(self) -> bool:
        """Whether each entry is a word, with a space between two."""
        return self.spec["model"].get("type") == "WordLevel" and not self.step("Fuse", "decoder")

    @property
    def prepends_space(self) -> bool:
        if metaspace := self.step("Metaspace", "piece_normalizer", "pre_tokenizer"):
            scheme = metaspace.get("prepend_scheme", metaspace.get("prepend"))
            return bool(scheme != "never" and metaspace.get("add_prefix_space", True))
        byte_level = self.step("ByteLevel", "pre_tokenizer") or {}
        added = self.step("Prepend") or self.step("PrefixSpace")
        return bool(added or byte_level.get("add_prefix_space"))

    @property
    def padding(self) -> Padding:
        if self.continuation or self._is_word_level or self.prepends_space:
            return "start"
        return "end" if self._ending else None

    @property
    def is_verbatim(self) -> bool:
        """Whether encoding can only remove bytes, as when a literal ▁ is read as a space."""
        normalizer = list(api.steps(self.spec.get("normalizer")))
        if self.padding or self._ending or self.spec.get("piece_normalizer"):
            return False
        if self.is_byte_level:
            return not (normalizer or self.space)
        replace = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
        return normalizer == [replace] and not self.step("Metaspace")

    @property
    def is_byte_level(self) -> bool:
        return bool(self.spec["model"].get("byte_level") or self.step("ByteLevel"))

    def byte_ids(self, ids: Mapping[str, int]) -> list[int]:
        """The ids of fallback bytes, where those bytes are not simply the text's own.

        The library falls back to the bytes of a whole missing entry, with its prefix and suffix,
        and in the byte-level alphabet.
        """
        is_rewritten = self.is_byte_level or self.continuation or self._ending
        if not (self.spec["model"].get("byte_fallback") and is_rewritten):
            return []
        return [ids[name] for byte in range(256) if (name := f"<0x{byte:02X}>") in ids]

    def from_fallback(self, run: bytes) -> bytes:
        """The text behind a run of such bytes."""
        entries = run.decode(errors="ignore").replace(self.continuation, "")
        words = entries.split(self._ending) if self._ending else [entries]
        return b" ".join(map(from_letters if self.is_byte_level else str.encode, words))

    def added(self, token: api.Spec) -> bytes:
        """An added token is plain text, whatever alphabet the model's own entries are in."""
        takes_space = token.get("normalized") and self.step("Prepend")
        starts_word = takes_space or self.continuation or self._is_word_level
        text: str = token["content"].replace(self.space or " ", " ")
        return (f" {text}" if starts_word else text).encode()

    def speller(self) -> Callable[[str], bytes]:
        """A function from an entry to the bytes of text that it stands for."""
        model = self.spec["model"]
        byte_level = self.is_byte_level
        byte_fallback = model.get("byte_fallback")
        marks_words = self.continuation or self._is_word_level
        attached = _ATTACHED if (self.step("WordPiece", "decoder") or {}).get("cleanup") else ()
        continuation, ending, space = self.continuation, self._ending, self.space

        def spell(entry: str) -> bytes:
            if byte_fallback and (match := _BYTE_ENTRY.fullmatch(entry)):
                return bytes.fromhex(match[1])
            if continuation and entry.startswith(continuation) and entry != continuation:
                entry = entry.removeprefix(continuation)
            elif marks_words and not (space or byte_level or entry.startswith(attached)):
                entry = f" {entry}"
            space_after = b" " if ending and entry.endswith(ending) else b""
            entry = entry.removesuffix(ending)
            if byte_level:
                return from_letters(entry) + space_after
            return (entry.replace(space, " ") if space else entry).encode() + space_after

        return spell
