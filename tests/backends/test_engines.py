"""Each faster engine gives the reference library's ids, for every structure that it accepts.

The engine is called without its guard, on the text that the guard would let through.
"""

import base64
import io
import json
import lzma
import random
import sys
from itertools import chain, product

import numpy as np
import pytest
import sentencepiece

from tokfair.backends import engines, locate, pretokenizer
from tokfair.backends import tokenizers_api as api
from tokfair.backends.guard import Guard
from tokfair.backends.spelling import BYTE_LEVEL
from tokfair.core.config import TokenizerSpec
from tokfair.core.files import bundled
from tokfair.core.texts import Texts

BLOCKS = [
    (0x00, 0x21), (0x20, 0x7F), (0x61, 0x7B), (0x80, 0x250), (0x300, 0x370), (0x600, 0x700),
    (0x900, 0x980), (0xE00, 0xE60), (0x1000, 0x10A0), (0x1100, 0x1200), (0x1C50, 0x1C90),
    (0x2000, 0x2070), (0x3000, 0x3100), (0x4E00, 0x4E20), (0xAC00, 0xAC80), (0xFE00, 0xFE10),
    (0xFF00, 0x10000), (0x1F600, 0x1F640),
]  # fmt: skip
TRAPS = [
    " ",
    "  ",
    "'s",
    "'LL",
    "ſ",
    "\r\n",
    "\n",
    "/",
    "▁",
    "<s>",
    "＜/s＞",
    "<unk>",
    "1111",
    "aaa",
]
TEN = ["eng_Latn", "vie_Latn", "arb_Arab", "hin_Deva", "tha_Thai", "mya_Mymr", "amh_Ethi"]
TEN += ["zho_Hans", "kor_Hang", "sat_Olck"]

PATTERNS = [f"ranks {name}" for name in engines.SCHEMES]
PATTERNS += [f"json {name}" for name in pretokenizer.families()]
PATTERNS += ["json qwen NFC"]
SMALL = ["sentencepiece", "fallback", "fallback Prepend"]
REAL = ["cl100k_base", "o200k_base", "llama2", "gemma3", "xlm-r", "flan-t5"]

BYTES = [bytes([value]) for value in range(256)]
SPELL = {byte: letter for letter, byte in BYTE_LEVEL.items()}
SPACE = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}


def boundary_merges():
    """An ASCII byte merges with any neighbour in its piece, so the ids show each boundary."""
    plain = [bytes([value]) for value in b"aAbsL12.'/ \n\r"]
    pairs = [(a, b) for a in plain for b in BYTES] + [(b, a) for a in plain for b in BYTES]
    pairs += [(a, b) for a in BYTES[0x80:0xC0] for b in BYTES[0xC2:0xF5]]  # and between two others
    return list(dict.fromkeys(pairs))


def byte_level_spec(family, normalizer=None, merges=None):
    merges = [
        [x.decode("latin-1").translate(SPELL) for x in m] for m in merges or boundary_merges()
    ]
    entries = [chr(SPELL.get(value, value)) for value in range(256)] + [a + b for a, b in merges]
    vocab = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
    steps = [pretokenizer.split_by(pattern) for pattern in pretokenizer.families()[family]]
    last = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    steps = [last] if family == "gpt2" else [*steps, last | {"use_regex": False}]
    return api.new_spec(
        {"type": "BPE", "vocab": vocab, "merges": merges},
        normalizer=normalizer and {"type": normalizer},
        pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
    )


def fallback_spec(prepends=False):
    letters = "▁abA1.'s\nका"
    merges = [[a, b] for a in letters for b in letters] + [["▁a", "a"], ["aa", "aa"], ["a", "aa"]]
    entries = ["<unk>", *(f"<0x{n:02X}>" for n in range(256)), *letters, *map("".join, merges)]
    model = {"type": "BPE", "byte_fallback": True, "unk_token": "<unk>", "merges": merges}
    steps = [{"type": "Prepend", "prepend": "▁"}] * prepends + [SPACE]
    return api.new_spec(
        model | {"vocab": {entry: index for index, entry in enumerate(entries)}},
        normalizer={"type": "Sequence", "normalizers": steps},
    )


def rank_file(entries):
    return b"".join(b"%s %d\n" % (base64.b64encode(e), rank) for rank, e in enumerate(entries))


