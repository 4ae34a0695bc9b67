from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from sentlab.pipeline.analysis.comparison import difference, what_would_settle
from sentlab.pipeline.analysis.diagnosing.rates import rate
from sentlab.pipeline.analysis.factors.attribution import shapley_weights, split_gap
from sentlab.pipeline.analysis.intervals import Estimate, holm
from sentlab.pipeline.metrics.scores import Score, accuracy


def scored(right):
    return accuracy(np.ones(len(right), int), np.asarray(right, int))


def test_identical_seeds_still_leave_an_interval_and_it_is_mcnemars():
    a, b = [True] * 60 + [False] * 40 + [True] * 900, [False] * 60 + [True] * 40 + [True] * 900
    estimate = difference([scored(a)] * 5, [scored(b)] * 5)
    assert estimate.mean == pytest.approx(0.02)
    assert estimate.p_value() == pytest.approx(stats.chi2.sf((60 - 40) ** 2 / 100, 1), abs=0.005)


def test_with_no_sampling_noise_it_is_the_paired_t_test():
    a, b = [0.85, 0.87, 0.86, 0.88], [0.84, 0.85, 0.855, 0.85]
    estimate = difference(*([Score(value, np.zeros(10**6)) for value in values] for values in (a, b)))
    assert estimate.p_value() == pytest.approx(stats.ttest_rel(a, b).pvalue, rel=1e-3)


def test_an_arm_against_its_own_predictions():
    assert difference([scored([True, False])] * 3, [scored([True, False])] * 3).p_value() == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []


def test_what_would_settle_an_open_verdict():
    noisy_seeds = Estimate(0.02, ((0.015, 3),), 0.005, 2000)
    seeds = what_would_settle(noisy_seeds)["seeds_needed"]
    assert [Estimate(0.02, ((0.015, n),), 0.005, 2000).p_value() < 0.05 for n in (seeds - 1, seeds)] == [False, True]
    small_test = what_would_settle(Estimate(0.005, ((0.002, 3),), 0.007, 2000))
    assert small_test["seeds_needed"] is None
    assert (
        Estimate(0.005, ((0.002, 10),), 0.007 * (2000 / small_test["test_rows_needed"]) ** 0.5, 10**5).p_value() < 0.05
    )


@pytest.mark.parametrize("factors", [1, 2, 3, 4])
def test_shapley_weights_average_the_gains_over_every_order(factors):
    corners = list(product((0, 1), repeat=factors))
    values = dict(zip(corners, np.random.default_rng(0).random(len(corners)), strict=True))
    gains, orders = np.zeros(factors), list(permutations(range(factors)))
    for order in orders:
        for step, factor in enumerate(order):
            before, after = (tuple(int(f in order[:n]) for f in range(factors)) for n in (step, step + 1))
            gains[factor] += (values[after] - values[before]) / len(orders)
    np.testing.assert_allclose(shapley_weights(factors) @ list(values.values()), gains)


def test_shares_sum_to_the_gap_and_a_factor_with_no_effect_gets_none():
    random = np.random.default_rng(0)
    difficulty = random.random(4000)
    corners = [
        [scored(difficulty < 0.6 + 0.1 * a + 0.04 * b + 0.06 * a * b + random.normal(0, 0.004)) for _ in range(5)]
        for a, b, _ in product((0, 1), repeat=3)
    ]
    gap, shares, interactions = split_gap(dict.fromkeys(["a", "b", "idle"], ("off", "on")), corners, "accuracy")
    assert sum(share.mean for share in shares) == pytest.approx(gap.mean)
    for measured, truth in zip([*shares, *interactions], [0.13, 0.07, 0, 0.06, 0, 0], strict=True):
        assert measured.mean == pytest.approx(truth, abs=0.012)
        assert measured.clear == bool(truth)


def test_cases_from_one_sentence_count_as_one_draw():
    right = np.arange(50) % 2 == 0
    alone, tenfold = rate([(np.arange(50), right)]), rate([(np.arange(50).repeat(10), right.repeat(10))])
    assert (alone["cases"], tenfold["cases"]) == (50, 500)
    assert (alone["low"], alone["high"]) == pytest.approx((tenfold["low"], tenfold["high"]))
