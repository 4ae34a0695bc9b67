"""A linear-chain CRF on a CPU. `scores` are (sentence, position, tag), and `moves` are as in `heads/tags.py`."""

import numpy as np
from numpy import ndarray

from .compiled import inlined, kernel


@kernel
def loss_and_gradients(
    scores: ndarray, moves: ndarray, lengths: ndarray, tags: ndarray
) -> tuple[float, ndarray, ndarray]:
    """Run the forward-backward algorithm, on probabilities that are rescaled at each word in place of logarithms."""
    edge = scores.shape[2]
    factors = np.exp(moves.astype(np.float64))
    of_scores, of_moves, uses = np.zeros_like(scores), np.zeros_like(factors), np.zeros_like(factors)
    emitted, forward = np.empty((2, scores.shape[1], edge))
    scales, backward, ahead = np.empty(scores.shape[1]), np.empty(edge), np.empty(edge)
    loss = 0.0
    for sentence, length in enumerate(lengths):
        before = edge
        for t in range(length):
            tag, top = tags[sentence, t], scores[sentence, t].max()
            for j in range(edge):
                emitted[t, j] = np.exp(np.float64(scores[sentence, t, j] - top))
                forward[t, j] = 0 if t else factors[edge, j]
            for i in range(edge if t else 0):
                _add(forward[t], forward[t - 1, i], factors[i])
            forward[t] *= emitted[t]
            scales[t] = forward[t].sum()
            forward[t] /= scales[t]
            loss += np.log(scales[t]) + top - scores[sentence, t, tag] - moves[before, tag]
            of_scores[sentence, t, tag] -= 1
            of_moves[before, tag] -= 1
            before = tag
        total = (forward[length - 1] * factors[:edge, edge]).sum()
        loss += np.log(total) - moves[before, edge]
        of_moves[before, edge] -= 1
        uses[:edge, edge] += forward[length - 1] / total
        backward[:] = factors[:edge, edge] / total
        for t in range(length - 1, -1, -1):
            for j in range(edge):
                of_scores[sentence, t, j] += forward[t, j] * backward[j]
                ahead[j] = emitted[t, j] * backward[j] / scales[t]
            for i in range(edge if t else 0):
                reached = 0.0
                for j in range(edge):
                    reached += factors[i, j] * ahead[j]
                backward[i] = reached
                _add(uses[i, :edge], forward[t - 1, i], ahead)
        uses[edge, :edge] += ahead
    return loss, of_scores, (of_moves + uses * factors).astype(np.float32)


@inlined
def _add(totals: ndarray, factor: float, values: ndarray) -> None:
    for j in range(len(totals)):
        totals[j] += factor * values[j]


@kernel
def best_paths(scores: ndarray, moves: ndarray, lengths: ndarray) -> ndarray:
    """Return each sentence's best sequence of tags, by the Viterbi algorithm."""
    edge = scores.shape[2]
    paths = np.zeros(scores.shape[:2], np.int64)
    best = np.empty(scores.shape[1:], np.float32)
    for sentence, length in enumerate(lengths):
        best[0] = moves[edge, :edge] + scores[sentence, 0]
        for t in range(1, length):
            now = best[t]
            now[:] = -np.inf
            for i in range(edge):
                so_far, row = best[t - 1, i], moves[i]
                for j in range(edge):
                    now[j] = now[j] if now[j] > so_far + row[j] else so_far + row[j]
            now += scores[sentence, t]
            now -= now.max()  # so that a long sentence loses no precision
        after = edge
        for t in range(length - 1, -1, -1):
            tag = 0
            for i in range(edge):
                if best[t, i] + moves[i, after] > best[t, tag] + moves[tag, after]:
                    tag = i
            paths[sentence, t] = after = tag
    return paths
