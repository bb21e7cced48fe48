"""Small files of the kinds that were once misread. Expected counts are the reference library's."""

import json
import lzma
import shutil
from itertools import product
from pathlib import Path

import pytest

import tokfair
from tokfair.backends import tokenizers_api as api
from tokfair.backends.spelling import BYTE_ALPHABET, in_letters

CASES = Path(__file__).parent / "cases"


def table_of(tokenizer):
    return tokfair.run(corpus=CASES / "corpus", tokenizers=[tokenizer]).premiums


def test_byte_level_bpe_with_a_word_suffix_loses_nothing():
    table = table_of(CASES / "word-suffix-bytes.json")
    assert (table["tokens"].tolist(), table["lost"].tolist()) == ([120, 246, 357], [0, 0, 0])


@pytest.mark.parametrize(
    ("byte_level", "prefix", "suffix", "fallback"),
    list(product([False, True], ["", "##"], ["", "</w>"], [False, True])),
)
def test_loss_under_every_kind_of_bpe(byte_level, prefix, suffix, fallback, counted, tmp_path):
    """The vocabulary has every form of é, क and the ASCII letters, and nothing of 語."""
    known = "abéक"
    letters = sorted({*(in_letters(known.encode()) if byte_level else known)})
    entries = [a + letter + b for letter in letters for a in {"", prefix} for b in {"", suffix}]
    entries += ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256) if fallback)]
    model = {
        "type": "BPE",
        "vocab": {entry: index for index, entry in enumerate(entries)},
        "merges": [],
        "unk_token": "<unk>",
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
        "byte_fallback": fallback,
    }
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    steps = [{"type": "WhitespaceSplit"}, *[to_bytes | {"use_regex": False}] * byte_level]
    spec = api.new_spec(model, pre_tokenizer={"type": "Sequence", "pretokenizers": steps})
    (file := tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    lost = counted(file, ["ab é कa aक", "語 a語b 語a"]).cell.lost.tolist()
    falls_back = fallback and not (byte_level and api.COMPILES)  # 1.x gives <unk> there
    assert lost == [0, 0 if falls_back else 3]


def test_merges_across_spaces_need_a_pattern():
    reason = table_of(CASES / "pair-across-spaces")["reason"][0]
    assert "GPT-2's pattern cannot be right" in reason and "`pattern`" in reason
    table = table_of({"source": str(CASES / "pair-across-spaces"), "pattern": r"[\s\S]+"})
    assert table["tokens"].tolist() == [89, 106, 357]


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("tokenizer_config.json", {"tokenizer_class": "Qwen2Tokenizer"}),
        ("config.json", {"model_type": "qwen3"}),
    ],
)
def test_the_config_gives_a_pair_its_pattern(name, config, ids, tmp_path):
    vocab = {entry: index for index, entry in enumerate([*sorted(BYTE_ALPHABET), ".a", "12"])}
    (tmp_path / "vocab.json").write_text(json.dumps(vocab))
    (tmp_path / "merges.txt").write_text(". a\n1 2\n")
    (tmp_path / name).write_text(json.dumps(config))
    assert list(map(len, ids(tmp_path, ["b.a", "12", "e\u0301"]))) == [2, 2, 2]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qwen3", pytest.param("deepseek-v3", marks=pytest.mark.release)])
def test_a_known_vocabulary_gives_a_pair_its_pattern(name, data, ids, sentences, tmp_path):
    content = lzma.decompress((data / "tokenizers" / f"{name}.json.xz").read_bytes())
    (original := tmp_path / "original.json").write_bytes(content)
    model = json.loads(content)["model"]
    merges = (merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"])
    (tmp_path / "vocab.json").write_text(json.dumps(model["vocab"]))
    (tmp_path / "merges.txt").write_text("\n".join(merges), "utf-8")
    assert ids(tmp_path / "vocab.json", sentences) == ids(original, sentences)


def test_a_rank_file_with_an_empty_token():
    table = table_of({"source": str(CASES / "empty-token.tiktoken"), "pattern": "gpt2"})
    assert table["tokens"].tolist() == [232, 297, 357]


def test_a_marian_folder_is_refused_with_the_names_of_both_models(latin_model, ids, tmp_path):
    for name in ("source.spm", "target.spm"):
        shutil.copy(latin_model, tmp_path / name)
    (tmp_path / "vocab.json").write_text('{"</s>": 0, "<unk>": 1}')
    for given in (tmp_path, tmp_path / "vocab.json"):
        reason = table_of(given)["reason"][0]
        assert "source.spm" in reason and "target.spm" in reason
    assert ids(tmp_path / "source.spm", ["the road"]) == ids(latin_model, ["the road"])
