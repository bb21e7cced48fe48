"""Read and hash the files of a tokenizer."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokfair.backends.base import Source
from tokfair.core.errors import InputError
from tokfair.core.files import refuse_lfs_pointer, sha256

MAX_FILE_BYTES = 200_000_000


def from_files(backend: str, *files: Path, options: Mapping[str, Any] | None = None) -> Source:
    for file in files:
        refuse_lfs_pointer(file)
    return Source(backend, files, tuple(sha256(file) for file in files), options or {})


def parse_json(content: bytes, origin: Path) -> Any:
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(f"{origin} is JSON that is cut short or damaged: {error}.") from None
