"""What a model's config adds to its tokenizer's file, and a new tokenizer.json must say."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tokfair.backends import tokenizers_api as api
from tokfair.backends.model_folder import ROLES, content_of, numbered_tokens
from tokfair.features.repair import model_files
from tokfair.features.repair.model_files import table
from tokfair.vocabulary.editable import Editable, refusal

# These classes keep a SentencePiece model's own ids. XLM-R's and others shift them.
_SAME_IDS = re.compile(r"((Code)?Llama|Gemma|M?T5|PreTrained)Tokenizer(Fast)?|TokenizersBackend|")
_EXTRA_IDS = 100  # T5's, unless its config says


def complete(vocabulary: Editable, backend: str, files: Mapping[str, bytes]) -> None:
    """Give the config's own tokens their ids, and say what it puts around a text."""
    config = model_files.stated(files)
    name = config.get("tokenizer_class") or table(files, "config.json").get("tokenizer_class") or ""
    if backend == "sentencepiece" and not _SAME_IDS.fullmatch(name):
        raise refusal(f"its class, {name}, may renumber the pieces. Repair its tokenizer.json")
    if backend in ("ranks", "tekken"):  # which number their special tokens themselves
        return
    is_t5 = backend == "sentencepiece" and "T5" in name
    extra = range(config.get("extra_ids", _EXTRA_IDS) if is_t5 else 0)
    tokens = [{"content": f"<extra_id_{n}>", "special": True} for n in reversed(extra)]
    named = {content: {"content": content, "special": True} for content in _named_tokens(config)}
    listed = numbered_tokens(config, table(files, "added_tokens.json")).values()
    tokens += (token | named.get(token["content"], {}) for token in listed)
    vocabulary.reserve([*tokens, *named.values()])
    if backend in ("sentencepiece", "vocab_files"):
        roles = model_files.roles(vocabulary, files)
        roles |= {r: content_of(config[f"{r}_token"]) for r in ROLES if config.get(f"{r}_token")}
        known = {role: [token, vocabulary.ids[token]] for role, token in roles.items()}
        vocabulary.spec["post_processor"] = _post_processor(name, config, known)


def _named_tokens(config: Mapping[str, Any]) -> Iterator[str]:
    """In the order in which transformers adds those that are missing."""
    named = [config.get(f"{role}_token") for role in ROLES]
    for key in ("additional_special_tokens", "extra_special_tokens"):
        more = config.get(key) or ()
        named += more.values() if isinstance(more, dict) else more
    return filter(None, map(content_of, named))


def _post_processor(
    name: str, config: Mapping[str, Any], roles: Mapping[str, list[Any]]
) -> api.Spec | None:
    if re.match("(Distil)?Bert|Electra", name) and roles.keys() >= {"cls", "sep"}:
        return {"type": "BertProcessing", "cls": roles["cls"], "sep": roles["sep"]}
    if re.match("Roberta|Bart", name) and roles.keys() >= {"bos", "eos"}:
        spaces = {"trim_offsets": True, "add_prefix_space": bool(config.get("add_prefix_space"))}
        return {"type": "RobertaProcessing", "cls": roles["bos"], "sep": roles["eos"], **spaces}
    first = [roles["bos"]] if config.get("add_bos_token") and "bos" in roles else []
    last = [roles["eos"]] if config.get("add_eos_token", "T5" in name) and "eos" in roles else []

    def slots(text: str, type_id: int) -> list[api.Spec]:
        names = [token for token, _ in first] + [text] + [token for token, _ in last]
        kinds = ["SpecialToken"] * len(first) + ["Sequence"] + ["SpecialToken"] * len(last)
        return [{k: {"id": n, "type_id": type_id}} for k, n in zip(kinds, names, strict=True)]

    special = {t: {"id": t, "ids": [index], "tokens": [t]} for t, index in first + last}
    template = {"single": slots("A", 0), "pair": slots("A", 0) + slots("B", int("T5" not in name))}
    return (
        {"type": "TemplateProcessing", **template, "special_tokens": special} if special else None
    )
