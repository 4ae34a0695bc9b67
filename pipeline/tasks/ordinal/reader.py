"""Files with a rating, or one of ordered classes, for each text, pair or tree. It takes them only when asked."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...corpora.corpus import Corpus
from ...messages import SentlabError, option
from ...user_files.accounting import Problem, some
from ...user_files.columns import ReadOptions
from ...user_files.files import OwnFiles
from ...user_files.labelled import LabelledFile
from ...user_files.labels import are_measurements, loosely
from ...user_files.readers.one_class import OneClassReader
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import Record, Records
from .scale import is_rating, rising_values, values_of

# More whole numbers than 0 to 10 are likelier the codes of classes.
_FEWEST_HINTED, _WIDEST_HINTED = 3, 10
_NAMES_SHOWN = 12


class OrdinalReader(OneClassReader, task="ordinal"):
    own_options = ("order",)
    summary = "one of ordered classes"

    def claims_options(self, wanted: ReadOptions) -> bool:
        return bool(wanted.order)

    def tidied(self, rows: list[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        # A class of the order, such as "None", is no missing label.
        rows = super().tidied(rows, source, replace(wanted, classes=wanted.classes.union(wanted.order)))
        if not wanted.order and not wanted.is_held_out and are_measurements(labels := {row.label for row in rows}):
            raise SentlabError(
                f"{source.name} has {len(labels):,} decimal numbers, such as {max(sorted(labels), key=len)!r}, "
                f"which are too many for a scale; round them, or give {Sign.NUMBERS.task_option}"
            )
        return rows

    def match_model(self, file: LabelledFile, classes: Collection[str]) -> None:
        super().match_model(file, classes)
        _spell_values_alike([file], sorted(classes))

    def match_training(self, shards: dict[str, list[LabelledFile]], options: OwnFiles) -> None:
        files = [file for of_a_split in shards.values() for file in of_a_split]
        _spell_values_alike(files, [])

    def in_order(self, classes: set[str], own: OwnCorpus) -> Sequence[str]:
        if own.options.order:
            return _as_ordered(classes, own)
        if values := values_of(classes):
            return sorted(classes, key=values.__getitem__)
        if len(classes) == 1:  # which has its own message
            return list(classes)
        names = [label for label in classes if not is_rating(label)]
        if 0 < 2 * sum(record.label in names for record in own.rows) < len(own.rows):
            raise SentlabError(
                f"{_first_of(names, own)} is not a number, as the other ratings are; mend it, or name every class "
                f"from the lowest with {option('order')}"
            )
        raise SentlabError(
            f"the order of the classes is not known, since they are not numbers in one unit: {_quoted(classes)}; "
            f"name them from the lowest, as in {option('order', 'low,medium,high')}"
        )

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        classes = own.corpus.info.classes
        values = values_of(classes)
        # The comma of 3,5 joins no labels, and -1 is a point of any scale that has a 0.
        no_faults = ("odd labels", *["minus one"] * (0 in values.values())) if values else ()
        yield from (problem for problem in super().problems(own) if problem.kind not in no_faults)
        if unused := _unused(own.options.order, classes):
            what = f"No row has {_quoted(unused)}, which {option('order')} names, so the model never gives it."
            yield Problem("unused rating", 0, what, "Add rows that have it, or leave it out.")
        if values:
            yield from _gaps(values, are_distances=rising_values(classes) is not None)

    def hints(self, own: OwnCorpus) -> Iterator[Problem]:
        if own.options.task or not isinstance(own.reader, OneClassReader):
            return
        values = values_of(own.corpus.info.classes) or {}
        if len(values) >= _FEWEST_HINTED and np.ptp(list(values.values())) <= _WIDEST_HINTED:
            lowest, *_, highest = sorted(values, key=values.__getitem__)
            what = f"The labels run from {lowest} to {highest}, and are read as classes with no order."
            cure = f"If they are ratings, give {option('task', self.task)}, so that a near miss counts for less."
            yield Problem("ratings", 0, what, cure)

    def notes(self, corpus: Corpus) -> list[str]:
        classes = corpus.info.classes
        apart = "Each is one step from the next" if rising_values(classes) is None else "Distances go by their numbers"
        return [f"The order is {' < '.join(classes)}. {apart}."]


def _spell_values_alike(files: list[LabelledFile], known: list[str]) -> None:
    """Make one class of "3.5", "3,5" and "3.5 stars". It is spelt as it is known, or else as most rows have it."""
    written = Counter(row.label for file in files for row in file.rows)
    values = values_of([*known, *(label for label, _ in written.most_common() if is_rating(label))]) or {}
    spellings = {value: label for label, value in reversed(values.items())}
    for file in files:
        file.respell({label: spellings[value] for label, value in values.items() if label not in known})


def _place_in(order: Sequence[str], label: str) -> int | None:
    for spelt in (str, loosely, lambda name: (values_of([*order, label]) or {}).get(name, name)):
        if spelt(label) in (names := list(map(spelt, order))):
            return names.index(spelt(label))
    return None


def _unused(order: Sequence[str], classes: Collection[str]) -> list[str]:
    used = {_place_in(order, label) for label in classes}
    return [name for place, name in enumerate(order) if place not in used]


def _as_ordered(classes: set[str], own: OwnCorpus) -> list[str]:
    order, given = own.options.order, option("order")
    if twice := [name for name, count in Counter(order).items() if count > 1]:
        raise SentlabError(f"{given} names {twice[0]!r} twice; name each class once, from the lowest")
    places = {label: place for label in classes if (place := _place_in(order, label)) is not None}
    unused = _unused(order, classes)
    if lacking := classes - places.keys():
        misspelt = f" It names {_quoted(unused)}, which no row has" if unused else ""
        raise SentlabError(
            f"{_first_of(lacking, own)} is not in {given}{'.' if unused else ''}{misspelt}; mend that row, or name "
            f"each of these, from the lowest: {_quoted(classes)}"
        )
    # Without a name, its neighbours would be one step apart. Numbers keep their distances.
    if unused and rising_values(order) is None:
        raise SentlabError(f"{given} names {_quoted(unused)}, which no row has; leave it out, or add such rows")
    return sorted(sorted(classes), key=places.__getitem__)


def _gaps(values: dict[str, float], are_distances: bool) -> Iterator[Problem]:
    gaps = {(low, high): round(abs(values[high] - values[low]), 9) for low, high in pairwise(values)}
    if wide := [f"{low} and {high}" for (low, high), gap in gaps.items() if gap > min(gaps.values())]:
        what = f"No row has a rating between {some(wide)}."
        if are_distances:
            cure = "Distances go by the numbers, so that gap counts in full. If a number means no answer, empty it."
        else:
            cure = f"They count as one step apart; to go by the numbers, leave out {option('order')}."
        yield Problem("gap in the scale", 0, what, cure)


def _first_of(labels: Collection[str], own: OwnCorpus) -> str:
    merged = own.merged
    row = next(row for row, record in enumerate(own.rows) if merged.get(record.label, record.label) in labels)
    return f"the label {own.rows[row].label[:40]!r} ({own.place(row)})"


def _quoted(labels: Collection[str]) -> str:
    names = [repr(label[:40]) for label in sorted(labels)]
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
