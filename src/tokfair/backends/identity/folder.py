"""Record the files of a model's folder that runtimes read together with its tokenizer."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokfair.backends.base import Source
from tokfair.backends.decoders import is_garbled
from tokfair.backends.identity.settings import KeyValues, as_value, encodable, token_value
from tokfair.backends.model_folder import MAIN_FILES, ROLES, content_of, numbered_tokens
from tokfair.core.errors import describe

JSON_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.json",
    "config.json",
)
_TEMPLATE_FILES = ("chat_template.jinja", "additional_chat_templates/*.jinja")
# The vocabularies and other data that the tokenizer classes of transformers read, and custom code.
_DATA_FILES = (
    *("tokenizer.json", "tokenizer.*.json", "tekken.json", "*vocab.json", "vocab.txt"),
    *("merges.txt", "bpe.codes", "dict.txt", "*.model", "*.spm", "*.tiktoken", "*.tokenizer"),
    *("normalizer.json", "emoji.json", "byte_maps.json", "word_*.json", "tokenization*.py"),
)
# AutoTokenizer chooses its class by these keys of config.json. The others describe the model.
_CLASS_KEYS = ("model_type", "model_name", "tokenizer_class")
_SWITCHES = ("add_bos", "add_eos")


def with_folder(identity: Mapping[str, Any], source: Source) -> dict[str, Any]:
    """Add what the folder says. Cache keys do not cover these files, so this is never cached."""
    found = {**identity, "folder_roles": None}
    files = dict(identity.get("files", {}))
    if folder := folder_of(source):
        added = _folder_tokens(folder, identity["ids"][-1][1] + 1)
        files |= _settings_files(folder, {*identity["special"], *added})
        found |= {"folder_roles": _roles(folder), "folder_tokens": added}
        if _has_byte_level_decoder(files):
            garbled = {token: index for token, index in added.items() if is_garbled(token)}
            found["garbled"] = garbled | identity["garbled"]
        if not source.revision:  # from the Hub, these files are not downloaded
            measured = source.files[0] if identity.get("main_file") else None
            found["data_files"] = _data_files(folder, measured)
    elif source.backend == "gguf":
        files["GGUF"] = _gguf_settings(source.files[0])
    elif source.save_config:
        try:
            with TemporaryDirectory() as name:
                source.save_config(Path(name))
                files |= _settings_files(Path(name), set(identity["special"]))
        except Exception as error:  # noqa: BLE001  (the counts do not need the config)
            found["save_error"] = describe(error)
    return found | {"files": files}


def folder_of(source: Source) -> Path | None:
    """The model's folder. transformers only uses it if the file has one of the usual names."""
    return source.files[0].parent if source.files and source.files[0].name in MAIN_FILES else None


def entries_of(path: Path) -> list[bytes]:
    """A data file as a list that only grows at its end when tokens or merges are appended."""
    content = path.read_bytes()
    if path.suffix == ".json":
        with suppress(ValueError, TypeError, AttributeError):  # then it is compared line by line
            table = json.loads(content)
            is_vocabulary = path.name.endswith("vocab.json")
            items = sorted(table.items(), key=lambda item: item[::-1]) if is_vocabulary else [table]
            return [json.dumps(item, sort_keys=True).encode() for item in items]
    if path.suffix in (".model", ".spm"):
        from google.protobuf.message import DecodeError
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        with suppress(DecodeError):  # Llama 3's tokenizer.model is a rank file
            model = ModelProto.FromString(content)
            pieces = [piece.SerializeToString() for piece in model.pieces]
            model.ClearField("pieces")
            model.trainer_spec.ClearField("vocab_size")
            return [model.SerializeToString(), *pieces]
    return content.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n")


def digest_of(entries: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\n".join(entries)).hexdigest()[:16]


def _data_files(folder: Path, measured: Path | None) -> dict[str, tuple[int, str]]:
    """The number of entries and a digest, for each file except the one that was measured."""
    paths = {path for pattern in _DATA_FILES for path in folder.glob(pattern) if path.is_file()}
    contents = ((path.name, entries_of(path)) for path in sorted(paths - {measured}))
    return {name: (len(entries), digest_of(entries)) for name, entries in contents}


def _settings_files(folder: Path, known_tokens: set[str]) -> dict[str, KeyValues]:
    tables = {name: _table(folder / name) for name in JSON_FILES}
    tables["config.json"] = {k: v for k, v in tables["config.json"].items() if k in _CLASS_KEYS}
    files = {name: dict(_settings(table, known_tokens)) for name, table in tables.items() if table}
    for path in sorted(path for pattern in _TEMPLATE_FILES for path in folder.glob(pattern)):
        text = path.read_bytes().decode(errors="backslashreplace")
        files[path.relative_to(folder).as_posix()] = {"": _template_lines(text)}
    return files


def _settings(table: Mapping[str, Any], known_tokens: set[str]) -> Iterator[tuple[str, Any]]:
    for key, value in sorted(table.items()):
        if key == "added_tokens_decoder" and isinstance(value, dict) and value:
            for index in sorted(value, key=lambda index: (len(index), index)):
                yield f"{key}.{index}", token_value(value[index])
        elif key == "chat_template" and isinstance(value, str):
            yield key, _template_lines(value)
        else:
            yield encodable(key), as_value(value)

    # The order of keys matters in one case: transformers numbers new tokens as it meets them.
    named = [
        value for key, value in table.items() if key.endswith("_token") and key[:-6] not in ROLES
    ]
    if isinstance(extra := table.get("extra_special_tokens"), dict):
        named += extra.values()
    tokens = [token for token in map(content_of, named) if isinstance(token, str)]
    if len(unnumbered := [token for token in tokens if token not in known_tokens]) > 1:
        yield "order of tokens without an id", as_value(unnumbered)


def _template_lines(template: str) -> list[str]:
    """Jinja ignores the kind of line ending, and one line break at the end."""
    text = encodable(re.sub(r"\r\n?", "\n", template))
    return text.removesuffix("\n").split("\n")


def _gguf_settings(file: Path) -> KeyValues:
    from tokfair.backends.gguf import metadata

    found = metadata.read(file, lists=False)
    scalars = {key: value for key, value in found.keys.items() if not isinstance(value, list)}
    settings: KeyValues = {key: as_value(value) for key, value in sorted(scalars.items())}
    return settings | {key: _template_lines(text) for key, text in sorted(found.templates.items())}


def _has_byte_level_decoder(files: Mapping[str, KeyValues]) -> bool:
    settings = files.get("tokenizer.json", {}).items()
    return any(key.startswith("decoder.") and value == '"ByteLevel"' for key, value in settings)


def _folder_tokens(folder: Path, size: int) -> dict[str, int]:
    """Tokens that only a config lists get the ids after the file's, whatever the list says."""
    config, older = _table(folder / "tokenizer_config.json"), _table(folder / "added_tokens.json")
    listed = numbered_tokens(config, {k: n for k, n in older.items() if isinstance(n, int)})
    beyond = (token["content"] for index, token in listed.items() if index >= size)
    return {content: index for index, content in enumerate(beyond, size)}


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
    """A missing or damaged file counts as empty. `load_errors` reports the damage."""
    try:
        table = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return table if isinstance(table, dict) else {}
