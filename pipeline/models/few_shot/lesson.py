"""Gather what there is to learn from: the rows, the names that can be trusted, and the unlabelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...portable.ridge.blocks import Dense, Placed, Rows
from ...portable.ridge.features import PASSAGE
from ..examples import Examples
from ..linear.base import texts_of
from ..ridge.learning import LearningBlocks
from ..ridge.leaving_out import LeavingOut
from .centroids import Linear, from_names
from .names import are_contradicted, name_directions, sentences_about

FEWEST_UNLABELLED = 20
# So many unlabelled texts are read, or characters of them, for every so many classes.
_TEXTS, _CHARACTERS, _CLASSES = 1000, 150_000, 8
_LEAST_READ, _MOST_READ = 200, 10_000
_FEWEST_FOR_A_CENTRE = 4
_USUAL_LOW_SCORE = 0.05  # of a text's best name


@dataclass(frozen=True)
class Lesson:
    texts: list[str]  # the labelled ones
    targets: np.ndarray  # as (text, class)
    leaving: LeavingOut
    dense: dict[str, Dense]  # their blocks
    placed: Placed | None
    unlabelled: np.ndarray  # their directions
    meanings: list[str]  # of each class, or "" if its name is not used
    names: Linear | None  # as the unlabelled texts have moved them
    plain_names: Linear | None
    sample: np.ndarray  # the directions of all texts at hand


def unlabelled_to_read(texts: Sequence[str], classes: int) -> list[str]:
    """Return the first texts. More would cost more time than they gain."""
    times = max(1, classes / _CLASSES)
    lengths = np.cumsum([min(len(text), PASSAGE) for text in texts[: min(round(times * _TEXTS), _MOST_READ)]])
    count = max(_LEAST_READ, int(np.count_nonzero(lengths <= times * _CHARACTERS)))
    return list(texts[:count]) if len(texts) >= FEWEST_UNLABELLED else []


def lesson_of(
    examples: Examples, targets: np.ndarray, meanings: list[str], unlabelled: list[str], blocks: LearningBlocks
) -> Lesson:
    """`blocks` learns the centre of the texts or, if there are hardly any, of the names too."""
    texts, named, rows = texts_of(examples), np.array(meanings) != "", slice(len(examples))
    has_centre = len(texts + unlabelled) >= _FEWEST_FOR_A_CENTRE
    sample = texts + unlabelled + [text for meaning in meanings if not has_centre for text in sentences_about(meaning)]
    dense, placed = blocks.dense(Rows([sample], [], False))
    points = placed.directions if placed else np.zeros((len(sample), 0), np.float32)
    of_unlabelled, names, plain_names = points[len(texts) :][: len(unlabelled)], None, None
    if placed and named.sum() > 1:
        directions, centre = name_directions(blocks.encoders, list(filter(None, meanings))), has_centre * blocks.centre
        names, plain_names = (
            _for_every_class(from_names(directions, centre, moved_by), named, points if has_centre else None)
            for moved_by in (of_unlabelled, of_unlabelled[:0])
        )
    # A class with no rows has nothing but its name, whatever the others' rows say of theirs.
    is_needed = bool((named & ~targets.any(axis=0)).any())
    if not names or (not is_needed and are_contradicted(names(points[rows])[:, named], targets[:, named])):
        names, plain_names, meanings = None, None, [""] * len(meanings)
    leaving = LeavingOut.of(len(texts), examples.groups, examples.copies).balanced(targets.argmax(axis=1))
    dense = {name: block._replace(points=block.points[rows]) for name, block in dense.items()}
    placed = placed and Placed(*(of[rows] for of in placed))
    return Lesson(texts, targets, leaving, dense, placed, of_unlabelled, meanings, names, plain_names, points)


def _for_every_class(of_named: Linear, named: np.ndarray, points: np.ndarray | None) -> Linear:
    """A class with no name gets the texts that fit no name well: as large a share as the others have on average."""
    low = _USUAL_LOW_SCORE if points is None else np.quantile(of_named(points).max(axis=1), 1 - named.mean())
    coefficients = np.zeros((len(of_named.coefficients), len(named)), np.float32)
    intercepts = np.full(len(named), low, np.float32)
    coefficients[:, named], intercepts[named] = of_named
    return Linear(coefficients, intercepts)
