"""GGUF files, counted as llama.cpp b9222 counts them. Only their metadata is read."""

from pathlib import Path

from tokfair.backends.base import Source, Tokenizer
from tokfair.backends.gguf import metadata
from tokfair.core.errors import InputError


def locate(file: Path) -> Source:
    """The hash covers only the tokenizer's keys, so all quantisations of a model share it."""
    return Source("gguf", (file,), (metadata.read(file, lists=False).digest,))


def load(source: Source) -> Tokenizer:
    from tokfair.backends.gguf.tokenizer import MODELS, Gguf, GgufVocabulary

    file = source.files[0]
    found = metadata.read(file)
    if found.digest != source.hashes[0]:
        raise InputError(f"{file} changed during the run. Run again.")
    if (kind := found.keys.get("model")) not in MODELS:
        raise InputError(
            f"{file} has a vocabulary of the kind {kind!r}; tokfair runs {', '.join(MODELS)}. "
            "Count it through llama.cpp's server: -t llamacpp:http://HOST:PORT."
        )
    vocabulary = GgufVocabulary(found.keys)
    return Gguf(vocabulary, MODELS[kind](vocabulary))
