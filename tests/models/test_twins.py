"""Each fast path, and the path that a GPU takes, against plain PyTorch: outputs, gradients and optimiser steps."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.twins import rntn, textcnn
from benchmarks.twins.mv_rnn import PlainMvRnn
from benchmarks.twins.tree_lstm import PlainTreeLstm
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.kernels.levels import by_level
from sentlab.pipeline.randomness import stream
from tests.builders import WORDS, build_model, randomise, with_trees

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
paths = pytest.mark.parametrize(
    "path",
    [
        pytest.param({}, id="kernels"),
        pytest.param({"compiled": False}, id="torch"),
        pytest.param({"device": "cuda"}, id="cuda", marks=needs_cuda),
    ],
)
lengths = st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=6), min_size=4, max_size=5)
seeds = st.integers(0, 10_000)


@pytest.fixture(autouse=True)
def _full_precision_on_cuda():
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


def sentences(random, lengths):
    return [list(random.integers(0, WORDS, length)) for length in lengths]


def assert_same_weights(ours, twin):
    for name, weights in twin.state_dict().items():
        np.testing.assert_allclose(ours[name], weights, atol=3e-5, rtol=1e-4, err_msg=name)


def assert_same_adagrad_step(ours, twin):
    """AdaGrad magnifies the rounding of a tiny gradient about fifty times a step, so each starts from equal weights.

    The optimisers keep their own states.
    """
    assert_same_weights(ours, twin)
    twin.load_state_dict({name: torch.as_tensor(ours[name]) for name in twin.state_dict()})


@paths
@given(
    name=st.sampled_from(["cnn-rand", "cnn-static", "cnn-non-static", "cnn-multichannel", "cnn-partial"]),
    widths=st.lists(st.integers(1, 7), min_size=1, max_size=4),
    maps=st.integers(1, 40),
    dim=st.integers(1, 70),
    classes=st.integers(2, 6),
    norm_cap=st.sampled_from([0.3, 3.0]),
    batches=lengths,
    seed=seeds,
)
def test_textcnn_steps_as_its_twin_does(path, name, widths, maps, dim, classes, norm_cap, batches, seed):
    settings = {"widths": widths, "maps": maps, "random_dim": dim, "norm_cap": norm_cap}
    model = randomise(build_model(name, vector_dim=dim, classes=classes, **settings, **path), seed, 0.1)
    twin, random = textcnn.PlainTextCnn(model), np.random.default_rng(seed)
    for step, batch_lengths in enumerate(batches):
        batch = Examples.of(sentences(random, batch_lengths), list(random.integers(0, classes, len(batch_lengths))))
        np.testing.assert_allclose(model.predict(batch), twin.predict(batch), atol=1e-5)
        model.dropout_stream = stream(seed, "test", step)
        twin_loss = twin.step(batch, model.dropout(batch))
        model.dropout_stream = stream(seed, "test", step)
        assert float(model.step(batch)) == pytest.approx(twin_loss, rel=1e-4, abs=1e-6)
        assert_same_weights(textcnn.as_plain(model, model.weights()), twin)


@given(
    widths=st.lists(st.integers(1, 7), min_size=1, max_size=4),
    maps=st.integers(1, 40),
    dim=st.integers(1, 70),
    seed=seeds,
)
def test_textcnn_kernels_have_autograds_gradients(widths, maps, dim, seed):
    """A first Adadelta step hides a gradient's size, but its state keeps the square and the step the sign."""
    model = randomise(
        build_model("cnn-non-static", vector_dim=dim, widths=widths, maps=maps, dropout=0, norm_cap=1e9), seed, 0.1
    )
    twin, before, random = textcnn.PlainTextCnn(model), model.weights(), np.random.default_rng(seed)
    batch = Examples.of(sentences(random, [0, 1, 5, 9]), [0, 1, 1, 0])
    model.train_epoch(batch, 1)
    twin.step(batch, np.ones(1, np.float32))
    trainer = model.trainer
    states = dict(zip(("output.weight", "output.bias", "bias"), trainer.head_state, strict=True))
    states |= {"filters": trainer.filter_state, "embedding.weight": trainer.tuned[0][1]}
    gradients = {
        name: np.sign(before[name] - after)
        * np.sqrt(states[name].gradients[:, : after.shape[-1]] / 0.05).reshape(after.shape)
        for name, after in model.weights().items()
    }
    for name, gradient in textcnn.as_plain(model, gradients).items():
        np.testing.assert_allclose(gradient, twin.get_parameter(name).grad, atol=1e-6, rtol=1e-3, err_msg=name)


