"""The compact coefficients that n-gram models keep when they have many classes."""

import numpy as np
import pytest

from sentlab.pipeline.models.counting import coefficients
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.task import DataSize, Task
from sentlab.pipeline.training.saving import load_model, save_model

CLASSES, WORDS = 14, 300


def examples(seed):
    """Rows of twelve classes, each with words of its own among random ones. Classes 0 and 5 have no rows."""
    random = np.random.default_rng(seed)
    labels = [label for label in range(CLASSES) if label not in (0, 5) for _ in range(5 + label)]
    return Examples.of([[*random.integers(1, WORDS, 5), 3 * n + random.integers(3)] for n in labels], labels)


def trained(name, **settings):
    entry = entry_for(name)
    task = Task(["", *(f"w{n}" for n in range(1, WORDS))], CLASSES)
    model = entry.model(entry.model.Settings(**entry.pinned, **settings), task)
    model.train_epoch(examples(0), 1)
    return model


@pytest.mark.parametrize(
    ("name", "settings"),
    [("nbsvm", {}), ("nbsvm", {"alpha": 0.3, "beta": 0.6}), ("svm", {}), ("nb", {}), ("binb", {"alpha": 0.3})],
    ids=str,
)
def test_compact_coefficients_give_the_answers_and_reasons_of_the_whole_table(name, settings, monkeypatch, tmp_path):
    whole = trained(name, **settings)
    monkeypatch.setattr(coefficients, "MOST_DENSE", 0)
    save_model(tmp_path, entry_for(name).family, trained(name, **settings), tuple(map(str, range(CLASSES))))
    compact, new = load_model(tmp_path), examples(1)
    assert sorted(whole.weights()) == ["coefficients", "intercepts", "keys"]
    assert "coefficients" not in compact.weights()
    np.testing.assert_allclose(compact.predict(new), whole.predict(new), atol=1e-6)
    assert compact.parameter_counts() == whole.parameter_counts()
    reasons = ([adds for _, adds in model.ngrams_found(new.take(slice(1)))] for model in (compact, whole))
    np.testing.assert_allclose(*reasons, atol=1e-6)


def test_the_smallest_entries_are_dropped_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(coefficients, "_ENTRIES", 2)
    table = np.array([[0.1, -3], [2, 0], [0, -0.5]])
    kept = coefficients.Compact.of(np.ones((3, 1)), np.zeros((1, 2)), table, occurrences=0)
    assert kept.rest.toarray().tolist() == [[0, -3], [2, 0], [0, 0]]


def test_ray_is_not_asked_for_the_memory_of_the_whole_table():
    kind = entry_for("nbsvm").model
    assert kind.memory_needed(kind.Settings(), DataSize(15_000, 200_000, 500, None)) < 500_000_000
