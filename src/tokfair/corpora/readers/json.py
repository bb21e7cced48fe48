"""JSON: an app's messages (i18next, ARB, browser extensions and the like), or a data set."""

import re
from typing import Any

from tokfair.core.files import read_text
from tokfair.corpora import nested
from tokfair.corpora.decoding import parse_json
from tokfair.corpora.reader import File, Reader
from tokfair.corpora.readers import tables

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|//.*')


def claims(file: File) -> bool:
    return file.suffix in (".json", ".arb") and not tables.claims(file)


def _parse(file: File, duplicates: list[str]) -> Any:
    return parse_json(_text(file), file.path, duplicates)


def _text(file: File) -> str:
    """Browsers allow comments in an extension's messages."""
    text = read_text(file.path)
    return _STRING_OR_COMMENT.sub(r"\1", text) if file.name.endswith("messages.json") else text


READER = Reader("JSON", claims, lambda request: nested.read(request, _parse), has_fields=True)
