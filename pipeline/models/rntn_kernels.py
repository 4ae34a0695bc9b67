"""The RNTN on a CPU: one compiled sweep up the levels and one down. docs/speed.md says why it is exact.

A parent is tanh(Q z), where z holds x, a one and each product x[i] x[j] once, and Q holds W, b and V[i, j] + V[j, i].
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from pipeline.models.compiled import kernel, softmax_gradient
from pipeline.models.levels import Levels

EPSILON = 1e-3


class Parameters(NamedTuple):
    words: ndarray
    matrix: ndarray
    bias: ndarray
    tensor: ndarray
    output: ndarray
    output_bias: ndarray


class Rates(NamedTuple):
    words: float
    matrix: float
    tensor: float
    output: float
    l2: float


def pairs(dim: int) -> ndarray:
    """The (i, j) of each entry of a slice of V, as two rows.

    First come (i, i + shift) for shifts 0 to dim, wrapping round: every product once, but for the last shift,
    which has each twice. Then come the mirror images of shifts 1 to dim - 1, in the same order.
    """
    size = 2 * dim
    first = np.tile(np.arange(size), dim + 1)
    second = (first + np.repeat(np.arange(dim + 1), size)) % size
    return np.stack([np.concatenate([first, second[size:-size]]), np.concatenate([second, first[size:-size]])])


def logits(parameters: Parameters, levels: Levels) -> ndarray:
    states, _ = _forward(parameters.words, _fold(parameters), levels)
    return states @ parameters.output.T + parameters.output_bias


class Trainer:
    """AdaGrad's state, and the step that updates the parameters in place."""

    def __init__(self, parameters: Parameters, rates: Rates) -> None:
        self.parameters = parameters
        self.rates = Rates(*map(float, rates))
        self.squares = Parameters(*map(np.zeros_like, parameters))
        self.word_gradient = np.zeros_like(parameters.words)

    def step(self, levels: Levels, targets: ndarray) -> float:
        return _step(self.parameters, self.squares, self.word_gradient, self.rates, levels, targets)


@kernel
def _fold(parameters: Parameters) -> ndarray:
    dim, size = parameters.matrix.shape
    products = (dim + 1) * size if parameters.tensor.size else 0
    folded = np.empty((dim, size + 1 + products), float32)
    for k in range(dim):
        folded[k, :size] = parameters.matrix[k]
        folded[k, size] = parameters.bias[k]
        target, entries = folded[k, size + 1 :], parameters.tensor[k]
        for i in range(products):
            target[i] = entries[i]
        target, mirrored = target[size:], entries[products:]
        for i in range(len(mirrored)):
            target[i] += mirrored[i]
    return folded


@kernel
def _tanh(values: ndarray) -> None:
    for i in range(len(values)):
        values[i] = np.tanh(values[i])


@kernel
def _forward(words: ndarray, folded: ndarray, levels: Levels) -> tuple[ndarray, ndarray]:
    """Every node's state, and every inner node's z."""
    dim, size, leaves = len(folded), 2 * len(folded), len(levels.words)
    states = np.empty((len(levels.children), dim), float32)
    features = np.empty((len(states) - leaves, folded.shape[1]), float32)
    twice = np.empty(2 * size, float32)
    for leaf in range(leaves):
        for i in range(dim):
            states[leaf, i] = words[levels.words[leaf], i]
    _tanh(states[:leaves].reshape(-1))
    for height in range(1, len(levels.bounds) - 1):
        start, end = levels.bounds[height], levels.bounds[height + 1]
        for node in range(start, end):
            z = features[node - leaves]
            for side in range(2):
                for i in range(dim):
                    z[side * dim + i] = states[levels.children[node, side], i]
            z[size] = 1
            if len(z) > size + 1:
                for i in range(size):
                    twice[i] = twice[size + i] = z[i]
                for shift in range(dim + 1):
                    products, shifted = z[1 + (shift + 1) * size :], twice[shift:]
                    for i in range(size):
                        products[i] = twice[i] * shifted[i]
        np.dot(features[start - leaves : end - leaves], folded.T, states[start:end])
        _tanh(states[start:end].reshape(-1))
    return states, features


