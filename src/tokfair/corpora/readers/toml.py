"""Messages in TOML, as Hugo and go-i18n write them."""

import tomllib
from typing import Any

from tokfair.core.errors import InputError
from tokfair.core.files import read_text
from tokfair.corpora import nested
from tokfair.corpora.reader import File, Reader


def parse(file: File, duplicates: list[str]) -> Any:
    try:
        return tomllib.loads(read_text(file.path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file.path} is not valid TOML, or is cut short: {error}.") from None


READER = Reader(
    "TOML messages",
    lambda file: file.suffix == ".toml",
    lambda request: nested.read(request, parse),
    has_fields=True,
)
