"""Notes and warnings carry a kind, so that no code has to match their wording."""

from collections.abc import Iterable
from typing import Literal, Self

Kind = Literal[
    "reading",  # what a corpus reader skipped or assumed
    "text_quality",  # a sign that the text would give misleading premiums
    "not_nfc",  # text that --normalize would change
    "language_choice",  # which of several varieties a language's name was taken to mean
    "gaps",  # segments that a language or the reference lacks
    "intervals",  # too few documents for reliable intervals
    "trained_on_corpus",  # a tokenizer is measured on its own training text
    "round_trip",  # a tokenizer's tokens do not decode to the text
    "tokenizer",  # anything else about one tokenizer
    "skipped_tokenizer",  # a default tokenizer that could not be downloaded
    "other",
]


class Note(str):
    """A sentence for the user. `tokenizer` is the label of the tokenizer that it is about."""

    kind: Kind
    tokenizer: str | None

    def __new__(cls, text: str, kind: Kind = "other", tokenizer: str | None = None) -> Self:
        note = super().__new__(cls, text)
        note.kind, note.tokenizer = kind, tokenizer
        return note


def as_notes(kind: Kind, texts: Iterable[str]) -> list[Note]:
    """Give this kind to each text that does not have one yet."""
    return [text if isinstance(text, Note) else Note(text, kind) for text in texts]
