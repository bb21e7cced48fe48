"""What may be said of two tokenizers, of a baseline, and of a language with little text."""

import numpy as np
import pytest

import tokfair
from tokfair.output.tables import captions, headlines, pairs, summary_tables

CODES = ["en", "de", "fr", "it", "es", "nl", "sv", "da"]


def priced(*costs):
    """A tokenizer that needs the nth of these for any segment of the nth language."""
    return lambda text: costs[CODES.index(text[:2])]


def run(languages, **tokenizers):
    corpus = {code: [f"{code} {row}" for row in range(25)] for code in CODES[:languages]}
    return tokfair.run(corpus=corpus, tokenizers=tokenizers, resamples=200)


def said(result):
    return {headline.kind: headline.text for headline in headlines.statements(result)}


def test_the_most_even_is_not_praised_without_its_cost():
    result = run(3, costly=priced(10, 10, 10), cheap=priced(1, 2, 6))
    pair = result.comparisons.iloc[0]
    assert (pair["fairer"], pair["cheaper_in"], pair["dearer_in"]) == ("costly", 0, 3)
    assert pair["tokens_ratio"] == pytest.approx(30 / 9)
    assert result.summary["mean_tokens"].tolist() == [250, 75]
    assert said(result)["most_even"].startswith("costly is the most even of the 2 tokenizers")
    assert "But it needs more tokens than cheap in every language." in said(result)["most_even"]
    assert said(result)["cheapest"] == (
        "cheap is the cheapest, at 75 tokens for the average language. "
        "cheap needs fewer tokens than costly in all 3 languages, 70.0% fewer overall."
    )
    assert pairs.verdicts(result).rows[0][2:5] == ["cheap", "0 / 3", "+233.3%"]
    assert "fair" not in repr(result).lower().replace("tokfair", "")


def test_a_higher_rank_that_costs_more_everywhere_is_pointed_out_below_the_top_too():
    result = run(3, best=priced(1, 1, 1), costly=priced(9, 10, 11), cheap=priced(2, 3, 8))
    assert result.summary["tokenizer"].tolist() == ["best", "costly", "cheap"]
    assert "costly is more even than cheap, but needs more tokens in all 3 languages" in repr(
        result
    )


def test_a_language_that_costs_the_same_is_neither_cheaper_nor_more_expensive():
    pair = run(4, a=priced(1, 2, 3, 9), b=priced(1, 3, 4, 5)).comparisons.iloc[0]
    assert (pair["languages"], pair["cheaper_in"], pair["dearer_in"]) == (4, 2, 1)


def test_a_lead_that_one_language_makes_is_not_significant_over_languages():
    flat, spike, slope = priced(*[4] * 8), priced(*[4] * 7, 40), priced(*range(1, 9))
    result = run(8, flat=flat, spike=spike, slope=slope)
    on_one, on_all = result.comparisons.to_dict("records")[:2]
    assert on_one["high"] < 0  # sure, on these languages
    assert on_one["high_languages"] == 0  # a third of the draws, (7/8)^8, miss the eighth
    assert on_all["high_languages"] < 0
    assert [row[-1] for row in pairs.verdicts(result).rows[:2]] == ["flat*", "flat"]
    assert "Its lead over spike is not significant" in said(result)["most_even"]


def test_the_interval_over_languages_is_that_of_drawing_them_again():
    ours, theirs = np.array([2, 3, 5, 8, 9, 14, 20, 21]), np.array([2, 2, 7, 4, 18, 9, 30, 11])
    corpus = {code: [code] for code in CODES}
    tokenizers = {"a": priced(*ours.tolist()), "b": priced(*theirs.tolist())}
    pair = tokfair.run(corpus=corpus, tokenizers=tokenizers, resamples=10_000).comparisons.iloc[0]

    def gini(x):
        return np.abs(x[:, :, None] - x[:, None, :]).mean(axis=(1, 2)) / 2 / x.mean(axis=1)

    drawn = np.random.default_rng(5).integers(8, size=(20_000, 8))
    expected = np.percentile(gini(ours[drawn]) - gini(theirs[drawn]), [2.5, 97.5])
    assert [pair["low_languages"], pair["high_languages"]] == pytest.approx(expected, abs=0.01)


