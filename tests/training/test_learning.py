"""When patience starts, and what a finished trial warns of."""

from functools import partial

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.metrics import metric as every_metric
from sentlab.pipeline.metrics.metric import Metric
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.learning import Chance
from tests.builders import spec_for, treebank


@pytest.fixture(scope="module")
def balanced():
    return treebank([f"({label} w{n})" for n in range(50) for label in (1, 3)])


def scripted(dataset, scores, metric="accuracy", **settings):
    """Train a model whose dev accuracy in each epoch is as given, and then stays at the last."""

    @sentlab.register("scripted", "")
    class Scripted(sentlab.CountingModel):
        Settings = sentlab.EpochSettings
        traits = sentlab.Traits(order_sensitive=False)

        def train_epoch(self, examples, epoch):
            self.learnt = {"score": np.array(scores[min(epoch, len(scores)) - 1])}

        def predict(self, examples):
            right = np.arange(len(examples)) < round(len(examples) * self.learnt["score"])
            return np.eye(2)[np.where(right, examples.labels, 1 - examples.labels)]

    fit = Fit(spec_for("scripted", **settings).model_copy(update={"metric": metric}), dataset, None)
    list(fit.epochs())
    return fit


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(
    ("scores", "epochs", "best", "ran", "warnings"),
    [
        ([0.7, 0.8, 0.78, 0.78, 0.78, 0.78, 0.9], 25, 2, 6, []),
        ([0.56, *[0.5] * 7, 0.9], 25, 9, 13, []),
        ([0.54, 0.5], 10, 1, 10, ["at_chance"]),
        ([0.5], 1000, 1, 29, ["at_chance"]),
        ([0.6, 0.7, 0.8], 3, 3, 3, ["cut_short"]),
        ([0.6, 0.8, 0.82], 3, 3, 3, []),
        ([0.6, 0.9, 0.8], 3, 2, 3, []),
        ([0.9], 1, 1, 1, []),
    ],
    ids=str,
)
def test_patience_waits_for_learning_to_begin(balanced, metric, scores, epochs, best, ran, warnings):
    fit = scripted(balanced, scores, metric, epochs=epochs, patience=4)
    assert (fit.best_epoch, len(fit.curve), fit.warnings()) == (best, ran, warnings)


@pytest.mark.parametrize(("name", "warnings"), [("majority", []), ("nb", ["at_chance"])])
def test_only_a_model_that_reads_its_input_is_named_for_ending_at_chance(balanced, name, warnings):
    fit = Fit(spec_for(name), balanced, None)
    list(fit.epochs())
    assert (fit.best_score, fit.warnings()) == (0.5, warnings)


def test_chance_allows_for_a_common_class_and_for_few_rows():
    chance, skewed = partial(Chance.of, form_named("label", ())), np.repeat([0, 1], [900, 100])
    assert (chance(skewed, "accuracy").score, chance(skewed, "macro_f1").score) == (0.9, 0.5)
    one_of_each = chance(np.arange(62), "accuracy")
    assert [one_of_each.is_beaten_by(right / 62, 2) for right in (3, 4)] == [False, True]
    assert chance(np.arange(2), "accuracy").is_beaten_by(1, 2)


@pytest.mark.parametrize(
    ("facts", "chance", "rows", "noise", "gain"),
    [
        (Metric("correlation", bounds=(-1, 1)), 0, 100, 0.19, 0.23),
        (Metric("correlation", bounds=(-1, 1)), 0, 4, 0.45, 0.55),
        (Metric("error", higher_is_better=False, bounds=(0, np.inf)), 5000, 100, 4100, 3900),
        (Metric("error", higher_is_better=False, bounds=(0, np.inf)), 0.005, 4, 0.003, 0.002),
    ],
)
def test_a_score_that_is_no_share_must_beat_its_own_noise(facts, chance, rows, noise, gain, monkeypatch):
    monkeypatch.setitem(every_metric._SHARED, facts.title, facts)
    found = [Chance(chance, rows, facts.title).is_beaten_by(score, standard_errors=2) for score in (noise, gain)]
    assert found == [False, True]