@paths
@given(
    name=st.sampled_from(["rntn", "tree-rnn"]),
    dim=st.integers(1, 35),
    labels=st.sampled_from(["fine", "task"]),
    frozen=st.booleans(),
    batches=lengths,
    seed=seeds,
)
def test_rntn_steps_as_its_twin_does(path, name, dim, labels, frozen, batches, seed):
    model = randomise(build_model(name, dim=dim, labels=labels, frozen=frozen, **path), seed, 0.1)
    twin, random = rntn.PlainRntn(model), np.random.default_rng(seed)
    for batch_lengths in batches:
        # Lone words alone would give W no gradient at all, and torch's AdaGrad would then skip its decay.
        batch = with_trees(sentences(random, [*batch_lengths, 3]), random=random)
        levels = by_level(batch)
        with torch.no_grad():
            np.testing.assert_allclose(model.inference_logits(levels).cpu()[levels.place], twin(batch)[0], atol=1e-4)
        assert float(model.step(batch)) == pytest.approx(twin.step(batch), rel=1e-4, abs=1e-6)
        assert_same_adagrad_step(rntn.as_plain(model, model.weights()), twin)


@given(dim=st.integers(1, 35), seed=seeds)
def test_rntn_kernels_have_autograds_gradients(dim, seed):
    """After one AdaGrad step the state holds each gradient's square, and the step its sign."""
    model = randomise(build_model("rntn", dim=dim, l2=0), seed, 0.1)
    twin, before, random = rntn.PlainRntn(model), model.weights(), np.random.default_rng(seed)
    batch = with_trees(sentences(random, [1, 2, 6, 11]), random=random)
    model.step(batch)
    twin.step(batch)
    names = ("embedding.weight", "matrix.weight", "matrix.bias", "tensor", "output.weight", "output.bias")
    after = model.weights()
    gradients = {
        name: np.sign(before[name] - after[name]) * np.sqrt(squares)
        for name, squares in zip(names, model.trainer.squares, strict=True)
    }
    for name, gradient in rntn.as_plain(model, gradients).items():
        np.testing.assert_allclose(
            gradient, twin.get_parameter(name).grad.to_dense(), atol=1e-6, rtol=1e-3, err_msg=name
        )


@paths
@pytest.mark.parametrize("name", ["mv-rnn", "tree-lstm"])
@settings(max_examples=10)
@given(size=st.integers(1, 40), frozen=st.booleans(), batches=lengths, seed=seeds)
def test_level_batched_models_step_as_their_twins_do(path, name, size, frozen, batches, seed):
    sizes = {"dim": size} if name == "mv-rnn" else {"hidden": size, "dropout": 0}
    model = randomise(build_model(name, frozen=frozen, **sizes, **path), seed, 0.1)
    twin, random = (PlainMvRnn if name == "mv-rnn" else PlainTreeLstm)(model), np.random.default_rng(seed)
    for batch_lengths in batches:
        batch = with_trees(sentences(random, [*batch_lengths, 4]), random=random)
        levels = by_level(batch)
        with torch.no_grad():
            np.testing.assert_allclose(model.inference_logits(levels).cpu()[levels.place], twin(batch)[0], atol=1e-4)
        assert float(model.step(batch)) == pytest.approx(twin.step(batch), rel=1e-4, abs=1e-6)
        for key, parameter in twin.named_parameters():
            if parameter.grad is not None:
                ours = model.network.get_parameter(key).grad.to_dense().cpu()
                np.testing.assert_allclose(ours, parameter.grad.to_dense(), atol=1e-5, rtol=1e-3, err_msg=key)
        assert_same_adagrad_step(model.weights(), twin)