def test_no_p_is_smaller_than_the_draws_can_show_yet_many_pairs_still_differ():
    result = run(2, **{f"t{n}": priced(1, n) for n in range(1, 8)})  # 21 pairs, times 1/200
    assert set(result.comparisons["p"]) == set(result.comparisons["p_holm"]) == {1 / 200}
    assert result.summary["rank"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert {row[-1] for row in pairs.tests(result).rows} == {"<0.005"}


def test_a_baseline_is_shown_apart_and_wins_nothing():
    result = run(2, chars="chars", mine=priced(9, 30), yours=priced(10, 50))
    assert result.summary["gini"].idxmin() == 2
    assert result.summary["rank"].fillna(0).tolist() == [1, 2, 0]
    shown = [row[1] for row in summary_tables.ranking(result, apart=True).rows]
    assert shown == ["mine", "yours", "Baselines:", "chars"]
    assert [kind for kind, text in said(result).items() if "chars" in text] == ["left_out"]


@pytest.fixture(scope="module")
def thin():
    corpus = {"en": ["a" * 10] * 40, "de": ["b" * 20] * 40, "my": ["c" * 90] * 2 + [None] * 38}
    return tokfair.run(corpus=corpus, tokenizers={"one": len, "two": lambda text: len(text) + 9})


def test_a_low_sample_language_keeps_its_premium_and_enters_no_summary(thin):
    assert thin.premiums[["premium", "thin"]][:3].to_numpy().tolist() == [
        [1, False],
        [2, False],
        [9, True],
    ]
    row = thin.summary.set_index("tokenizer").loc["one"]
    assert (row["coverage"], row["worst"], row["worst_language"], row["p90"]) == (3, 2, "de", 2)
    assert row["gini"] == pytest.approx(1 / 6)
    assert [kind for kind, text in said(thin).items() if "Burmese" in text] == ["left_out"]
    assert "The highest apart from baselines and low samples is German" in repr(thin)


def test_a_low_sample_language_is_flagged_in_every_table(thin):
    tables = {name: captions.captioned(thin, name) for name in captions.table_names(thin)}
    assert all("Low sample: fewer than 30" in each.note for each in tables.values())
    assert "Burmese (low sample)" in [row[0] for row in tables["premiums"].table.rows]
    assert ["Sino-Tibetan", "1 (1 low sample)", "–", "–"] in tables["families"].table.rows


def test_where_all_have_a_low_sample_none_is_the_worst():
    result = tokfair.run(corpus={"en": ["a"] * 40, "my": ["cc"] + [None] * 39}, tokenizers=len)
    assert result.summary[["median", "worst_language"]].iloc[0].tolist() == [2, ""]
    assert said(result)["most_expensive"].startswith("There is no reliable premium")
    assert said(result).keys() == {"most_expensive", "left_out"}
    assert "true of every language here" in repr(result)


def test_an_encoder_makes_no_headline_and_a_language_that_all_lose_does(hub):
    result = tokfair.run(tokenizers=["mbert", "flan-t5"], languages=["de", "ja"])
    rows = summary_tables.ranking(result, apart=True).rows
    assert [row[:2] for row in rows] == [["1", "flan-t5"], ["", "Encoders:"], ["2", "mbert"]]
    assert headlines.statements(result)[0].subject == "flan-t5"
    assert "flan-t5 loses too much of the text to give a premium for Japanese" in repr(result)
    assert "the encoders (mbert)" in said(result)["left_out"]


def test_a_lower_total_is_set_beside_the_languages_that_the_other_wins():
    result = run(4, even=priced(5, 5, 5, 5), spiky=priced(4, 4, 4, 13))
    assert said(result)["cheapest"].endswith(
        "even needs 20.0% fewer tokens in total, but spiky needs fewer in 3 of 4 languages."
    )


def test_the_language_that_pays_most_and_the_highest_premium():
    result = run(3, a=priced(2, 6, 5), b=priced(2, 7, 20))
    assert said(result)["most_expensive"] == (
        "Even with its best tokenizer (a), German takes 3.00× the tokens of English. "
        "The highest anywhere is French, 10.00× under b."
    )
    assert said(result)["left_out"] == "No tokenizer or language was left out."


def test_a_tokenizer_that_is_bad_at_english_is_not_called_a_languages_best():
    result = run(2, bad=priced(10, 12), good=priced(2, 4))
    assert said(result)["most_expensive"].startswith(
        "Even at its lowest premium (under bad), German takes 1.20× the tokens of English. "
        "It needs the fewest tokens under good."
    )


def test_one_language_has_a_cheapest_tokenizer_but_no_premium():
    result = run(1, long=priced(3), short=priced(2))
    assert said(result)["cheapest"] == "short is the cheapest, at 50 tokens."
    assert summary_tables.tokenizers(result)[0] == "short"
    assert "no premium" in said(result)["most_expensive"]
