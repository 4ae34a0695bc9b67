"""The RNTN on a CPU: one compiled sweep up the levels and one down. docs/results/speed.md says why it is exact.

A parent is tanh(Q z), where z holds x, a one and each product x[i] x[j] once, and Q holds W, b and V[i, j] + V[j, i].
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, ndarray

from .compiled import inlined, kernel, softmax_gradient
from .lanes import LANES, load, padded_empty, padded_zeros, splat, store, tanh
from .levels import Levels
from .products import multiply, multiply_transposed, transpose
from .word_adagrad import update_words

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
    """Return the (i, j) of each entry of a slice of V, as two rows.

    First come (i, i + shift) for shifts 0 to dim, wrapping round: every product once, but for the last shift, which has
    each twice. Then come the mirror images of shifts 1 to dim - 1, in the same order.
    """
    size = 2 * dim
    first = np.tile(np.arange(size), dim + 1)
    second = (first + np.repeat(np.arange(dim + 1), size)) % size
    return np.stack([np.concatenate([first, second[size:-size]]), np.concatenate([second, first[size:-size]])])


def logits(parameters: Parameters, levels: Levels) -> ndarray:
    return _classify(parameters, _forward(parameters, _fold(parameters), levels)[0])


class Trainer:
    """AdaGrad's state, and the step that updates the parameters in place."""

    def __init__(self, parameters: Parameters, rates: Rates) -> None:
        self.parameters = parameters
        self.rates = Rates(*map(float, rates))
        self.squares = self.state = Parameters(*map(np.zeros_like, parameters))
        self.word_gradient = padded_zeros(*parameters.words.shape)

    def step(self, levels: Levels, targets: ndarray) -> float:
        parameters, squares, rates = self.parameters, self.squares, self.rates
        folded = _fold(parameters)
        states, features = _forward(parameters, folded, levels)
        loss, errors = _train_output(parameters, squares, rates, states, targets, len(levels.roots))
        _backward(parameters, folded, states, errors, levels)
        _train_composition(parameters, squares, rates, features, errors[len(levels.words) :])
        update_words(parameters.words, squares.words, self.word_gradient, levels.words, errors, rates.words, EPSILON)
        return loss


@inlined
def _sizes(parameters: Parameters) -> tuple[int, int, int]:
    """Return the sizes of a state and of x, and how many products z holds."""
    dim, size = parameters.matrix.shape
    return dim, size, (dim + 1) * size if parameters.tensor.size else 0


