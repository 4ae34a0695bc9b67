"""Seeded simulations of studies with automatic seeds, for each task form's main metric.

A test row has some units, such as words, each with a difficulty. An arm gets those right that are under its skill.
The two arms share most difficulties, and a seed's luck moves an arm's skill. For every metric, the gap and the luck
are sized against the test set's standard error as 2 points and 1 point are against 0.6.
"""

from dataclasses import replace
from functools import cache, lru_cache
from math import sqrt

import numpy as np
import pytest
from sacrebleu.metrics import BLEU
from scipy.special import stdtrit

from sentlab.pipeline.analysis.comparison import difference
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.analysis.seeds import SEEDS_A_ROUND, imprecise
from sentlab.pipeline.metrics import scores
from sentlab.pipeline.metrics.translation import score_of_counts

pytestmark = pytest.mark.slow

SKILL, SHARED = 0.7, 0.6
BLEU_SCORER = BLEU()


@lru_cache(1)
def places(shape):
    return np.indices(shape).reshape(2, -1)


def cases(right):
    (rows, units), right = places(right.shape), right.ravel()
    return scores.Cases(rows, units, right), scores.Cases(rows, (units + ~right) & 3, right)


def bleu(right):
    runs, words = [right], right.shape[1]
    for _ in range(3):
        runs.append(runs[-1][:, :-1] & runs[-1][:, 1:])
    counts = np.tile([words, words, 0, 0, 0, 0, *(run.shape[1] for run in runs)], (len(right), 1))
    counts[:, 2:6] = np.transpose([run @ np.ones(run.shape[1], int) for run in runs])
    return score_of_counts(BLEU_SCORER, counts)


# The rows, the units of each, the score, and the studies that a few seconds allow.
FORMS = {
    "accuracy": (2000, 1, lambda right: scores.accuracy(np.ones(len(right)), right[:, 0]), 1000),
    "macro_f1": (1200, 4, lambda right: scores.f1_by_kind(*cases(right), len(right)), 300),
    "span_f1": (1500, 3, lambda right: scores.f1_of_all(*cases(right), len(right)), 300),
    "perplexity": (
        500,
        10,
        lambda right: scores.perplexity(np.where(right, -3.0, -7).sum(1), np.full(len(right), 11)),
        300,
    ),
    "bleu": (1000, 6, bleu, 200),
}


def difficulties(random, metric, times=1):
    first, other, draws = random.random((3, FORMS[metric][0] * times, FORMS[metric][1]))
    return first, np.where(draws < SHARED, first, other)


@cache
def error_in_skill(metric):
    """The standard error of the gap on one test set, as a change of skill."""
    first, second = difficulties(np.random.default_rng(0), metric, times=200)
    usual, better, other = (FORMS[metric][2](of) for of in (first < SKILL - 0.05, first < SKILL + 0.05, second < SKILL))
    error = difference([FORMS[metric][2](first < SKILL)], [other]).sample_error * sqrt(200)
    return 0.1 * error / abs(better.value - usual.value)


@cache
def true_gap(metric, gap):
    first, _ = difficulties(np.random.default_rng(1), metric, times=200)
    return FORMS[metric][2](first < SKILL + gap).value - FORMS[metric][2](first < SKILL).value


def studies(metric, points, seed_sd=1.0, count=None):
    """Return each study's estimate of the gap, the true gap, and the mean number of seeds of an arm."""
    unit, random = error_in_skill(metric) / 0.6, np.random.default_rng([int(10 * points), int(10 * seed_sd)])
    found, seeds = [], []
    for _ in range(count or FORMS[metric][3]):
        hard = dict(zip("ab", difficulties(random, metric), strict=True))
        arms, counts = {"a": [], "b": []}, {"a": 3, "b": 3}
        while counts:
            for name, wanted in counts.items():
                lucks = random.normal(0, seed_sd / sqrt(2), wanted - len(arms[name]))
                arms[name] += [
                    FORMS[metric][2](hard[name] < SKILL + unit * (points * (name == "a") + luck)) for luck in lucks
                ]
            counts = {
                name: min(20, len(arms[name]) + SEEDS_A_ROUND)
                for name in sorted(imprecise(arms, metric))
                if len(arms[name]) < 20
            }
        found.append(difference(arms["a"], arms["b"]))
        seeds += map(len, arms.values())
    return found, true_gap(metric, unit * points) if points else 0, np.mean(seeds)


