"""The MV-RNN's sweep on a CPU, up and down. Nodes are numbered by height, so children come before their parents."""

import numpy as np
from numpy import float32, ndarray

from .compiled import inlined, kernel
from .lanes import LANES, load, padded_empty, padded_zeros, store, tanh
from .levels import Levels
from .products import multiply, product, transpose


class MatrixPass:
    """The MV-RNN's pass up a batch of trees, which keeps what the pass down needs.

    `features` is every node's vector. `operators` are the leaves' matrices less the identity.
    """

    def __init__(
        self, levels: Levels, words: ndarray, operators: ndarray, weights: ndarray, bias: ndarray, mixer: ndarray
    ) -> None:
        self.children, self.weights, self.mixer = levels.children[len(words) :], weights, mixer
        self.features, self.matrices, self.inputs = _up(self.children, words, operators, weights, bias, mixer)

    def gradients(self, errors: ndarray) -> tuple[ndarray, ...]:
        """Return the gradient of each array that the constructor took, given that of `features`."""
        leaves, dim = len(errors) - len(self.children), errors.shape[1]
        matrices, mixer = _down(self.children, self.weights, self.mixer, self.features, self.matrices, errors)
        operators, inner = matrices[: leaves * dim].reshape(leaves, -1), errors[leaves:]
        return errors[:leaves], operators, product(inner.T, self.inputs), inner.sum(axis=0), mixer


@inlined
def _stack(matrices: ndarray, children: ndarray, n: int, stacked: ndarray) -> None:
    """Write [B; C], the matrices of inner node n's children, into `stacked`.

    Node i's matrix is rows i d to (i + 1) d of `matrices`.
    """
    dim = len(stacked) // 2
    for side in range(2):
        for row in range(dim):
            for at in range(0, dim, LANES):
                store(stacked, side * dim + row, at, load(matrices, children[n, side] * dim + row, at))


@kernel
def _up(
    children: ndarray, words: ndarray, operators: ndarray, weights: ndarray, bias: ndarray, mixer: ndarray
) -> tuple:
    """Return every node's vector and matrix, and every inner node's [Cb; Bc]."""
    (leaves, dim), inner = words.shape, len(children)
    vectors, inputs = np.empty((leaves + inner, dim), float32), np.empty((inner, 2 * dim), float32)
    matrices, stacked, transposed = padded_empty(len(vectors) * dim, dim), padded_empty(2 * dim, dim), weights.T.copy()
    vectors[:leaves] = words
    rows, biases = operators.reshape(-1, dim), bias.reshape(1, -1)
    for row in range(len(rows)):
        for at in range(0, dim, LANES):
            store(matrices, row, at, load(rows, row, at))
    for row in range(len(rows)):
        matrices[row, row % dim] += 1
    for n in range(inner):
        node = leaves + n
        _stack(matrices, children, n, stacked)
        multiply(mixer, stacked, matrices[node * dim : (node + 1) * dim])
        for side in range(2):
            for row in range(dim):
                total = float32(0)
                for i in range(dim):
                    total += stacked[(1 - side) * dim + row, i] * vectors[children[n, side], i]
                inputs[n, side * dim + row] = total
        multiply(inputs[n : n + 1], transposed, vectors[node : node + 1])
        for at in range(0, dim, LANES):
            store(vectors, node, at, tanh(load(vectors, node, at) + load(biases, 0, at)))
    return vectors, matrices, inputs


@kernel
def _down(
    children: ndarray, weights: ndarray, mixer: ndarray, vectors: ndarray, matrices: ndarray, errors: ndarray
) -> tuple[ndarray, ndarray]:
    """Complete `errors`, for inner nodes as before tanh. Return the gradients of every matrix and of the mixer."""
    dim, leaves = vectors.shape[1], len(vectors) - len(children)
    matrix_errors, mixer_errors = np.zeros((len(matrices), dim), float32), np.zeros_like(mixer)
    stacked, stacked_errors = padded_empty(2 * dim, dim), padded_empty(2 * dim, dim)
    transposed, part, input_errors = (
        padded_zeros(matrices.shape[1], 2 * dim),
        np.empty_like(mixer),
        padded_empty(1, 2 * dim),
    )
    for n in range(len(children) - 1, -1, -1):
        node = leaves + n
        for at in range(0, dim, LANES):
            store(errors, node, at, load(errors, node, at) * (1 - load(vectors, node, at) * load(vectors, node, at)))
        own = matrix_errors[node * dim : (node + 1) * dim]
        _stack(matrices, children, n, stacked)
        transpose(stacked, transposed)
        multiply(own, transposed[:dim], part)
        mixer_errors += part
        multiply(mixer.T, own, stacked_errors)
        multiply(errors[node : node + 1], weights, input_errors)
        for side in range(2):
            child, sibling = children[n, side], children[n, 1 - side]
            for at in range(0, dim, LANES):
                total, vector = load(errors, child, at), load(vectors, child, at)
                for row in range(dim):
                    scale, theirs = input_errors[0, side * dim + row], (1 - side) * dim + row
                    total = total + scale * load(stacked, theirs, at)
                    store(matrix_errors, sibling * dim + row, at, load(stacked_errors, theirs, at) + scale * vector)
                store(errors, child, at, total)
    return matrix_errors, mixer_errors
