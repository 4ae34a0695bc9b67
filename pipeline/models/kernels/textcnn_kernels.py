"""TextCNN on a CPU, doing only the arithmetic that reaches the result. docs/results/speed.md says why it is exact."""

from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, ndarray

from ..examples import Examples
from .compiled import inlined, kernel, sigmoid_gradient, softmax_gradient
from .lanes import LANES, load, padded_empty, padded_zeros, prefetch, splat, sqrt, store
from .products import multiply_transposed

RHO = 0.95
EPSILON = 1e-6


class Layout(NamedTuple):
    """Where each filter's weights lie in the one matrix of filters.

    Filters are numbered widest first, so those that reach position k of a window are a prefix. Filter f's weights for
    position k are row `first_row[k] + f`.
    """

    widths: ndarray
    first_row: ndarray


def layout(widths: tuple[int, ...], maps: int) -> Layout:
    of_filter = np.repeat(sorted(widths, reverse=True), maps)
    return Layout(of_filter, np.cumsum([0, *((of_filter > k).sum() for k in range(max(widths)))]))


class Channel(NamedTuple):
    """A table of word vectors, added to the input from `column` on."""

    table: ndarray
    column: int
    tuned: bool


@dataclass(frozen=True)
class Parameters:
    layout: Layout
    channels: list[Channel]
    filters: ndarray
    bias: ndarray
    output: ndarray
    output_bias: ndarray


class Forward(NamedTuple):
    words: ndarray  # the batch's distinct words
    inputs: ndarray  # their vectors
    tokens: ndarray  # each token's row in `inputs`
    bounds: ndarray  # where each sentence starts in `tokens`
    features: ndarray  # (sentence, filter), after ReLU
    winners: ndarray  # (sentence, filter): where the best window starts


def forward(parameters: Parameters, batch: Examples) -> Forward:
    words, tokens, bounds = _distinct(batch.words, batch.starts, batch.ends, len(parameters.channels[0].table))
    inputs = padded_zeros(len(words), parameters.filters.shape[1])
    for channel in parameters.channels:
        _add_rows(inputs, channel.table, words, channel.column)
    products = padded_empty(len(words), len(parameters.filters))
    multiply_transposed(inputs, parameters.filters, products)
    return Forward(words, inputs, tokens, bounds, *_pool(products, tokens, bounds, *parameters.layout, parameters.bias))


def logits(parameters: Parameters, batch: Examples) -> ndarray:
    return forward(parameters, batch).features @ parameters.output.T + parameters.output_bias


class Trainer:
    """Adadelta's state, and the step that updates the parameters in place."""

    def __init__(self, parameters: Parameters, rate: float, norm_cap: float) -> None:
        self.parameters = parameters
        self.rate = float32(rate)
        self.norm_cap = float32(norm_cap)
        self.steps = np.zeros(1, np.int64)
        self.filter_state = _state(parameters.filters)
        self.head = (parameters.output, parameters.output_bias[None], parameters.bias[None])
        self.head_state = tuple(map(_state, self.head))
        self.tuned = [
            (channel, _state(channel.table), np.zeros(len(channel.table), np.int64))
            for channel in parameters.channels
            if channel.tuned
        ]

    @property
    def state(self) -> list[ndarray]:
        of_words = (array for _, state, last_step in self.tuned for array in (*state, last_step))
        return [self.steps, *self.filter_state, *chain(*self.head_state), *of_words]

    def step(self, batch: Examples, dropout: ndarray) -> float:
        self.steps += 1
        parameters = self.parameters
        words, inputs, tokens, bounds, features, winners = forward(parameters, batch)
        loss, gradient = _train_head(features, dropout, batch.labels, self.head, self.head_state, self.rate)
        _cap_rows(parameters.output, self.norm_cap)
        input_gradient = padded_zeros(len(inputs) if self.tuned else 0, inputs.shape[1])
        _train_filters(
            gradient, winners, inputs, tokens, bounds, *parameters.layout,
            parameters.filters, self.filter_state, self.rate, input_gradient,
        )  # fmt: skip
        for channel, state, last_step in self.tuned:
            _train_words(
                channel.table, channel.column, state, last_step, self.steps[0], words, input_gradient, self.rate
            )
        return loss


