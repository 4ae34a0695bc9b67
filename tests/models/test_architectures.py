"""Each architecture against its definition, worked out independently."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from sentlab.pipeline.models.batching import batches
from sentlab.pipeline.models.convolutional import dcnn
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.neural import NeuralModel
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.models.sequence import attention
from sentlab.pipeline.models.sequence.ssm import StateSpace
from tests.builders import WORDS, build_model, examples_for, randomise

SENTENCES, LABELS = [[1, 2, 3], [4, 4, 5, 6, 1, 2, 11, 12, 13], [7], [2, 1, 9, 9, 8]], [0, 1, 1, 0]


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, entry in models().items()
        if issubclass(entry.model, NeuralModel) and "label" in entry.model.tasks()
    ],
)
def test_padding_adds_no_gradient(name):
    """A batch's gradient is the mean of its sentences' own, where there is no padding."""
    settings = {"dropout": 0} if "dropout" in models()[name].model.Settings.model_fields else {}
    model = randomise(build_model(name, compiled=False, **settings), scale=0.1)
    model.dropout_stream = np.random.default_rng(0)
    trainable = [parameter for parameter in model.network.parameters() if parameter.requires_grad]

    def gradient(rows):
        loss = model.loss(examples_for(model, SENTENCES, LABELS).take(np.array(rows)))
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, trainable, materialize_grads=True)])

    together = gradient(range(4))
    assert together.abs().max() > 1e-3
    np.testing.assert_allclose(together, sum(gradient([row]) for row in range(4)) / 4, atol=2e-6, rtol=1e-3)


@pytest.mark.parametrize(("width", "layers"), [(2, 1), (3, 2), (2, 4), (4, 3)])
def test_the_tcns_receptive_field_matches_the_formula(width, layers):
    encoder = build_model("tcn", width=width, layers=layers).network.encoder
    vectors = torch.randn(1, 40, 16, requires_grad=True)
    encoder(vectors, torch.tensor([40]))[0, 30].square().sum().backward()
    field = 1 + (width - 1) * (2**layers - 1)
    assert vectors.grad[0].abs().sum(1).nonzero().ravel().tolist() == list(range(31 - field, 31))


def test_the_state_space_convolution_equals_its_recurrence():
    layer, x = StateSpace(5, 3), torch.randn(2, 12, 5)
    (exponent, gain), state, outputs = layer.discretised(), torch.zeros(2, 5, 3), []
    for step in x.unbind(1):
        state = exponent.exp() * state + gain * step[..., None]
        outputs.append(2 * (torch.view_as_complex(layer.readout) * state).real.sum(2) + layer.skip * step)
    torch.testing.assert_close(layer(x), torch.stack(outputs, 1), atol=1e-5, rtol=1e-4)


def test_rotary_attention_depends_only_on_distance():
    queries, keys = (attention.rotate(torch.randn(8).expand(10, 8)) for _ in range(2))
    scores = queries @ keys.T
    torch.testing.assert_close(scores[1:, 1:], scores[:-1, :-1], atol=1e-4, rtol=0)
    assert len(scores[0].unique()) == 10


def test_last_pooling_takes_each_directions_final_state():
    encoder, vectors = build_model("gru").network.encoder, torch.randn(2, 6, 16)
    lengths = torch.tensor([3, 6])
    final = encoder.cells(vectors[:1, :3])[1]
    torch.testing.assert_close(encoder.last(encoder(vectors, lengths), lengths)[0], final.flatten())


def test_k_max_keeps_the_largest_in_their_order_and_ignores_padding():
    x = torch.tensor([[3.0, 9, 1, 7, 8], [-5, -2, -3, 50, 50]])[None, :, :, None]
    kept = dcnn.k_max(x, torch.tensor([5, 3]), torch.tensor([3, 2]), 3)[0, :, :, 0]
    assert (kept[0].tolist(), kept[1, :2].tolist()) == ([9, 7, 8], [-2, -3])


@pytest.mark.parametrize("length", [1, 5, 18])
def test_dcnn_matches_the_papers_steps_on_one_sentence(length):
    model = randomise(build_model("dcnn", dim=8, widths=(3, 2, 2), maps=(2, 3, 2), k=3))
    weights, words = model.weights(), list(range(1, length + 1))
    x = weights["embedding.weight"][words].T[None]  # map, row, position
    for layer, width in enumerate(model.settings.widths):
        filters = weights[f"convolutions.{layer}.weight"].reshape(x.shape[1], len(x), width, -1)
        wide = [
            [
                sum(np.correlate(x[m, r], filters[r, m, :, out], "full") for m in range(len(x)))
                for r in range(x.shape[1])
            ]
            for out in range(filters.shape[3])
        ]
        folded = np.array(wide)[:, ::2] + np.array(wide)[:, 1::2]
        k = max(3, int(np.ceil((2 - layer) * length / 3)))
        kept = np.take_along_axis(folded, np.sort(np.argsort(-folded)[..., :k]), 2)
        x = np.tanh(kept + weights[f"biases.{layer}"][:, 0].transpose(2, 0, 1))
    logits = weights["output.1.weight"] @ x.transpose(1, 2, 0).ravel() + weights["output.1.bias"]
    np.testing.assert_allclose(model.predict(Examples.of([words]))[0], np.exp(logits) / np.exp(logits).sum(), atol=1e-5)


def test_rae_merges_the_pair_with_the_least_reconstruction_error():
    model = randomise(build_model("rae", dim=6))
    network, words = model.network, [3, 8, 1, 9, 4, 12, 7]
    tops = [(node, network.embedding.weight[word], 1) for node, word in enumerate(words)]
    merges = []

    def error(at):
        (_, left, n1), (_, right, n2) = tops[at : at + 2]
        rebuilt = network.decoder(network.compose(left[None], right[None]))[0].chunk(2)
        return (n1 * (rebuilt[0] - left).square().sum() + n2 * (rebuilt[1] - right).square().sum()) / (n1 + n2)

    while len(tops) > 1:
        at = min(range(len(tops) - 1), key=error)
        (first, left, n1), (second, right, n2) = tops[at : at + 2]
        tops[at : at + 2] = [(len(words) + len(merges), network.compose(left[None], right[None])[0], n1 + n2)]
        merges.append((first, second))
    trees = model.parse(Examples.of([words]))[0].trees
    assert list(zip(trees.left, trees.right, strict=True))[len(words) :] == merges


corpora = st.lists(st.lists(st.integers(1, 5), max_size=7), min_size=2, max_size=12)


@given(sentences=corpora, order=st.integers(1, 4), discount=st.sampled_from([0.1, 0.75, 1]))
def test_kneser_ney_probabilities_sum_to_one(sentences, order, discount):
    model = build_model("ngram-lm", order=order, discount=discount)
    model.train_epoch(Examples.of(sentences, [row % 2 for row in range(len(sentences))]), 1)
    for context in model.windows(Examples.of([*sentences[:2], [0, 20, 1, 2]]))[:, 1:]:
        windows = np.array([[word, *context] for word in range(model.end + 1)])
        np.testing.assert_allclose(np.exp(model.log_probabilities(windows)).sum(axis=0), 1)


def test_kneser_ney_matches_the_textbook_bigram_formula():
    model = build_model("ngram-lm", order=2)
    model.train_epoch(Examples.of(SENTENCES), 1)
    marked = [[model.start, *sentence, model.end] for sentence in SENTENCES]
    bigrams = Counter(pair for sentence in marked for pair in pairwise(sentence))
    before = Counter(word for _, word in bigrams)
    for previous, word in product([1, 9, model.start], [2, 9, 20, model.end]):
        unigram = (max(before[word] - 0.75, 0) + 0.75 * len(before) / (WORDS + 1)) / len(bigrams)
        counts = [count for (first, _), count in bigrams.items() if first == previous]
        expected = (max(bigrams[previous, word] - 0.75, 0) + 0.75 * len(counts) * unigram) / sum(counts)
        assert np.exp(model.log_probabilities(np.array([[word, previous]]))[0, 0]) == pytest.approx(expected)


def test_nbsvm_matches_the_papers_equations():
    model = build_model("nbsvm", ngrams=1)
    model.train_epoch(Examples.of(SENTENCES, LABELS), 1)
    seen = sorted({word for sentence in SENTENCES for word in sentence})
    features, labels = (
        np.array([[word in sentence for word in seen] for sentence in SENTENCES], float),
        np.array(LABELS),
    )
    p, q = 1 + features[labels == 1].sum(0), 1 + features[labels == 0].sum(0)
    x = features * np.log((p / p.sum()) / (q / q.sum()))
    svm = LinearSVC(dual=True, random_state=0).fit(x, labels)
    margins = x @ (0.75 * np.abs(svm.coef_).mean() + 0.25 * svm.coef_[0]) + 0.25 * svm.intercept_
    probabilities = model.predict(Examples.of(SENTENCES))
    np.testing.assert_allclose(np.log(probabilities[:, 1] / probabilities[:, 0]) / 2, margins, atol=1e-4)


def test_inferred_paragraph_vectors_resemble_the_ones_gensim_trained():
    random = np.random.default_rng(0)
    examples = Examples.of([list(random.integers(1, WORDS, 12)) for _ in range(200)], [0, 1] * 100)
    model = build_model("paragraph-vec", dim=20, epochs=10)
    for epoch in range(1, 11):
        model.train_epoch(examples, epoch)
    for inferred, trainer in zip(np.hsplit(model.infer(examples), 2), model.trainers.values(), strict=True):
        assert np.corrcoef(inferred.ravel(), trainer.dv.vectors.ravel())[0, 1] > 0.7


@pytest.mark.parametrize("by_length", [False, True])
def test_an_epoch_has_every_example_once(by_length):
    examples = Examples.of([[1] * (row % 7) for row in range(1003)], list(range(1003)))
    epochs = [np.concatenate([b.labels for b in batches(examples, 4, 0, epoch, by_length)]) for epoch in (1, 2)]
    assert sorted(epochs[0]) == list(range(1003)) == sorted(epochs[1])
    assert (epochs[0] != epochs[1]).any()
