"""The one place that decides which rows belong together. Folds, dev rows, intervals and `check` all follow it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...portable.text.tokens import ANY_SCRIPT, TOKENISERS
from ..labelled import LabelledFile
from ..readers.base import reader_of
from ..records import Record
from .dates import date_columns
from .near_copies import near_copies
from .sources import SourceColumn, leaves_classes_untaught, numbered, sources_among
from .spare import NONE, Spare, spare_columns

DOCUMENTS = "its documents"  # which a CoNLL file marks without a column
# With fewer sets of near-copies than this, a file is a few templates, and none can be held out.
_FEWEST_SETS = 10
_SHARE_OF_A_GROUP = 0.1  # of the rows, that a group may grow to by taking in others


@dataclass(frozen=True)
class Together:
    """Each array has a number for every row, which rows that belong together share."""

    same: np.ndarray  # the rows have the same tokens
    copies: np.ndarray  # they have the same tokens, or are near-copies
    sources: list[SourceColumn]  # the columns that group the rows, or might
    templates: int = 0  # if the near-copies had to be parted, the number of their sets

    @cached_property
    def grouping(self) -> list[SourceColumn]:
        """The columns that group the rows. One is passed over if, with those before it, it links most of the file."""
        kept: list[SourceColumn] = []
        for source in (source for source in self.sources if source.groups_rows):
            if not kept or not _swallows([other.numbers for other in kept], source.numbers):
                kept.append(source)
        return kept

    @cached_property
    def origins(self) -> np.ndarray:
        """The rows have one author, document or the like."""
        return linked(np.arange(len(self.same)), *(source.numbers for source in self.grouping))

    @cached_property
    def groups(self) -> np.ndarray:
        """No split parts these rows. Copies join their groups, unless a few stock phrases would link them all."""
        if self.grouping and _swallows([self.origins], self.copies):
            return self.origins
        return linked(self.origins, self.copies)

    @property
    def in_doubt(self) -> SourceColumn | None:
        return next((source for source in self.sources if source.is_in_doubt), None)

    def the_other_way(self, doubted: SourceColumn) -> "Together":
        """Return the grouping with the opposite decision on one column."""
        others = [source for source in self.sources if source is not doubted]
        return replace(self, sources=[replace(doubted, groups_rows=not doubted.groups_rows), *others])

    @cached_property
    def repeated(self) -> np.ndarray:
        """Whether each row has a copy that a new row could have too: one of another origin."""
        origins_of_set = np.bincount(np.unique([self.copies, self.origins], axis=1)[0])
        return origins_of_set[self.copies] > 1


def together(
    files: Sequence[LabelledFile], keys: Sequence[str], taught: np.ndarray, group: str | None, merged: Mapping[str, str]
) -> Together:
    """Group the rows of these files. Equal `keys` are equal tokens, and `group` is the user's column, or "none"."""
    rows, reader = [row for file in files for row in file.rows], files[0].reader
    answers = reader.same_answers(rows, merged)
    labels = reader.strata([rows[row] for row in np.arange(len(rows))[taught]], merged)
    same = numbered([f"={key}" for key in keys])
    copies, sources = linked(same, _near_copies(rows, answers, taught)), _sources(files, rows, labels, taught, group)
    sets = len(np.unique(copies[taught]))
    is_too_few = sets < _FEWEST_SETS or (labels is not None and leaves_classes_untaught(copies[taught], labels))
    if is_too_few and 2 * sets <= len(np.unique(same[taught])):
        return Together(same, same, sources, templates=sets)
    return Together(same, same if sets < _FEWEST_SETS else copies, sources)


def keys_of(rows: Sequence[Record]) -> list[str]:
    """Return a text for each row of a file that is no corpus, which is equal for rows whose tokens are."""
    tokenise = TOKENISERS[ANY_SCRIPT]
    return [f"{' '.join(tokenise(row.text))}\t{' '.join(tokenise(row.pair))}" for row in rows]


def repeats_any(rows: list[Record], others: list[Record], task: str) -> np.ndarray:
    """Say whether each row is a copy or a near-copy of one of the others."""
    both = [*rows, *others]
    answers = reader_of(task).same_answers(both, {})
    copies = linked(numbered(keys_of(both)), _among(both, answers, np.arange(len(both))))
    return np.isin(copies[: len(rows)], copies[len(rows) :])


def repeat_any_text(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """Say whether each text is a near-copy of one of the others, given that it might have that one's label."""
    sets = near_copies([*texts, *others], np.zeros(len(texts) + len(others), np.int64))
    return np.isin(sets[: len(texts)], sets[len(texts) :])


def _near_copies(rows: list[Record], answers: np.ndarray | None, taught: np.ndarray) -> np.ndarray:
    """Number the sets of near-copies. Those of the training rows come first, so that a test file moves no fold."""
    sets = _among(rows, answers, np.arange(len(rows)))
    if len(taught) == len(rows):
        return sets
    own = _among(rows, answers, taught)
    numbers = np.arange(len(rows)) + len(taught)
    numbers[sets[taught]] = own
    found = numbers[sets]
    found[taught] = own
    return found


def _among(rows: list[Record], answers: np.ndarray | None, places: np.ndarray) -> np.ndarray:
    """Pairs are near-copies if both of their texts are, or if one is the other turned round, with its label."""
    sides = ("text", "pair") if rows[0].pair else ("text",)
    labels = None if answers is None else answers[places]
    sets = [near_copies([getattr(rows[place], side) for place in places], labels) for side in sides]
    found = np.unique(sets, axis=1, return_inverse=True)[1]
    if not rows[0].pair or labels is None:
        return found
    either_way = [repr(sorted((rows[place].text, rows[place].pair))) for place in places]
    return linked(found, numbered([f"{label} {texts}" for label, texts in zip(labels, either_way, strict=True)]))


def _sources(
    files: Sequence[LabelledFile], rows: list[Record], labels: np.ndarray | None, taught: np.ndarray, group: str | None
) -> list[SourceColumn]:
    if group == NONE:
        return []
    if group:
        assert files[0].source.columns
        return [SourceColumn(files[0].source.columns.by_role["group"], numbered([row.group for row in rows]))]
    if any(row.group for row in rows):
        cells = [row.group and f"{number} {row.group}" for number, file in enumerate(files) for row in file.rows]
        found = sources_among([Spare("document", cells)], None, taught)
        return [replace(source, column=DOCUMENTS) for source in found if not source.is_in_doubt]
    columns = spare_columns(files)
    dated = [column.name for column in date_columns(columns)]
    found = sources_among([column for column in columns if column.name not in dated], labels, taught)
    return sorted(found, key=lambda source: source.is_in_doubt)


def linked(*numberings: np.ndarray) -> np.ndarray:
    """Number the rows so that those which share any of these numbers, directly or through others, share one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, firsts = np.arange(len(numberings[0])), []
    for numbers in numberings:
        _, first, place = np.unique(numbers, return_index=True, return_inverse=True)
        firsts.append(first[place])
    ends = np.tile(rows, len(firsts)), np.concatenate(firsts)
    return connected_components(coo_array((np.ones(len(ends[0])), ends), (len(rows),) * 2), directed=False)[1]


def _swallows(groupings: list[np.ndarray], other: np.ndarray) -> bool:
    largest = max(np.bincount(numbers).max() for numbers in (*groupings, other))
    return bool(np.bincount(linked(*groupings, other)).max() > max(1.5 * largest, _SHARE_OF_A_GROUP * len(other)))
