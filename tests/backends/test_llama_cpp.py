"""GGUF files against llama.cpp's own library, on text chosen to show any difference."""

import random
import runpy
from itertools import pairwise
from pathlib import Path

import pytest
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tokfair.backends.gguf import metadata
from tokfair.backends.spelling import BYTE_LEVEL
from tokfair.sources import catalog
from tokfair.sources import hub as model_hub

pytestmark = pytest.mark.release

NAMES = {  # and whether each is byte-level
    name: family.get("byte_level", True)
    for family in catalog.read("gguf")["family"]
    for name in (*family.get("names", ()), *family.get("whole_words", ()))
}
PARTS = [
    *"abXYéÉяЯ中あア한कि्ก่่ب٣²7.,!?'/-_$+<=>^`|~()[€。，！、‘😀\u200d\u00ad▁",
    *["'s", "'LL", "12345", "the", "<s>", "</s>", "<|endoftext|>", "ü", "<tag>", "<|USER_TOKEN|>"],
    *[" ", " ", " ", "  ", "\t", "\n", "\n\n", "\r\n", "\u00a0", "\u3000"],
]


@pytest.fixture(scope="module")
def differing():
    pytest.importorskip("llama_cpp", reason="needs llama-cpp-python 0.3.38")
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "gguf_ids.py"))
    return lambda file, texts: sorted(script["differing"](file, [texts]), key=len)[:5]


@pytest.fixture(scope="module")
def texts(sentences):
    draw = random.Random(0)
    mixed = ["".join(draw.choices(PARTS, k=draw.randint(1, 12))) for _ in range(1500)]
    runs = [f"a{space * n}b" for space in " \n\t" for n in range(1, 70)]
    ends = [" " * 700, "a1234567 12 ١٢٣٤x", "ฐาเ๙ ｶ ក 豈⼀ ﬁ"]
    return [*sentences[::3], *mixed, *runs, *ends, "", "whole"]


@pytest.fixture(scope="module")
def every_pair(texts):
    """Any two neighbouring bytes merge, so that a cut in another place gives other ids."""
    letters = {byte: chr(letter) for letter, byte in BYTE_LEVEL.items()}
    alphabet = [letters.get(byte, chr(byte)) for byte in range(256)]
    pairs = sorted({(alphabet[a], alphabet[b]) for t in texts for a, b in pairwise(t.encode())})
    random.Random(0).shuffle(pairs)
    return {"tokens": [*alphabet, *map("".join, pairs), "whole"], "merges": [*map(" ".join, pairs)]}


@pytest.fixture(scope="module")
def every_character_pair(texts):
    """The same for characters, with ▁ for a space. No merge builds the token of three newlines."""
    marked = ["▁" + text.replace(" ", "▁").replace("ü", "") for text in texts]
    pairs = sorted({pair for text in marked for pair in pairwise(text) if "\0" not in pair})
    random.Random(0).shuffle(pairs)
    tokens = [*(f"<0x{byte:02X}>" for byte in range(256)), *sorted(set("".join(marked)))]
    return {"tokens": [*tokens, *map("".join, pairs), "\n" * 3], "merges": [*map(" ".join, pairs)]}


@pytest.mark.parametrize("name", NAMES)
def test_each_pre_tokenizer(name, differing, texts, request, write_gguf, tmp_path):
    keys = request.getfixturevalue("every_pair" if NAMES[name] else "every_character_pair")
    assert differing(write_gguf(tmp_path / "it.gguf", model="gpt2", pre=name, **keys), texts) == []


def test_a_space_before_the_first_word(
    differing, texts, every_character_pair, write_gguf, tmp_path
):
    keys = every_character_pair | {"metaspace.prepend_scheme": "first"}
    file = write_gguf(tmp_path / "it.gguf", model="gpt2", pre="domyn-small", **keys)
    assert differing(file, texts) == []


@pytest.mark.parametrize(
    "changes",
    [
        {"normalizer.strip_accents": False},
        {"normalizer.lowercase": False},
        {"unknown_token_id": 10**6},
    ],
)
def test_wordpiece_settings(changes, differing, texts, vocabularies, write_gguf, tmp_path):
    keys = metadata.read(vocabularies("bert-bge")).keys | changes
    assert differing(write_gguf(tmp_path / "it.gguf", **keys), texts) == []


@pytest.mark.parametrize("name", ["llama-spm", "bert-bge", "deepseek-llm", "gemma-4"])
def test_each_kind_of_vocabulary(name, differing, texts, vocabularies):
    assert differing(vocabularies(name), texts) == []


@pytest.mark.parametrize("model", ["Phi-3 mini", "other"])
@pytest.mark.parametrize("prefix", [True, False])
def test_added_tokens(model, prefix, differing, texts, vocabularies, write_gguf, tmp_path):
    keys = metadata.read(vocabularies("llama-spm")).keys
    added = {"<tag>": 4, "  ": 4, "   ": 4, "\n\n": 4, "<|endoftext|>": 3}
    keys["tokens"] += added
    keys["token_type"] += added.values()
    keys["scores"] += [0.0] * len(added)
    file = write_gguf(tmp_path / "it.gguf", model, add_space_prefix=prefix, **keys)
    assert differing(file, texts) == []


def test_unigram(hub, differing, texts, write_gguf, tmp_path):
    file = model_hub.file(
        "FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model", None, offline=False
    )
    model = ModelProto.FromString(file.read_bytes())
    converted = write_gguf(
        tmp_path / "it.gguf",
        model="t5",
        tokens=[piece.piece for piece in model.pieces],
        scores=[piece.score for piece in model.pieces],
        token_type=[piece.type for piece in model.pieces],
        unknown_token_id=0,
        add_space_prefix=True,
        remove_extra_whitespaces=True,
        precompiled_charsmap=model.normalizer_spec.precompiled_charsmap,
    )
    assert differing(converted, texts) == []
