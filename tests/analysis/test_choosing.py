"""Seeded simulations of `fit`'s whole procedure, in which every arm's true accuracy is known."""

from functools import cache

import numpy as np
import pytest
from scipy.special import expit, ndtr

from sentlab.pipeline.analysis.choosing.blending import Blend
from sentlab.pipeline.analysis.choosing.held_out import HeldOut
from sentlab.pipeline.analysis.choosing.procedure import chosen_without_its_rows
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.forms.predictions import Predictions
from sentlab.pipeline.metrics.calibration import calibration_error
from sentlab.pipeline.metrics.scores import accuracy
from sentlab.pipeline.portable.pooling import pooled
from sentlab.pipeline.studies.race import is_clearly_ahead
from sentlab.pipeline.tasks.label.form import OneLabel


class ByAccuracy(OneLabel):
    """Spares the time of the metrics that are not asked for."""

    def score(self, found, metric):
        return score(found)


FORM = ByAccuracy(("no", "yes"))
ROWS, SEEDS, FOLDS = 200, 2, 5
# An arm's margin for a row's true class is its skill, plus noise: the row's, the arm's on that row, and the trial's.
OF_ROW, OF_ARM, OF_TRIAL = 0.6, 0.75, 0.28


def arms_with(skills, random, rows=ROWS):
    labels, hardness, splits = random.integers(2, size=rows), random.normal(0, OF_ROW, rows), []
    for _ in range(SEEDS):
        for test in np.array_split(random.permutation(rows), FOLDS):
            rest = random.permutation(np.setdiff1d(np.arange(rows), test))
            splits.append((rest[: len(rest) // 10], test))

    def answers(margins, part):
        of_one = expit((margins[part] + random.normal(0, OF_TRIAL, len(part))) * (2 * labels[part] - 1))
        return Predictions(part, labels[part], np.column_stack([1 - of_one, of_one]))

    def arm(margins):
        return HeldOut(
            [answers(margins, dev) for dev, _ in splits], [answers(margins, t) for _, t in splits], FOLDS, FORM
        )

    return [arm(skill + hardness + random.normal(0, OF_ARM, rows)) for skill in skills]


def true_accuracy(skills, weights=(1.0,)):
    weights = np.array(weights)
    spread = np.sqrt((OF_ROW * weights.sum()) ** 2 + (OF_ARM**2 + OF_TRIAL**2) * np.square(weights).sum())
    return ndtr(np.dot(weights, skills) / spread)


def estimate(seeds):
    return Estimate.of([accuracy(seed.labels, seed.predicted) for seed in seeds])


def score(found):
    return accuracy(found.labels, found.predicted)


def fit(skills, random, whole):
    """Return the winner's true accuracy, its own score, and the procedure's.

    With `whole`, one of two encoders is picked first, then the last arm may be dropped, and an ensemble competes.
    """
    arms = arms_with([*skills, *skills] if whole else skills, random)
    if whole:
        quick, other = arms[: len(skills)], arms[len(skills) :]
        arms = other if is_clearly_ahead(*(score(of[0].by_seed()[0]) for of in (other, quick)), 1) else quick
        first_seed = [score(Predictions.joined(arm.dev[:FOLDS])) for arm in arms]
        if is_clearly_ahead(max(first_seed, key=lambda found: found.value), first_seed[-1]):
            arms, skills = arms[:-1], skills[:-1]
    truths = [true_accuracy([skill]) for skill in skills]
    if whole:
        blend = Blend(arms, "accuracy")
        arms, truths = [*arms, blend.held_out], [*truths, true_accuracy(skills, blend.weights)]
    winner = np.argmax([arm.dev_score("accuracy") for arm in arms])
    return truths[winner], estimate(arms[winner].by_seed()), estimate(chosen_without_its_rows(arms, "accuracy"))


@cache
def simulate(skills, whole, studies):
    random = np.random.default_rng(0)
    truths, own, procedure = zip(*(fit(skills, random, whole) for _ in range(studies)), strict=True)
    own_bias, bias = (np.mean([found.mean for found in side]) - np.mean(truths) for side in (own, procedure))
    covered = np.mean([abs(found.mean - t) <= found.half_width() for found, t in zip(procedure, truths, strict=True)])
    print(
        f"{skills}: the winner's own score is off by {own_bias:+.1%}, the procedure's {bias:+.1%}, covers {covered:.0%}"
    )
    return own_bias, bias, covered


@pytest.mark.slow
def test_among_equal_arms_the_winners_own_score_is_too_high_and_the_procedures_is_not():
    own_bias, bias, covered = simulate((0.7,) * 6, False, 150)
    assert own_bias > 0.01
    assert abs(bias) < 0.006
    assert covered >= 0.93


@pytest.mark.slow
def test_the_score_holds_with_a_choice_of_encoder_a_dropped_arm_and_an_ensemble():
    _, bias, covered = simulate((0.8, 0.7, 0.4), True, 100)
    assert -0.015 < bias < 0.006
    assert covered >= 0.93


def test_an_ensemble_gains_from_arms_that_err_differently_is_calibrated_and_leaves_out_noise():
    arms = arms_with((0.8, 0.8, -0.5), np.random.default_rng(1), rows=6000)
    blend = Blend(arms, "accuracy")
    assert blend.shares == pytest.approx([0.5, 0.5, 0], abs=0.08)
    assert blend.weights[2] == 0
    tested = blend.held_out.by_seed()[0]
    assert tested.right.mean() == pytest.approx(true_accuracy((0.8, 0.8), (1, 1)), abs=0.015)
    assert calibration_error(tested.probabilities, tested.labels) < 0.02
    alone = arms[0].by_seed()[0]
    assert calibration_error(alone.probabilities, alone.labels) > 0.05
    assert calibration_error(pooled([alone.probabilities], Blend(arms[:1], "accuracy").weights), alone.labels) < 0.02


def test_no_label_of_a_folds_rows_reaches_the_ensembles_answers_to_them():
    arms = arms_with((0.8, 0.5), np.random.default_rng(2))
    fold = arms[0].test[0].rows

    def flipped(found):
        return Predictions(found.rows, found.labels ^ np.isin(found.rows, fold), found.probabilities)

    changed = [HeldOut(list(map(flipped, arm.dev)), list(map(flipped, arm.test)), FOLDS, FORM) for arm in arms]
    before, after = Blend(arms, "accuracy").held_out, Blend(changed, "accuracy").held_out
    assert np.array_equal(before.test[0].probabilities, after.test[0].probabilities)
    assert not np.array_equal(before.test[1].probabilities, after.test[1].probabilities)
