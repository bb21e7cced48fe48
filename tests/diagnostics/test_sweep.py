import io
import json

import pytest
import sentencepiece
import tiktoken

from tokfair.backends import locate
from tokfair.core.config import CorpusSpec, TokenizerSpec
from tokfair.corpora import load_corpus
from tokfair.vocabulary.truncate import vocabulary_of


@pytest.fixture(scope="module")
def segments():
    corpus = load_corpus(CorpusSpec(source="sample"))
    return [text for name in ("en", "de", "ru", "hi") for text in corpus.texts[corpus.find(name)]]


def cut(source, size, folder):
    vocabulary = vocabulary_of(locate(TokenizerSpec(source=str(source))))
    return vocabulary.cut(size, folder / "cut").load()


def pieces(tokenizer, texts):
    encoded = tokenizer.encode(texts)
    return [encoded.pieces.bytes_at(index) for index in encoded.ids]


def trained(segments, size, kind="bpe"):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(segments),
        model_writer=model,
        vocab_size=size,
        model_type=kind,
        byte_fallback=True,
        minloglevel=2,
    )
    return model.getvalue()


@pytest.fixture
def shuffled(tmp_path):
    """Its ids do not follow its merges, as in RoBERTa: ab, then cd, then abcd."""
    entries = ["<unk>", "abcd", "cd", "ab", "a", "b", "c", "d"]
    model = {
        "type": "BPE",
        "unk_token": "<unk>",
        "vocab": {entry: index for index, entry in enumerate(entries)},
        "merges": ["a b", "c d", "ab cd"],
    }
    (tmp_path / "abcd.json").write_text(json.dumps({"version": "1.0", "model": model}))
    return tmp_path / "abcd.json"


@pytest.mark.slow
def test_the_papers_english(as_json, flores_path):
    arguments = ("-t", "cl100k_base", "--corpus", flores_path, "-l", "en", "--joined")
    points = as_json("sweep", *arguments, "--sizes", "10000,35000,100k")["points"]
    english = {point["size"]: point["tokens"] for point in points if point["name"] == "English"}
    assert english == {10_000: 68_986, 35_000: 57_468, 100_000: 52_847}


@pytest.mark.parametrize("name", ["r50k_base", "gpt2"])
def test_a_cut_gpt2_is_tiktoken_with_the_first_ranks(data, hub, segments, tmp_path, name):
    whole = tiktoken.get_encoding("r50k_base")
    ranks = {piece: rank for piece, rank in whole._mergeable_ranks.items() if rank < 3000}
    smaller = tiktoken.Encoding(
        "", pat_str=whole._pat_str, mergeable_ranks=ranks, special_tokens={}
    )
    expected = [index for text in segments for index in smaller.encode_ordinary(text)]
    assert cut(name, 3000, tmp_path).encode(segments).ids.tolist() == expected


def test_a_cut_sentencepiece_model_is_the_one_trained_to_that_size(segments, tmp_path):
    (tmp_path / "large.model").write_bytes(trained(segments, 1500))
    small = sentencepiece.SentencePieceProcessor(model_proto=trained(segments, 700))
    expected = [index for ids in small.encode(segments) for index in ids]
    assert cut(tmp_path / "large.model", 700, tmp_path).encode(segments).ids.tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["smollm2", "tekken", "tokenizers/llama2.model"])
def test_a_cut_to_the_whole_size_changes_nothing(data, hub, segments, tmp_path, name):
    source = str(data / name) if "/" in name else name
    whole = locate(TokenizerSpec(source=source)).load()
    assert pieces(cut(source, whole.size, tmp_path), segments) == pieces(whole, segments)


def test_the_order_is_that_of_the_merges(shuffled, tmp_path):
    cuts = {size: pieces(cut(shuffled, size, tmp_path), ["abcd"]) for size in (5, 6, 7, 8)}
    assert cuts == {
        5: [b"a", b"b", b"c", b"d"],
        6: [b"ab", b"c", b"d"],
        7: [b"ab", b"cd"],
        8: [b"abcd"],
    }


def test_the_table_and_the_plot(cli, shuffled, table, tmp_path):
    corpus = table(en=["abab"], de=["abcdcd"], fr=["xyz"])
    arguments = ("--corpus", corpus, "--sizes", "6,99", "--width", 10**6, "--jobs", 1)
    done = cli("sweep", "-t", shuffled, *arguments, "-o", "plot.svg")
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 0 and "has 8 entries" in done.stderr
    assert "Embedding parameters at width 1,000,000 6.0M 8.0M" in rows
    assert {"English 2 (1.00) 2 (1.00)", "German 5 (2.50) 2 (1.00)"} < set(rows)
    assert "French lossy lossy" in rows
    plot = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert "German" in plot and "French" not in plot and rows[-1] in plot


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "abcd.json", "--sizes", "4"], "needs 5 entries"),
        (["-t", "abcd.json", "--sizes", "ten"], "as in --sizes"),
        (["-t", "abcd.json", "--sizes", "0,5"], "as in --sizes"),
        (["-t", "abcd.json", "-o", "plot.txt"], "must end in"),
        (["-t", "bytes"], "Cannot cut bytes"),
        ([], "Name the BPE tokenizer"),
    ],
)
def test_refusals(cli, shuffled, arguments, message):
    done = cli("sweep", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_unigram_is_refused(cli, segments, tmp_path):
    (tmp_path / "u.model").write_bytes(trained(segments, 600, "unigram"))
    done = cli("sweep", "-t", "u.model")
    assert done.returncode == 2 and "Unigram model" in done.stderr
