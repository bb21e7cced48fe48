"""Messages in JSON: i18next, browser extensions, ARB, MediaWiki, FormatJS and the like."""

import re
from dataclasses import replace

from tokfair.core.files import read_text
from tokfair.corpora import nested
from tokfair.corpora.corpus import Corpus
from tokfair.corpora.decoding import parse_json
from tokfair.corpora.notes import DUPLICATE_KEYS, note
from tokfair.corpora.reader import File, Reader, ReadRequest
from tokfair.corpora.readers import tables

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|//.*')


def claims(file: File) -> bool:
    return file.suffix in (".json", ".arb") and not tables.claims(file)


def read(request: ReadRequest) -> Corpus:
    duplicates: list[str] = []
    corpus = nested.read(request, lambda file: parse_json(_text(file), file.path, duplicates))
    return replace(corpus, notes=(*corpus.notes, *note(DUPLICATE_KEYS, duplicates)))


def _text(file: File) -> str:
    """Browsers allow comments in an extension's messages."""
    text = read_text(file.path)
    return _STRING_OR_COMMENT.sub(r"\1", text) if file.name.endswith("messages.json") else text


READER = Reader("JSON messages", claims, read)
