"""Read a model's folder, check that a repair fits it, and write the adapted copy.

The weight files are edited directly and not saved through transformers. That keeps every tensor's
name, dtype and bits, and keeps the config readable by whatever could read the base's.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import psutil
import torch
from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast
from transformers.utils import logging

from tokfair.backends.files import parse_json
from tokfair.core.errors import InputError, UnavailableError, describe
from tokfair.core.files import sha256, user_path
from tokfair.features.adapt.data import RepairFolder
from tokfair.features.adapt.rows import vocabulary_weights

_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_COPIED_FROM_MODEL = (
    "generation_config.json",
    "chat_template.*",
    "additional_chat_templates/*.jinja",
    "special_tokens_map.json",
    "added_tokens.json",
    "*processor_config.json",
    "LICENSE*",
    "NOTICE*",
)
_COPIED_FROM_REPAIR = ("tokenizer.json", "tokenizer.model", "training_text.bin")
_TOKENIZER_FILES = ("tokenizer*.json", "vocab.json", "merges.txt", "*.model")
_PROBE = "It's 12:45, and the quick brown fox hasn't paid $1,234.50 (yet)."
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class ModelFolder:
    name: str  # as the user gave it
    path: Path
    repo: str | None = None  # on the Hub, from where the weights are fetched when they are needed
    offline: bool = False

    @classmethod
    def locate(cls, given: object, *, offline: bool = False) -> Self:
        if not isinstance(given, str | os.PathLike):
            raise InputError("`model` must be a folder or a name on the Hub, not an object.")
        name = os.fspath(given)
        if user_path(name).is_dir():
            return cls(name, user_path(name))
        if user_path(name).exists() or not isinstance(given, str) or name[:1] in "./~":
            raise InputError(f"{name} is not a folder. Give the model's folder, or ORG/REPO.")
        repo, _, revision = name.removeprefix("hf:").partition("@")
        small = ["config.json", _INDEX, *_TOKENIZER_FILES, *_COPIED_FROM_MODEL]
        return cls(name, _download(repo, revision or None, small, offline), repo, offline)

    @cached_property
    def config(self) -> Any:
        if not (self.path / "config.json").is_file():
            raise InputError(f"{self.name} has no config.json, so it is not a transformers model.")
        with self._reading():
            config = AutoConfig.from_pretrained(self.path, trust_remote_code=False)
        if getattr(config, "quantization_config", None):
            raise InputError(f"{self.name} is quantised. Adapt the original, then quantise that.")
        return config

    @cached_property
    def tokenizer(self) -> Any:
        with self._reading():
            return AutoTokenizer.from_pretrained(self.path, trust_remote_code=False)

    @cached_property
    def weight_files(self) -> list[str]:
        index = self._json(_INDEX) if not (self.path / _WEIGHTS).is_file() else {}
        names = sorted({*index.get("weight_map", {}).values()}) or [_WEIGHTS]
        if self.repo:
            _download(self.repo, self.path.name, names, self.offline)
        for name in names:
            if Path(name).name != name or not (self.path / name).is_file():
                raise InputError(f"{self.name} has no {name}. The weights must be in safetensors.")
        return names

    @cached_property
    def digest(self) -> str:
        digests = (sha256(self.path / name) for name in self.weight_files)
        return hashlib.sha256(" ".join(digests).encode()).hexdigest()

    def load(self) -> Any:
        """The frozen model, on a GPU if there is one."""
        device = "cuda" if torch.cuda.is_available() else "cpu"
        is_bfloat16 = self.config.dtype == torch.bfloat16 and _is_quick_at_bfloat16(device)
        dtype = torch.bfloat16 if is_bfloat16 else torch.float32
        with self._reading(), torch.device("meta"):
            empty = AutoModelForCausalLM.from_config(self.config, trust_remote_code=False)
        self._check_memory(empty.num_parameters() * dtype.itemsize, device)
        _ = self.weight_files  # downloaded only now that the model is known to fit
        with self._reading():
            model, report = AutoModelForCausalLM.from_pretrained(
                self.path,
                dtype=dtype,
                attn_implementation="eager",  # on a CPU, its backward pass is the quickest
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := report["missing_keys"]:
            raise InputError(
                f"{self.name} is not a complete causal language model: it has no {min(missing)}."
            )
        return model.to(device).eval().requires_grad_(False)

    def stored_names(self, model: Any) -> dict[str, str]:
        """For each stored tensor with a row per token: "input", "output" or "bias".

        They are found by their values, since transformers renames some tensors as it loads them.
        """
        weights, roles = vocabulary_weights(model), {}
        names = {id(weight): name for name, weight in model.named_parameters()}
        shapes = [list(weight.shape) for weight in weights.values()]
        for file in self.weight_files:
            with safe_open(self.path / file, "pt") as stored:
                keys = stored.keys()
                for key in (key for key in keys if stored.get_slice(key).get_shape() in shapes):
                    tensor = stored.get_tensor(key)
                    equal = [r for r, w in weights.items() if torch.equal(tensor.to(w), w)]
                    if equal:  # if untied matrices are equal, the name decides
                        named = (role for role in equal if names[id(weights[role])].endswith(key))
                        roles[key] = next(named, equal[-1])
        if absent := weights.keys() - roles.values():
            raise InputError(f"Cannot find the {min(absent)} embeddings among {self.name}'s files.")
        return roles

    def write_tokenizer(self, repair: RepairFolder, folder: Path) -> None:
        """The repair's vocabulary with this model's own special tokens and chat template."""
        _copy(self.path, ("config.json", *_COPIED_FROM_MODEL), folder)
        _copy(repair.path, _COPIED_FROM_REPAIR, folder)
        name = "tokenizer_config.json"
        # The tokenizer's class may change, so what the old class assumed is written out.
        assumed = ("model_input_names", "padding_side", "clean_up_tokenization_spaces")
        config = {key: getattr(self.tokenizer, key) for key in assumed}
        config |= self.tokenizer.special_tokens_map | self._json(name)
        for key in ("auto_map", "tokenizer_file", "vocab_file", "merges_file", "vocab_size"):
            config.pop(key, None)
        repaired = parse_json((repair.path / name).read_bytes(), repair.path / name)
        config["tokenizer_class"] = repaired.get("tokenizer_class", "PreTrainedTokenizerFast")
        _write_json(folder / name, config)

    def write_weights(
        self, roles: Mapping[str, str], rows: Mapping[str, torch.Tensor], first: int, folder: Path
    ) -> None:
        """Put `rows` at `first` and onwards. A matrix grows only if it has too few spare rows."""
        size = added_values = added_bytes = 0
        for file in self.weight_files:
            with safe_open(self.path / file, "pt") as stored:
                keys, metadata = stored.keys(), stored.metadata()
                if not roles.keys() & keys:
                    shutil.copyfile(self.path / file, folder / file)
                    continue
                tensors = {key: stored.get_tensor(key) for key in keys}
            for key in roles.keys() & keys:
                old, new = tensors[key], rows[roles[key]]
                tensors[key] = torch.cat([old[:first], new.to(old), old[first + len(new) :]])
                size = len(tensors[key])
                added_values += tensors[key].numel() - old.numel()
                added_bytes += tensors[key].nbytes - old.nbytes
            save_file(tensors, folder / file, metadata)
            shutil.copymode(folder / "config.json", folder / file)  # safetensors makes it private

        config = self._json("config.json")
        for section in (config, config.get("text_config")):
            if section and ("vocab_size" in section or "text_config" not in section):
                section["vocab_size"] = size
        _write_json(folder / "config.json", config)
        if self.weight_files != [_WEIGHTS]:
            index = self._json(_INDEX)
            totals = index.get("metadata", {})
            for key, added in (("total_size", added_bytes), ("total_parameters", added_values)):
                if key in totals:
                    totals[key] += added
            _write_json(folder / _INDEX, index)

    def _check_memory(self, weight_bytes: int, device: str) -> None:
        needed = weight_bytes * 1.25 + 5e8  # an allowance for activations, logits and the new rows
        free = {"memory": psutil.virtual_memory().available}
        with suppress(OSError, ValueError):  # no container, or one without a limit
            free["memory"] = min(free["memory"], int(_CONTAINER_LIMIT.read_text()))
        if device == "cuda":
            free["GPU memory"] = torch.cuda.mem_get_info()[0]
        for kind, available in free.items():
            if needed > available:
                raise InputError(
                    f"{self.name} needs about {needed / 1e9:,.1f} GB of {kind}, and "
                    f"{available / 1e9:,.1f} GB is free. Use a smaller model or a larger machine."
                )

    def _json(self, name: str) -> dict[str, Any]:
        path = self.path / name
        return dict(parse_json(path.read_bytes(), path)) if path.is_file() else {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        had_bars = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()  # transformers draws them even into a log
        try:
            yield
        except Exception as error:  # noqa: BLE001  (transformers raises many kinds)
            raise InputError(
                f"transformers cannot load {self.name} as a causal language model without remote "
                f"code ({describe(error)})."
            ) from None
        finally:
            if had_bars:
                logging.enable_progress_bar()


def check_tokenizers(
    base: ModelFolder, adapted: ModelFolder, repair: RepairFolder, texts: Sequence[str]
) -> None:
    """Refuse unless the repair extends the base, and AutoTokenizer loads it as it was written."""
    old, new = base.tokenizer, adapted.tokenizer
    try:
        intended = PreTrainedTokenizerFast(tokenizer_file=str(repair.path / "tokenizer.json"))
    except Exception as error:  # noqa: BLE001  (the library raises a bare Exception)
        raise InputError(f"Cannot read the repair's tokenizer.json ({describe(error)}).") from None
    vocabulary = intended.get_vocab()
    if max(vocabulary.values()) + 1 != repair.end:
        raise InputError(f"added.csv and tokenizer.json in {repair.path} are of different repairs.")

    wrong_base = f"{repair.path} is not a repair of {base.name}'s tokenizer"
    advice = f"Run `tokfair repair -t {'hf:' + base.repo if base.repo else base.name}`."
    kept = {(token, index) for token, index in vocabulary.items() if index < repair.first_id}
    if different := kept ^ old.get_vocab().items():
        index = min(index for _, index in different)
        raise InputError(f"{wrong_base}: they differ at id {index:,}. {advice}")

    texts = [_PROBE, *texts]
    wanted, loaded = (
        each(texts, add_special_tokens=False, verbose=False).input_ids for each in (intended, new)
    )
    if changed := sum(ids != own for ids, own in zip(loaded, wanted, strict=True)):
        raise InputError(
            f"transformers loads the tokenizer of a {base.config.model_type} model with "
            f"{type(new).__name__}, which gives other ids than the repair on {changed:,} of "
            f"{len(texts):,} texts. If the repair used --lift-floor, repeat it without that flag."
        )

    # With equal vocabularies, the merges, the splitting or the added special tokens may differ.
    for text, ids in zip(texts, wanted, strict=True):
        is_untouched = text.isascii() and max(ids, default=0) < repair.first_id
        if is_untouched and old.encode(text, verbose=False) != new.encode(text, verbose=False):
            raise InputError(f"{wrong_base}: they encode {text[:40]!r} differently. {advice}")


def _download(repo: str, revision: str | None, files: list[str], offline: bool) -> Path:
    """Into the Hub's usual cache, where the user may have the model already."""
    try:
        folder = snapshot_download(
            repo, revision=revision, allow_patterns=files, local_files_only=offline
        )
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"{repo} is not a folder, and could not be fetched from the Hub ({describe(error)}). "
            "Check the name; a gated or private model needs HF_TOKEN."
        ) from None
    return Path(folder)


def _is_quick_at_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _copy(source: Path, patterns: Sequence[str], folder: Path) -> None:
    for file in (file for pattern in patterns for file in source.glob(pattern) if file.is_file()):
        target = folder / file.relative_to(source)
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, target)


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
