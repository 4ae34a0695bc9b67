"""Beam search, for many sources at once. With a beam of one it is greedy."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...vectors.written_words import END, UNKNOWN
from ..sequence.networks import State

_BLOCK = 32

# From each output's last word, its source and its state, to the next word's log-probabilities and the new state.
NextWords = Callable[[Tensor, State, State], tuple[Tensor, State]]


def beam_search(next_words: NextWords, source: State, beam: int, limit: int) -> list[list[int]]:
    """Return each source's best output, of at most `limit` words, without its end marker.

    The `beam` likeliest outputs are kept, and one that has ended keeps its place for as long as it is among them.
    When all have ended, the one with the best log-probability per word wins, or short ones would be favoured.
    """
    device, count = source[0].device, len(source[0])
    going = torch.arange(count, device=device)  # the sources that are not yet done
    words, totals = torch.full((count, 1, 1), END, device=device), torch.zeros(count, 1, device=device)
    has_ended, state, outputs = torch.zeros_like(totals, dtype=torch.bool), State(), {}
    for length in range(1, limit + 1):
        scores, state = next_words(words[:, :, -1].flatten(), source, state)
        scores[:, UNKNOWN] = -torch.inf
        scores, choices = _largest(scores, beam)
        # An output that has ended has one way on, which costs nothing.
        ended = has_ended.view(-1, 1)
        scores, choices = scores.masked_fill(ended, -torch.inf), choices.masked_fill(ended, END)
        scores[:, :1].masked_fill_(ended, 0)
        width, each = totals.shape[1], scores.shape[1]
        totals, picks = (totals[..., None] + scores.view(-1, width, each)).flatten(1).topk(min(beam, width * each))
        parents, newest = picks // each, choices.view(-1, width * each).gather(1, picks)
        words = torch.cat([words.take_along_dim(parents[..., None], dim=1), newest[..., None]], dim=2)
        has_ended = (newest == END) | totals.isinf()
        is_done = has_ended.all(dim=1) | (length == limit)
        for row in is_done.nonzero()[:, 0].tolist():
            outputs[int(going[row])] = _best(words[row], totals[row])
        if len(outputs) == count:
            break
        rows = (parents + width * torch.arange(len(going), device=device)[:, None])[~is_done].flatten()
        state = [part.index_select(0, rows) for part in state]
        if is_done.any() or width < totals.shape[1]:
            source = [part.index_select(0, rows) for part in source]
        going, words, totals, has_ended = (each[~is_done] for each in (going, words, totals, has_ended))
    return [outputs[row] for row in range(count)]


def _largest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Do as `topk` does, which is slow on a CPU. The largest entries lie in the blocks with the largest maxima."""
    blocks = scores.shape[1] // _BLOCK
    if blocks < 2 * count:
        return scores.topk(min(count, scores.shape[1]))
    best = scores[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(dim=2).topk(count).indices
    inside, rest = (torch.arange(*of, device=scores.device) for of in ((_BLOCK,), (blocks * _BLOCK, scores.shape[1])))
    places = torch.cat([(best[..., None] * _BLOCK + inside).flatten(1), rest.expand(len(scores), -1)], dim=1)
    largest, picks = scores.gather(1, places).topk(count)
    return largest, places.gather(1, picks)


def _best(words: Tensor, totals: Tensor) -> list[int]:
    merits = totals / ((words != END).sum(dim=1) + 1)
    has_ended = (words[:, -1] == END) & totals.isfinite()
    # An output that was cut off at the limit is usually a loop, in which each word is very likely.
    best = words[(merits.masked_fill(~has_ended, -torch.inf) if has_ended.any() else merits).argmax()]
    return best[best != END].tolist()
