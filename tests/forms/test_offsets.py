"""The rule of one label under macro-F1, on outputs whose true probabilities are known."""

import numpy as np
import pytest

from sentlab.pipeline.metrics.calibration import calibration_error
from sentlab.pipeline.portable.pooling import softmax
from sentlab.pipeline.tasks.label.form import OneLabel

FORM = OneLabel()
TWO, LONG_TAIL = np.array([0.9, 0.1]), (1 / np.arange(1, 41)) / (1 / np.arange(1, 41)).sum()


def drawn(rows, shares, signal, seed, knows_shares=True):
    """Return labels, and their true probabilities or those of a model that takes all classes to be as common."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    evidence = signal * (random.normal(size=(rows, len(shares))) + signal * np.eye(len(shares))[labels])
    return labels, softmax(evidence + knows_shares * np.log(shares))[0]


def f1(labels, outputs, rule):
    return FORM.score(FORM.answers(np.arange(len(labels)), labels, outputs, rule), "macro_f1").value


@pytest.mark.parametrize(("shares", "signal", "rows"), [(TWO, 0.55, 80), (TWO, 0.55, 1000), (LONG_TAIL, 1.5, 300)])
def test_offsets_come_near_the_best_that_the_true_shares_allow(shares, signal, rows):
    new = drawn(20_000, shares, signal, seed=99)
    exact = {"slope": 1, "shifts": 0}
    best = max(f1(*new, exact | {"offsets": -strength * np.log(shares)}) for strength in np.linspace(0, 1, 11))
    held = [drawn(rows, shares, signal, seed) for seed in range(8)]
    found = np.mean([f1(*new, FORM.fit_rule(outputs, labels, "macro_f1")) for labels, outputs in held])
    assert best - found < (best - f1(*new, {})) / 2


@pytest.mark.parametrize("rows", [1, 2, 10, 60])
def test_a_few_rows_of_many_even_classes_do_little_harm(rows):
    shares = np.full(40, 1 / 40)
    new, (labels, outputs) = drawn(10_000, shares, 3, seed=99), drawn(rows, shares, 3, seed=0)
    assert f1(*new, FORM.fit_rule(outputs, labels, "macro_f1")) > f1(*new, {}) - 0.02


def test_the_probabilities_of_a_model_with_class_weights_are_calibrated():
    (labels, outputs), (new, new_outputs) = (drawn(3000, TWO, 0.55, seed, knows_shares=False) for seed in (0, 1))
    calibrated = FORM.calibrated(new_outputs, FORM.fit_rule(outputs, labels, "macro_f1"))
    assert new_outputs[:, 1].mean() > 0.35
    assert calibrated[:, 1].mean() == pytest.approx(0.1, abs=0.015)
    assert calibration_error(calibrated, new, given=np.ones_like(new)) < 0.02


def test_there_is_no_rule_under_accuracy_or_for_a_model_that_reads_nothing():
    labels, outputs = drawn(200, TWO, 0.55, seed=0)
    assert FORM.fit_rule(outputs, labels, "accuracy") == {}
    assert FORM.held_out_answers(np.arange(200), labels, outputs, "accuracy").decided is None
    assert FORM.fit_rule(np.tile(TWO, (200, 1)), labels, "macro_f1") == {}
    assert FORM.fit_rule(outputs[:0], labels[:0], "macro_f1") == {}


def test_no_dev_row_is_answered_by_a_rule_that_it_helped_to_fit():
    class Remembering(OneLabel):
        def fit_rule(self, outputs, targets, metric):
            return {"seen": outputs[:, 0]}

        def answers(self, rows, targets, outputs, rule):
            return self.given(rows, targets, np.isin(outputs[:, 0], rule["seen"]).astype(int))

    labels, outputs = drawn(50, TWO, 0.55, seed=0)
    assert not Remembering(("new", "seen")).held_out_answers(np.arange(50), labels, outputs, "macro_f1").decided.any()
