"""Compare tokfair's ids with llama.cpp's own, segment by segment.

pip install llama-cpp-python==0.3.38  # it builds llama.cpp f5e6915c2
python benchmarks/gguf_ids.py --corpus flores200 MODEL.gguf...
"""

import argparse
import ctypes
import sys
from pathlib import Path

import llama_cpp

from tokfair.backends import locate
from tokfair.core.config import CorpusSpec, TokenizerSpec
from tokfair.corpora import load_corpus

_SILENCE = llama_cpp.llama_log_callback(lambda *_: None)


def llama_cpp_encoder(file):
    """A function from a text to its ids, with no special tokens added or parsed."""
    llama_cpp.llama_log_set(_SILENCE, None)
    parameters = llama_cpp.llama_model_default_params()
    parameters.vocab_only = True
    if not (model := llama_cpp.llama_model_load_from_file(bytes(file), parameters)):
        raise ValueError(f"llama.cpp refuses {file}")
    vocabulary = llama_cpp.llama_model_get_vocab(model)

    def encode(text):
        data = text.encode()
        ids = (ctypes.c_int32 * (4 * len(data) + 4))()
        return ids[: llama_cpp.llama_tokenize(vocabulary, data, len(data), ids, len(ids), 0, 0)]

    return encode


def differing(file, batches):
    """The segments whose ids are not the same."""
    ours, theirs = locate(TokenizerSpec(source=str(file))).load(), llama_cpp_encoder(file)
    return [
        segment
        for segments in batches
        for segment, ids in zip(segments, ours.encode(segments).rows(), strict=True)
        if ids != theirs(segment)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--corpus", default="sample")
    parser.add_argument("--first", type=int, help="only so many segments of each language")
    options = parser.parse_args()
    corpus = load_corpus(CorpusSpec(source=options.corpus))
    batches = [list(texts)[: options.first] for texts in corpus.texts.values()]
    failed = False
    for file in options.files:
        wrong = differing(file, batches)
        print(
            f"{file.name}: {len(wrong):,} of {sum(map(len, batches)):,} differ",
            *wrong[:1],
            flush=True,
        )
        failed |= bool(wrong)
    sys.exit(failed)


if __name__ == "__main__":
    main()
