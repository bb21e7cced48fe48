"""What a model's folder adds to its file: the roles of special tokens, and more tokens."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokfair.backends.base import Source
from tokfair.backends.model_folder import MAIN_FILES, ROLES, content_of, numbered_tokens

_SWITCHES = ("add_bos", "add_eos")
_LISTS = ("tokenizer_config.json", "added_tokens.json")


def with_folder(identity: Mapping[str, Any], source: Source) -> dict[str, Any]:
    """Add what the folder says. Cache keys do not cover these files, so this is never cached."""
    if not source.files or source.files[0].name not in MAIN_FILES:
        return {**identity, "folder_roles": None}
    folder, size = source.files[0].parent, identity["ids"][-1][1] + 1
    listed = numbered_tokens(*(_table(folder / name) for name in _LISTS))
    # transformers gives them the ids after the file's, whatever the list says.
    beyond = (token["content"] for index, token in listed.items() if index >= size)
    tokens = {content: index for index, content in enumerate(beyond, size)}
    return {**identity, "folder_roles": _roles(folder)} | (
        {"folder_tokens": tokens} if tokens else {}
    )


def _roles(folder: Path) -> dict[str, str] | None:
    """The special tokens by role, or None if the folder has no config."""
    config = _table(folder / "tokenizer_config.json")
    if "added_tokens_decoder" not in config:  # only then does transformers read the older file
        config |= _table(folder / "special_tokens_map.json")
    stated = {}
    for role in (*ROLES, *_SWITCHES):
        if token := content_of(config.get(f"{role}_token")):
            stated[role] = "on" if token is True else str(token)
    return stated if config else None


def _table(path: Path) -> dict[str, Any]:
    """A missing or damaged file counts as empty. Loading the tokenizer reports the damage."""
    try:
        table = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return table if isinstance(table, dict) else {}
