"""The features of kernel ridge regression: of passages' vectors, and of categories, numbers and dates."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil

import numpy as np

from ..text.hashing import UNKNOWN, HashedTerms
from ..text.windows import unit_means

Arrays = Mapping[str, np.ndarray]
Encode = Callable[[list[str]], np.ndarray]

PASSAGE = 1000  # characters
_LONGEST_WORD = 30


def passages(text: str, most: int | None) -> list[str]:
    """Cut a text between words into about equal passages, and return the first ones."""
    count = ceil(len(text) / PASSAGE)
    middles = (len(text) * number // count for number in range(1, count))
    cuts = [text.rfind(" ", middle - _LONGEST_WORD, middle) + 1 or middle for middle in middles]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)][:most]


def text_vectors(encode: Encode, texts: Sequence[str], most: int | None) -> np.ndarray:
    """Return the mean of each text's first passages, as (text, depth, size). An empty text gets zeros."""
    by_text = [passages(text, most) for text in texts]
    vectors = unit_means(encode([passage for found in by_text for passage in found]), list(map(len, by_text)))
    return vectors * np.array([bool(text.strip()) for text in texts])[:, None, None]


def directions(vectors: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each vector's direction from the centre, and its distance. A row of zeros is at the centre."""
    moved = (vectors - centre) * vectors.any(axis=1, keepdims=True)
    distances = np.linalg.norm(moved, axis=1)
    return moved / distances[:, None].clip(min=1e-6), distances


def waves(points: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Return random Fourier features (Rahimi and Recht 2007). Their dot product is near exp(-distance² / 2)."""
    angles = points @ frequencies
    found = np.empty((len(points), 2 * angles.shape[1]), np.float32)
    np.cos(angles, out=found[:, : angles.shape[1]])
    np.sin(angles, out=found[:, angles.shape[1] :])
    found *= angles.shape[1] ** -0.5
    return found


def as_numbers(cells: Sequence[str]) -> np.ndarray:
    return np.array([float(cell or "nan") for cell in cells])


def category_key(cell: str) -> str:
    return " ".join(cell.casefold().split())


def of_category(cells: Sequence[str], known: HashedTerms) -> np.ndarray:
    """Return a column for each known value. An empty cell and a new value have none."""
    places = np.array([known.number(category_key(cell)) for cell in cells])
    return ((places[:, None] == np.arange(len(known))) & (places != UNKNOWN)[:, None]).astype(np.float32)


def of_number(cells: Sequence[str], knots: np.ndarray) -> np.ndarray:
    """Return how far each number is through each stretch between knots, and whether it is missing.

    So a model can bend at each knot, and stays level beyond the numbers that it was trained on.
    """
    numbers = as_numbers(cells)
    steps = np.nan_to_num(((numbers[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1) - 0.5)
    return np.column_stack([steps * (2 / max(1, steps.shape[1])) ** 0.5, np.isnan(numbers)]).astype(np.float32)
