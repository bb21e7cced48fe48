import numpy as np
from pytest import approx

from tokfair.core.texts import Texts
from tokfair.vocabulary.merge_learner import SelectionBias
from tokfair.vocabulary.words import FOLDS, WordCounts, sample_words


def test_selection_bias_is_what_the_best_counts_lose_in_a_second_sample():
    random = np.random.RandomState(0)
    for exponent in (1, 2):
        rates = random.pareto(exponent, 200_000) + 1
        first, second = random.poisson(rates), random.poisson(rates)
        best = np.argsort(-first, kind="stable")[:3000]
        bias = SelectionBias()
        estimate = sum(bias.add(float(count)) for count in first[best])
        assert estimate / len(best) == approx((first - second)[best].mean(), abs=0.4)


def test_selection_bias_never_exceeds_the_uses():
    bias = SelectionBias()
    assert sum(bias.add(1) for _ in range(100)) == approx(100)


def test_sampled_words_fit_and_keep_their_total():
    words = WordCounts(
        Texts.of(f"{n:05}" for n in range(10_000)),
        np.ones((10_000, FOLDS), np.float32),
        np.ones((10_000, 2), np.uint64),
    )
    sample = sample_words(words, 20_000, np.random.RandomState(0))
    assert len(sample.texts.data) <= 20_000
    assert sample.totals.sum() == approx(words.totals.sum(), rel=0.05)
    assert sample_words(words, 50_000, np.random.RandomState(0)) is words
