import numpy as np
import pytest

from sentlab.pipeline.analysis.intervals import BELOW, Estimate
from sentlab.pipeline.metrics.scores import accuracy


def score(right, of=1000):
    return accuracy(np.ones(of), np.arange(of) < right)


def test_identical_seeds_leave_the_binomial_margin():
    assert Estimate.of([score(800)] * 5).half_width() == pytest.approx(1.96 * (0.8 * 0.2 / 1000) ** 0.5, rel=0.02)


def test_seed_noise_uses_students_t():
    estimate = Estimate.of([score(790), score(800), score(810)])
    assert (estimate.mean, estimate.sd) == pytest.approx((0.8, 0.01))
    assert estimate.seed_margin() == pytest.approx(4.303 * 0.01 / 3**0.5, rel=1e-3)
    assert estimate.half_width() > max(estimate.seed_margin(), estimate.sample_margin(BELOW))


def test_one_seed_has_no_sd():
    assert Estimate.of([score(800)]).as_fraction()["sd"] is None


def test_a_perfect_score_on_few_rows_is_not_certain():
    bounds = Estimate.of([score(20, of=20)] * 3).as_fraction()
    assert (bounds["low"], bounds["high"]) == pytest.approx((0.81, 1), abs=0.01)
