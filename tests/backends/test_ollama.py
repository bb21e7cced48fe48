"""Ollama's corrections, on files built to the layout that its source describes."""

import base64

import pytest
import tiktoken
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import tokfair
from tokfair.backends.gguf import metadata
from tokfair.backends.spelling import BYTE_ALPHABET, in_letters

# No merge builds "xy". Each pre-tokenizer gives TEXT another number of tokens.
TOKENS = [*sorted(BYTE_ALPHABET), "xy", ".a", "12", "aB"]
BPE = {"model": "gpt2", "tokens": TOKENS, "merges": [". a", "1 2", "a B"], "pre": "default"}
TEXT = "xy,1212 b.a aB"
VISION = {"v.blk.0.weight": 1}


@pytest.mark.parametrize(
    ("architecture", "layout", "pre"),
    [
        ("gptoss", {}, "gpt-4o"),
        ("gpt-oss", {}, "default"),
        ("glm4moelite", {}, "glm4"),
        ("glmocr", {"pre": "llama-bpe"}, "chatglm-bpe"),
        ("lfm2", {"tensors": {"output_norm.weight": 1}}, "lfm2"),
        ("lfm2", {"tensors": {"token_embd_norm.weight": 1}}, "default"),
        ("mistral3", {"tensors": VISION}, "tekken"),
        ("mistral3", {"others": {"mistral3.rope.scaling_beta": 0.1}}, "tekken"),
        ("mistral3", {"tensors": VISION, "pre": "qwen2"}, "qwen2"),
        ("mistral3", {}, "default"),
        ("llama", {}, "default"),
    ],
)
def test_the_pre_tokenizer(architecture, layout, pre, write_gguf, ids, tmp_path):
    blob = write_gguf(tmp_path / "sha256-aa", architecture=architecture, **BPE | layout)
    stated = write_gguf(tmp_path / "stated.gguf", **BPE | layout)
    expected = write_gguf(tmp_path / "expected.gguf", **BPE | {"pre": pre})
    assert ids(blob, [TEXT]) == ids(expected, [TEXT])
    assert (ids(blob, [TEXT]) == ids(stated, [TEXT])) == (pre == (BPE | layout)["pre"])


def test_llama_3_is_corrected_only_in_ollamas_store(write_gguf, counted, tmp_path):
    tokens = [*TOKENS, *(f"<{n}>" for n in range(len(TOKENS), 128_010))]
    tokens[128_006], tokens[128_009] = "<|start_header_id|>", "<|eot_id|>"
    file = write_gguf(tmp_path / "it.gguf", **BPE | {"tokens": tokens})
    found = counted(file, ["xy"])
    assert (found.cell.tokens.tolist(), "ollama:NAME" in found.notes[-1]) == ([2], True)
    found = counted(file.rename(tmp_path / "sha256-aa"), ["xy"])
    assert (found.cell.tokens.tolist(), "pre = llama-bpe" in found.notes[-1]) == ([1], True)


@pytest.mark.parametrize(
    ("architecture", "tensors", "expected"),
    [
        ("gemma3", {"token_embd.weight": 6}, [[5], [4]]),
        ("gemma3", {"token_embd.weight": 5}, [[1, 2], [4]]),
        ("gemma3n", {"token_embd.weight": 6, "per_layer_token_embd.weight": 5}, [[1, 2], [0]]),
    ],
)
def test_tokens_without_a_row_are_dropped(
    architecture, tensors, expected, write_gguf, ids, tmp_path
):
    keys = {"model": "llama", "tokens": ["<unk>", "a", "b", "c", "<unused0>", "ab"]}
    keys |= {"token_type": [2, 1, 1, 1, 4, 4], "add_space_prefix": False}
    file = write_gguf(tmp_path / "sha256-aa", architecture=architecture, tensors=tensors, **keys)
    assert ids(file, ["ab", "<unused0>"]) == expected


def test_a_character_map_in_base64(latin_model, write_gguf, ids, tmp_path):
    model = ModelProto.FromString(latin_model.read_bytes())
    file = write_gguf(
        tmp_path / "it.gguf",
        architecture="bert",
        model="t5",
        tokens=[piece.piece for piece in model.pieces],
        scores=[piece.score for piece in model.pieces],
        unknown_token_id=0,
        add_space_prefix=True,
        precompiled_charsmap=[
            *base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
        ],
    )
    assert ids(file, ["ｔｈｅ ﬁrst"]) == ids(latin_model, ["the first"])


@pytest.mark.release
def test_gemma_4_is_bpe(vocabularies, flores_path, write_gguf, tmp_path):
    keys = metadata.read(original := vocabularies("gemma-4")).keys
    scores = list(map(float, range(len(keys["tokens"]))))
    keys |= {"model": "llama", "pre": "gemma4", "scores": scores}
    blob = write_gguf(tmp_path / "sha256-aa", architecture="gemma4", **keys)
    table = tokfair.run(corpus=flores_path, tokenizers=[blob, original], languages="sat").premiums
    assert table["tokens"][0] == 52_995  # by llama.cpp
    assert table["tokens"][:2].tolist() == table["tokens"][2:].tolist()
    assert not table["lost"].any()


@pytest.mark.release
def test_gpt_oss_counts_as_o200k_base(flores, flores_path, write_gguf, tmp_path):
    encoding = tiktoken.get_encoding("o200k_base")
    ranks = encoding._mergeable_ranks
    tokens = sorted(ranks, key=ranks.get)
    merges = [
        f"{in_letters(token[:cut])} {in_letters(token[cut:])}"
        for token in tokens
        for cut in range(1, len(token))
        if token[:cut] in ranks and token[cut:] in ranks
    ]
    keys = BPE | {"tokens": [*map(in_letters, tokens)], "merges": merges}
    blob = write_gguf(tmp_path / "sha256-aa", architecture="gptoss", **keys)
    table = tokfair.run(corpus=flores_path, tokenizers=blob, languages=["hin", "tam"]).premiums
    assert table["premium"].round(2).tolist() == [1, 1.58, 1.98]
    hindi = sum(len(encoding.encode_ordinary(text)) for text in flores.texts["hin_Deva"])
    assert table["tokens"][1] == hindi
