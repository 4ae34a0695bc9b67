import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import models
from tests.builders import WORDS, build_model, examples_for, random_vectors, randomise, with_trees

SENTENCES, LABELS = [[1, 2, 3], [4, 4, 5, 6], [7], [2, 1, 9, 9, 8]], [0, 1, 1, 0]


def test_the_cnn_variants_start_from_the_same_filters_and_unknown_words():
    weights = [build_model(name, random_dim=16).weights() for name in ("cnn-rand", "cnn-static", "cnn-multichannel")]
    unknown = ~random_vectors().found
    for other in weights[1:]:
        np.testing.assert_array_equal(other["filters"], weights[0]["filters"])
        np.testing.assert_array_equal(other["embedding.weight"][unknown], weights[0]["embedding.weight"][unknown])
    assert len(np.unique(weights[1]["embedding.weight"][unknown], axis=0)) == unknown.sum()


@pytest.mark.parametrize(("rescale", "sd"), [(0.144, 0.144), (None, 1)])
def test_rescaling_sets_the_sd_of_pretrained_rows(rescale, sd):
    table = build_model("cnn-static", rescale=rescale).weights()["embedding.weight"]
    assert table[random_vectors().found].std() == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize(
    ("name", "moved"), [("cnn-static", []), ("cnn-non-static", ["embedding"]), ("cnn-multichannel", ["tuned_copy"])]
)
def test_only_tuned_channels_move(name, moved):
    model = randomise(build_model(name))
    before = model.weights()
    model.train_epoch(Examples.of(SENTENCES, LABELS), 1)
    tables = [table for table in ("embedding", "tuned_copy") if f"{table}.weight" in before]
    assert [t for t in tables if (model.weights()[f"{t}.weight"] != before[f"{t}.weight"]).any()] == moved


@pytest.mark.parametrize(
    ("name", "trainable", "frozen"),
    [
        ("cnn-non-static", WORDS * 16 + 1200 * 16 + 300 + 602, 0),
        ("cnn-static", 1200 * 16 + 300 + 602, WORDS * 16),
        ("cnn-multichannel", WORDS * 16 + 1200 * 16 + 300 + 602, WORDS * 16),
        ("cnn-partial", WORDS * 25 + 1200 * 41 + 300 + 602, WORDS * 16),
        ("max-tdnn", WORDS * 48 + 48 * 6 + 48 + 98, 0),
        ("dcnn", WORDS * 48 + 48 * 7 * 6 + 24 * 6 + 24 * 6 * 5 * 14 + 12 * 14 + 2 * (12 * 14 * 4 + 1), 0),
        ("mv-rnn", WORDS * (25 + 625) + 25 * 51 + 25 * 50 + 5 * 26, 0),
        ("tree-lstm", WORDS * 16 + 450 * 17 + 750 * 301 + 5 * 151, 0),
        ("lstm", WORDS * 16 + 2 * 4 * 128 * (16 + 128 + 2) + 2 * 257, 0),
        ("flat-mlp", WORDS * 16 + 64 * (50 * 16 + 1) + 2 * 65, 0),
        ("tree-rnn", WORDS * 25 + 25 * 51 + 5 * 26, 0),
        ("rntn", WORDS * 25 + 25 * 51 + 5 * 26 + 25 * 50 * 50, 0),
    ],
)
def test_parameter_counts(name, trainable, frozen):
    counts = build_model(name).parameter_counts()
    assert (counts["trainable"], counts["frozen"]) == (trainable, frozen)


def test_an_rntn_with_a_zero_tensor_is_tree_rnn():
    plain, tensor = randomise(build_model("tree-rnn")), randomise(build_model("rntn"))
    examples, full = with_trees(SENTENCES), tensor.weights()["tensor"]
    tensor.load_weights(plain.weights() | {"tensor": full})
    assert not np.allclose(tensor.predict_nodes(examples), plain.predict_nodes(examples), atol=1e-3)
    tensor.load_weights(plain.weights() | {"tensor": np.zeros_like(full)})
    np.testing.assert_allclose(tensor.predict_nodes(examples), plain.predict_nodes(examples), atol=1e-6)


def test_binary_answers_sum_the_fine_classes_and_ignore_neutral():
    model = build_model("rntn")
    fine = np.log(np.array([0.15, 0.15, 0.5, 0.19, 0.01], np.float32))
    model.load_weights(model.weights() | {"output.weight": np.zeros((5, 25), np.float32), "output.bias": fine})
    np.testing.assert_allclose(model.predict(with_trees([[1, 2]])), [[0.6, 0.4]], atol=1e-6)


def test_binb_matches_scikit_learns_own_bigram_features():
    model = build_model("binb")
    model.train_epoch(Examples.of(SENTENCES, LABELS), 1)
    new = [[2, 1], [1, 2, 20, 4, 4], []]
    texts = [[" ".join(f"w{word}" for word in sentence) for sentence in part] for part in (SENTENCES, new)]
    features = CountVectorizer(ngram_range=(1, 2), binary=True).fit(texts[0])
    expected = MultinomialNB().fit(features.transform(texts[0]), LABELS).predict_proba(features.transform(texts[1]))
    np.testing.assert_allclose(model.predict(Examples.of(new)), expected)


@pytest.mark.parametrize("name", ["nb", "svm", "nbsvm", "ngram-lm"])
def test_a_class_missing_from_training_keeps_its_column(name):
    model = build_model(name, classes=3)
    model.train_epoch(Examples.of(SENTENCES, [0, 2, 2, 0]), 1)
    assert list(model.predict(Examples.of(SENTENCES)).argmax(axis=1)) == [0, 2, 2, 0]


@pytest.mark.parametrize(
    "name", [name for name, entry in models().items() if entry.model.uses_gpu and hasattr(entry.model, "step")]
)
def test_a_gpu_step_never_reads_a_value_back(name):
    """The meta device has shapes but no values, so anything that would wait for a GPU raises on it."""
    model = build_model(name, device="meta")
    model.dropout_stream = np.random.default_rng(0)
    assert model.step(examples_for(model, SENTENCES, LABELS)).device.type == "meta"


def test_word_decay_reaches_words_that_no_batch_has_and_a_restart_clears_adagrads_sums():
    model = build_model("dcnn", dim=4, word_l2=0.01, restart=2, batch_size=2)
    examples, unused = Examples.of([[1, 2], [3]], [0, 1]), np.abs(model.weights()["embedding.weight"][20]).sum()
    steps = []
    for epoch in (1, 2, 3):
        model.train_epoch(examples, epoch)
        steps.append(float(model.optimiser_state()["0.0.step"]))
    assert steps == [1, 2, 1]
    assert np.abs(model.weights()["embedding.weight"][20]).sum() < unused


@pytest.mark.parametrize("reads", ["trained", "inferred"])
def test_paragraph_vectors_classifier_can_leave_out_the_short_rows(reads):
    model = build_model("paragraph-vec", classes=3, dim=8, classifier_rows=4, classifier_reads=reads)
    model.train_epoch(examples := Examples.of([[1, 2, 3], [4, 5, 6]] * 2 + [[7]] * 9, [0, 1] * 2 + [2] * 9), 1)
    assert model.predict(examples)[:, 2].max() == 0
