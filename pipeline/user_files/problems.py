"""What may be wrong with rows, though they can be read."""

from collections.abc import Iterator

import numpy as np

from ..corpora.corpus import TRAIN
from ..messages import option
from ..portable.tasks import task_named
from .accounting import Problem
from .formats.header import pair_among, plain_name
from .formats.tables import Sample
from .labelled import LabelledFile
from .reading import OwnCorpus

_UNEVEN = 2.5


def unmarked_rows(file: LabelledFile) -> Iterator[Problem]:
    """Yield the rows of a file to score on that nobody may have labelled yet."""
    return file.reader.problems_in_scoring(file)


def unread_pair(own: OwnCorpus) -> Iterator[Problem]:
    columns = own.shards[TRAIN][0].source.columns
    if not columns or own.corpus.info.paired or not task_named(own.reader.task).reads_pairs:
        return
    both = pair_among(list(map(plain_name, columns.names)))
    if both and columns.places.get("text") in both and _hold_texts(own.shards[TRAIN][0], both):
        read, other = (columns.names[place] for place in sorted(both, key=lambda at: at != columns.places["text"]))
        what = f"Only the column {read!r} is read, though {other!r} looks like a second text."
        yield Problem("unread pair", 0, what, f"If the label is about both, name the second with {option('pair')}.")


def _hold_texts(file: LabelledFile, places: tuple[int, int]) -> bool:
    assert file.source.table
    values = Sample.of(file.source.table).values
    return all(any(" " in cell or not cell.isascii() for cell in values[place]) for place in places)


def unevenness(own: OwnCorpus) -> np.ndarray:
    """Return how many times too long or too short each target is for its source, by the file's usual ratio."""
    # The constant spares short texts, whose ratios vary most.
    ratios = np.log([(len(row.target) + 10) / (len(row.text) + 10) for row in own.rows])
    return np.exp(np.abs(ratios - np.median(ratios)))


def uneven_rows(own: OwnCorpus) -> np.ndarray:
    """Return the rows whose target may belong to another source, the likeliest first."""
    factors = unevenness(own)
    order = np.argsort(-factors, kind="stable")
    return order[factors[order] > max(_UNEVEN, np.median(factors) ** 8)]
