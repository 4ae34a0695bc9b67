"""Gather what there is to learn from: the rows, the names that can be trusted, and the unlabelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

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
_FEWEST_FOR_A_CENTRE, _BORROWED = 4, 8
_USUAL_LOW_SCORE, _OF_THE_USUAL_FIT = 0.05, 0.5  # of a text's best name


@dataclass(frozen=True)
class Lesson:
    texts: list[str]  # the labelled ones, and then unlabelled ones that classes with no rows have borrowed
    targets: np.ndarray  # as (text, class)
    count: int  # of the labelled ones
    leaving: LeavingOut
    dense: dict[str, Dense]  # their blocks
    placed: Placed | None
    unlabelled: np.ndarray  # their directions
    meanings: list[str]  # of each class, or "" if its name is not used
    names: Linear | None  # as the unlabelled texts have moved them
    plain_names: Linear | None
    sample: np.ndarray  # the directions of all texts at hand

    @cached_property
    def lone_rows(self) -> int:
        """How many rows cannot be answered rightly when held out, since their class then has no row and no name."""
        rows, classes = self.targets.nonzero()
        units = np.bincount(np.unique([classes, self.leaving.units[rows]], axis=1)[0], minlength=len(self.meanings))
        is_lone = (units == 1) & (np.array(self.meanings) == "")
        return int(np.count_nonzero(self.targets[:, is_lone].any(axis=1)))

    @property
    def is_beyond_testing(self) -> bool:
        return are_beyond_testing(self.lone_rows, self.count)


def are_beyond_testing(lone_rows: int, rows: int) -> bool:
    return 2 * lone_rows >= rows > 0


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
    places, classes = _borrowed(names(of_unlabelled), targets, named) if names and texts else ([], [])
    taken = np.append(np.arange(len(texts)), len(texts) + np.array(places, np.int64))
    targets = np.vstack([targets, np.eye(len(meanings), dtype=np.float32)[classes]])
    groups, copies = (
        None if of is None else np.append(of, -1 - np.arange(len(places))) for of in (examples.groups, examples.copies)
    )
    return Lesson(
        texts=[sample[place] for place in taken],
        targets=targets,
        count=len(texts),
        leaving=LeavingOut.of(len(taken), groups, copies).balanced(targets.argmax(axis=1)),
        dense={name: block._replace(points=block.points[taken]) for name, block in dense.items()},
        placed=placed and Placed(*(of[taken] for of in placed)),
        unlabelled=of_unlabelled,
        meanings=meanings,
        names=names,
        plain_names=plain_names,
        sample=points,
    )


def _borrowed(fits: np.ndarray, targets: np.ndarray, named: np.ndarray) -> tuple[list[int], list[int]]:
    """Return the unlabelled texts that most clearly fit the name of a class with no rows, and that class."""
    places, classes = list[int](), list[int]()
    for number in np.flatnonzero(named & ~targets.any(axis=0)).tolist():
        leads = fits[:, number] - np.delete(fits, number, axis=1).max(axis=1)
        its = [place for place in np.argsort(-leads)[:_BORROWED].tolist() if leads[place] > 0]
        places, classes = places + its, classes + [number] * len(its)
    return places, classes


def _for_every_class(of_named: Linear, named: np.ndarray, points: np.ndarray | None) -> Linear:
    """A class with no name gets the texts that fit the names far worse than most do, however few those are."""
    low = _USUAL_LOW_SCORE if points is None else _OF_THE_USUAL_FIT * np.median(of_named(points).max(axis=1))
    coefficients = np.zeros((len(of_named.coefficients), len(named)), np.float32)
    intercepts = np.full(len(named), low, np.float32)
    coefficients[:, named], intercepts[named] = of_named
    return Linear(coefficients, intercepts)
