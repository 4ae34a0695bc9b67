"""Scores, thresholds and folds when a text has any number of labels."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

from sentlab.pipeline.corpora.corpus import POOL, CorpusInfo
from sentlab.pipeline.corpora.sentences import Sentence, build_corpus
from sentlab.pipeline.corpora.splits import split_rows
from sentlab.pipeline.saved_models.scoring import judge
from sentlab.pipeline.tasks.multi_label.form import SeveralLabels

FORM = SeveralLabels(("common", "usual", "rare"))


def drawn(rows, seed=0):
    """Targets, and a model's outputs whose log-odds are half as large as they should be, and too low."""
    random = np.random.default_rng(seed)
    log_odds = random.normal([0, -2, -5], 2, (rows, 3))
    return random.random((rows, 3)) < expit(log_odds), expit(log_odds / 2 - 1)


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_f1_and_its_interval_agree_with_scikit_learn_and_the_bootstrap(average):
    targets, outputs = drawn(1500)
    found, random = FORM.given(np.arange(1500), targets, outputs > 0.2), np.random.default_rng(1)
    score = FORM.scores(found)[f"{average}_f1"]
    assert score.value == pytest.approx(f1_score(targets, outputs > 0.2, average=average))
    resampled = [FORM.scores(found.take(random.integers(1500, size=1500)))[f"{average}_f1"].value for _ in range(400)]
    assert score.influence.std() / 1500**0.5 == pytest.approx(np.std(resampled), rel=0.12)


def test_rare_labels_do_not_make_a_winner_of_one_of_two_equal_models():
    form, random = SeveralLabels(tuple(map(str, range(28)))), np.random.default_rng(0)
    rates, winners = 0.3 / np.arange(1, 29) ** 1.5, 0
    for _ in range(200):
        targets = random.random((300, 28)) < rates
        answers = (random.random(targets.shape) < np.where(targets, 0.5, rates / (1 - rates) / 2) for _ in "ab")
        first, second = (form.scores(form.given(np.arange(300), targets, of))["macro_f1"] for of in answers)
        winners += judge(["a", "b"], first, second, "macro_f1", None).winner is not None
    assert winners < 0.09 * 200


def test_thresholds_from_held_out_rows_come_near_the_best_that_new_rows_allow():
    (dev, on_dev), (test, on_test) = drawn(2000), drawn(20_000, seed=1)
    answers = FORM.answers(np.arange(len(test)), test, on_test, FORM.fit_rule(on_dev, dev, "macro_f1"))
    tried = [f1_score(test, on_test > threshold, average=None) for threshold in np.arange(0.05, 0.6, 0.025)]
    assert FORM.scores(answers)["macro_f1"].value > np.max(tried, axis=0).mean() - 0.01
    assert f1_score(test, on_test > 0.5, average="macro") < np.max(tried, axis=0).mean() - 0.2
    assert (answers.predicted.sum(axis=1) == 0).any()


def test_probabilities_stay_calibrated_where_high_scores_are_no_more_often_right():
    random = np.random.default_rng(0)
    scores = random.normal(-1, 0.5, (30_000, 3)) + (random.random((30_000, 3)) < 0.05) * random.uniform(
        1, 4, (30_000, 3)
    )
    true = expit(np.minimum(5 * scores + 1, 1 + scores / 10))
    rule = FORM.fit_rule(expit(scores), random.random(true.shape) < true, "macro_f1")
    assert np.abs(FORM.calibrated(expit(scores), rule) - true)[true > 0.1].mean() < 0.03


def test_a_dev_row_has_no_say_in_its_own_answer():
    targets, outputs = drawn(40)
    rows, before = np.arange(40), None
    for first_row in ([True, True, True], [True, False, True]):  # the same rarest label, and so the same part
        targets[0] = first_row
        answer = FORM.held_out_answers(rows, targets, outputs, "macro_f1").predicted[0].tolist()
        assert before in (None, answer)
        before = answer


def test_a_label_that_dev_lacks_is_not_given_to_every_text():
    targets, outputs = drawn(100)
    targets[:, 2] = False
    answers = FORM.answers(np.arange(100), targets, outputs, FORM.fit_rule(outputs, targets, "macro_f1"))
    assert answers.predicted[:, 2].mean() < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_every_fold_gets_its_share_of_a_rare_label(seed):
    labels = [[0, 2] if row % 40 == 0 else [0, 1][: row % 3] for row in range(200)]
    info = CorpusInfo(name="c", classes=FORM.classes, credit="", folds=5, form=FORM.name)
    corpus = build_corpus(info, (Sentence(POOL, f"text {n}", of) for n, of in enumerate(labels)), str.split)
    assert [corpus.targets[split_rows(corpus, seed, fold).test, 2].sum() for fold in range(5)] == [1] * 5
