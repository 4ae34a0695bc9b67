"""What `check` and `fit` say of the columns: a text that is not read, each feature's kind, and one that is too good."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..corpora.corpus import POOL, TRAIN
from ..messages import counted, option
from ..portable.columns import InputColumn, plain_name
from ..portable.tasks import task_named
from ..randomness import stream
from .accounting import Problem, some
from .columns import as_texts
from .formats.header import looks_like_prose, pair_among
from .formats.tables import Sample
from .reading import OwnCorpus
from .together.spare import spare_places, title_of_column

_MOST_ROWS, _FOLDS, _FEWEST_ROWS_OF_A_LABEL = 10_000, 5, 5
_GIVEN_AWAY = 0.85  # of a label's variance, explained on held-out rows by one feature


def unread_texts(own: OwnCorpus) -> Iterator[Problem]:
    columns, table, task = own.source.columns, own.source.table, task_named(own.reader.task)
    if not (columns and table and task.emits.is_for_whole_texts) or columns.places.keys() & {"pair", "tree"}:
        return
    sample, spare = Sample.of(table), list(spare_places(own.every_file[0]).values())
    both = pair_among(list(map(plain_name, columns.names))) or ()
    is_half_read = not columns.inputs and task.reads_pairs and columns.places["text"] in both
    if is_half_read and all(any(" " in cell or not cell.isascii() for cell in sample.values[at]) for at in both):
        read, other = (columns.names[place] for place in sorted(both, key=lambda at: at != columns.places["text"]))
        what = f"Only the column {read!r} is read, though {other!r} looks like a second text."
        yield Problem("unread pair", 0, what, f"If the label is about both, name the second with {option('pair')}.")
    elif unread := [at for at in spare if not sample.is_bookkeeping(at) and looks_like_prose(sample.values[at])]:
        names = ", ".join(repr(title_of_column(columns, place)) for place in unread)
        what = f"There is more text in the {'columns' if unread[1:] else 'column'} {names}, which is not read."
        flags = as_texts(table, sorted([*columns.texts, *unread]))
        yield Problem("unread text", 0, what, f"To read it too, give {flags}.")


def feature_problems(own: OwnCorpus) -> Iterator[Problem]:
    features = {place: column for place, column in enumerate(own.inputs) if column.kind != "text"}
    if not features:
        return
    cells = np.array([row.inputs for row in own.rows], object)
    kinds = "; ".join(f"{column.name!r} as {_kind(column, cells[:, place])}" for place, column in features.items())
    cure = "To have numbers read as categories, put a letter before them."
    has_numbers = any(column.kind == "number" for column in features.values())
    cure = f"New rows need {'these columns' if len(features) > 1 else 'this column'} too. {cure * has_numbers}".strip()
    yield Problem("features", 0, f"Beside the text, it reads {kinds}.", cure)
    held_out = _HeldOut.of(own)
    for place, column in features.items():
        if len(given_away := held_out.given_away(_positions(column, cells[held_out.rows, place]), column)):
            classes = own.corpus.info.classes
            which = f": {some([repr(classes[number]) for number in given_away], 3)}" if classes else ""
            what = f"The feature {column.name!r} alone predicts the {own.reader.noun} nearly perfectly{which}."
            cure = (
                f"If it is known only once the {own.reader.noun} is, the score will not hold; "
                f"leave it out of {option('feature')}."
            )
            yield Problem("leaking feature", 0, what, cure)


def _kind(column: InputColumn, cells: np.ndarray) -> str:
    if column.kind == "category":
        return f"a category, with {counted(len(set(cells) - {''}), 'value')}"
    return column.described


def _positions(column: InputColumn, cells: np.ndarray) -> np.ndarray:
    """Return a number for each cell. An empty one is far from all others, since being empty may be what tells."""
    if column.kind == "category":
        return np.unique(cells.astype(str), return_inverse=True)[1].astype(float)
    return np.array([float(cell or 1e30) for cell in cells])


class _HeldOut(NamedTuple):
    """Training rows in folds of whole groups, with a column of answers for each label."""

    rows: np.ndarray
    folds: np.ndarray
    answers: np.ndarray

    @staticmethod
    def of(own: OwnCorpus) -> "_HeldOut":
        corpus, random = own.corpus, stream(0, "rows to try features on")
        rows = random.permutation(corpus.rows(TRAIN, POOL))[:_MOST_ROWS]
        groups = np.unique(corpus.groups[rows], return_inverse=True)[1]
        folds = random.permutation(groups.max() + 1)[groups] % _FOLDS
        return _HeldOut(rows, folds, own.reader.answer_columns(corpus, rows))

    def given_away(self, positions: np.ndarray, column: InputColumn) -> np.ndarray:
        """Return the columns of answers that the taught rows with the same value, or the nearest, foretell."""
        errors = np.zeros(self.answers.shape[1])
        for fold in np.unique(self.folds):
            if (held := self.folds == fold).all():
                return np.array([], int)
            values, places, counts = np.unique(positions[~held], return_inverse=True, return_counts=True)
            means = np.zeros((len(values), len(errors)))
            np.add.at(means, places, self.answers[~held] / counts[places, None])
            nearest = np.searchsorted((values[1:] + values[:-1]) / 2, positions[held])
            guesses = means[nearest]
            if column.kind == "category":
                guesses[values[nearest] != positions[held]] = self.answers[~held].mean(axis=0)
            errors += np.square(guesses - self.answers[held]).sum(axis=0)
        is_common = np.count_nonzero(self.answers, axis=0) >= _FEWEST_ROWS_OF_A_LABEL
        return np.flatnonzero(is_common & (errors < (1 - _GIVEN_AWAY) * len(self.rows) * self.answers.var(axis=0)))
