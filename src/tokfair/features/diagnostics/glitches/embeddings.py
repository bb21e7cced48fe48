"""Which tensor is a model's input embedding, and whether its output layer shares it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from tokfair.core.errors import InputError, listed, unknown_name
from tokfair.features.diagnostics.glitches import model_files
from tokfair.features.diagnostics.glitches.model_files import Files
from tokfair.features.diagnostics.glitches.tensors import Matrix, matrix

# The modules that hold them, in order of preference.
_INPUTS = (
    "shared",
    "embed_tokens",
    "wte",
    "word_embeddings",
    "embed_in",
    "tok_embeddings",
    "tokens_embed",
    "token_embedding",
    "embeddings",
    "embedding",
)
_OUTPUTS = ("lm_head", "embed_out", "output_layer")
_ROWS_COMPARED = 64


@dataclass(frozen=True)
class Embeddings:
    name: str
    matrix: Matrix
    tied: bool


def find(files: Files, tensor: str | None) -> Embeddings | None:
    """None if there are no weights."""
    if not (shards := model_files.shards(files)):
        return None
    if tensor and tensor not in shards:
        raise unknown_name("tensor", tensor, shards)
    named = [tensor] if tensor else _named(shards, _INPUTS)
    if len(named) != 1:
        found = f"several input embeddings: {listed(named)}" if named else "no known embedding"
        raise InputError(f"{files} has {found}. Name the tensor with --tensor.")
    inputs = matrix(model_files.shard(files, shards[named[0]]), named[0])
    return Embeddings(named[0], inputs, _is_tied(files, shards, inputs))


def _named(tensors: Iterable[str], modules: Iterable[str]) -> list[str]:
    found = ([t for t in tensors if f".{t}".endswith(f".{module}.weight")] for module in modules)
    return next(filter(None, found), [])


def _is_tied(files: Files, shards: Mapping[str, str], inputs: Matrix) -> bool:
    """As the config says. If it is silent, unless the file has an output layer that differs."""
    config = model_files.table(files, "config.json")
    for part in (config, config.get("text_config") or {}):
        if isinstance(stated := part.get("tie_word_embeddings"), bool):
            return stated
    # A bare `output` is Llama's and Mistral's own name; deeper in, it is an attention layer's.
    if not (heads := _named(shards, _OUTPUTS) or [t for t in shards if t == "output.weight"]):
        return True
    if shards[heads[0]] != inputs.path.name:
        return False
    outputs = matrix(inputs.path, heads[0])
    return np.array_equal(inputs.rows(0, _ROWS_COMPARED), outputs.rows(0, _ROWS_COMPARED))
