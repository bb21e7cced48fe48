"""The files that go with a tokenizer.json, so that transformers loads it as it loaded the base."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokfair.backends import Source
from tokfair.backends.files import parse_json
from tokfair.backends.model_folder import MAIN_FILES
from tokfair.core.errors import UnavailableError
from tokfair.core.files import user_path
from tokfair.core.folders import scratch_folder
from tokfair.sources import catalog, hub
from tokfair.vocabulary.editable import Editable, Family

CONFIG, MODEL_CONFIG = "tokenizer_config.json", "config.json"
COPIED = (
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
)
TEMPLATES = "additional_chat_templates"

_READ = (CONFIG, MODEL_CONFIG, *COPIED)
_AS_WRITTEN = "PreTrainedTokenizerFast"  # a model's own class would bring back its own pattern
# What those classes assume where a config is silent: for each role, the first that is there.
_USUAL_ROLES = {
    "bos": ("<s>", "<bos>", "<|begin_of_text|>"),
    "eos": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]"),
    "pad": ("<pad>", "[PAD]"),
    "mask": ("<mask>", "[MASK]"),
    "cls": ("[CLS]",),
    "sep": ("[SEP]",),
}


def beside(source: Source, given: str, notes: list[str], *, offline: bool) -> dict[str, bytes]:
    """From the base's folder, from the object itself, or from its repository on the Hub."""
    if source.save_config:
        with scratch_folder() as folder:
            source.save_config(folder)
            return _in_folder(folder)
    if user_path(given).exists():
        is_models = user_path(given).is_dir() or source.files[0].name in MAIN_FILES
        return _in_folder(source.files[0].parent) if is_models else {}
    entry = catalog.tokenizers().get(source.name or "")
    repo = given[3:].partition("@")[0] if given.startswith("hf:") else entry and entry.hub
    if not repo or source.backend == "ranks":
        return {}
    found, is_whole = {}, True
    for name in _READ:
        try:
            found[name] = hub.file(repo, name, source.revision, offline=offline)
        except UnavailableError as error:
            is_whole &= "404" in str(error)  # a mirror's way to say that there is no such file
    if not (is_whole and found.get(CONFIG)):
        notes.append(
            f"The config of hf:{repo} could not be had whole, so a chat template may be missing. "
            "To keep it, give -t the model's folder."
        )
    elif not given.startswith("hf:"):
        notes.append(
            f"The config, the chat template and the width are those of hf:{repo}. For another "
            "model of this vocabulary, give -t its folder or hf:ORG/REPO."
        )
    return {name: path.read_bytes() for name, path in found.items() if path}


def _in_folder(folder: Path) -> dict[str, bytes]:
    files = [*map(folder.joinpath, _READ), *folder.glob(f"{TEMPLATES}/*.jinja")]
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in files if f.is_file()}


def for_transformers(
    files: Mapping[str, bytes], vocabulary: Editable, *, is_lifted: bool
) -> dict[str, bytes]:
    config, named = table(files, CONFIG), vocabulary.roles  # which no tokenizer.json can hold
    if is_lifted or "auto_map" in config or not config.get("tokenizer_class"):
        for key in ("auto_map", "tokenizer_file", "vocab_file", "merges_file"):
            config.pop(key, None)
        config["tokenizer_class"] = _AS_WRITTEN
        named = roles(vocabulary, files)
        type_ids = ["token_type_ids"] * (vocabulary.family is Family.WORDPIECE)
        config.setdefault("model_input_names", ["input_ids", *type_ids, "attention_mask"])
    config |= {
        f"{r}_token": token for r, token in named.items() if f"{r}_token" not in stated(files)
    }
    kept = {name: content for name, content in files.items() if name != MODEL_CONFIG}
    return kept | {CONFIG: json.dumps(config, indent=2, ensure_ascii=False).encode()}


def width(files: Mapping[str, bytes]) -> int | None:
    """Of the model's embeddings."""
    config = table(files, MODEL_CONFIG)
    config = config.get("text_config") or config
    sizes = map(config.get, ("embedding_size", "hidden_size", "n_embd", "d_model", "dim"))
    return next((size for size in sizes if isinstance(size, int)), None)


def stated(files: Mapping[str, bytes]) -> dict[str, Any]:
    return table(files, COPIED[0]) | table(files, CONFIG)


def roles(vocabulary: Editable, files: Mapping[str, bytes]) -> dict[str, str]:
    """Where the tokenizer's config is silent."""
    model = table(files, MODEL_CONFIG)
    added = {token["content"] for token in vocabulary.spec.get("added_tokens") or []}
    found = {}
    for role, usual in _USUAL_ROLES.items():
        index = model.get(f"{role}_token_id")
        by_id = vocabulary.entries.get(index) if isinstance(index, int) else None
        names = (vocabulary.roles.get(role), by_id, *usual)
        known = (n for n in names if n in added or (n in vocabulary.ids and n[:1] in "[<"))
        if name := next(known, None):
            found[role] = name
    return found


def table(files: Mapping[str, bytes], name: str) -> dict[str, Any]:
    return dict(parse_json(files[name], Path(name))) if name in files else {}
