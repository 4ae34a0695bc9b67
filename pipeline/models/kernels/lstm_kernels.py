"""One direction of a trained LSTM on a CPU, over sentences of one length."""

from typing import Any

import numpy as np
from numpy import float32, ndarray

from .compiled import inlined, kernel
from .lanes import LANES, load, store, tanh
from .products import multiply

GATES = 4  # in torch's order: input, forget, candidate, output


def in_strips(from_state: ndarray) -> ndarray:
    """Lay torch's recurrent weights out as (strip, gate, state, lane), so that each strip stays in the cache."""
    size = from_state.shape[1]
    padded = np.pad(from_state.reshape(GATES, size, size), ((0, 0), (0, -size % LANES), (0, 0)))
    return np.ascontiguousarray(padded.reshape(GATES, -1, LANES, size).transpose(1, 0, 3, 2))


@inlined
def _sigmoid(lanes: Any) -> Any:
    return 0.5 + 0.5 * tanh(0.5 * lanes)


@kernel
def read(from_words: ndarray, words: ndarray, strips: ndarray, backward: bool) -> ndarray:
    """Return the states, as (position, sentence, size).

    `from_words` has a row for each (word, gate): what that word adds to that gate, with the bias.
    """
    (sentences, length), size = words.shape, from_words.shape[1]
    states = np.empty((length, sentences, size), float32)
    before, memory = np.zeros((sentences, size), float32), np.zeros((sentences, size), float32)
    sums = np.empty((GATES * sentences, LANES), float32)
    for step in range(length):
        position = length - 1 - step if backward else step
        now = states[position]
        for strip in range(len(strips)):
            for gate in range(GATES):
                multiply(before, strips[strip, gate], sums[gate * sentences : (gate + 1) * sentences])
            at = strip * LANES
            for row in range(sentences):
                word = GATES * words[row, position]
                opened = _sigmoid(load(sums, row, 0) + load(from_words, word, at))
                kept = _sigmoid(load(sums, sentences + row, 0) + load(from_words, word + 1, at))
                candidate = tanh(load(sums, 2 * sentences + row, 0) + load(from_words, word + 2, at))
                shown = _sigmoid(load(sums, 3 * sentences + row, 0) + load(from_words, word + 3, at))
                cell = kept * load(memory, row, at) + opened * candidate
                store(memory, row, at, cell)
                store(now, row, at, shown * tanh(cell))
        before = now
    return states
