"""What every registered model must do."""

import numpy as np
import pytest

from pipeline.models.registry import models
from pipeline.training.saving import load_model, save_model
from tests.builders import WORDS, build_model, examples_for

each_model = pytest.mark.parametrize("name", models())


def tiny_set():
    random = np.random.default_rng(0)
    labels = [row % 2 for row in range(40)]
    return [list(random.integers(1, 8, 1 + row % 5) + 7 * label) for row, label in enumerate(labels)], labels


def trained(name, epochs=2, seed=0):
    model = build_model(name, seed=seed)
    examples = examples_for(model, *tiny_set())
    for epoch in range(epochs if hasattr(model.settings, "epochs") else 1):
        model.train_epoch(examples, epoch)
    return model, examples


@each_model
def test_learns_a_tiny_set(name):
    model, examples = trained(name, epochs=40)
    assert (model.predict(examples).argmax(axis=1) == examples.labels).mean() >= 0.95


@each_model
def test_reloads_to_the_same_predictions(name, tmp_path):
    model, examples = trained(name)
    save_model(tmp_path / "model", models()[name].family, model, ("no", "yes"))
    np.testing.assert_array_equal(load_model(tmp_path / "model").predict(examples), model.predict(examples))


@each_model
def test_repeats_under_its_seed(name):
    (first, examples), (second, _) = trained(name), trained(name)
    np.testing.assert_array_equal(first.predict(examples), second.predict(examples))


@each_model
def test_scores_any_sentence_the_same_alone_as_in_a_batch(name):
    model, _ = trained(name, epochs=10)
    sentences = [[], [3], [0, 0], [WORDS - 1], [2, 9], [1 + n % 14 for n in range(200)]]
    together = model.predict(examples_for(model, sentences))
    alone = np.concatenate([model.predict(examples_for(model, [sentence])) for sentence in sentences])
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(together, alone, atol=1e-5)
