import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokfair
from tokfair.metrics.bootstrap import Bootstrap, holm, interval
from tokfair.metrics.ranking import gini


def cells(corpus, tokenizers="bytes", **settings):
    result = tokfair.run(corpus=corpus, tokenizers=tokenizers, **settings)
    return result.premiums.set_index("language")


def test_a_premium_is_a_ratio_of_totals_not_a_mean_of_ratios():
    german = cells({"en": ["a", "b" * 9], "de": ["c" * 5, "d" * 9]}).loc["de"]
    assert (german["tokens"], german["reference_tokens"], german["premium"]) == (14, 10, 1.4)


def test_the_other_figures_of_a_cell_by_hand():
    table = cells({"en": ["ab cd"], "ru": ["да нет"], "ja": ["はい"]})
    russian = table.loc["ru"]  # 6 characters, 11 bytes, 2 words
    assert russian["characters_per_token"] == 6 / 11
    assert (russian["bytes_per_token"], russian["fertility"], russian["round_trip"]) == (1, 5.5, 1)
    assert russian["characters_factor"] == pytest.approx(6 / 5)
    assert russian["bytes_factor"] == pytest.approx(11 / 6)
    assert table["script"].tolist() == ["Latn", "Cyrl", "Jpan"]
    assert np.isnan(table.at["ja", "fertility"])


def test_a_gap_leaves_the_segment_out_on_both_sides():
    corpus = {"en": ["aa", "bbbb", ""], "de": ["ccc", " ", "e" * 50], "fr": ["dd", "dddd", None]}
    result = tokfair.run(corpus=corpus, tokenizers="bytes")
    german = result.premiums.iloc[1]
    assert (german["tokens"], german["reference_tokens"], german["segments"]) == (3, 2, 1)
    assert any("(de, 1)" in warning for warning in result.warnings)
    # Of the premiums 1, 1.5 and 1: four differences of 0.5, over 2 * 9 * 3.5 / 3.
    assert result.summary["gini"][0] == pytest.approx(2 / 21)


def test_a_language_that_shares_nothing_fails_alone():
    table = cells({"en": ["a", ""], "de": ["", "b"], "fr": ["cc", ""], "it": ["", ""]})
    assert table["status"].tolist() == ["ok", "failed", "ok", "failed"]


def test_the_summary_by_hand():
    corpus = {"en": ["a"], "de": ["a" * 2], "fr": ["a" * 3], "it": ["a" * 7]}
    row = tokfair.run(corpus=corpus, tokenizers="bytes").summary.iloc[0]
    assert (row["coverage"], row["median"], row["worst"], row["worst_language"]) == (4, 3, 7, "it")
    assert row["p90"] == pytest.approx(6.2)
    assert row["gini"] == pytest.approx(38 / (2 * 16 * 3.25))
    assert row["reference_tokens"] == 1


def test_speakers_are_counted_once_per_language():
    import langcodes

    corpus = {"eng_Latn": ["a"], "arb_Arab": ["ب"], "arb_Latn": ["bbbbbbbbb"], "mine": ["c" * 99]}
    result = tokfair.run(corpus=corpus, tokenizers="bytes")
    english, arabic = (langcodes.get(code).speaking_population() for code in ("en", "ar"))
    expected = (english + 2 * arabic) / (english + arabic)
    assert result.summary["speaker_weighted"][0] == pytest.approx(expected)
    assert result.manifest["languages"]["mine"]["speakers"] is None


def test_gini_of_one_and_three():
    assert gini(np.array([1.0, 3.0])) == 0.25


@given(st.lists(st.floats(0.1, 50), min_size=1, max_size=20))
def test_gini_is_its_definition(values):
    pairs = sum(abs(a - b) for a in values for b in values)
    expected = pairs / (2 * len(values) ** 2 * np.mean(values))
    assert gini(np.array(values)) == pytest.approx(expected, abs=1e-9)


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_the_interval_covers_about_95_percent():
    """Documents of unequal size, each with a premium of its own around a true 3."""
    random = np.random.default_rng(0)
    below = random.gamma(4, 25, (300, 1000)).round() + 1
    above = (below * random.gamma(25, 3 / 25, below.shape)).round()
    low, high = interval(Bootstrap().ratios(above, below))
    assert 0.93 <= np.mean((low <= 3) & (high >= 3)) <= 0.97


def test_documents_are_drawn_whole(tmp_path):
    rows = [
        f"{d},{d}-{i},a{d:04}a{i:04},b{d:04}b{i:04}{'b' * d}" for d in range(30) for i in range(25)
    ]
    (tmp_path / "by_document.csv").write_text("\n".join(["document,key,en,de", *rows]))
    by_document = cells(tmp_path / "by_document.csv").loc["de"]
    flat = cells({"en": ["a" * 10] * 750, "de": [r.split(",")[3] for r in rows]}).loc["de"]
    widths = [cell["high"] - cell["low"] for cell in (by_document, flat)]
    assert widths[0] / widths[1] == pytest.approx(5, rel=0.15)  # the root of 25


def test_the_draws_do_not_depend_on_what_else_is_measured():
    alone = cells("sample", languages=["my"]).loc["mya_Mymr"]
    among = cells("sample", ["chars", "bytes"]).loc["mya_Mymr"].iloc[1]
    reseeded = cells("sample", languages=["my"], seed=1).loc["mya_Mymr"]
    assert (alone["low"], alone["high"]) == (among["low"], among["high"])
    assert alone["low"] != reseeded["low"]


def test_identical_tokenizers_tie_and_clearly_different_ones_do_not():
    result = tokfair.run(tokenizers={"a": "bytes", "b": "patch:1", "c": "chars"})
    assert dict(result.summary[["tokenizer", "rank"]].to_numpy()) == {"c": 1, "a": 2, "b": 2}
    assert result.comparisons["fairer"].tolist() == ["", "c", "c"]
    assert result.comparisons["p"][0] == 1


def test_a_difference_within_the_noise_is_a_tie():
    # One German segment of forty differs, and over a third of the draws miss it.
    corpus = {"en": ["a" * 10] * 40, "de": ["b" * 20] * 39 + ["c" * 20]}
    result = tokfair.run(corpus=corpus, tokenizers={"a": len, "b": lambda t: len(t) + ("c" in t)})
    assert result.comparisons["gini_difference"][0] < 0
    assert result.summary["rank"].tolist() == [1, 1]


def test_dropping_hard_languages_never_helps(hub):
    result = tokfair.run(tokenizers=["flan-t5", "gpt2"], languages=["de", "my", "ja"])
    best, last = result.summary.to_dict("records")
    assert (best["tokenizer"], last["coverage"], last["worst_language"]) == ("gpt2", 2, "deu_Latn")
    assert last["gini"] < best["gini"]
    assert result.comparisons["languages"][0] == 2


def test_a_lossy_reference_withholds_the_column(hub):
    table = cells("sample", "flan-t5", languages=["de", "en"], reference="ja")
    assert set(table["status"]) == {"lossy"}
    assert table["premium"].isna().all()
    assert table["tokens"].notna().all()


def test_the_threshold_is_strict_and_configurable(hub):
    corpus = {"en": ["abc"], "de": ["abcdefghi語"]}
    assert cells(corpus, "flan-t5").loc["de", ["lost", "status"]].tolist() == [0.1, "ok"]
    assert cells(corpus, "flan-t5", lossy_above=0.09).at["de", "status"] == "lossy"
