"""What a model declares, and that a head is all that one more kind of output takes."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import sentlab
from sentlab.pipeline.contract.checks import serves_its_task
from sentlab.pipeline.contract.subjects import Subject, require, subject_for
from sentlab.pipeline.models.heads import classes_head
from sentlab.pipeline.models.heads.whole_text import WholeTextHead
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.portable import tasks
from sentlab.pipeline.portable.tasks import Emits
from tests.builders import SMALL_ENCODER


def served(parent, **members):
    kind = type("Mine", (entry_for(parent).model,), members)
    return [name for name in kind.tasks() if name in ("label", "multi-label", "tags", "pairs", "lm", "seq2seq")]


def test_a_declaration_holds_only_for_the_methods_that_it_speaks_for():
    assert served("lstm") == ["label", "multi-label", "tags", "pairs", "lm", "seq2seq"]
    assert served("lstm", build=None) == ["label"]
    assert served("lstm", emits=(Emits.CLASSES, Emits.TAGS)) == ["label", "tags"]
    assert served("lstm", emits=(Emits.CLASSES,), reads_pairs=True) == ["label", "pairs"]
    assert served("lstm", serves=("label", "pairs")) == ["label", "pairs"]
    assert served("lstm", serves=("pairs",)) == ["pairs"]


def test_a_setting_follows_what_is_emitted_or_what_is_read():
    class Mine(sentlab.Settings):
        of_one: Annotated[int, sentlab.OnlyFor("label")] = 0
        of_tags: Annotated[int, sentlab.OnlyFor("tags"), sentlab.DefaultFor("tags", 10)] = 0

    def own(*task):
        return Mine.names_for(*task) - {"unit", "longest", "rows_per_class"}

    assert own("label") == {"class_weights", "of_one"}
    assert own("pairs") == own("label", True) == {"class_weights", "sees"}
    assert own("multi-label", True) == {"sees"}
    assert (own("tags"), Mine.defaults_for("tags"), Mine.defaults_for("lm")) == ({"of_tags"}, {"of_tags": 10}, {})


class Standardising(WholeTextHead):
    @staticmethod
    def output_count(classes):
        return 1

    def for_training(self, examples):
        self.learnt = {"mean": examples.labels.mean(keepdims=True), "sd": examples.labels.std(keepdims=True)}
        return replace(examples, labels=((examples.labels - self.learnt["mean"]) / self.learnt["sd"]).astype("f4"))

    def loss(self, logits, targets, smoothing=0):
        return (logits[:, 0] - targets).square().mean()

    def outputs(self, scores):
        return scores * self.learnt["sd"] + self.learnt["mean"]

    def fit_linear(self, problem):
        fitted = Ridge(0.1, solver="lsqr").fit(problem.features, problem.targets)
        return fitted.coef_[None], np.array([fitted.intercept_])

    def fit_baseline(self, targets):
        return targets.mean(keepdims=True)


@pytest.mark.parametrize("name", ["tfidf", "cnn-rand", "rnn", "majority", "pretrained"])
def test_a_head_may_have_float_targets_and_keep_their_scale(name, monkeypatch):
    monkeypatch.setattr(classes_head, "ClassesHead", Standardising)

    class OfNumbers(Subject):
        task, epochs, long = "label", 15, 30

        def with_targets(self, examples):
            return replace(examples, labels=2 + 0.5 * examples.labels)

        def require_learning(self):
            error = np.abs(self.model.predict(self.tiny_set)[:, 0] - self.tiny_set.labels).mean()
            require(error < (0.2 if self.traits.reads_input else 0.26), f"its error is {error}")

        def require_proper_outputs(self, model, examples):
            require(np.isfinite(model.predict(examples)).all(), "an output is no number")

    Subject.of("label")  # so that there is a part to put back
    monkeypatch.setitem(tasks.task_named("label").parts, "subject", OfNumbers)
    entry = entry_for(name)
    serves_its_task(subject_for(entry, entry.pinned | ({"encoder": SMALL_ENCODER} if name == "pretrained" else {})))
