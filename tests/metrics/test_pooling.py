"""Calibration, on answers whose true temperature is known."""

import numpy as np
import pytest
from scipy.special import softmax

from sentlab.pipeline.metrics.calibration import calibration_error, fit_weights
from sentlab.pipeline.portable.pooling import pooled


def drawn(rows=2000, classes=20, spread=4.0, seed=0):
    """Return scores, and labels that are drawn from their softmax."""
    random = np.random.default_rng(seed)
    scores = spread * random.normal(size=(rows, classes))
    return scores, (scores + random.gumbel(size=scores.shape)).argmax(axis=1)


def stored(scores):
    return softmax(scores, axis=1).astype(np.float32)


def test_pooling_multiplies_powers_of_the_probabilities():
    found = pooled([np.array([[0.8, 0.2]]), np.array([[0.1, 0.9]])], [2, 0.5])
    np.testing.assert_allclose(found, [[16 / 19, 3 / 19]])


def test_what_float32_loses_does_not_count():
    exact = np.array([[1, 1e-60, 1e-200]])
    np.testing.assert_array_equal(pooled([exact], [0.02]), pooled([exact.astype(np.float32)], [0.02]))


@pytest.mark.parametrize("classes", [2, 20])
@pytest.mark.parametrize("weight", [0.1, 1, 8, 300])
def test_a_temperature_is_recovered_and_changes_no_label(weight, classes):
    scores, labels = drawn(classes=classes, spread=2)
    answers = stored(scores / weight)
    found = fit_weights([answers], labels)
    assert found == [pytest.approx(weight, rel=0.1)] == fit_weights([answers], labels)
    assert calibration_error(pooled([answers], found), labels) < 0.035
    np.testing.assert_array_equal(pooled([answers], found).argmax(axis=1), answers.argmax(axis=1))


def test_an_ensemble_weighs_each_member_by_what_it_adds():
    scores, labels = drawn()
    part, noise = drawn(seed=1, spread=2)[0], drawn(seed=2)[0]
    members = [stored((scores - part) / 8), stored(3 * part), stored(noise)]
    assert fit_weights(members, labels) == pytest.approx([8, 1 / 3, 0], rel=0.1, abs=0.02)


def test_unseen_classes_and_wrong_labels_hardly_move_the_weight():
    scores, labels = drawn()
    answers = np.hstack([stored(scores), np.zeros((len(scores), 1))])
    (clean,) = fit_weights([answers], labels)
    labels[:40] = 20
    assert fit_weights([answers], labels) == [pytest.approx(clean, rel=0.02)]
    labels[40:140] = np.arange(100) % 20
    assert fit_weights([answers], labels) == [pytest.approx(clean, rel=0.15)]


@pytest.mark.parametrize("sureness", [0.55, 1])
def test_twenty_right_answers_do_not_make_a_model_certain(sureness):
    answers = np.tile([sureness, 1 - sureness], (20, 1))
    assert pooled([answers], fit_weights([answers], np.zeros(20, int)))[0, 0] == pytest.approx(20 / 21, abs=0.005)


@pytest.mark.parametrize("row", [[0.1, 0.9], [0.5, 0.5]])
def test_a_useless_model_is_unsure_and_keeps_its_labels(row):
    answers = np.tile(row, (30, 1))
    (weight,) = fit_weights([answers], np.zeros(30, int))
    assert 0 < weight <= 1
    assert pooled([answers], [weight])[0] == pytest.approx([0.5, 0.5], abs=0.01)
    assert pooled([answers], [weight])[0].argmax() == np.argmax(row)


def test_calibration_error_weighs_each_bin_by_its_rows():
    answers = np.array([[1, 0], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    assert calibration_error(answers, np.array([0, 1, 1, 1])) == pytest.approx((0.95 + 0.7) / 4)
    assert calibration_error(answers, np.array([0, 1, 1, 1]), bins=1) == pytest.approx(0.25 / 4)
