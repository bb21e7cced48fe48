"""The config files beside a tokenizer, so that transformers loads a repair like its base."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from google.protobuf.message import DecodeError

from tokfair.backends import Source
from tokfair.backends import tokenizers_api as api
from tokfair.backends.files import parse_json
from tokfair.backends.model_folder import MAIN_FILES, ROLES, content_of, numbered_tokens
from tokfair.core.errors import InputError, UnavailableError
from tokfair.core.files import user_path
from tokfair.core.folders import scratch_folder
from tokfair.sources import catalog, hub
from tokfair.vocabulary.editable import EditableVocabulary, Family, NewToken, cannot_repair
from tokfair.vocabulary.formats import sentencepiece_file

TOKENIZER_CONFIG, MODEL_CONFIG = "tokenizer_config.json", "config.json"
SPECIAL_TOKENS, ADDED_TOKENS = "special_tokens_map.json", "added_tokens.json"

_TEMPLATES = ("chat_template.jinja", "chat_template.json")
_NAMES = (TOKENIZER_CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, *_TEMPLATES)
_PIECE_MODELS = ("tokenizer.model", "spiece.model")  # which llama.cpp prefers to tokenizer.json
_GENERIC_CLASS = "PreTrainedTokenizerFast"  # a model's own class would restore its own pattern
# These classes keep a SentencePiece model's own ids. XLM-R's and others shift them.
_KEEPS_IDS = re.compile(r"((Code)?Llama|Gemma|M?T5|PreTrained)Tokenizer(Fast)?|TokenizersBackend|")
_T5_EXTRA_IDS = 100  # unless its config gives another number
# The roles that transformers' classes assume where a config is silent, by class or model type.
_CLASS_ROLES = {
    "gpt2": "bos=<|endoftext|> eos=<|endoftext|> unk=<|endoftext|>",
    "gptneox": "bos=<|endoftext|> eos=<|endoftext|> unk=<|endoftext|> pad=<|padding|>",
    "qwen[23].*": "eos=<|endoftext|> unk=<|endoftext|> pad=<|endoftext|>",
    "(code)?llama": "bos=<s> eos=</s> unk=<unk>",
    "gemma.*": "bos=<bos> eos=<eos> unk=<unk> pad=<pad> mask=<mask>",
    "m?t5": "eos=</s> unk=<unk> pad=<pad>",
    "(distil)?bert|electra": "unk=[UNK] sep=[SEP] pad=[PAD] cls=[CLS] mask=[MASK]",
    "(xlm)?roberta|bart": "bos=<s> eos=</s> sep=</s> cls=<s> unk=<unk> pad=<pad> mask=<mask>",
}


@dataclass(frozen=True)
class ModelFiles:
    contents: Mapping[str, bytes]  # by file name

    @classmethod
    def find(
        cls, source: Source, given: str, family: Family, notes: list[str], *, offline: bool
    ) -> Self:
        """From a transformers object, the base's folder, or its repository on the Hub."""
        has_pieces = family in (Family.FALLBACK_BPE, Family.UNIGRAM)
        names = [
            *_NAMES,
            *(_PIECE_MODELS if has_pieces and source.backend != "sentencepiece" else ()),
        ]
        if source.save_config:
            with scratch_folder() as folder:
                source.save_config(folder)
                return cls(_read_folder(folder, names))
        if user_path(given).exists():
            is_model_folder = user_path(given).is_dir() or source.files[0].name in MAIN_FILES
            return cls(_read_folder(source.files[0].parent, names) if is_model_folder else {})
        return cls(_download(source, given, names, notes, offline=offline))

    @property
    def width(self) -> int | None:
        """The width of the model's embeddings."""
        return self._model_setting("embedding_size", "hidden_size", "n_embd", "d_model", "dim")

    @property
    def rows(self) -> int | None:
        """The number of the model's embeddings, which may be padded beyond its vocabulary."""
        return self._model_setting("vocab_size")

    @property
    def model_type(self) -> str:
        return str(self._json(MODEL_CONFIG).get("model_type") or "")

    def apply_to(self, vocabulary: EditableVocabulary, backend: str) -> None:
        """Add what only the config says: its own tokens, and the ids that go around a text."""
        config, name = self._settings, self._class_name
        if backend == "sentencepiece" and not _KEEPS_IDS.fullmatch(name):
            raise cannot_repair(
                f"its class, {name}, may renumber the pieces. Repair its tokenizer.json"
            )
        if backend in ("ranks", "tekken"):  # these number their special tokens themselves
            return
        is_t5 = backend == "sentencepiece" and "T5" in name
        extra = range(config.get("extra_ids", _T5_EXTRA_IDS) if is_t5 else 0)
        tokens = [{"content": f"<extra_id_{n}>", "special": True} for n in reversed(extra)]
        named = {text: {"content": text, "special": True} for text in _named_tokens(config)}
        listed = numbered_tokens(config, self._json(ADDED_TOKENS)).values()
        tokens += (token | named.get(token["content"], {}) for token in listed)
        vocabulary.reserve([*tokens, *named.values()])
        if backend in ("sentencepiece", "vocab_files"):
            stated = {
                r: content_of(config[f"{r}_token"]) for r in ROLES if config.get(f"{r}_token")
            }
            roles = self._default_roles(vocabulary) | stated
            with_ids = {role: [token, vocabulary.ids[token]] for role, token in roles.items()}
            vocabulary.spec["post_processor"] = _post_processor(name, config, with_ids)

    def class_notes(self, vocabulary: EditableVocabulary) -> list[str]:
        """Whether the base's class has to go, because it would ignore a part of the file."""
        steps = [step["type"] for step in api.steps(vocabulary.spec.get("pre_tokenizer"))]
        if not self._class_name.startswith("GPT2") or steps in ([], ["ByteLevel"]):
            return []
        return [
            f"In transformers 5, {self._class_name} ignores the pre-tokenizer in tokenizer.json, "
            f"for the base too. The repair's config names {_GENERIC_CLASS}, which follows the file."
        ]

    def for_repair(
        self, vocabulary: EditableVocabulary, tokens: Sequence[NewToken], *, is_lifted: bool
    ) -> dict[str, bytes]:
        """The files to write beside the repaired tokenizer.json."""
        config, roles = self._json(TOKENIZER_CONFIG), vocabulary.roles
        has_own_class = config.get("tokenizer_class") and "auto_map" not in config
        if is_lifted or not has_own_class or self.class_notes(vocabulary):
            for key in ("auto_map", "tokenizer_file", "vocab_file", "merges_file"):
                config.pop(key, None)
            config["tokenizer_class"] = _GENERIC_CLASS
            roles = self._default_roles(vocabulary)
            type_ids = ["token_type_ids"] * (vocabulary.family is Family.WORDPIECE)
            config.setdefault("model_input_names", ["input_ids", *type_ids, "attention_mask"])
        stated = self._settings
        config |= {f"{r}_token": token for r, token in roles.items() if f"{r}_token" not in stated}
        skipped = (MODEL_CONFIG, *_PIECE_MODELS)
        copied = {name: each for name, each in self.contents.items() if name not in skipped}
        if name := next(filter(self.contents.__contains__, _PIECE_MODELS), None):
            try:
                copied |= sentencepiece_file(self.contents[name], vocabulary, tokens)
            except DecodeError:
                raise InputError(
                    f"The base's {name} is not a SentencePiece model. If it is a Git LFS pointer, "
                    "run `git lfs pull`; otherwise move it away."
                ) from None
        return copied | {
            TOKENIZER_CONFIG: json.dumps(config, indent=2, ensure_ascii=False).encode()
        }

    @property
    def _settings(self) -> dict[str, Any]:
        return self._json(SPECIAL_TOKENS) | self._json(TOKENIZER_CONFIG)

    @property
    def _class_name(self) -> str:
        names = (each.get("tokenizer_class") for each in (self._settings, self._json(MODEL_CONFIG)))
        return str(next(filter(None, names), ""))

    def _default_roles(self, vocabulary: EditableVocabulary) -> dict[str, str]:
        """The roles that the base had without stating them: from its own file, or its class."""
        name = re.sub("tokenizer(fast)?|[-_]", "", (self._class_name or self.model_type).lower())
        defaults = next((each for key, each in _CLASS_ROLES.items() if re.fullmatch(key, name)), "")
        roles = dict(pair.split("=") for pair in defaults.split())
        if not (defaults or self._class_name):  # an unknown model type, whose config has the ids
            ids = {role: self._json(MODEL_CONFIG).get(f"{role}_token_id") for role in ROLES}
            special = vocabulary.special_ids
            roles = {role: vocabulary.entries[n] for role, n in ids.items() if n in special}
        return {r: token for r, token in roles.items() if token in vocabulary.ids} | {
            **vocabulary.roles
        }

    def _model_setting(self, *names: str) -> int | None:
        config = self._json(MODEL_CONFIG)
        values = map((config.get("text_config") or config).get, names)
        return next((value for value in values if isinstance(value, int)), None)

    def _json(self, name: str) -> dict[str, Any]:
        return dict(parse_json(self.contents[name], Path(name))) if name in self.contents else {}


