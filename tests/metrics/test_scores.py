import numpy as np
import pytest
from sklearn.metrics import f1_score

from sentlab.pipeline.metrics.scores import accuracy, macro_f1, node_accuracy


def test_accuracy_counts_examples():
    assert accuracy(np.array([0, 1, 0, 1, 0]), np.array([0, 1, 0, 1, 1])).value == 0.8


def test_right_leaves_under_a_wrong_root():
    assert node_accuracy(np.array([7, 7, 7]), np.array([True, True, False])).value == pytest.approx(2 / 3)


def test_macro_f1_and_its_standard_error_agree_with_scikit_learn_and_a_bootstrap():
    random = np.random.default_rng(0)
    labels = random.choice(3, 1500, p=[0.8, 0.15, 0.05])
    predicted = np.where(random.random(1500) < 0.7, labels, random.integers(0, 3, 1500))
    score = macro_f1(labels, predicted)
    assert score.value == pytest.approx(f1_score(labels, predicted, average="macro"))
    resampled = [macro_f1(labels[rows], predicted[rows]).value for rows in random.integers(0, 1500, (1000, 1500))]
    assert score.influence.std() / np.sqrt(1500) == pytest.approx(np.std(resampled), rel=0.1)


def test_copies_of_a_row_narrow_no_interval():
    labels, predicted = np.random.default_rng(0).integers(0, 2, (2, 200))
    copied = accuracy(labels.repeat(9), predicted.repeat(9)).by_group(np.arange(200).repeat(9))
    np.testing.assert_allclose(copied.influence, accuracy(labels, predicted).influence, rtol=0.01)
