"""Seeded simulations of how often each metric's intervals hold, on test sets drawn from a pool with a known score.

widths_of_0_2.json has the mean widths that version 0.2.0 gave a score and a gap on these very draws, or null where
under 93% of its intervals held.
"""

import json
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.coverage.populations import SIMULATED, one_label, sampled, zipf
from sentlab.pipeline.analysis.comparison import Matchup, corrected, difference
from sentlab.pipeline.analysis.diagnosing.rates import per_class
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.metrics.scores import Score, accuracy, macro_f1
from sentlab.pipeline.saved_models.scoring import judge

pytestmark = pytest.mark.slow

EARLIER_WIDTHS = json.loads(Path(__file__).with_name("widths_of_0_2.json").read_text())
NEW_METRICS = {"mae", "rmse", "pearson", "spearman", "kappa"}
CASES = [(name, size) for name, (_, sizes) in SIMULATED.items() for size in sizes]
# These have kinds of a few cases or none. Such data also come from populations on which the narrower intervals fail.
WIDER = {
    ("Macro-F1, 20 labels", 30): 1.25,
    ("Span F1", 30): 1.25,
    ("The same, 3 seeds", 300): 1.4,
    ("Macro-F1, by author", 20): 1.15,
}
RARE = np.array([0.46] * 2 + [0.01] * 8)


def samples(size):
    return 100 if size == 3000 else 400


@lru_cache(1)
def population(name):
    return SIMULATED[name][0]()


@cache
def measured(name, size):
    return sampled(population(name), size, samples(size))


def most_misses(count):
    """The share of misses that a true rate of 5% exceeds once in 500 such simulations."""
    return binom.ppf(0.998, count, 0.05) / count


@pytest.mark.parametrize(("name", "size"), CASES)
def test_intervals_hold_and_are_no_wider_than_they_need_be(name, size):
    found = measured(name, size)
    assert max(1 - found.score, 1 - found.gap, found.false_winners) <= most_misses(samples(size)) + 1e-9
    earlier_widths = (None, None) if population(name).metric in NEW_METRICS else EARLIER_WIDTHS[f"{name}/{size}"]
    for width, earlier in zip((found.score_width, found.gap_width), earlier_widths, strict=True):
        assert earlier is None or width <= WIDER.get((name, size), 1.1) * earlier


@pytest.mark.parametrize("name", SIMULATED)
def test_over_all_sizes_93_in_100_hold_and_equal_models_get_a_winner_in_5_at_most(name):
    sizes = SIMULATED[name][1]
    score, gap, false_winners = np.average([measured(name, size)[:3] for size in sizes], 0, list(map(samples, sizes)))
    assert min(score, gap) >= 0.93
    assert false_winners <= 0.05


def equal_models(random, rows, count):
    labels = random.choice(len(RARE), rows, p=RARE)
    right = random.random((count, rows)) < np.where(labels < 2, 0.9, 0.5)
    return [macro_f1(labels, said, len(RARE)) for said in np.where(right, labels, random.integers(2, size=rows))]


@pytest.mark.parametrize("rows", [30, 300])
def test_equal_models_with_rare_classes_seldom_get_a_winner_in_a_table_or_from_score(rows):
    random, in_a_table, from_score = np.random.default_rng(rows), [], []
    for _ in range(1000):
        scores = equal_models(random, rows, 3)
        gaps = [Matchup(str(n), "", "macro_f1", difference([scores[n]], [scores[n - 1]]), True) for n in range(3)]
        in_a_table.append(any(judged.p < 0.05 for judged in corrected(gaps, None)))
        from_score.append(judge("ab", *scores[:2], "macro_f1", None).winner is not None)
    assert max(np.mean(in_a_table), np.mean(from_score)) <= 0.05


def test_a_model_that_finds_the_rare_classes_beats_one_that_never_does():
    pool, random, winners = one_label("macro_f1", RARE, (0.9, 0.7)), np.random.default_rng(0), []
    for rows in random.integers(len(pool.targets), size=(100, 300)):
        labels, said = pool.targets[rows], pool.answers[0, 0, rows]
        winners.append(judge("ab", macro_f1(labels, said), macro_f1(labels, said % 2), "macro_f1", None).winner)
    assert winners.count("a") >= 90


@pytest.mark.parametrize(("rows", "skill"), [(30, (0.99, 0.2)), (300, (0.99, 0.1)), (300, (0.7, 0.95))])
def test_each_classes_recall_precision_and_f1_hold(rows, skill):
    pool, form = one_label("accuracy", zipf(3, 2.5), skill), form_named("label", "abc")

    def rates(drawn):
        found = per_class([form.given(np.arange(len(drawn)), pool.targets[drawn], pool.answers[0, 0, drawn])], form)
        return [of[name] for of in found for name in ("recall", "precision", "f1")]

    draws = [rates(drawn) for drawn in np.random.default_rng(0).integers(len(pool.targets), size=(300, rows))]
    for truth, found in zip(rates(np.arange(len(pool.targets))), zip(*draws, strict=True), strict=True):
        assert np.mean([of["low"] <= truth["mean"] <= of["high"] for of in found if of]) >= 0.93


def test_copies_of_a_rare_classes_rows_tell_no_more_than_the_rows():
    labels, said = np.array([0] * 20 + [1] * 20 + [2, 3, 3]), np.array([0] * 18 + [1] * 22 + [2, 3, 0])
    copied = Score.mean_of([macro_f1(labels.repeat(9), said.repeat(9))]).by_group(np.arange(43).repeat(9))
    assert Estimate.of([copied]).as_gap() == pytest.approx(Estimate.of([macro_f1(labels, said)]).as_gap())


def test_one_large_group_does_not_pass_for_many_rows():
    groups = np.append(np.zeros(2000, int), np.arange(1, 1001))
    right = np.append(np.ones(2000, bool), np.arange(1000) % 2 == 0)
    assert Estimate.of([accuracy(right, np.ones(3000)).by_group(groups)]).as_fraction()["low"] < 0.5


def test_the_p_value_agrees_with_an_uneven_interval_whichever_arm_is_first():
    random = np.random.default_rng(0)
    for _ in range(20):
        first, second = equal_models(random, 100, 2)
        gap, turned = difference([first], [second]), difference([second], [first])
        assert (gap.p_value(), gap.as_gap()["low"]) == pytest.approx((turned.p_value(), -turned.as_gap()["high"]))
        assert gap.p_value() == 1 or gap.reach(gap.side_of_zero, gap.p_value()) == pytest.approx(abs(gap.mean))
