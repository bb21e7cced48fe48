"""What goes into the page. test_browser.py checks what comes out on a screen."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokfair
from tokfair.output import page
from tokfair.output.page import data
from tokfair.output.page.findings import answers, findings
from tokfair.output.page.sentences import pieces, sentences


def by_topic(result):
    return {finding.topic: finding for finding in [*answers(result), *findings(result)]}


def test_findings_by_hand(gaps):
    found = by_topic(gaps)
    assert found["The highest premium"].figure == "2.50×"  # 20 over 8; bytes' 5.00 is a baseline's
    assert "Under len, Russian takes 2.50 times" in found["The highest premium"].sentence
    assert "about 40 of them in Russian" in found["The highest premium"].sentence
    assert found["Premiums withheld"].figure == "1 of 20"
    assert "broken (4 languages)" in found["Cells failed"].sentence


def test_a_lossy_cell_is_no_bargain(latin):
    texts = {"en": ["aaaa", "bb"], "ru": ["жжжжжж", "жжжжжж"], "de": ["aaaaaa", "bbb"]}
    tokenizers = {"latin": latin, "len": len, "utf8": lambda text: len(text.encode())}
    found = by_topic(tokfair.run(corpus=texts, tokenizers=tokenizers))
    assert found["One language, two tokenizers"].figure == "2.00–4.00×"  # and not 2/6, under latin
    assert "The best on offer for Russian is 2.00" in found["Always at least double"].sentence


def test_the_opening_answers_by_hand():
    """`flat` gives every language 10 tokens a segment; `len` gives 2, 3 and 6."""
    texts = {"en": ["aa"] * 2, "de": ["bbb"] * 2, "fi": ["cccccc"] * 2}
    tokenizers = {"flat": lambda _: 10, "len": len, "words": "words"}
    found = by_topic(tokfair.run(corpus=texts, tokenizers=tokenizers))
    assert [found[topic].figure for topic in ("Most even", "Cheapest")] == ["flat", "len"]
    assert found["Most even"].sentence.startswith("But len needs fewer tokens in every language.")
    assert "20 tokens" in found["Most even"].sentence
    assert "in all 3 languages, 63.3% fewer" in found["Cheapest"].sentence  # 22 against 60


def test_a_language_that_all_lose_is_the_worst_served(latin):
    texts = {"en": ["aa"], "de": ["bbb"], "ru": ["жж"]}
    worst = by_topic(tokfair.run(corpus=texts, tokenizers={"latin": latin}))["Worst served"]
    assert (worst.figure, "1.50 for German" in worst.sentence) == ("Russian", True)


def test_a_thin_language_makes_no_headline():
    texts = {"en": ["aa"] * 40, "de": ["bbb"] * 40, "fi": ["c" * 50] * 2 + [None] * 38}
    found = by_topic(tokfair.run(corpus=texts, tokenizers=len))
    assert found["Worst served"].figure == "German"
    assert not [each for each in found.values() if "Finnish" in each.sentence]


def test_a_tie_for_first_place_is_called_one():
    result = tokfair.run(tokenizers={"a": len, "b": len}, languages=["my"])
    assert "It ties with b" in by_topic(result)["Most even"].sentence


def test_nothing_measured_is_said_plainly(all_failed):
    assert "No premium could be measured" in page.render(all_failed)


def test_own_text_is_quoted_only_when_asked_for(run_with_gaps, gaps):
    assert "жжжж" not in page.render(gaps)
    assert "жжжж" in page.render(run_with_gaps(examples=True))


@pytest.mark.parametrize(
    ("spans", "runs"),
    [
        ([("ab", 1, False), (" c", 2, False)], [2, 1, 2, 2]),
        ([("क", 1, False), ("्", 2, False), ("ष", 1, False), ("ि", 1, False)], [4, 5]),
        ([("क", 1, False), ("ान", 1, False)], [2, 1, 1, 1]),
        ([("ខ", 1, False), ("្ម", 1, False), ("ែ", 1, False), ("រ", 1, False)], [4, 3, 1, 1]),
        ([("က", 1, False), ("ာ", 1, False)], [2, 2]),
        ([("க்", 1, False), ("க", 1, False)], [2, 1, 1, 1]),
        ([("a", 1, False), ("", 2, True), ("日本", 1, True)], [1, 1, 1, -2, 2, -1]),
    ],
)
def test_a_cut_never_falls_inside_a_cluster(spans, runs):
    assert pieces(spans, 100)[1] == runs


@given(st.lists(st.tuples(st.text("aक्िលុ្ \u200d👩", min_size=1), st.integers(1, 4), st.booleans())))
def test_pieces_keep_every_character_and_token(spans):
    text, runs = pieces(spans, 10_000)
    assert text == "".join(span[0] for span in spans)
    assert sum(runs[::2]) == len(text)
    assert sum(map(abs, runs[1::2])) == sum(span[1] for span in spans)


def test_a_long_example_is_shortened_but_counted_whole():
    example = {"text": "a" * 1000, "spans": {"t": [("a", 1, False)] * 1000}}
    shown = sentences({"en": example}, ["t"])["en"]
    assert (len(shown["texts"][0]), shown["cuts"][0][1]) == (400, 1000)


def test_ragged_gaps_offer_fewer_references_and_not_a_huge_page(monkeypatch):
    present = np.random.RandomState(0).rand(30, 20) < 0.8
    texts = {f"lang{i}": ["word" * has for has in row] for i, row in enumerate(present.tolist())}
    result = tokfair.run(corpus=texts, tokenizers="chars", reference="lang7", resamples=100)
    monkeypatch.setattr(data, "_MAX_NUMBERS", 2000)
    languages = data.shared_totals(result.arrays, "lang7", ["chars"])["languages"]
    offered = [each for each in languages.values() if each["offered"]]
    assert languages["lang7"]["offered"] and 1 < len(offered) < 30
    for reference in offered:
        for language in languages.values():
            assert (
                reference["pattern"] in language["totals"]
                and language["pattern"] in reference["totals"]
            )


@pytest.mark.release
def test_the_page_is_under_5_mb_at_204_languages_by_20_tokenizers(flores_by_twenty):
    assert len(page.render(flores_by_twenty).encode()) < 5_000_000