class State(NamedTuple):
    """The running squares of a parameter's gradients and of its updates."""

    gradients: ndarray
    updates: ndarray


def _state(parameter: ndarray) -> State:
    return State(padded_zeros(*parameter.shape), padded_zeros(*parameter.shape))


@kernel
def _distinct(words: ndarray, starts: ndarray, ends: ndarray, vocabulary: int) -> tuple[ndarray, ndarray, ndarray]:
    bounds = np.zeros(len(starts) + 1, np.int64)
    bounds[1:] = np.cumsum(ends - starts)
    tokens = np.empty(bounds[-1], np.int32)
    distinct = np.empty(bounds[-1], np.int32)
    # Never cleared, which would cost a pass over the vocabulary: an entry counts only if `distinct` confirms it.
    row_of = np.empty(vocabulary, np.uint32)
    count = 0
    for sentence in range(len(starts)):
        for i in range(ends[sentence] - starts[sentence]):
            word = words[starts[sentence] + i]
            if row_of[word] >= count or distinct[row_of[word]] != word:
                row_of[word] = count
                distinct[count] = word
                count += 1
            tokens[bounds[sentence] + i] = row_of[word]
    return distinct[:count], tokens, bounds


@kernel
def _add_rows(inputs: ndarray, table: ndarray, words: ndarray, column: int) -> None:
    for row in range(len(words)):
        for i in range(0, table.shape[1], LANES):
            prefetch(table, words[min(row + 4, len(words) - 1)], i)
            store(inputs, row, column + i, load(inputs, row, column + i) + load(table, words[row], i))


@kernel
def _pool(
    products: ndarray, tokens: ndarray, bounds: ndarray, widths: ndarray, first_row: ndarray, bias: ndarray
) -> tuple[ndarray, ndarray]:
    features = np.empty((len(bounds) - 1, len(bias)), float32)
    winners = np.zeros(features.shape, np.int32)
    score = np.empty(len(bias), float32)
    for sentence in range(len(features)):
        rows = tokens[bounds[sentence] : bounds[sentence + 1]]
        best, winner = features[sentence], winners[sentence]
        best[:] = -np.inf if len(rows) else 0
        for start in range(1 - widths[0], len(rows) if len(rows) else -widths[0]):
            first = max(0, -start)
            reaching = first_row[first + 1] - first_row[first]
            score[:reaching] = 0
            for k in range(first, min(widths[0], len(rows) - start)):
                product = products[rows[start + k], first_row[k] : first_row[k + 1]]
                for f in range(len(product)):
                    score[f] += product[f]
            for f in range(reaching):
                better = score[f] > best[f]
                best[f] = score[f] if better else best[f]
                winner[f] = start if better else winner[f]
        for f in range(len(bias)):
            best[f] = max(best[f] + bias[f], float32(0))
    return features, winners


@inlined
def _adadelta(
    weights: ndarray, state: State, row: int, column: int, gradient: Any, rate: float32, idle_decay: float32
) -> None:
    """Update the lanes at `weights[row, column]`."""
    squares, updates = idle_decay * load(state.gradients, row, column), idle_decay * load(state.updates, row, column)
    squares = RHO * squares + (1 - RHO) * gradient * gradient
    update = sqrt((updates + EPSILON) / (squares + EPSILON)) * gradient
    store(state.gradients, row, column, squares)
    store(state.updates, row, column, RHO * updates + (1 - RHO) * update * update)
    store(weights, row, column, load(weights, row, column) - rate * update)