def share_beyond(estimates, value):
    return np.mean([abs(estimate.mean - value) > estimate.half_width() for estimate in estimates])


def within_error(rate, count):
    return 2 * sqrt(rate * (1 - rate) / count)


@pytest.mark.parametrize("metric", FORMS)
def test_false_winners_coverage_and_power(metric):
    equal, (apart, gap, seeds) = studies(metric, 0)[0], studies(metric, 2)
    false_winners, coverage, power = share_beyond(equal, 0), 1 - share_beyond(apart, gap), share_beyond(apart, 0)
    print(f"{metric}: false winners {false_winners:.1%}, coverage {coverage:.1%}, power {power:.1%}, {seeds:.1f} seeds")
    assert false_winners <= 0.05 + within_error(0.05, len(equal))
    assert coverage >= 0.93
    assert power >= 0.8
    assert seeds <= 12


@pytest.mark.parametrize("seed_sd", [0.3, 0.6, 2.0])
def test_stopping_on_small_noise_adds_no_false_winners(seed_sd):
    equal, _, seeds = studies("accuracy", 0, seed_sd, count=600)
    print(f"seed sd {seed_sd}: false winners {share_beyond(equal, 0):.1%}, {seeds:.1f} seeds")
    assert share_beyond(equal, 0) <= 0.05 + within_error(0.05, len(equal))


def test_a_gap_decides_nothing():
    random = np.random.default_rng(0)
    for _ in range(20):
        arms = {
            name: [FORMS["accuracy"][2](hard < SKILL + luck) for luck in random.normal(0, 0.006, 7)]
            for name, hard in zip("ab", difficulties(random, "accuracy"), strict=True)
        }
        moved = arms | {"a": [replace(score, value=score.value + 0.2) for score in arms["a"]]}
        assert imprecise(moved, "accuracy") == imprecise(arms, "accuracy")


def test_arms_whose_gap_is_just_the_margin_are_seldom_called_equivalent():
    apart, gap, _ = studies("accuracy", 2.5, count=400)
    wrongly, rightly = (
        np.mean([of.p_within(gap) < 0.05 for of in found]) for found in (apart, studies("accuracy", 0, count=200)[0])
    )
    print(f"called equivalent: {wrongly:.1%} at the margin, {rightly:.1%} with no gap")
    assert wrongly <= 0.05 + within_error(0.05, len(apart))
    assert rightly >= 0.8


def test_borrowing_the_other_arms_seed_variance_would_not_be_safe():
    """Six arms have three seeds, and one of them is five times as noisy as the rest."""
    random, count, error = np.random.default_rng(0), 4000, 0.6
    seeds = random.normal(size=(count, 6, 3)) * np.array([2.5, 0.5, 0.5, 0.5, 0.5, 0.5])[:, None]
    gaps = (seeds[:, 0] - seeds[:, 1]).mean(axis=1) + random.normal(0, error, count)
    own, pooled = (seeds[:, 0] - seeds[:, 1]).var(axis=1, ddof=1), 2 * seeds.var(axis=2, ddof=1).mean(axis=1)

    def false_winners(variances, freedom):
        return np.mean(np.abs(gaps) > np.hypot(stdtrit(freedom, 0.025) * np.sqrt(variances / 3), 1.96 * error))

    ours = share_beyond([Estimate(gap, ((sqrt(of), 3),), error, 2000) for gap, of in zip(gaps, own, strict=True)], 0)
    borrowing = (
        false_winners(pooled, 12),
        false_winners(np.maximum(own, pooled), 12),
        false_winners((own + pooled) / 2, 4),
    )
    print(f"false winners: own variance {ours:.1%}; pooled, the larger, half each: {np.round(borrowing, 3)}")
    assert ours <= 0.05
    assert min(borrowing) > 0.05 + within_error(0.05, count)