def trained_sentencepiece(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=[str(bundled("data") / "sample" / f"{code}.txt") for code in TEN[:2]],
        model_writer=model,
        vocab_size=700,
        minloglevel=2,
        **{"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"}
        | {"remove_extra_whitespaces": False, **options},
    )
    return model.getvalue()


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives the engine for a catalogue name, a tokenizer.json's content, or a file's bytes."""
    if len(engines.installed()) < len(engines.TESTED_VERSIONS):
        pytest.skip("the engines have no wheels for this platform")
    monkeypatch.setattr(engines, "FASTER_AT_BYTE_LEVEL", True)

    def start(content, **options):
        if not isinstance(content, str):
            path = tmp_path / "own"
            path.write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
            content = str(path)
        source = locate(TokenizerSpec(source=content, **options))
        reference = source.load()
        started = (engines.start(name, source, reference) for name in engines.installed())
        return next(filter(None, started), None)

    return start


@pytest.fixture
def engine(request, start):
    kind, *details = request.param.split()
    if kind == "ranks":
        return start(rank_file(BYTES + [a + b for a, b in boundary_merges()]), pattern=details[0])
    if kind == "json":
        return start(byte_level_spec(*details))
    if kind == "fallback":
        return start(fallback_spec(bool(details)))
    if kind == "sentencepiece":
        return start(trained_sentencepiece(user_defined_symbols=["<x>"]))
    folder = request.getfixturevalue("data") / "tokenizers"
    if kind == "llama2":
        return start((folder / "llama2.model").read_bytes())
    if (packed := folder / f"{kind}.json.xz").exists():
        return start(lzma.decompress(packed.read_bytes()))
    request.getfixturevalue("hub")
    return start(kind)


def differences(engine, texts, at_least=0.5):
    texts = Texts.of(texts)
    trusted = texts.take(np.flatnonzero(~engine.guard.needs_reference(texts)))
    assert len(trusted) >= at_least * len(texts)
    ours, theirs = engine.unguarded(trusted), engine.reference.encode(trusted)
    if np.array_equal(ours.lengths, theirs.lengths) and np.array_equal(ours.ids, theirs.ids):
        return []
    return [t for t, a, b in zip(trusted, ours.rows(), theirs.rows(), strict=True) if a != b][:20]


def mixed_text(count, seed):
    chance = random.Random(seed)
    pools = [TRAPS, [" "], "aAbs1.", *([chr(p) for p in range(*block)] for block in BLOCKS)]
    mixes = ([*chance.sample(pools, 3), "aAbs1."] for _ in range(count))
    return [
        "".join(chance.choice(pool) for pool in chance.choices(mix, k=chance.randint(1, 24)))
        for mix in mixes
    ]


MIXES = mixed_text(1_500, seed=0)
MIXES += ["a" + "".join(end) for end in product(["a", "1", ".", " ", "\n", "\r", "\t"], repeat=3)]


@pytest.fixture(scope="module")
def many_mixes():
    return Texts.of(mixed_text(20_000, seed=1))


@pytest.fixture(scope="module")
def code_points():
    """Each one that the guard knows, between letters, digits and punctuation."""
    every = Texts.of(f"a{chr(p)}" for p in range(sys.maxunicode + 1) if not 0xD800 <= p < 0xE000)
    known = [text[1] for text in every.take(np.flatnonzero(~Guard().needs_reference(every)))]
    known = [c for c in known if ord(c) < 0xF0000 or ord(c) % 64 == 0]  # the private planes
    return Texts.of(f"a{c}b A{c}A 1{c}2 .{c}. {c}{c}" for c in known)


@pytest.mark.parametrize("engine", [*PATTERNS, *SMALL, "flan-t5"], indirect=True)
def test_seeded_mixes_of_scripts_marks_and_controls(engine):
    assert differences(engine, MIXES) == []
    assert engine.encode(Texts.of(MIXES)).rows() == engine.reference.encode(MIXES).rows()


@pytest.mark.parametrize("engine", ["o200k_base"], indirect=True)
def test_a_character_newer_than_the_references_tables_goes_to_the_reference(engine):
    import tiktoken

    texts = Texts.of(["他姓\U000323b0，我姓王。", "他姓李，我姓王。"])
    expected = [tiktoken.get_encoding("o200k_base").encode_ordinary(text) for text in texts]
    assert engine.guard.needs_reference(texts).tolist() == [True, False]
    assert engine.encode(texts).rows() == expected


def damaged(spec, damage, chance):
    model = spec["model"]
    vocab, merges = model["vocab"], model["merges"]
    if damage == "ids":
        model["vocab"] = dict(zip(vocab, chance.sample(range(len(vocab)), len(vocab)), strict=True))
    elif damage == "order":
        chance.shuffle(merges)
    else:
        model["merges"] = [merge for merge in merges if chance.random() < 0.6]
        model["ignore_merges"] = damage == "ignore_merges"
    return spec


def random_merges(chance):
    entries, merges = [b"a", b"b", b" "], []
    while len(merges) < 60:
        pair = chance.choice(entries), chance.choice([e for e in entries if b" " not in e])
        if pair not in merges and len(b"".join(pair)) < 6:
            merges.append(pair)
            entries.append(b"".join(pair))
    return merges


WORDS = ["".join(random.Random(n).choices("aab ", k=n % 20)) + "a" for n in range(600)]


@pytest.mark.parametrize("damage", ["ids", "order", "gaps", "ignore_merges"])
def test_unusual_vocabularies_are_exact(damage, start):
    chance = random.Random(0)
    specs = [byte_level_spec("gpt2", merges=random_merges(chance)) for _ in range(4)]
    started = [start(damaged(spec, damage, chance)) for spec in (*specs, fallback_spec())]
    assert any(started)
    assert [text for each in filter(None, started) for text in differences(each, WORDS)] == []


def test_repeated_merges_are_left_to_the_reference(start):
    for spec in (byte_level_spec("gpt2", merges=[(b"a", b"b"), (b"b", b"a")]), fallback_spec()):
        assert start(spec)
        spec["model"]["merges"].append(spec["model"]["merges"][0])
        assert not start(spec)


def test_ranks_with_an_entry_that_no_merge_builds_have_no_engine(start):
    assert start(rank_file([*BYTES, b"ab", b"abc"]), pattern="gpt2")
    assert not start(rank_file([*BYTES, b"abc"]), pattern="gpt2")


def test_any_ranks_are_exact_or_have_no_engine(start):
    chance = random.Random(0)
    started = []
    for _ in range(30):
        entries = dict.fromkeys(a + b for a, b in random_merges(chance)[: chance.randint(5, 30)])
        started.append(start(rank_file([*BYTES, *entries]), pattern="gpt2"))
    assert any(started)
    assert [text for each in filter(None, started) for text in differences(each, WORDS)] == []


def test_other_scores_and_entries_under_a_proven_normaliser(hub, start):
    chance, spec = random.Random(0), json.loads(hub("flan-t5").read_bytes())
    for entry in spec["model"]["vocab"][3:32_000]:
        entry[1] = float(np.float32(entry[1] * chance.uniform(0.7, 1.3)))
        entry[0] += "\u4dc0" * (chance.random() < 0.2)
    sample = (bundled("data") / "sample" / "deu_Latn.txt").read_text("utf-8").splitlines()
    assert differences(start(spec), MIXES + WORDS + sample) == []


def test_other_structures_have_no_engine(start):
    spec = byte_level_spec("qwen", merges=[(b"a", b"b")])
    assert start(spec)
    assert not start(spec | {"normalizer": {"type": "NFKC"}})
    assert not start(spec | {"model": spec["model"] | {"end_of_word_suffix": "</w>"}})
    spec["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] += "|x"
    assert not start(spec)
    assert not start(rank_file(BYTES), pattern=r"\w+|\W")
    assert not start(trained_sentencepiece(normalization_rule_name="nfkc"))


def test_a_config_that_lowers_the_case_leaves_no_engine(start, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(trained_sentencepiece())
    assert start(str(tmp_path))
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert not start(str(tmp_path))


@pytest.mark.parametrize("family", pretokenizer.families())
def test_the_quick_floor_of_version_0_is_the_librarys(family, monkeypatch):
    spec = byte_level_spec(family, "NFC", merges=[(b"a", b"b")])
    texts = [*MIXES, "他姓\U000323b0，a\U00016d43b"]
    monkeypatch.setattr(pretokenizer, "FLOORS_BY_REGEX", False)
    expected = pretokenizer.of_spec(spec)(texts)
    monkeypatch.setattr(pretokenizer, "FLOORS_BY_REGEX", True)
    assert pretokenizer.of_spec(spec)(texts).tolist() == expected.tolist()


def test_an_added_token_goes_to_the_reference(start):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "special"], False)
    spec = byte_level_spec("qwen", "NFC", merges=[(b"a", b"b")])
    spec["added_tokens"] = [
        {"id": 257 + n, "content": content, "normalized": True, **flags}
        for n, content in enumerate(["<think>", "Ki", "éa"])
    ]
    engine, texts = start(spec), Texts.of(["a<think>", "\u212ai", "e\u0301a"])
    assert engine.encode(texts).rows() == [[97, 257], [258], [259]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "engine", ["cl100k_base", "llama2", "flan-t5", "qwen3", "deepseek-v3"], indirect=True
)
def test_ten_languages_apart_and_joined(engine, flores):
    texts = [text for code in TEN for text in flores.texts[code][::5]]
    assert differences(engine, texts, at_least=0.9) == []
    assert differences(engine, [" ".join(texts[n : n + 400]) for n in range(0, 4000, 400)], 0) == []
    assert differences(engine, MIXES) == []


@pytest.mark.release
@pytest.mark.parametrize("engine", [*PATTERNS, *SMALL, "xlm-r", "flan-t5"], indirect=True)
def test_every_known_code_point_and_many_mixes(engine, code_points, many_mixes):
    assert differences(engine, code_points, at_least=0.99) == []
    assert differences(engine, many_mixes) == []


@pytest.mark.release
@pytest.mark.parametrize("engine", REAL, indirect=True)
def test_every_segment_of_flores_devtest(engine, flores):
    languages = flores.only_splits(["devtest"]).texts.values()
    assert len(languages) == 204
    assert differences(engine, chain.from_iterable(languages), at_least=0.9) == []
