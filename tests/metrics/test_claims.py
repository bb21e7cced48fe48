"""What may be said of two tokenizers, of a baseline, and of a language with little text."""

import numpy as np
import pytest

import tokfair
from tokfair.output.tables import headlines, pairs, summary_tables
from tokfair.output.tables.captions import captioned_tables

CODES = ["en", "de", "fr", "it", "es", "nl", "sv", "da"]


def priced(*costs):
    """A tokenizer that needs the nth of these for any segment of the nth language."""
    return lambda text: costs[CODES.index(text[:2])]


def run(languages, **tokenizers):
    corpus = {code: [f"{code} {row}" for row in range(25)] for code in CODES[:languages]}
    return tokfair.run(corpus=corpus, tokenizers=tokenizers, resamples=200)


def test_cheaper_everywhere_is_said_before_more_even():
    result = run(3, dear=priced(10, 10, 10), cheap=priced(1, 2, 6))
    pair = result.comparisons.iloc[0]
    assert (pair["fairer"], pair["cheaper_in"], pair["dearer_in"]) == ("dear", 0, 3)
    assert pair["tokens_ratio"] == pytest.approx(30 / 9)
    assert result.summary["mean_tokens"].tolist() == [250, 75]
    assert headlines.headlines(result)[0].startswith(
        "cheap needs fewer tokens than dear in all 3 languages, 70.0% fewer in all. "
        "dear is more even"
    )
    assert pairs.verdicts(result).rows[0][2:5] == ["cheap", "0 / 3", "+233.3%"]
    assert "fair" not in repr(result).lower().replace("tokfair", "")


def test_a_higher_rank_that_is_dearer_everywhere_is_pointed_out_below_the_top_too():
    result = run(3, best=priced(1, 1, 1), dear=priced(9, 10, 11), cheap=priced(2, 3, 8))
    assert result.summary["tokenizer"].tolist() == ["best", "dear", "cheap"]
    assert "cheap needs fewer tokens than dear in all 3 languages" in repr(result)


def test_a_language_that_costs_the_same_is_neither_cheaper_nor_dearer():
    pair = run(4, a=priced(1, 2, 3, 9), b=priced(1, 3, 4, 5)).comparisons.iloc[0]
    assert (pair["languages"], pair["cheaper_in"], pair["dearer_in"]) == (4, 2, 1)


def test_a_lead_that_one_language_makes_does_not_survive_another_choice():
    flat, spike, slope = priced(*[4] * 8), priced(*[4] * 7, 40), priced(*range(1, 9))
    result = run(8, flat=flat, spike=spike, slope=slope)
    on_one, on_all = result.comparisons.to_dict("records")[:2]
    assert on_one["high"] < 0  # sure, on these languages
    assert on_one["high_languages"] == 0  # a third of the draws, (7/8)^8, miss the eighth
    assert on_all["high_languages"] < 0
    assert [row[-1] for row in pairs.verdicts(result).rows[:2]] == ["flat*", "flat"]
    assert any("over spike does not survive" in line for line in headlines.headlines(result))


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
    assert "chars" not in " ".join(headlines.headlines(result))


@pytest.fixture(scope="module")
def thin():
    corpus = {"en": ["a" * 10] * 40, "de": ["b" * 20] * 40, "my": ["c" * 90] * 2 + [None] * 38}
    return tokfair.run(corpus=corpus, tokenizers={"one": len, "two": lambda text: len(text) + 9})


def test_a_thin_language_keeps_its_premium_and_enters_no_summary(thin):
    assert thin.premiums[["premium", "thin"]][:3].to_numpy().tolist() == [
        [1, False],
        [2, False],
        [9, True],
    ]
    row = thin.summary.set_index("tokenizer").loc["one"]
    assert (row["coverage"], row["worst"], row["worst_language"], row["p90"]) == (3, 2, "de", 2)
    assert row["gini"] == pytest.approx(1 / 6)
    assert "Burmese" not in " ".join(headlines.headlines(thin))


def test_a_thin_language_is_flagged_in_every_table(thin):
    tables, _ = captioned_tables(thin)
    assert all("Low sample: fewer than 30" in each.note for each in tables.values())
    assert "Burmese (low sample)" in [row[0] for row in tables["premiums"].table.rows]
    assert ["Sino-Tibetan", "1 (1 low sample)", "–", "–"] in tables["families"].table.rows


def test_where_all_are_thin_none_is_the_worst():
    result = tokfair.run(corpus={"en": ["a"] * 40, "my": ["cc"] + [None] * 39}, tokenizers=len)
    assert result.summary[["median", "worst_language"]].iloc[0].tolist() == [2, ""]
    assert headlines.headlines(result) == []
    assert "true of every language here" in repr(result)


def test_an_encoder_makes_no_headline_and_a_language_that_all_lose_does(hub):
    result = tokfair.run(tokenizers=["mbert", "flan-t5"], languages=["de", "ja"])
    assert result.summary["tokenizer"][0] == "mbert"
    assert [row["tokenizer"] for row in headlines.most_even(result)] == ["flan-t5"]
    assert headlines.unserved(result) == ["Japanese"]
