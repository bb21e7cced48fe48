"""Compare the files that runtimes read. Every difference counts, unless it is known to be harmless.

docs/gate.md lists the harmless changes. Add one only after testing it against AutoTokenizer.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tokfair.backends.identity.folder import digest_of, entries_of
from tokfair.backends.identity.settings import TOKEN_FLAGS, as_value
from tokfair.core.errors import listed
from tokfair.features.gate.causes import first_difference
from tokfair.features.gate.snapshot import Identity, Value

_CONFIG, _TOKEN_MAP = "tokenizer_config.json", "special_tokens_map.json"
_WHERE_IT_WAS_SAVED = ("name_or_path", "special_tokens_map_file", "is_local", "local_files_only")
# What a SentencePiece model records about its training run. No runtime or converter reads it.
_TRAINING_RECORD = re.compile(
    r"trainer_spec\.(input|input_format|input_sentence_size|shuffle_input_sentence|model_prefix"
    r"|character_coverage|max_sentence_length|num_threads|num_sub_iterations|shrinking_factor"
    r"|seed_sentencepiece_size|hard_vocab_limit|train_extremely_large_corpus)"
)
_TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")
# A token that is not measured must look like this, so that ordinary text does not contain it.
# T5 counts its <extra_id_N> tokens, and does not load if the list has one too many.
_MARKER = re.compile(r"(?!.*extra_id)[<\[]\S+[>\]]")
_TOKEN_KEYS = {"id", "content", *TOKEN_FLAGS}
_EXCERPT = 70  # characters

# The defaults of tokenizer_config.json in transformers 4.57 and 5: for every class, then by class.
_DEFAULTS = {
    "chat_template": None,
    "model_max_length": int(1e30),
    "split_special_tokens": False,
    "truncation_side": "right",
}
_BYTE_LEVEL = {"add_prefix_space": False, "errors": "replace"}
_CLASS_DEFAULTS: dict[str, dict[str, Any]] = {
    "bert": {"do_lower_case": True, "strip_accents": None, "tokenize_chinese_chars": True}
    | {f"{role}_token": f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")},
    "gpt2": _BYTE_LEVEL | {f"{role}_token": "<|endoftext|>" for role in ("bos", "eos", "unk")},
    "roberta": _BYTE_LEVEL | {"trim_offsets": True},
}
_SHARED_BY_THOSE_CLASSES = {"padding_side": "right", "clean_up_tokenization_spaces": False}


@dataclass(frozen=True)
class FileComparison:
    """Both identities must have `files`."""

    before: Identity
    after: Identity
    candidate_folder: Callable[[], Path | None]

    def differences(self) -> Iterator[tuple[str, str]]:
        """Each difference that may do harm: its key for a waiver, and a message."""
        before, after = self.before.files or {}, self.after.files or {}
        for name in sorted((before.keys() | after.keys()) - self._skipped):
            old, new = before.get(name, {}), after.get(name, {})
            keys = [
                key
                for key in old | new
                if old.get(key) != new.get(key)
                and not self._is_harmless(name, key, old.get(key), new.get(key))
            ]
            if old and new:
                for key in keys:
                    where = f"{name}:{key}" if key else name
                    yield where, f"{where} {_changed(old.get(key), new.get(key))}"
            elif keys:
                content = listed((f"{k} = {_excerpt((old | new)[k])}" for k in keys if k), 3)
                state = "is gone" if old else "is new"
                yield name, f"{name} {state}" + (f" ({content})" if content else "")
        yield from self._data_file_differences()

    @cached_property
    def _skipped(self) -> set[str | None]:
        """If the two sides were read from different kinds of file, only digests are compared."""
        names = {self.before.main_file, self.after.main_file}
        return names if len(names) > 1 or self.before.format != self.after.format else set()

    def _is_harmless(self, name: str, key: str, old: Value | None, new: Value | None) -> bool:
        if name == _CONFIG and key in _WHERE_IT_WAS_SAVED:
            return True
        if name == "tokenizer.model" and _TRAINING_RECORD.fullmatch(key):
            return True
        if name == _CONFIG and key in self._defaults and None in (old, new):
            return (old or new) == as_value(self._defaults[key])
        if not isinstance(new, str):
            return False
        if old is None:
            return self._is_appended_token(name, key, json.loads(new))
        if not isinstance(old, str) or name not in (_CONFIG, _TOKEN_MAP):
            return False
        was, now = json.loads(old), json.loads(new)
        if name == _TOKEN_MAP and self._lists_added_tokens:  # other runtimes read only the names
            was, now = _names(was), _names(now)
            if as_value(was) == as_value(now):
                return True
        return key in _TOKEN_LISTS and self._is_extended_list(was, now)

    @cached_property
    def _lists_added_tokens(self) -> bool:
        """If both configs have this list, transformers ignores special_tokens_map.json."""
        configs = ((side.files or {}).get(_CONFIG, {}) for side in (self.before, self.after))
        return all(any(key.startswith("added_tokens_decoder") for key in keys) for keys in configs)

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """A class's defaults apply only if everything that names a class names the same one."""
        files = self.before.files or {}
        model, config = files.get("config.json", {}), files.get(_CONFIG, {})
        named = (
            model.get("model_type"),
            model.get("tokenizer_class"),
            config.get("tokenizer_class"),
        )
        classes = {re.sub(r'"|Tokenizer(Fast)?', "", str(name)).lower() for name in named if name}
        own = _CLASS_DEFAULTS.get(classes.pop()) if len(classes) == 1 else None
        return _DEFAULTS | (own | _SHARED_BY_THOSE_CLASSES if own else {})

    def _is_appended_token(self, name: str, key: str, value: Any) -> bool:
        section, _, index = key.partition(".")
        if name == "added_tokens.json":
            return self._is_new_token(key, value)
        if not isinstance(value, dict) or not value.keys() <= _TOKEN_KEYS:
            return False
        if not all(value[flag] is True for flag in value.keys() - {"content", "id"}):
            return False
        if (name, section) == ("tokenizer.json", "added_tokens"):
            return self._is_new_token(value.get("content"), value.get("id"))
        is_listed = (name, section) == (_CONFIG, "added_tokens_decoder") and index.isdecimal()
        if not (is_listed and self._lists_added_tokens):  # creating the list has other effects
            return False
        return self._is_new_token(value.get("content"), int(index), value)

    def _is_new_token(self, content: Any, index: Any, stated: Any = None) -> bool:
        """Whether it takes a new id, and is either measured by the other rules or a marker."""
        if not (isinstance(content, str) and isinstance(index, int)) or index < 0:
            return False
        own = self._added_to_the_file.get(content, {})
        is_measured = own.get("id") == index and not own.get("special")
        is_measured &= stated is None or stated | {"id": index} == own
        is_new = not self.before.has_ids(index, index) and content not in self.before.special
        return is_new and (is_measured or bool(_MARKER.fullmatch(content)))

    @cached_property
    def _added_to_the_file(self) -> dict[str, dict[str, Any]]:
        settings = (self.after.files or {}).get("tokenizer.json", {}).items()
        tokens = (json.loads(str(v)) for key, v in settings if key.startswith("added_tokens."))
        return {token["content"]: token for token in tokens}

    def _is_extended_list(self, old: Any, new: Any) -> bool:
        """Whether a list of special tokens only gained tokens that the candidate appended."""
        if not (isinstance(old, list) and isinstance(new, list)) or new[: len(old)] != old:
            return False
        ids = self.after.special | self.after.folder_tokens
        return all(
            isinstance(token, str)
            and _MARKER.fullmatch(token)
            and token not in self.before.folder_tokens
            and self._is_new_token(token, ids.get(token))
            for token in new[len(old) :]
        )

    def _data_file_differences(self) -> Iterator[tuple[str, str]]:
        before, after = self.before.data_files, self.after.data_files
        if before is None or after is None:
            return
        for name in sorted((before.keys() | after.keys()) - self._skipped):
            old, new = before.get(name), after.get(name)
            if not (old and new):
                yield name, f"{name} {'is gone' if old else 'is new'}"
            elif old != new and not self._is_appended_to(name, old, new):
                was, now = (f"{count:,} entries (digest {digest})" for count, digest in (old, new))
                yield name, f"{name} had {was} and now has {now}"

    def _is_appended_to(self, name: str, old: tuple[int, str], new: tuple[int, str]) -> bool:
        """Growth is only harmless if the measured file grew too, so that other rules see it."""
        has_grown = self.after.size > self.before.size or self.after.merges > self.before.merges
        if has_grown and (folder := self.candidate_folder()):
            with suppress(OSError):
                entries = entries_of(folder / name)
                kept, appended = entries[: old[0]], entries[old[0] :]
                is_same = (digest_of(kept), digest_of(entries)) == (old[1], new[1])
                return is_same and set(kept).isdisjoint(appended)
        return False


def _names(tokens: Any) -> Any:
    """A token, or a list of them, without the flags that transformers sometimes spells out."""
    if isinstance(tokens, list):
        return [_names(each) for each in tokens]
    return tokens.get("content", tokens) if isinstance(tokens, dict) else tokens


def _changed(old: Value | None, new: Value | None) -> str:
    """Both values. Long ones are quoted from just before their first difference."""
    texts = [_text(value) for value in (old, new) if value is not None]
    is_long = len(texts) == 2 and max(map(len, texts)) > _EXCERPT
    start = max(0, first_difference(*texts) - _EXCERPT // 4) if is_long else 0
    was, now = ("not set" if value is None else _excerpt(value, start) for value in (old, new))
    return f"was {was} and is now {now}"


def _excerpt(value: Value, start: int = 0) -> str:
    text = _text(value)
    return "…" * bool(start) + text[start : start + _EXCERPT] + "…" * bool(text[start + _EXCERPT :])


def _text(value: Value) -> str:
    return value if isinstance(value, str) else as_value("\n".join(value))
