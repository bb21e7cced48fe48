"""Find settings in tokenizer_config.json that make transformers deviate from tokenizer.json."""

import re
from collections.abc import Iterator
from pathlib import Path

from tokfair.backends import model_folder
from tokfair.backends.base import Source
from tokfair.backends.spelling import Spelling
from tokfair.backends.tokenizers_api import Spec

# BERT's classes build their normaliser from the config: each key, its default and its field.
_BERT = re.compile(r"(Bert|DistilBert|Electra|MPNet)Tokenizer(Fast)?")
_BERT_SETTINGS = (
    ("do_lower_case", True, "lowercase"),
    ("strip_accents", None, "strip_accents"),
    ("tokenize_chinese_chars", True, "handle_chinese_chars"),
)
# These take only the vocabulary from the file, and put their own step around it.
_OWN_STEP = {"Gemma": "ByteFallback", "GPT2": "ByteLevel"}
# These are written in Python, and never read the file.
_PYTHON_CLASSES = ("Phobert", "Bertweet", "BertJapanese", "RoCBert", "M2M100", "Marian", "XLM")


def disagreements(spec: Spec, source: Source) -> tuple[str, ...]:
    """A note that names the differing settings, if any. Call this before `spec` is changed."""
    if not (names := ", ".join(_differing_settings(Spelling(spec), source.files[0]))):
        return ()
    return (
        f"Its tokenizer.json was counted, but its tokenizer_config.json differs in {names}, so "
        "transformers may count differently. For its counts, pass its object to tokfair.run.",
    )


def _differing_settings(spelling: Spelling, file: Path) -> Iterator[str]:
    stated, name = model_folder.settings(file), model_folder.tokenizer_class(file)
    if bert := spelling.step("BertNormalizer"):
        for key, default, field in _BERT_SETTINGS:
            wanted = stated.get(key, default if _BERT.fullmatch(name) else bert.get(field))
            if _effect(wanted, bert) != _effect(bert.get(field), bert):
                yield key
    elif "do_lower_case" in stated and stated["do_lower_case"] != bool(spelling.step("Lowercase")):
        yield "do_lower_case"

    prefix = spelling.prepends_space
    marks_spaces = spelling.space or spelling.step("ByteLevel")
    if marks_spaces and stated.get("add_prefix_space", prefix) != prefix:
        yield "add_prefix_space"

    added = spelling.spec.get("added_tokens") or []
    listed = {*stated.get("added_tokens", ()), *model_folder.beside(file, "added_tokens.json")}
    special = {token["content"] for token in added if token.get("special")}
    if listed - {token["content"] for token in added} or special & {
        *stated.get("added_tokens", ())
    }:
        yield "added tokens"

    family = re.sub(r"Tokenizer(Fast)?$", "", name)
    if family in _PYTHON_CLASSES or (family in _OWN_STEP and not spelling.step(_OWN_STEP[family])):
        yield f"tokenizer_class ({name})"


def _effect(setting: bool | None, normalizer: Spec) -> bool:
    """If `strip_accents` is unset, it follows `lowercase`."""
    return bool(normalizer["lowercase"] if setting is None else setting)
