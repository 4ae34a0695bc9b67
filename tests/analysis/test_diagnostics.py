from types import SimpleNamespace

import numpy as np

from sentlab.pipeline.analysis.comparison import Matchup
from sentlab.pipeline.analysis.diagnosing.rates import confusion
from sentlab.pipeline.analysis.rows import _mean_curve
from sentlab.pipeline.analysis.selection import overstatements
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.report.verdict import verdict
from sentlab.pipeline.studies.stored.results import Choice


def test_many_classes_give_the_commonest_confusions_instead_of_a_matrix():
    labels, answers = np.array([3, 3, 3, 7, 40, 40]), [3, 3, 3, 2, 9, 9]
    assert confusion([(labels, np.array(answers))], 50) == {"mix_ups": [(40, 9, 2), (7, 2, 1)]}


def choice_of(*seeds):
    """Return a choice, given each seed's dev curve in each fold."""

    def outcome(scores):
        curve = [{"epoch": 1 + index, "dev_score": score, "train_loss": 1} for index, score in enumerate(scores)]
        record = {"curve": curve, "best_epoch": len(curve), "spec": {"model": "cnn"}}
        return SimpleNamespace(record=record, dev_score=max(scores))

    return Choice([list(map(outcome, folds)) for folds in seeds], [])


def test_a_short_trial_does_not_cut_the_learning_curve():
    curve = _mean_curve(choice_of([[0.25]], [[0.25, 0.5, 0.75]]))
    assert [(point.epoch, point.dev_score) for point in curve] == [(1, 0.25), (2, 0.375), (3, 0.5)]


def test_dev_and_test_each_pick_once_for_all_folds():
    def arm(dev_by_fold, tested):
        scores = [Score(tested, np.zeros(9))] * 2
        choice = choice_of(*[[[dev] for dev in dev_by_fold]] * 2)
        return SimpleNamespace(corpus="mr", choice=choice, scores=scores, by_seed=lambda metric: scores)

    arms = [arm([0.9, 0.5], 0.6), arm([0.5, 0.8], 0.7)]
    (found,) = overstatements(arms, "accuracy")
    assert (found.variants, found.best_on_dev, found.best_on_test) == (2, 0.6, 0.7)


def test_a_comparison_counts_every_test_row_though_copies_are_one_draw():
    def arm(name, score):
        scores = [Score(score, np.array([0.5, -0.5] * 50))] * 2
        tested = [SimpleNamespace(rows=range(300))]
        return SimpleNamespace(
            name=name,
            has_no_randomness=True,
            vocabularies=set(),
            scores=scores,
            predictions=tested,
            by_seed=lambda metric: scores,
        )

    judged = Matchup.of(arm("a", 0.5), arm("b", 0.501), "accuracy").judge()
    assert (judged.cases, judged.test_rows) == (100, 300)
    assert verdict(judged, test_rows_needed=200).endswith("about 600 test rows, not 300.")
