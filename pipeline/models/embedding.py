"""Where a model's word vectors start."""

import numpy as np
from pydantic import Field

from ..randomness import stream
from .base import EpochSettings
from .task import Task

RANDOM = "random"
# Stands for the first source under the grid's `vectors`.
PRETRAINED = "pretrained"

_UNKNOWN_RANGE = 0.25


class VectorSettings(EpochSettings):
    vectors: str = Field(PRETRAINED, description="'random', 'pretrained' (the grid's first source) or a source")
    frozen: bool = Field(False, description="keep the word vectors as they start")
    rescale: float | None = Field(
        0.144, gt=0, description="scale pretrained vectors to this sd, that of the unknown words; null leaves them"
    )


def starting_vectors(settings: VectorSettings, task: Task, random_dim: int) -> np.ndarray:
    """Return the word table that training starts from.

    It has pretrained rows where there are any, and Kim's U(-0.25, 0.25) for the rest. Row 0 is zero.
    """
    count = len(task.words)
    dim = task.vectors.matrix.shape[1] if task.vectors else random_dim
    matrix = stream(task.seed, "unknown words").random((count, dim), np.float32)
    matrix -= 0.5
    matrix *= 2 * _UNKNOWN_RANGE
    if task.vectors and pretrained_words(task):
        found = np.flatnonzero(task.vectors.found[:count])
        rows = task.vectors.matrix[found]
        matrix[found] = rows * np.float32(settings.rescale / rows.std()) if settings.rescale else rows
    matrix[0] = 0
    return matrix


def pretrained_words(task: Task) -> int:
    return int(task.vectors.found[: len(task.words)].sum()) if task.vectors else 0


def small_vectors(settings: VectorSettings, task: Task, dim: int, random_sd: float) -> np.ndarray:
    """Return a starting word table of `dim` columns, with pretrained rows projected down to that size.

    It is for models whose states are as small as their words.
    """
    words = stream(task.seed, "unknown words").normal(0, random_sd, (len(task.words), dim)).astype(np.float32)
    if task.vectors and pretrained_words(task):
        found = task.vectors.found[: len(words)]
        words[found] = _project(starting_vectors(settings, task, 0)[found], dim)
    words[0] = 0
    return words


def _project(vectors: np.ndarray, dim: int) -> np.ndarray:
    """Project vectors onto their `dim` leading principal components, keeping their sd.

    If there are too few components, the other columns are zero.
    """
    centred = vectors - vectors.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :dim]
    projected = centred @ axes
    projected *= vectors.std() / max(projected.std(), 1e-12)
    return np.pad(projected, [(0, 0), (0, dim - axes.shape[1])])
