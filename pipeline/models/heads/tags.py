"""Heads that give each word a tag: a softmax for each word alone, or a CRF over the sentence (Lafferty et al. 2001).

A CRF scores a sequence as the sum of its words' scores and of a score for each move from one tag to the next, and
answers with the best sequence. Later words can thus change an earlier tag, so a model with a CRF is never causal.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ...forms.predictions import end_to_end, ragged
from ...portable.tasks import Emits
from ...portable.text.spans import OUTSIDE
from ..base import Settings
from ..examples import Examples
from ..kernels import crf_kernels
from ..needs import OnlyFor
from ..task import Task
from ..tensors import real_positions

# The moves are stored this many times smaller than they act, or Adam would take too long to rule any out.
PACE_OF_MOVES = 10


class TagSettings(Settings):
    crf: Annotated[bool, OnlyFor(Emits.TAGS)] = Field(True, description="a CRF on top; false tags each word alone")
    characters: Annotated[bool, OnlyFor(Emits.TAGS)] = Field(True, description="also read each word's characters")
    outside_penalty: Annotated[float, OnlyFor(Emits.TAGS)] = Field(
        0, description="taken from the score of the tag O when answering; more finds more spans"
    )


class SoftmaxHead(nn.Module):
    """Takes states (batch, position, size) and lengths, which are at least 1 and stay on the CPU."""

    def __init__(self, size: int, settings: TagSettings, task: Task) -> None:
        super().__init__()
        self.output = nn.Linear(size, task.classes)
        penalties = [settings.outside_penalty * (name == OUTSIDE) for name in task.class_names] or [0]
        self.penalties: Tensor
        self.register_buffer("penalties", torch.tensor(penalties, dtype=torch.float32), persistent=False)

    def loss(self, states: Tensor, lengths: Tensor, tags: Tensor) -> Tensor:
        """Return minus the log-probability of the tags, summed over the sentences."""
        losses = nn.functional.cross_entropy(self.output(states).flatten(0, 1), tags.flatten(), reduction="none")
        return losses.masked_fill(~_real(states, lengths).flatten(), 0).sum()

    def predict(self, states: Tensor, lengths: Tensor) -> np.ndarray:
        """Return a tag for each position. Those of padding mean nothing."""
        return (self.output(states) - self.penalties).argmax(2).cpu().numpy()


class CrfHead(SoftmaxHead):
    def __init__(self, size: int, settings: TagSettings, task: Task) -> None:
        super().__init__(size, settings, task)
        # From the row's tag to the column's. The last of each stands for the sentence's edge.
        self.moves = nn.Parameter(torch.zeros(task.classes + 1, task.classes + 1))
        self.use_kernels = task.use_kernels

    def loss(self, states: Tensor, lengths: Tensor, tags: Tensor) -> Tensor:
        scores, moves = self.output(states), PACE_OF_MOVES * self.moves
        if self.use_kernels:
            return _CompiledLoss.apply(scores, moves, lengths, tags)
        return crf_loss(scores, moves, _real(states, lengths), tags)

    def predict(self, states: Tensor, lengths: Tensor) -> np.ndarray:
        scores, moves = self.output(states) - self.penalties, PACE_OF_MOVES * self.moves
        return crf_kernels.best_paths(scores.cpu().numpy(), moves.cpu().numpy(), lengths.numpy())


def tag_head(size: int, settings: TagSettings, task: Task) -> SoftmaxHead:
    return (CrfHead if settings.crf else SoftmaxHead)(size, settings, task)


def crf_loss(scores: Tensor, moves: Tensor, real: Tensor, tags: Tensor) -> Tensor:
    """Return the CRF's loss by the forward algorithm, on any device."""
    edge = scores.shape[2]
    totals = moves[edge, :edge] + scores[:, 0]
    for position in range(1, scores.shape[1]):
        further = (totals[:, :, None] + moves[:edge, :edge]).logsumexp(1) + scores[:, position]
        totals = torch.where(real[:, position, None], further, totals)
    path = nn.functional.pad(tags.masked_fill(~real, edge), (1, 1), value=edge)
    of_moves = moves[path[:, :-1], path[:, 1:]] * nn.functional.pad(real, (1, 0), value=True)
    of_words = scores.gather(2, tags[..., None])[..., 0].masked_fill(~real, 0)
    return (totals + moves[:edge, edge]).logsumexp(1).sum() - of_moves.sum() - of_words.sum()


class _CompiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        loss, *gradients = crf_kernels.loss_and_gradients(*(each.detach().contiguous().numpy() for each in inputs))
        context.save_for_backward(*map(torch.from_numpy, gradients))
        return torch.tensor(loss)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return *(outer[0] * gradient for gradient in context.saved_tensors), None, None


def _real(states: Tensor, lengths: Tensor) -> Tensor:
    return real_positions(lengths.to(states.device, non_blocking=True), states.shape[1])


def padded_tags(batch: Examples) -> np.ndarray:
    tags, lengths = end_to_end(batch.labels)
    padded = np.zeros((len(batch), lengths.max(initial=1)), np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = tags
    return padded


def tag_in_chunks(
    examples: Examples, chunks: Iterable[np.ndarray], tag: Callable[[Examples], np.ndarray]
) -> np.ndarray:
    """Return each example's tags. `tag` gives a padded row of them for each example of a chunk."""
    tags = np.empty(len(examples), object)
    for rows in chunks:
        chunk = examples.take(rows)
        padded = tag(chunk)
        tags[rows] = ragged(padded[np.arange(padded.shape[1]) < chunk.lengths[:, None]], chunk.lengths)
    return tags