@kernel
def _train_head(
    features: ndarray, dropout: ndarray, labels: ndarray, head: tuple, state: tuple, rate: float32
) -> tuple[float, ndarray]:
    """Update the output layer and the filters' bias. Return the loss and the gradient of the winning windows."""
    output, output_bias, _ = head
    kept = features * dropout
    errors = kept @ output.T + output_bias
    # numba keeps only the branch that fits the labels' shape.
    if labels.ndim == 1:
        loss = softmax_gradient(errors, labels, float32(1 / len(labels)))
    else:
        loss = sigmoid_gradient(errors, labels, float32(1 / len(labels)))
    gradient = (errors @ output) * dropout * (features > 0)
    gradients = (errors.T @ kept, errors.sum(axis=0).reshape(1, -1), gradient.sum(axis=0).reshape(1, -1))
    for part in range(3):
        for row in range(len(head[part])):
            for i in range(0, head[part].shape[1], LANES):
                _adadelta(head[part], state[part], row, i, load(gradients[part], row, i), rate, float32(1))
    return loss, gradient


@kernel
def _cap_rows(weights: ndarray, cap: float32) -> None:
    for row in weights:
        norm = np.sqrt((row * row).sum())
        if norm > cap:
            row *= cap / norm


@kernel
def _train_filters(
    gradient: ndarray,
    winners: ndarray,
    inputs: ndarray,
    tokens: ndarray,
    bounds: ndarray,
    widths: ndarray,
    first_row: ndarray,
    filters: ndarray,
    state: State,
    rate: float32,
    input_gradient: ndarray,
) -> None:
    """Update the filters, and add the gradient of the word vectors to `input_gradient` if it has rows.

    Only one window per sentence and filter has a gradient, and dropout and ReLU zero most of those.
    """
    active, rows = np.empty((2, len(gradient)), np.int64)
    scales = np.empty(len(gradient), float32)
    for f in range(len(widths)):
        sentences = 0
        for sentence in range(len(gradient)):
            active[sentences] = sentence
            sentences += gradient[sentence, f] != 0
        for k in range(widths[f]):
            # The words that met position k of this filter in a winning window, and their windows' gradients.
            count = 0
            for n in range(sentences):
                position = bounds[active[n]] + winners[active[n], f] + k
                if bounds[active[n]] <= position < bounds[active[n] + 1]:
                    rows[count], scales[count] = tokens[position], gradient[active[n], f]
                    count += 1
            for i in range(0, filters.shape[1], LANES):
                prefetch(filters, first_row[k] + f + 1, i)
                prefetch(state.gradients, first_row[k] + f + 1, i)
                prefetch(state.updates, first_row[k] + f + 1, i)
                total, weights = splat(0), load(filters, first_row[k] + f, i)
                for n in range(count):
                    total = total + scales[n] * load(inputs, rows[n], i)
                    if len(input_gradient):
                        store(input_gradient, rows[n], i, load(input_gradient, rows[n], i) + scales[n] * weights)
                _adadelta(filters, state, first_row[k] + f, i, total, rate, float32(1))


@kernel
def _train_words(
    table: ndarray,
    column: int,
    state: State,
    last_step: ndarray,
    step: int,
    words: ndarray,
    gradient: ndarray,
    rate: float32,
) -> None:
    """Take an Adadelta step on the vectors of the batch's words.

    An idle word does not move and its state only decays, so the decay waits until the word is next used.
    """
    for row, word in enumerate(words):
        if word != 0:
            idle_decay = float32(RHO ** float(step - last_step[word] - 1))
            soon = words[min(row + 2, len(words) - 1)]
            for i in range(0, table.shape[1], LANES):
                prefetch(table, soon, i)
                prefetch(state.gradients, soon, i)
                prefetch(state.updates, soon, i)
                _adadelta(table, state, word, i, load(gradient, row, column + i), rate, idle_decay)
            last_step[word] = step