@kernel
def _fold(parameters: Parameters) -> ndarray:
    """Fold W, b and V into the one matrix Q. Its columns, like z's entries, are for x, the one and the products."""
    dim, size, products = _sizes(parameters)
    folded = padded_zeros(dim, size + 1 + products)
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
def _forward(parameters: Parameters, folded: ndarray, levels: Levels) -> tuple[ndarray, ndarray]:
    """Return every node's state, and every inner node's z.

    Stores run on past the end of a piece of z, so the pieces are written in order.
    """
    dim, size, products = _sizes(parameters)
    leaves, children = len(levels.words), levels.children
    states = padded_empty(len(children), dim)
    features = padded_empty(len(children) - leaves, size + 1 + products + LANES)
    transposed = padded_zeros(folded.shape[1], dim)
    transpose(folded, transposed)
    for leaf in range(leaves):
        for i in range(0, dim, LANES):
            store(states, leaf, i, tanh(load(parameters.words, levels.words[leaf], i)))
    for height in range(1, len(levels.bounds) - 1):
        start, end = levels.bounds[height], levels.bounds[height + 1]
        z = features[start - leaves : end - leaves]
        x, twice = _inputs(states, children[start:end], dim, 1), _inputs(states, children[start:end], dim, 2)
        for n in range(len(z)):
            for i in range(0, size, LANES):
                store(z, n, i, load(x, n, i))
            z[n, size] = 1
            for shift in range(products // size):
                for i in range(0, size, LANES):
                    store(z, n, 1 + (shift + 1) * size + i, load(x, n, i) * load(twice, n, shift + i))
        multiply(z, transposed[: size + 1 + products], states[start:end])
        for node in range(start, end):
            for i in range(0, dim, LANES):
                store(states, node, i, tanh(load(states, node, i)))
    return states, features


@kernel
def _inputs(states: ndarray, children: ndarray, dim: int, copies: int) -> ndarray:
    """Return a row for each parent: its x, `copies` times over, and then zeros. Two copies let a load wrap round."""
    inputs = padded_zeros(len(children), 2 * dim * copies + LANES)
    for n in range(len(children)):
        for piece in range(2 * copies):
            for i in range(0, dim, LANES):
                store(inputs, n, piece * dim + i, load(states, children[n, piece % 2], i))
    return inputs


@kernel
def _backward(parameters: Parameters, folded: ndarray, states: ndarray, errors: ndarray, levels: Levels) -> None:
    """Carry the gradients down the trees, in place in `errors`.

    It comes in as each state's gradient from its own label, and leaves as the whole gradient before tanh.
    """
    dim, size, products = _sizes(parameters)
    children = levels.children
    # A row per product, shifted as its second factor is, so that the gradient of that factor is a sum down columns.
    shifted = padded_zeros(products // size, 2 * size + LANES)
    total = padded_empty(2, 2 * size + LANES)
    for height in range(len(levels.bounds) - 2, -1, -1):
        start, end = levels.bounds[height], levels.bounds[height + 1]
        for node in range(start, end):
            for i in range(0, dim, LANES):
                state = load(states, node, i)
                store(errors, node, i, load(errors, node, i) * (1 - state * state))
        if height == 0:
            break
        dz = padded_empty(end - start, folded.shape[1] + LANES)
        multiply(errors[start:end], folded, dz)
        x, twice = _inputs(states, children[start:end], dim, 1), _inputs(states, children[start:end], dim, 2)
        for n in range(len(dz)):
            for i in range(0, size, LANES):
                first = load(dz, n, i)
                for shift in range(len(shifted)):
                    error = load(dz, n, 1 + (shift + 1) * size + i)
                    first = first + error * load(twice, n, shift + i)
                    store(shifted, shift, shift + i, error * load(x, n, i))
                store(total, 0, i, first)
            for i in range(0, 2 * size, LANES):
                second = splat(0)
                for shift in range(len(shifted)):
                    second = second + load(shifted, shift, i)
                store(total, 1, i, second)
            for side in range(2):
                child, first_of_side = children[start + n, side], side * dim
                for i in range(dim):
                    at = first_of_side + i
                    errors[child, i] += total[0, at] + total[1, at] + total[1, size + at]


@kernel
def _classify(parameters: Parameters, states: ndarray) -> ndarray:
    logits = np.empty((len(states), len(parameters.output)), float32)
    multiply_transposed(states, parameters.output, logits)
    return logits + parameters.output_bias


@kernel
def _adagrad(weights: ndarray, squares: ndarray, gradient: ndarray, rate: float, l2: float) -> None:
    for i in range(len(weights)):
        total = gradient[i] + float32(l2) * weights[i]
        squares[i] += total * total
        weights[i] -= float32(rate) * total / (np.sqrt(squares[i]) + float32(EPSILON))


@kernel
def _train_output(
    parameters: Parameters, squares: Parameters, rates: Rates, states: ndarray, targets: ndarray, trees: int
) -> tuple[float, ndarray]:
    """Update the classifier. Return the loss, and each state's gradient from its own label."""
    label_errors = _classify(parameters, states)
    loss = softmax_gradient(label_errors, targets, float32(1 / trees))
    errors, gradient = padded_empty(*states.shape), np.empty_like(parameters.output)
    multiply(label_errors, parameters.output, errors)
    multiply(label_errors.T, states, gradient)
    _adagrad(parameters.output.ravel(), squares.output.ravel(), gradient.ravel(), rates.output, 0.0)
    _adagrad(parameters.output_bias, squares.output_bias, label_errors.sum(axis=0), rates.output, 0.0)
    return loss, errors


@kernel
def _train_composition(
    parameters: Parameters, squares: Parameters, rates: Rates, features: ndarray, errors: ndarray
) -> None:
    dim, size, products = _sizes(parameters)
    gradient = padded_empty(dim, size + 1 + products)
    multiply(errors.T, features, gradient)
    _adagrad(parameters.bias, squares.bias, gradient[:, size].copy(), rates.matrix, 0.0)
    for k in range(dim):
        _adagrad(parameters.matrix[k], squares.matrix[k], gradient[k], rates.matrix, rates.l2)
        entries, entry_squares, shared = parameters.tensor[k], squares.tensor[k], gradient[k, size + 1 :]
        _adagrad(entries[:products], entry_squares[:products], shared, rates.tensor, rates.l2)
        _adagrad(entries[products:], entry_squares[products:], shared[size:], rates.tensor, rates.l2)
