"""Adapt tokenizer objects that a Python caller passes. The objects are never modified."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Set, Sized
from dataclasses import dataclass, replace
from numbers import Integral, Number
from typing import Any

import numpy as np

from tokfair.backends.base import Encoded, Source, Tokenizer
from tokfair.core.errors import InputError, TokfairError


@dataclass
class Function(Tokenizer):
    """Takes a segment and returns its tokens, or their number."""

    function: Callable[[str], Any]

    def encode(self, texts: Sequence[str]) -> Encoded:
        return Encoded(np.array([self._count(text) for text in texts], np.int64))

    def _count(self, text: str) -> int:
        tokens = self.function(text)
        if _is_integer(tokens) and tokens >= 0:
            return int(tokens)
        if _are_tokens(tokens):
            return len(tokens)
        raise InputError(
            f"It returned {tokens!r:.60}, not one list of tokens or their number. "
            "Wrap it in a function that returns just those."
        )


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _are_tokens(value: Any) -> bool:
    """A string, a mapping, a batch or (ids, mask) has a length too, but it is not a token count."""
    if not isinstance(value, Sized) or isinstance(value, str | Mapping | Set):
        return False
    if not isinstance(value, list | tuple):
        return getattr(value, "ndim", 1) == 1  # bytes, an array, or a library's own sequence
    if all(map(_is_integer, value)) or all(isinstance(item, str | bytes) for item in value):
        return True
    # A tuple of anything else is several return values, not a list of tokens.
    return (
        isinstance(value, list) and len(set(map(type, value))) == 1 and all(map(_is_token, value))
    )


def _is_token(item: Any) -> bool:
    """Whether it is a library's token object, or a piece of text with its offsets."""
    if isinstance(item, tuple):
        return len(item) > 1 and isinstance(item[0], str) and not isinstance(item[1], str)
    return not (item is None or isinstance(item, Iterable | Number) or hasattr(item, "ids"))


@dataclass
class _Unloadable(Tokenizer):
    """A tokenizer that could not be loaded. Its cells fail, and the rest of the run continues."""

    error: TokfairError

    def encode(self, texts: Sequence[str]) -> Encoded:
        raise self.error


def unloadable(backend: str, error: TokfairError) -> Source:
    return Source(backend, live=_Unloadable(error), cacheable=False)


def adapt(tokenizer: Any) -> Source:
    libraries = {kind.__module__.partition(".")[0] for kind in type(tokenizer).__mro__}
    if "transformers" in libraries and not hasattr(tokenizer, "backend_tokenizer"):
        from tokfair.backends.transformers import PythonTokenizer

        adapted, save = PythonTokenizer(tokenizer), getattr(tokenizer, "save_pretrained", None)
        return Source("transformers", live=adapted, cacheable=False, save_config=save)
    if libraries & {"transformers", "tokenizers"}:
        from tokfair.backends.huggingface import HuggingFace
        from tokfair.backends.transformers import roles_of

        own = getattr(tokenizer, "backend_tokenizer", tokenizer)
        # A compiled tokenizer exposes its JSON only through pickling.
        content = own.to_str().encode() if hasattr(own, "to_str") else own.__reduce__()[1][0]
        try:
            loaded: Any = HuggingFace(json.loads(content))
        except InputError as error:
            return unloadable("huggingface", error)
        loaded.roles = roles_of(tokenizer) if "transformers" in libraries else {}
        save = getattr(tokenizer, "save_pretrained", None)
        return replace(_hashed("huggingface", content, loaded), save_config=save)
    if "tiktoken" in libraries:
        from tokfair.backends.ranks import Ranks

        ranks, pattern = tokenizer._mergeable_ranks, tokenizer._pat_str
        content = repr((pattern, tokenizer.n_vocab, ranks)).encode()
        special = {
            name: tokenizer.encode_single_token(name) for name in tokenizer.special_tokens_set
        }
        return _hashed("ranks", content, Ranks(ranks, pattern, tokenizer.n_vocab, special=special))
    if "sentencepiece" in libraries:
        from tokfair.backends.sentencepiece import SentencePiece

        content = tokenizer.serialized_model_proto()
        return _hashed("sentencepiece", content, SentencePiece(content))
    if callable(tokenizer):
        return Source("function", live=Function(tokenizer), cacheable=False)
    raise InputError(
        f"A {type(tokenizer).__name__} is not a tokenizer. Give a name, a path, a function, or "
        "an object of tiktoken, tokenizers, transformers or sentencepiece."
    )


def _hashed(backend: str, content: bytes, tokenizer: Tokenizer) -> Source:
    return Source(backend, hashes=(hashlib.sha256(content).hexdigest(),), live=tokenizer)
