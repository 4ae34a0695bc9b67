"""The blocks of features that kernel ridge regression adds up, and its answers.

| Block | One for each | Features |
|---|---|---|
| words | text column | tf-idf |
| meaning | encoder and text column | waves of the text's direction |
| inner | likewise | the same, from an inner layer |
| columns | | the categories, numbers and dates |
| joint | | waves of all directions and those columns, through which one can change what another means |
| names, clusters | | all directions |
| neighbours | | their waves |
| tuned | | waves of the direction that a tuned encoder gives a text's first passage |

Only `few-shot` and `contrastive` have the last three kinds. A pair counts as one text column.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..tasks import Input
from ..text import pairs
from ..text.hashing import HashedTerms
from ..text.sparse import Sparse
from ..text.terms import Terms
from .familiarity import cosines, in_scope, signs
from .features import Encode, directions, of_category, of_number, text_vectors, waves

WORDS, MEANING, INNER, COLUMNS, JOINT = "words", "meaning", "inner", "columns", "joint"
NAMES, CLUSTERS, NEIGHBOURS, TUNED = "names", "clusters", "neighbours", "tuned"
_ROWS_AT_ONCE = 1000
_SCALE_OF_COLUMNS = 0.6  # in the joint block, where a direction has length 1


class Rows(NamedTuple):
    """Some rows, by column."""

    texts: list[list[str]]  # for pairs, the first texts and then the second ones, as one column
    features: list[list[str]]
    paired: bool

    @property
    def size(self) -> int:
        return len((self.texts + self.features)[0]) // (1 + self.paired)

    @staticmethod
    def of(
        texts: list[str], seconds: list[str] | None, cells: Sequence[Sequence[str]], inputs: Sequence[Input | None]
    ) -> "Rows":
        """An input that is None is not read."""
        if not inputs:
            return Rows([texts + (seconds or [])], [], seconds is not None)
        read = [(column.kind, [row[place] for row in cells]) for place, column in enumerate(inputs) if column]
        return Rows([of for kind, of in read if kind == "text"], [of for kind, of in read if kind != "text"], False)


class Dense(NamedTuple):
    """A block's rows, as points that are turned into features only a few at a time."""

    points: np.ndarray
    frequencies: np.ndarray | None = None  # without them, the points are the features

    def features(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.points[rows] if self.frequencies is None else waves(self.points[rows], self.frequencies)

    def times(self, matrix: np.ndarray) -> np.ndarray:
        starts = range(0, len(self.points), _ROWS_AT_ONCE)
        return np.concatenate([self.features(slice(start, start + _ROWS_AT_ONCE)) @ matrix for start in starts])


class Placed(NamedTuple):
    """Where the encoders put some rows: their directions, side by side, and their distances from the centre."""

    directions: np.ndarray
    distances: np.ndarray


@dataclass
class Blocks:
    """Makes each block from `arrays`. Training overrides `array`, to learn what is not yet there."""

    arrays: dict[str, np.ndarray]
    encoders: Sequence[Encode]
    passages: int | None
    inner: bool
    tuned: Encode | None = None
    _kept: dict[str, np.ndarray] = field(default_factory=dict)

    def array(self, name: str, learnt_from: np.ndarray) -> np.ndarray:
        return self.matrix(name)

    def frequencies(self, size: int) -> np.ndarray:
        return self.matrix(f"frequencies.{size}")

    def matrix(self, name: str) -> np.ndarray:
        """Return an array in single precision, which is the quick kind."""
        if name not in self._kept:
            self._kept[name] = self.arrays[name].astype(np.float32)
        return self._kept[name]

    def dense(self, rows: Rows) -> tuple[dict[str, Dense], Placed | None]:
        blocks, own, distances = dict[str, Dense](), [], []
        for (number, encode), (column, texts) in product(enumerate(self.encoders), enumerate(rows.texts)):
            by_depth = text_vectors(encode, texts, self.passages).swapaxes(0, 1)
            for depth, vectors in zip((MEANING, INNER)[: 1 + self.inner], by_depth, strict=False):
                points, away = self._directions(name := f"{depth}.{number}.{column}", vectors, rows.paired)
                blocks[name] = Dense(points, self.frequencies(points.shape[1]))
                if depth == MEANING:
                    own.append(points)
                    distances.append(np.where(away > 0, away / self.array(f"{name}.radius", away[:, None]), 1))
        placed = Placed(np.hstack(own) * len(own) ** -0.5, np.mean(distances, axis=0)) if own else None
        if rows.features:
            blocks[COLUMNS] = Dense(np.hstack(list(self._of_features(rows))) * len(rows.features) ** -0.5)
        if placed and (rows.features or len(rows.texts) > 1):
            others = [_SCALE_OF_COLUMNS * blocks[COLUMNS].points] if rows.features else []
            joint = np.hstack([placed.directions, *others])
            blocks[JOINT] = Dense(joint, self.frequencies(joint.shape[1]))
        return blocks, placed

    def _directions(self, name: str, vectors: np.ndarray, paired: bool) -> tuple[np.ndarray, np.ndarray]:
        if paired:
            sides = directions(vectors, self.array(f"{name}.sides.centre", vectors))[0]
            vectors = pairs.of_vectors(*np.split(sides, 2))
        return directions(vectors, self.array(f"{name}.centre", vectors))

    def _of_features(self, rows: Rows) -> Iterator[np.ndarray]:
        for number, cells in enumerate(rows.features):
            knots = self.arrays.get(f"{COLUMNS}.{number}.knots")
            yield of_category(cells, self._categories[number]) if knots is None else of_number(cells, knots)

    @cached_property
    def _categories(self) -> dict[int, HashedTerms]:
        names = (name.removesuffix(".salt") for name in self.arrays if name.startswith(COLUMNS) and "salt" in name)
        return {int(name.rpartition(".")[2]): HashedTerms.from_weights(self.arrays, name) for name in names}

    @cached_property
    def terms(self) -> list[Terms]:
        prefixes = [f"{WORDS}.{column}." for column in range(sum(name.endswith(".idf") for name in self.arrays))]
        return [
            Terms.from_weights({name.removeprefix(of): found for name, found in self.arrays.items()}) for of in prefixes
        ]

    def _of_few_labels(self, rows: Rows, placed: Placed) -> dict[str, Dense]:
        blocks = dict.fromkeys((NAMES, CLUSTERS), Dense(placed.directions))
        if f"{NEIGHBOURS}.coefficients" in self.arrays:
            blocks[NEIGHBOURS] = Dense(placed.directions, self.frequencies(placed.directions.shape[1]))
        if self.tuned and f"{TUNED}.centre" in self.arrays:
            points = directions(text_vectors(self.tuned, rows.texts[0], 1)[:, 0], self.matrix(f"{TUNED}.centre"))[0]
            blocks[TUNED] = Dense(points, self.frequencies(points.shape[1]))
        return blocks

    def outputs(self, rows: Rows, head: Callable[[np.ndarray], np.ndarray], other: int | None) -> np.ndarray:
        """Return a trained model's outputs. `head` makes those of its scores."""
        dense, placed = self.dense(rows)
        dense |= self._of_few_labels(rows, placed) if placed else {}
        dense = {name: block for name, block in dense.items() if f"{name}.coefficients" in self.arrays}
        scores = np.tile(self.arrays["intercepts"].astype(float), (rows.size, 1))
        for column, (terms, texts) in enumerate(zip(self.terms, rows.texts, strict=False)):
            words = of_words(terms.features(texts, float(self.arrays["unknown_idf"][0])), rows.paired)
            scores = scores + words.times(self.matrix(f"{WORDS}.{column}.coefficients"))
        scores = scores + sum(block.times(self.matrix(f"{name}.coefficients")) for name, block in dense.items())
        if not placed or "class_means" not in self.arrays:
            return head(scores)
        likeness = cosines(placed.directions, self.matrix("class_means")[scores.argmax(axis=1)])
        return in_scope(head(scores), signs(scores, likeness, placed.distances), self.arrays, other)


def of_words(features: Sparse, paired: bool) -> Sparse:
    return pairs.of_terms(*features.halves()) if paired else features