@kernel
def _backward(folded: ndarray, states: ndarray, features: ndarray, errors: ndarray, levels: Levels) -> None:
    """`errors` comes in as each state's gradient from its own label, and leaves as the whole gradient before tanh."""
    dim, size, leaves = len(folded), 2 * len(folded), len(levels.words)
    twice, total = np.empty(2 * size, float32), np.empty(2 * size, float32)
    for height in range(len(levels.bounds) - 2, -1, -1):
        start, end = levels.bounds[height], levels.bounds[height + 1]
        error, state = errors[start:end].reshape(-1), states[start:end].reshape(-1)
        for i in range(len(error)):
            error[i] *= float32(1) - state[i] * state[i]
        if height == 0:
            break
        feature_errors = errors[start:end] @ folded
        for node in range(start, end):
            z, dz = features[node - leaves], feature_errors[node - start]
            for i in range(size):
                twice[i] = twice[size + i] = z[i]
                total[i], total[size + i] = dz[i], 0
            if len(z) > size + 1:
                for shift in range(dim + 1):
                    products, shifted, shifted_total = dz[1 + (shift + 1) * size :], twice[shift:], total[shift:]
                    for i in range(size):
                        total[i] += products[i] * shifted[i]
                    for i in range(size):
                        shifted_total[i] += products[i] * twice[i]
            for side in range(2):
                for i in range(dim):
                    errors[levels.children[node, side], i] += total[side * dim + i] + total[size + side * dim + i]


@kernel
def _adagrad(weights: ndarray, squares: ndarray, gradient: ndarray, rate: float, l2: float) -> None:
    for i in range(len(weights)):
        total = gradient[i] + float32(l2) * weights[i]
        squares[i] += total * total
        weights[i] -= float32(rate) * total / (np.sqrt(squares[i]) + float32(EPSILON))


@kernel
def _step(
    parameters: Parameters, squares: Parameters, word_gradient: ndarray, rates: Rates, levels: Levels, targets: ndarray
) -> float:
    dim, size = parameters.matrix.shape
    folded = _fold(parameters)
    states, features = _forward(parameters.words, folded, levels)
    label_errors = states @ parameters.output.T + parameters.output_bias
    loss = softmax_gradient(label_errors, targets, float32(1 / len(levels.roots)))
    errors = label_errors @ parameters.output
    _backward(folded, states, features, errors, levels)

    _adagrad(parameters.output.ravel(), squares.output.ravel(), (label_errors.T @ states).ravel(), rates.output, 0.0)
    _adagrad(parameters.output_bias, squares.output_bias, label_errors.sum(axis=0), rates.output, 0.0)
    gradient = errors[len(levels.words) :].T @ features
    _adagrad(parameters.bias, squares.bias, gradient[:, size].copy(), rates.matrix, 0.0)
    products = gradient.shape[1] - size - 1
    for k in range(dim):
        _adagrad(parameters.matrix[k], squares.matrix[k], gradient[k], rates.matrix, rates.l2)
        entries, entry_squares, shared = parameters.tensor[k], squares.tensor[k], gradient[k, size + 1 :]
        _adagrad(entries[:products], entry_squares[:products], shared, rates.tensor, rates.l2)
        _adagrad(entries[products:], entry_squares[products:], shared[size:], rates.tensor, rates.l2)

    for leaf, word in enumerate(levels.words):
        for i in range(dim):
            word_gradient[word, i] += errors[leaf, i]
    # A repeated word finds its gradient already cleared, and AdaGrad does nothing with a zero gradient.
    for word in levels.words:
        if word != 0:
            _adagrad(parameters.words[word], squares.words[word], word_gradient[word], rates.words, 0.0)
        word_gradient[word] = 0
    return loss
