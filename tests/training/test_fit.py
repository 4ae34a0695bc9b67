import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from sentlab.pipeline.corpora.corpus import UNLABELLED
from sentlab.pipeline.corpora.splits import Split
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import read_table, write_table
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.outcome import Outcome
from sentlab.pipeline.training.saving import load_model
from sentlab.pipeline.training.trial import run_trial
from tests.builders import spec_for, treebank


def fitted(dataset, name, split=None, **settings):
    fit = Fit(spec_for(name, **settings), dataset, None, split=split)
    list(fit.epochs())
    return fit


def test_patience_stops_training_and_the_best_epoch_is_kept(sample, tmp_path):
    curve = list(run_trial(spec_for("tree-rnn", epochs=60, patience=3), sample, None, tmp_path, keep_model=False))
    scores, outcome = [epoch["dev_score"] for epoch in curve], Outcome(tmp_path)
    assert len(curve) == outcome.record["best_epoch"] + 3 == np.argmax(scores) + 1 + 3
    dev = outcome.predictions("dev")
    assert (dev.predicted == dev.labels).mean() == max(scores) == outcome.dev_score


def with_flipped_test_labels(dataset):
    """Return the dataset with the opposite sentiment on every test sentence, node and phrase."""
    info = dataset.corpus.info

    def opposite(label, classes):
        return label if label == UNLABELLED else classes - 1 - label

    def flipped(table):
        rows = table.to_pylist()
        for row in rows:
            if row["split"] == "test":
                row["label"] = opposite(row["label"], len(info.classes))
                if "node_labels" in row:
                    row["node_labels"] = [opposite(label, len(info.node_classes)) for label in row["node_labels"]]
        return pa.Table.from_pylist(rows, table.schema)

    sentences, phrases = flipped(dataset.corpus.sentences), flipped(dataset.corpus.phrases)
    return replace(dataset, corpus=replace(dataset.corpus, sentences=sentences, phrases=phrases))


@pytest.fixture(scope="module")
def flipped_sample(sample):
    return with_flipped_test_labels(sample)


# A tree model learns from `node_labels`, and a token model from `label` or from the table of phrases.
LEARNERS = [
    ("tree-rnn", {"unit": "phrases", "epochs": 6}),
    ("tree-rnn", {"unit": "sentences", "epochs": 6}),
    ("nb", {"unit": "phrases"}),
    ("nb", {"unit": "sentences"}),
    ("vecavg", {"unit": "phrases", "epochs": 2, "random_dim": 8}),
    ("vecavg", {"unit": "sentences", "epochs": 2, "random_dim": 8}),
]


@pytest.mark.parametrize(("name", "settings"), LEARNERS, ids=str)
def test_test_labels_change_nothing_that_is_learnt_or_chosen(sample, flipped_sample, name, settings):
    first, second = (fitted(dataset, name, **settings) for dataset in (sample, flipped_sample))
    assert first.best_epoch == second.best_epoch
    assert first.predictions()["probabilities"] == second.predictions()["probabilities"]


@pytest.mark.parametrize(("name", "settings"), LEARNERS, ids=str)
def test_flipping_test_labels_exposes_a_split_that_trains_on_test_rows(sample, flipped_sample, name, settings):
    rows = sample.corpus.rows
    leaky = Split(train=rows("train", "test"), dev=rows("dev"), test=rows("test"))
    first, second = (fitted(dataset, name, leaky, **settings) for dataset in (sample, flipped_sample))
    assert first.predictions()["probabilities"] != second.predictions()["probabilities"]


def test_flipping_test_labels_exposes_training_on_test_phrases(sample, flipped_sample):
    """A leaky split takes its phrases from the trees, so only this reaches the table of phrases."""

    def leaky(dataset):
        phrases = dataset.corpus.phrases
        splits = pc.replace_substring(phrases["split"], "test", "train")
        phrases = phrases.set_column(phrases.column_names.index("split"), "split", splits)
        return replace(dataset, corpus=replace(dataset.corpus, phrases=phrases))

    first, second = (fitted(leaky(dataset), "nb", unit="phrases") for dataset in (sample, flipped_sample))
    assert first.predictions()["probabilities"] != second.predictions()["probabilities"]


