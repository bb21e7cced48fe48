"""What a trained model relies on in its tokenizer, as a few digests that can be compared later.

Baseline files keep these digests, so the way they are computed must never change.
"""

import string
from contextlib import suppress
from typing import Any

from tokfair.backends.base import Source, Tokenizer
from tokfair.backends.decoders import garbled_tokens
from tokfair.backends.identity.definition import Definition, definition_of
from tokfair.backends.identity.folder import with_folder
from tokfair.backends.identity.settings import main_settings

__all__ = ["EDGE_CASES", "Definition", "definition_of", "describe", "with_folder"]

# Kinds of text that users type, and that a corpus of sentences seldom has.
# Baseline files list these by name: add to them, but never change or remove one.
EDGE_CASES = {
    "lower-case words": "the unbelievably tokenizable words",
    "capitals": "The WORDS",
    "digits": "0 1 2 3 4 5 6 7 8 9 1234567890",
    "punctuation": f"a{string.punctuation}z",
    "long words": "ab" * 45,
    "line breaks": "one\ntwo\n\nthree\n",
    "carriage returns": "one\r\ntwo",
    "tabs": "one\ttwo",
    "runs of spaces": "one    two",
    "leading spaces": "  one",
    "trailing spaces": "one ",
    "no-break spaces": "one\u00a0two\u202fthree",
    "control characters": "one\x00two\x1bthree\x7f",
    "zero-width characters": "one\u200btwo\u200cthree\u200dfour",
    "combining accents": "cafe\u0301",
    "compatibility characters": "\ufb01 x\u00b2 \uff21",
    "emoji": "\U0001f642 \U0001f44d\U0001f3fd \u2764\ufe0f",
    "rare characters": "\U00013000 \U0002a6d6 \ua98f",
}


def describe(tokenizer: Tokenizer, source: Source) -> dict[str, Any] | None:
    """The fields of the gate's Identity, as JSON. None where ids have no fixed meaning."""
    if (definition := definition_of(tokenizer, source)) is None:
        return None
    ids, merges = definition.id_ranges, len(definition.merges)
    main = main_settings(tokenizer, source)
    return {
        "format": definition.format,
        "ids": ids,
        "vocabulary": definition.vocabulary_digest(ids),
        "special": dict(sorted(definition.special.items(), key=lambda token: token[1])),
        "roles": dict(definition.roles),
        "names_roles": definition.names_roles,
        "template": definition.template,
        "settings": dict(definition.settings),
        "merges": merges,
        "pipeline": definition.pipeline_digests(ids, merges),
        "main_file": main[0] if main else None,
        "files": dict([main]) if main else {},
        "garbled": garbled_tokens(getattr(tokenizer, "settings", {})),
        **_try_edge_cases(tokenizer),
    }


def _try_edge_cases(tokenizer: Tokenizer) -> dict[str, list[str]]:
    """List the texts that round-trip (`returns`), and others that only lose spaces (`spells`)."""
    found: dict[str, list[str]] = {"returns": [], "spells": []}
    for name, text in EDGE_CASES.items():
        with suppress(Exception):  # without an unknown token, encoding can raise
            encoded, given = tokenizer.encode([text]), text.encode()
            decoded, spelled = tokenizer.decode(encoded), encoded.spelled()
            # A prefix space would fail every kind, and so hide any damage that came later.
            if decoded is not None and decoded.data in (given, b" " + given):
                found["returns"].append(name)
            elif spelled is not None and _without_spaces(spelled.data) == _without_spaces(given):
                found["spells"].append(name)
    return found


def _without_spaces(text: bytes) -> bytes:
    return text.replace(b" ", b"")
