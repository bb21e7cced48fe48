"""Whether the programs that people deploy give a repaired tokenizer's ids."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice, product
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tokfair.backends import Tokenizer, locate
from tokfair.backends import tokenizers_api as api
from tokfair.backends.gguf import tokenizer as gguf
from tokfair.backends.gguf.metadata import ADDED, CONTROL, NORMAL, UNKNOWN
from tokfair.backends.huggingface import HuggingFace
from tokfair.backends.pretokenizer import split_by
from tokfair.core.config import TokenizerSpec
from tokfair.core.errors import InputError, describe
from tokfair.core.folders import scratch_folder
from tokfair.features.repair.data import RepairData
from tokfair.features.repair.model_files import MODEL_CONFIG, ModelFiles
from tokfair.sources import catalog
from tokfair.vocabulary.editable import EditableVocabulary, Family

_SAMPLE_SEGMENTS = 2000  # of all languages together
_LOAD_AS_WRITTEN = "Load it with PreTrainedTokenizerFast.from_pretrained instead."


@dataclass(frozen=True)
class Runtime:
    runtime: str
    status: Literal["same ids", "will differ", "not checked"]
    detail: str


def converter_probe() -> str:
    """The text by whose ids llama.cpp's converter recognises a tokenizer."""
    return str(catalog.read("runtimes")["llama_cpp"]["probe"])


def pre_tokenizer_name(tokenizer: Tokenizer, vocabulary: EditableVocabulary) -> str | None:
    """The name that llama.cpp's converter gives this tokenizer, if it knows it."""
    names: dict[str, str] = catalog.read("runtimes")["llama_cpp"]["pre_tokenizers"]
    ids = list(tokenizer.encode([converter_probe()]).rows()[0])
    # The converter also hashes the special tokens that the model's class puts around a text.
    ends = [[], *([index] for index in vocabulary.special_ids[:8])]
    lists = (str(first + ids + last) for last, first in product(ends, ends))
    hashes = (hashlib.sha256(each.encode()).hexdigest() for each in lists)
    return next((names[each] for each in hashes if each in names), None)


