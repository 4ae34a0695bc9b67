"""The Tree-LSTM's sweep on a CPU, up and down. Gates are viewed as a row per (node, gate)."""

from typing import Any

import numpy as np
from numpy import float32, ndarray

from .compiled import inlined, kernel
from .lanes import LANES, load, padded_zeros, store, tanh
from .levels import Levels
from .products import multiply, multiply_transposed, product, transpose


class CellPass:
    """The Tree-LSTM's pass up a batch of trees, which keeps what the pass down needs. `features` is every node's h."""

    def __init__(
        self,
        levels: Levels,
        words: ndarray,
        from_word: ndarray,
        leaf_bias: ndarray,
        from_children: ndarray,
        bias: ndarray,
    ) -> None:
        self.levels, self.words, self.from_word, self.from_children = levels, words, from_word, from_children
        size, inner = len(bias) // 5, len(levels.children) - len(words)
        self.features, self.memory = np.empty((2, len(levels.children), size), float32)
        self.leaf_gates, self.gates = np.empty((len(words), 3 * size), float32), np.empty((inner, 5 * size), float32)
        self.inputs = np.empty((inner, 2 * size), float32)
        multiply_transposed(words, from_word, self.leaf_gates)
        _leaves_up(self.leaf_gates.reshape(-1, size), leaf_bias.reshape(3, size), self.features, self.memory)
        _up(levels, from_children, bias.reshape(5, size), self.inputs, self.gates, self.features, self.memory)

    def gradients(self, errors: ndarray) -> tuple[ndarray, ...]:
        """Return the gradient of each array that the constructor took, given that of `features`.

        The gates are overwritten with their gradients.
        """
        memory_errors = np.zeros_like(errors)
        _down(self.levels, self.from_children, self.gates, self.memory, errors, memory_errors)
        _leaves_down(self.leaf_gates.reshape(-1, errors.shape[1]), self.memory, errors, memory_errors)
        # These span the whole batch, and are large enough to repay BLAS's packing.
        return (
            self.leaf_gates @ self.from_word,
            self.leaf_gates.T @ self.words,
            self.leaf_gates.sum(axis=0),
            self.gates.T @ self.inputs,
            self.gates.sum(axis=0),
        )


@inlined
def _open(gates: ndarray, bias: ndarray, node: int, gate: int, at: int) -> Any:
    """Apply a gate's bias and its function in place. The last gate, u, is a tanh and the others are sigmoids."""
    row = node * len(bias) + gate
    total = load(gates, row, at) + load(bias, gate, at)
    value = tanh(total) if gate == len(bias) - 1 else 0.5 + 0.5 * tanh(0.5 * total)
    store(gates, row, at, value)
    return value


@kernel
def _leaves_up(gates: ndarray, bias: ndarray, h: ndarray, c: ndarray) -> None:
    for leaf in range(len(gates) // 3):
        for at in range(0, h.shape[1], LANES):
            memory = _open(gates, bias, leaf, 0, at) * _open(gates, bias, leaf, 2, at)
            store(c, leaf, at, memory)
            store(h, leaf, at, _open(gates, bias, leaf, 1, at) * tanh(memory))


@kernel
def _up(
    levels: Levels, weights: ndarray, bias: ndarray, inputs: ndarray, gates: ndarray, h: ndarray, c: ndarray
) -> None:
    leaves, size, children = len(levels.words), h.shape[1], levels.children
    transposed = padded_zeros(2 * size, 5 * size + LANES)  # at 768 floats a row, a column falls into four cache sets
    transpose(weights, transposed)
    halves, by_gate = inputs.reshape(-1, size), gates.reshape(-1, size)
    for height in range(1, len(levels.bounds) - 1):
        start, end = levels.bounds[height] - leaves, levels.bounds[height + 1] - leaves
        for half in range(2 * start, 2 * end):
            for at in range(0, size, LANES):
                store(halves, half, at, load(h, children[leaves + half // 2, half % 2], at))
        multiply(inputs[start:end], transposed, gates[start:end])
        for n in range(start, end):
            for at in range(0, size, LANES):
                memory = _open(by_gate, bias, n, 0, at) * _open(by_gate, bias, n, 4, at)
                for side in range(2):
                    memory = memory + _open(by_gate, bias, n, 2 + side, at) * load(c, children[leaves + n, side], at)
                store(c, leaves + n, at, memory)
                store(h, leaves + n, at, _open(by_gate, bias, n, 1, at) * tanh(memory))


@inlined
def _cell_down(gates: ndarray, first: int, last: int, c: ndarray, dh: ndarray, dc: ndarray, node: int, at: int) -> Any:
    """Replace i, o and u, in rows `first`, `first + 1` and `last`, by their gradients. Return the memory's."""
    i, o, u = load(gates, first, at), load(gates, first + 1, at), load(gates, last, at)
    squashed, error = tanh(load(c, node, at)), load(dh, node, at)
    total = load(dc, node, at) + error * o * (1 - squashed * squashed)
    store(gates, first, at, total * u * i * (1 - i))
    store(gates, first + 1, at, error * squashed * o * (1 - o))
    store(gates, last, at, total * i * (1 - u * u))
    return total


@kernel
def _down(levels: Levels, weights: ndarray, gates: ndarray, c: ndarray, dh: ndarray, dc: ndarray) -> None:
    leaves, size, children = len(levels.words), c.shape[1], levels.children
    by_gate = gates.reshape(-1, size)
    for height in range(len(levels.bounds) - 2, 0, -1):
        start, end = levels.bounds[height] - leaves, levels.bounds[height + 1] - leaves
        for n in range(start, end):
            for at in range(0, size, LANES):
                total = _cell_down(by_gate, 5 * n, 5 * n + 4, c, dh, dc, leaves + n, at)
                for side in range(2):
                    child, forget = children[leaves + n, side], load(by_gate, 5 * n + 2 + side, at)
                    store(dc, child, at, total * forget)
                    store(by_gate, 5 * n + 2 + side, at, total * load(c, child, at) * forget * (1 - forget))
        halves = product(gates[start:end], weights).reshape(-1, size)
        for half in range(len(halves)):
            child = children[leaves + start + half // 2, half % 2]
            for at in range(0, size, LANES):
                store(dh, child, at, load(dh, child, at) + load(halves, half, at))


@kernel
def _leaves_down(gates: ndarray, c: ndarray, dh: ndarray, dc: ndarray) -> None:
    for leaf in range(len(gates) // 3):
        for at in range(0, c.shape[1], LANES):
            _cell_down(gates, 3 * leaf, 3 * leaf + 2, c, dh, dc, leaf, at)
