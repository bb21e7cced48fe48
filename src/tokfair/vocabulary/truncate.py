"""Cut a BPE vocabulary back to an earlier stage of its training.

A cut to N entries keeps the alphabet and the special and added tokens with ids below N, and fills
the rest with the earliest merges. If ids are in merge order, it keeps ids 0 to N-1.
"""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from tokfair.backends import Source, vocab_files
from tokfair.backends.files import from_files, parse_json
from tokfair.backends.ranks import Ranks
from tokfair.backends.sentencepiece import SentencePiece
from tokfair.backends.tokenizers_api import Spec
from tokfair.core.errors import InputError

_BYTE_ENTRY = re.compile(r"<0x[0-9A-Fa-f]{2}>")


@dataclass(frozen=True)
class Vocabulary:
    """Each id is in one of `alphabet`, `merged` and `others`."""

    alphabet: Sequence[int]
    merged: Sequence[int]  # earliest first
    others: Sequence[int]
    backend: str
    file_of: Callable[[list[int]], bytes]  # the file with only these ids, renumbered from 0
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.alphabet) + len(self.merged) + len(self.others)

    @property
    def smallest(self) -> int:
        least = len(self.alphabet)
        for index in sorted(self.others):
            least += index < least
        return least

    def cut(self, size: int, path: Path) -> Source:
        kept = [*self.alphabet, *(i for i in self.others if i < size or size >= self.size)]
        kept += self.merged[: size - len(kept)]
        path.write_bytes(self.file_of(sorted(kept)))
        return from_files(self.backend, path, options=self.options)


def vocabulary_of(source: Source) -> Vocabulary:
    if source.backend == "sentencepiece":
        return _sentencepiece(cast(SentencePiece, source.load()).model)
    if source.backend == "huggingface" and source.files:
        return _tokenizer_json(parse_json(source.read(), source.files[0]))
    if source.backend == "vocab_files" and source.files[1:]:
        return _tokenizer_json(vocab_files.byte_level_spec(source))
    if source.backend in ("ranks", "tekken") and isinstance(ranks := source.load(), Ranks):
        return _ranks(ranks)
    raise InputError(
        "Only a rank file, a BPE tokenizer.json, a vocab.json with merges or a SentencePiece BPE "
        "model can be cut."
    )


def _not_bpe(kind: str) -> InputError:
    return InputError(
        f"It is a {kind} model, and only BPE has an order in which entries were added. "
        "`tokfair train` makes a vocabulary of any size."
    )


def _ranks(tokenizer: Ranks) -> Vocabulary:
    pieces = {rank: piece for piece, rank in tokenizer.ranks.items()}

    def file_of(ids: list[int]) -> bytes:
        kept = (pieces[index] for index in ids if index in pieces)
        return b"".join(b"%b %d\n" % (base64.b64encode(p), rank) for rank, p in enumerate(kept))

    return Vocabulary(
        [rank for rank, piece in pieces.items() if len(piece) == 1],
        sorted(rank for rank, piece in pieces.items() if len(piece) > 1),
        [index for index in range(max(pieces)) if index not in pieces],  # the ids of special tokens
        "ranks",
        file_of,
        {"pattern": tokenizer.pattern, "normalize": tokenizer.normalize},
    )


def _sentencepiece(content: bytes) -> Vocabulary:
    model = ModelProto.FromString(content)
    if (kind := TrainerSpec.ModelType.Name(model.trainer_spec.model_type)) != "BPE":
        raise _not_bpe(kind.title())
    pieces = list(model.pieces)
    alphabet: list[int] = []
    merged: list[int] = []
    others: list[int] = []
    for index, piece in enumerate(pieces):
        if piece.type == piece.NORMAL:
            (merged if len(piece.piece) > 1 else alphabet).append(index)
        else:
            (alphabet if piece.type in (piece.UNKNOWN, piece.BYTE) else others).append(index)
    merged.sort(key=lambda index: -pieces[index].score)

    def file_of(ids: list[int]) -> bytes:
        smaller = ModelProto.FromString(content)
        smaller.ClearField("pieces")
        if hasattr(smaller, "self_test_data"):  # older versions check the whole model's output
            smaller.ClearField("self_test_data")
        smaller.pieces.extend(pieces[index] for index in ids)
        return bytes(smaller.SerializeToString())

    return Vocabulary(alphabet, merged, others, "sentencepiece", file_of)


def _tokenizer_json(spec: Spec) -> Vocabulary:
    model = spec["model"]
    if "merges" not in model:
        raise _not_bpe("Unigram" if isinstance(model["vocab"], list) else "WordPiece or word")
    ids: dict[str, int] = model["vocab"]
    prefix = model.get("continuing_subword_prefix") or ""
    suffix = model.get("end_of_word_suffix") or ""
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    try:
        merges = [(ids[a], ids[b], ids[a + b.removeprefix(prefix)]) for a, b in pairs]
    except (KeyError, ValueError):
        raise InputError("Its merges do not match its vocabulary, so it cannot be cut.") from None
    merged = dict.fromkeys(made for _, _, made in merges)
    alphabet = [
        index
        for entry, index in ids.items()
        if index not in merged
        and (
            len(entry.removeprefix(prefix).removesuffix(suffix)) <= 1
            or entry == model.get("unk_token")
            or _BYTE_ENTRY.fullmatch(entry)
        )
    ]
    added = spec.get("added_tokens") or []
    others = {*ids.values(), *(token["id"] for token in added)} - {*alphabet, *merged}

    def file_of(kept: list[int]) -> bytes:
        # The library numbers the added tokens that the model lacks after the model's own.
        own = set(ids.values())
        new = {old: n for n, old in enumerate(sorted(kept, key=lambda index: index not in own))}
        is_kept = (all(index in new for index in merge) for merge in merges)
        smaller = model | {
            "vocab": {entry: new[index] for entry, index in ids.items() if index in new},
            "merges": [merge for merge, keep in zip(model["merges"], is_kept, strict=True) if keep],
        }
        tokens = [token | {"id": new[token["id"]]} for token in added if token["id"] in new]
        changes = {"model": smaller, "added_tokens": tokens, "post_processor": None}
        return json.dumps(spec | changes).encode()

    return Vocabulary(alphabet, [*merged], [*others], "huggingface", file_of)
