"""tokie: Unigram behind SentencePiece's usual normaliser, as in XLM-R and T5."""

import hashlib
import json
from array import array
from typing import Any

import numpy as np

from tokfair.backends.base import Ids, Source, Tokenizer
from tokfair.backends.doubts import Doubts, added_marks
from tokfair.backends.engines.engine import Engine

# Digests of the normaliser and the pre-tokenizer together.
STRUCTURES = {
    "f487938238e76185": "XLM-R's",
    "31db5a343b8de6ce": "Flan-T5's",
}


def start(source: Source, reference: Tokenizer) -> Engine | None:
    own: Any = reference
    if not hasattr(own, "library") or own.scores is None or own.size < len(own.entries):
        return None
    if structure(own.settings) not in STRUCTURES or own.settings["model"].get("byte_fallback"):
        return None
    import tokie

    from tokfair.core.folders import scratch_folder

    end = len(own.pieces)
    with scratch_folder() as folder:
        (folder / "tokenizer.json").write_bytes(own.library.for_an_engine(end))
        engine = tokie.Tokenizer.from_json(str(folder / "tokenizer.json"))

    def encode(text: bytes) -> Ids:
        return np.frombuffer(array("I", engine.encode(text.decode(), False).ids), np.uint32)

    return Engine(encode, end, Doubts(added_marks(own.settings)), reference)


def structure(spec: dict[str, Any]) -> str:
    stages = [spec.get(stage) for stage in ("normalizer", "piece_normalizer", "pre_tokenizer")]
    return hashlib.sha256(json.dumps(stages, sort_keys=True).encode()).hexdigest()[:16]