class RuntimeChecks:
    """Compares each runtime with the written tokenizer.json, on a sample of the held-out text."""

    def __init__(
        self,
        folder: Path,
        tokenizer: HuggingFace,
        vocabulary: EditableVocabulary,
        data: RepairData,
        *,
        is_lifted: bool,
    ) -> None:
        self._folder, self._tokenizer = folder, tokenizer
        self._vocabulary, self._is_lifted = vocabulary, is_lifted
        # tokfair counts a special token's name as ordinary text, and runtimes by default do not.
        special = [vocabulary.entries[index] for index in vocabulary.special_ids]
        share = max(1, _SAMPLE_SEGMENTS // len(data.held_out))
        texts = (text for each in data.held_out.values() for text in islice(each, share) if text)
        self._texts = [text for text in texts if not any(name in text for name in special)]

    def run(self, base: Tokenizer, model: ModelFiles) -> list[Runtime]:
        return [self._transformers(model), self._own_library(), self._llama_cpp(base)]

    def _transformers(self, model: ModelFiles) -> Runtime:
        name, forced = "transformers", catalog.read("runtimes")["transformers"]["forced_pattern"]
        if self._is_lifted and model.model_type in forced:
            return Runtime(
                name,
                "will differ",
                f"Beside a config.json with model_type {model.model_type}, AutoTokenizer of "
                f"transformers 5 restores the old split pattern. {_LOAD_AS_WRITTEN} If your server "
                "cannot do that, repair without --lift-floor.",
            )
        caution = ""
        if self._is_lifted and not model.model_type:
            caution = (
                f" Beside a config.json with model_type {' or '.join(forced)}, AutoTokenizer "
                f"would restore the old split pattern. {_LOAD_AS_WRITTEN}"
            )
        if not find_spec("transformers"):
            return Runtime(name, "not checked", f"transformers is not installed.{caution}")

        try:
            rows = self._auto_tokenizer_ids(model)
        except Exception as error:  # noqa: BLE001  (each of its classes fails in its own way)
            cause = f"AutoTokenizer could not load it ({describe(error)})."
            return Runtime(name, "not checked", cause + caution)
        beside = "with" if MODEL_CONFIG in model.contents else "without"
        how = f"AutoTokenizer, {beside} the model's config.json,"
        found = self._compare(name, how, rows, _LOAD_AS_WRITTEN)
        return Runtime(name, found.status, found.detail + caution)

    def _auto_tokenizer_ids(self, model: ModelFiles) -> Any:
        from transformers import AutoTokenizer

        with scratch_folder() as copy:
            shutil.copytree(self._folder, copy, dirs_exist_ok=True)
            if MODEL_CONFIG in model.contents:
                (copy / MODEL_CONFIG).write_bytes(model.contents[MODEL_CONFIG])
            loaded = AutoTokenizer.from_pretrained(copy, trust_remote_code=False)
            return loaded(self._texts, add_special_tokens=False, verbose=False)["input_ids"]

    def _own_library(self) -> Runtime:
        advice = "Use tokenizer.json, which the figures are for."
        if (file := self._folder / "tokenizer.model").exists():
            rows = SentencePieceProcessor(model_proto=file.read_bytes()).encode(self._texts)
            return self._compare("sentencepiece", file.name, rows, advice)
        for name in ("tokenizer.tiktoken", "tekken.json"):
            if (file := self._folder / name).exists():
                ranks = locate(TokenizerSpec(source=str(file))).load()
                return self._compare("tiktoken", name, ranks.encode(self._texts).rows(), advice)
        library = "tiktoken" if self._vocabulary.family is Family.BYTE_BPE else "sentencepiece"
        return Runtime(library, "not checked", "The base has no file for it, so none was written.")

    def _llama_cpp(self, base: Tokenizer) -> Runtime:
        name, family = "llama.cpp", self._vocabulary.family
        if family in (Family.FALLBACK_BPE, Family.UNIGRAM):
            return self._llama_cpp_from_scores()
        base_name = pre_tokenizer_name(base, self._vocabulary)
        if base_name and base_name != pre_tokenizer_name(self._tokenizer, self._vocabulary):
            return Runtime(
                name,
                "will differ",
                "The converter's probe text has new ids, so it will refuse this tokenizer. Add the "
                f"hash that it prints to its get_vocab_base_pre, under the name {base_name}."
                + (f" {self._advice_after_lifting()}" if self._is_lifted else ""),
            )
        if self._is_lifted:
            cause = "A GGUF file holds only a pattern's name, so it will get the old split pattern."
            return Runtime(name, "will differ", f"{cause} {self._advice_after_lifting()}")
        if not base_name:
            return Runtime(name, "not checked", "Its converter is not known to accept the base.")
        converts = f"It converts to GGUF like its base, as {base_name}."
        if family is Family.WORDPIECE:
            return Runtime(name, "not checked", f"{converts} llama.cpp has its own WordPiece.")
        try:
            rows = self._as_gguf_bpe(base_name).encode(self._texts).rows()
        except InputError:
            return Runtime(name, "not checked", f"{converts} tokfair cannot run that pattern.")
        advice = self._nfc_advice() or "Compare the GGUF file with `tokfair check`."
        found = self._compare(name, "tokfair's GGUF reader", rows, advice)
        return Runtime(name, found.status, f"{converts} {found.detail}")

    def _llama_cpp_from_scores(self) -> Runtime:
        name, file = "llama.cpp", self._folder / "tokenizer.model"
        if not file.exists():
            advice = "If the model's folder has a tokenizer.model, give -t that folder."
            return Runtime(name, "not checked", f"Its converter reads tokenizer.model. {advice}")
        proto = ModelProto.FromString(file.read_bytes())
        rules = proto.normalizer_spec
        kinds = [piece.type for piece in proto.pieces]  # GGUF uses the same numbers
        keys = {
            "model": "llama" if self._vocabulary.has_merges else "t5",
            "tokens": [piece.piece for piece in proto.pieces],
            "scores": [piece.score for piece in proto.pieces],
            "token_type": kinds,
            "unknown_token_id": kinds.index(UNKNOWN),
            "add_space_prefix": rules.add_dummy_prefix,
            "remove_extra_whitespaces": rules.remove_extra_whitespaces,
            "precompiled_charsmap": rules.precompiled_charsmap,
        }
        rows = _gguf_tokenizer(keys).encode(self._texts).rows()
        how = "Converted from the new tokenizer.model, tokfair's GGUF reader"
        return self._compare(name, how, rows, "Compare the GGUF file with `tokfair check`.")

    def _advice_after_lifting(self) -> str:
        """Name the pre-tokenizer of llama.cpp that comes closest to the lifted pattern."""
        texts = [normalize("NFC", t) for t in self._texts] if self._nfc_advice() else self._texts
        expected = self._tokenizer.encode(texts).rows()
        steps = api.steps(self._vocabulary.spec.get("pre_tokenizer"))
        is_exact = split_by(catalog.patterns()["qwen35"]) in steps
        names = ["qwen35"] if is_exact else catalog.read("runtimes")["llama_cpp"]["keep_marks"]
        counts = {n: _differing(self._as_gguf_bpe(n).encode(texts).rows(), expected) for n in names}
        best = min(counts, key=counts.__getitem__)
        advice = (
            f"After converting, run `gguf-new-metadata --pre-tokenizer {best} OLD.gguf NEW.gguf`. "
            f"tokfair's GGUF reader then gave other ids on {counts[best]:,} of {len(texts):,} "
            "held-out segments."
        )
        if not is_exact:
            advice += (
                " That pattern is only similar, and can change English and source code. For the "
                "same ids, repair without --lift-floor."
            )
        return f"{advice} {self._nfc_advice()}".strip()

    def _nfc_advice(self) -> str:
        advice = "llama.cpp does not apply NFC, for the base either: normalise the text first."
        return advice if self._vocabulary.spelling.step("NFC") else ""

    def _as_gguf_bpe(self, pre_tokenizer: str) -> Tokenizer:
        entries = self._tokenizer.entries
        added = self._tokenizer.settings["added_tokens"]
        kinds = {t["content"]: CONTROL if t.get("special") else ADDED for t in added}
        tokens = sorted(entries, key=entries.__getitem__)
        keys = {
            "model": "gpt2",
            "pre": pre_tokenizer,
            "tokens": tokens,
            "token_type": [kinds.get(token, NORMAL) for token in tokens],
            "merges": list(self._tokenizer.merges),
        }
        return _gguf_tokenizer(keys)

    def _compare(self, name: str, how: str, rows: Sequence[Sequence[int]], advice: str) -> Runtime:
        total = f"{len(self._texts):,} held-out segments"
        if not self._texts:
            return Runtime(name, "not checked", "Every held-out segment holds a special token.")
        if count := _differing(rows, self._tokenizer.encode(self._texts).rows()):
            detail = f"{how} gave other ids on {count:,} of {total}. {advice}"
            return Runtime(name, "will differ", detail)
        return Runtime(name, "same ids", f"{how} agreed on {total}.")


def _gguf_tokenizer(keys: dict[str, Any]) -> Tokenizer:
    vocabulary = gguf.GgufVocabulary(keys)
    return gguf.Gguf(vocabulary, gguf.MODELS[keys["model"]](vocabulary))


def _differing(rows: Sequence[Sequence[int]], expected: Sequence[Sequence[int]]) -> int:
    return sum(list(a) != list(b) for a, b in zip(rows, expected, strict=True))
