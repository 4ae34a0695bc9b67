"""Gather what there is to learn from: the rows, the names that can be trusted, and the unlabelled texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...portable.ridge.blocks import Rows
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
_FEWEST_FOR_A_CENTRE, _MOST_BORROWED = 4, 8
_SHARE_FOR_THE_NAMELESS = 0.25  # of the texts, for which the names favour a class that has none


@dataclass(frozen=True)
class Lesson:
    texts: list[str]  # the labelled ones, and then those that classes with no rows have borrowed
    targets: np.ndarray  # of those, as (text, class)
    leaving: LeavingOut
    meanings: list[str]  # of each class, or "" if its name is not used
    unlabelled: np.ndarray  # their directions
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
    """`blocks` learns the centre of the texts."""
    texts, named, has_rows = texts_of(examples), np.array(meanings) != "", targets.any(axis=0)
    has_centre = len(texts + unlabelled) >= _FEWEST_FOR_A_CENTRE
    sample = texts + unlabelled + [text for meaning in meanings if not has_centre for text in sentences_about(meaning)]
    placed = blocks.dense(Rows([sample], [], False))[1]
    points = placed.directions if placed else np.zeros((len(sample), 0), np.float32)
    of_unlabelled, names, plain_names = points[len(texts) :][: len(unlabelled)], None, None
    if placed and named.sum() > 1:
        directions, centre = name_directions(blocks.encoders, list(filter(None, meanings))), has_centre * blocks.centre
        names, plain_names = (
            _for_every_class(from_names(directions, centre, moved_by), named, points)
            for moved_by in (of_unlabelled, of_unlabelled[:0])
        )
    fits = names(of_unlabelled) if names and unlabelled else None
    borrowed = list(_borrowed(np.flatnonzero(named & ~has_rows), targets, meanings, unlabelled, fits))
    if not names or are_contradicted(names(points[: len(texts)])[:, named], targets[:, named]):
        names, plain_names, meanings = None, None, np.where(has_rows, "", meanings).tolist()
    targets = np.vstack([targets, np.eye(len(meanings), dtype=np.float32)[[number for number, _ in borrowed]]])
    groups, copies = (
        None if of is None else np.append(of, -1 - np.arange(len(borrowed)))
        for of in (examples.groups, examples.copies)
    )
    leaving = LeavingOut.of(len(targets), groups, copies).balanced(targets.argmax(axis=1))
    texts = texts + [text for _, text in borrowed]
    return Lesson(texts, targets, leaving, meanings, of_unlabelled, names, plain_names, points)


def _for_every_class(of_named: Linear, named: np.ndarray, points: np.ndarray) -> Linear:
    coefficients = np.zeros((points.shape[1], len(named)), np.float32)
    intercepts = np.full(len(named), np.quantile(of_named(points).max(axis=1), _SHARE_FOR_THE_NAMELESS), np.float32)
    coefficients[:, named], intercepts[named] = of_named
    return Linear(coefficients, intercepts)


def _borrowed(
    classes: np.ndarray, targets: np.ndarray, meanings: list[str], unlabelled: list[str], fits: np.ndarray | None
) -> Iterator[tuple[int, str]]:
    """Yield texts to stand for each class's rows: its name, and the unlabelled texts that most clearly fit that."""
    sizes = targets.sum(axis=0)
    count = min(int(np.median(sizes[sizes > 0])), _MOST_BORROWED) if sizes.any() else 0
    for number in classes.tolist():
        yield from ((number, sentence) for sentence in sentences_about(meanings[number]))
        if fits is not None:
            leads = fits[:, number] - np.delete(fits, number, axis=1).max(axis=1)
            yield from ((number, unlabelled[row]) for row in np.argsort(-leads)[:count] if leads[row] > 0)
