import base64
import math

import pytest
import regex
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st

import tokfair
from tokfair.backends.live import adapt
from tokfair.core.texts import Texts
from tokfair.counting.loss import lost_by_character, lost_characters
from tokfair.features.diagnostics import evidence as evidence_module
from tokfair.features.diagnostics.evidence import collect_evidence

FACTORS = ("characters_factor", "bytes_factor", "tokens_factor")
SEGMENT = st.text("ab éñ कि語🌊", min_size=1, max_size=12).filter(str.strip)


@settings(max_examples=12)
@given(st.lists(st.tuples(SEGMENT, SEGMENT | st.just("")), max_size=4), SEGMENT, SEGMENT)
def test_the_three_factors_multiply_to_the_premium(rows, english, hindi):
    rows = [(english, hindi), *rows]
    corpus = dict(zip(("en", "hi"), zip(*rows, strict=True), strict=True))
    result = tokfair.run(corpus=corpus, tokenizers="patch:3", resamples=100, cache=False)
    cell = result.premiums.set_index("language").loc["hi"]

    def ratio(size):
        return sum(size(own) for _, own in rows) / sum(size(base) for base, own in rows if own)

    characters, size = ratio(len), ratio(lambda text: len(text.encode()))
    premium = ratio(lambda text: math.ceil(len(text.encode()) / 3))
    expected = [characters, size / characters, premium / size]
    assert [cell[name] for name in FACTORS] == pytest.approx(expected)
    assert math.prod(cell[name] for name in FACTORS) == pytest.approx(premium, rel=1e-12)
    assert cell["premium"] == pytest.approx(premium, rel=1e-12)


@given(st.text("aAeéE\u0301ﬁfi 語", max_size=8), st.text("aeé\u0301fi 語", max_size=8))
def test_the_lost_characters_add_up_to_the_count(text, spelled):
    (count,) = lost_characters(Texts.of([text]), Texts.of([spelled]))
    lost = lost_by_character(text, spelled.encode())
    assert lost.total() == count and set(lost) <= set(text)


def test_every_figure_of_a_small_case(as_json, table, tmp_path):
    """The 256 bytes, `ab`, and क in two merges; cl100k's pattern cuts कि into क and its sign."""
    entries = [*(bytes([n]) for n in range(256)), b"ab", "क".encode()[:2], "क".encode()]
    lines = (f"{base64.b64encode(entry).decode()} {n}\n" for n, entry in enumerate(entries))
    (tmp_path / "tiny.tiktoken").write_text("".join(lines))
    (tmp_path / "c.toml").write_text('tokenizers = [{source="tiny.tiktoken", pattern="cl100k"}]')
    corpus = table(en=["ab", "ab", "only here"], hi=["कि", "कि क", ""])
    (found,) = as_json("explain", "--config", "c.toml", "--corpus", corpus)["explanations"]

    # क | two fragments; and the same again, then a space and क.
    assert (found["tokens"], found["reference_tokens"], found["floor"]) == (8, 2, 5)
    assert [found[name] for name in FACTORS] == pytest.approx([6 / 4, 16 / 6, (8 / 16) / (2 / 4)])
    assert (found["script_entries"], found["reference_script_entries"]) == (1, 52 + 1)
    evidence = found["evidence"]
    assert evidence["fragments"] == 4 / 8
    assert evidence["cut_at_marks"] == pytest.approx(2 / 5)
    assert evidence["costly_words"] == [{"text": "कि", "times": 2, "tokens": 6}]
    assert evidence["costly_characters"] == [{"text": "\u093f", "times": 2, "tokens": 4}]
    said = " ".join(found["diagnosis"])
    assert "itself is longer" in said and "from 4.00 down to 2.50" in said
    assert "With this pre-tokenizer" in said and "repair --lift-floor" in said


def test_a_lossy_cell_has_no_premium_and_names_what_is_lost(cli, as_json, table, tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\nthe\ncat\ndie\n")
    corpus = table(en=["the cat", "the cat"], de=["die Öl", "Öl die öö"])
    arguments = ("explain", "-t", "vocab.txt", "--corpus", corpus)
    (found,) = as_json(*arguments)["explanations"]
    assert (found["status"], found["premium"], found["lost"]) == ("lossy", None, 6 / 12)
    assert found["evidence"]["lost_words"][0] == {"text": "Öl", "times": 2}
    assert found["evidence"]["lost_characters"] == [
        {"text": "Ö", "times": 4},
        {"text": "l", "times": 2},
    ]
    shown = cli(*arguments).stdout
    assert "is lossy on German" in shown and "Premium" not in shown and "byte fallback" in shown


def test_the_most_expensive_language_is_the_default_and_no_floor_is_invented(cli, table):
    corpus = table(en=["abc"], de=["abcd"], ru=["абв"], fr=["ab"])
    shown = cli("explain", "-t", "bytes", "--corpus", corpus).stdout
    assert "Russian costs 2.00 times English" in shown and "German" not in shown
    assert "No pre-tokenizer sets a floor" in shown and "Floor" not in shown
    assert shown.splitlines()[-1].startswith("corpus:")
    assert "less than" in cli("explain", "-t", "bytes", "--corpus", corpus, "-l", "fr").stdout


def test_a_large_corpus_is_sampled_for_evidence_only(table, monkeypatch):
    monkeypatch.setattr(evidence_module, "MAX_EVIDENCE_BYTES", 15)
    corpus = table(en=["a"] * 10, ru=["я"] * 10)
    (found,) = tokfair.explain("bytes", corpus=corpus).table.itertuples()
    assert (found.tokens, found.evidence["segments"]) == (20, 5)


def test_a_tokenizer_that_only_counts_gives_no_evidence():
    assert collect_evidence(adapt(len).load(), ["text"], "Latn", 5) is None


def test_a_failed_tokenizer_is_incomplete(cli):
    done = cli("explain", "-t", "missing.json", "-t", "bytes", "-l", "hi")
    assert done.returncode == 3
    assert done.stdout.count("missing failed") == 1 and "Under bytes" in done.stdout


@pytest.mark.slow
def test_why_hindi_costs_more(flores_path, flores):
    names = ["cl100k_base", "o200k_base"]
    old, new = tokfair.explain(names, corpus=flores_path, languages=["Hindi"]).table.itertuples()
    assert (old.floor, new.floor) == (126_142, 56_388)
    assert (round(old.premium, 1), round(old.floor_premium, 2)) == (4.8, 2.38)
    assert "vowel signs" in " ".join(old.diagnosis)
    assert "not the limit" in " ".join(new.diagnosis)

    encoding = tiktoken.get_encoding("cl100k_base")
    ids = [index for text in flores.texts["hin_Deva"] for index in encoding.encode_ordinary(text)]
    broken = sum("\ufffd" in encoding.decode([index]) for index in ids)
    assert old.evidence["fragments"] == broken / len(ids)
    entries = (entry.decode(errors="ignore") for entry in encoding.token_byte_values())
    assert old.script_entries == sum(bool(regex.search("[\u0900-\u0963]", e)) for e in entries)