def test_seeds_differ(sample):
    first, second = (fitted(sample, "tree-rnn", epochs=1, seed=seed).predictions() for seed in (0, 1))
    assert first["probabilities"] != second["probabilities"]


@pytest.mark.parametrize(
    ("settings", "supervision"),
    [
        ({}, {"rows": 2, "labels": 6, "classes": 5}),
        ({"labels": "task"}, {"rows": 2, "labels": 4, "classes": 2}),
        ({"unit": "glue"}, {"rows": 1, "labels": 3, "classes": 5}),
        ({"unit": "sentences"}, {"rows": 1, "labels": 1, "classes": 5}),
    ],
)
def test_what_a_tree_model_is_trained_on(settings, supervision):
    fit = Fit(spec_for("rntn", **settings), treebank(["(2 (3 good) (1 bad))", "(4 (3 good) (2 !))"]), None)
    assert fit.model.supervision(fit.train) == supervision


def test_a_sentence_model_is_scored_on_the_words_under_each_node():
    dataset = treebank(["(3 good)", "(1 bad)"], test=["(1 (3 good) (2 (1 bad) (1 bad)))"])
    nodes = fitted(dataset, "nb").node_predictions().to_pydict()
    assert (nodes["length"], nodes["label"], nodes["predicted"][:3]) == ([1, 1, 1, 3], [1, 0, 0, 0], [1, 0, 0])


def test_a_diverging_trial_says_so(sample):
    with pytest.raises(SentlabError, match="diverged in epoch"):
        fitted(sample, "rntn", output_rate=1e38)


def test_a_nan_that_max_pooling_hides_is_noticed(sample):
    fit = Fit(spec_for("cnn-rand", random_dim=8, frozen=True), sample, None)
    fit.model.arrays.filters[0, 0] = np.nan
    with pytest.raises(SentlabError, match="diverged in epoch 1"):
        list(fit.epochs())


@pytest.fixture
def saved(sample, tmp_path):
    list(run_trial(spec_for("cnn-rand", epochs=1, random_dim=8, maps=4), sample, None, tmp_path, keep_model=True))
    return tmp_path


def test_a_saved_model_holds_no_pickle_and_gives_the_trials_predictions(sample, saved):
    assert sorted(path.name for path in (saved / "model").iterdir()) == [
        "model.json",
        "weights.safetensors",
        "words.arrow",
    ]
    test = Outcome(saved).predictions("test")
    again = load_model(saved / "model").predict(sample.sentences("tokens").take(test.rows))
    np.testing.assert_allclose(again, test.probabilities, atol=1e-6)


def test_a_reordered_vocabulary_is_refused(saved):
    path = saved / "model" / "words.arrow"
    write_table(path, pa.table({"word": read_table(path)["word"].to_pylist()[::-1]}))
    with pytest.raises(SentlabError, match="not the vocabulary"):
        load_model(saved / "model")


def test_a_trial_repeats_in_another_process_without_ray_mlflow_or_dvc(saved, tmp_path_factory):
    out = tmp_path_factory.mktemp("again")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["ray", "mlflow", "dvc", "gensim", "pooch", "rich", "typer", "ruamel"]))
from pathlib import Path
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.training.trial import run_trial
from tests.builders import Dataset, Vocabulary, spec_for
corpus = recipe_for("synthetic").read([])
spec = spec_for("cnn-rand", epochs=1, random_dim=8, maps=4)
list(run_trial(spec, Dataset(corpus, Vocabulary.of(corpus)), None, Path({str(out)!r}), False))
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONHASHSEED": "7", "OMP_NUM_THREADS": "2"}
    )
    assert (out / "predictions.arrow").read_bytes() == (saved / "predictions.arrow").read_bytes()


@pytest.mark.parametrize(("rare", "repeated"), [(7, 100), (2, 40)])
def test_class_weights_repeat_a_rare_class_evenly_and_at_most_twenty_times(rare, repeated):
    dataset = treebank([f"(3 a{n})" for n in range(100)] + [f"(1 b{n})" for n in range(rare)])
    weighted = Fit(spec_for("nb", class_weights="balanced"), dataset, None).weighted
    assert np.bincount(weighted.labels).tolist() == [repeated, 100]
    assert np.ptp(np.unique(weighted.flat()[weighted.labels == 0], return_counts=True)[1]) <= 1