def _read_folder(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    files = [*map(folder.joinpath, names), *folder.glob("additional_chat_templates/*.jinja")]
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in files if f.is_file()}


def _download(
    source: Source, given: str, names: Sequence[str], notes: list[str], *, offline: bool
) -> dict[str, bytes]:
    entry = catalog.tokenizers().get(source.name or "")
    repo = given[3:].partition("@")[0] if given.startswith("hf:") else entry and entry.hub
    if not repo or source.backend == "ranks":
        return {}
    found, is_complete = {}, True
    for name in names:
        try:
            found[name] = hub.file(repo, name, source.revision, offline=offline)
        except UnavailableError as error:
            # Some mirrors answer a missing file with a bare 404.
            is_complete &= isinstance(error, hub.UnreachableError) and error.status == 404
    if not (is_complete and found.get(TOKENIZER_CONFIG)):
        notes.append(
            f"Some config files of hf:{repo} could not be downloaded, so a chat template may be "
            "missing. To keep it, give -t the model's folder."
        )
    elif not given.startswith("hf:"):
        notes.append(
            f"The config, the chat template and the width are those of hf:{repo}. For another "
            "model with this vocabulary, give -t its folder or hf:ORG/REPO."
        )
    return {name: path.read_bytes() for name, path in found.items() if path}


def _named_tokens(config: Mapping[str, Any]) -> Iterator[str]:
    """The config's special tokens, in the order in which transformers adds missing ones."""
    named = [config.get(f"{role}_token") for role in ROLES]
    for key in ("additional_special_tokens", "extra_special_tokens"):
        more = config.get(key) or ()
        named += more.values() if isinstance(more, dict) else more
    return filter(None, map(content_of, named))


def _post_processor(
    name: str, config: Mapping[str, Any], roles: Mapping[str, list[Any]]
) -> api.Spec | None:
    """What the class `name` puts around a text. `roles` has each role's token and id."""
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
