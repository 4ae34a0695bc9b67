"""Files in which a text has any number of labels."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...corpora.corpus import CorpusInfo
from ...messages import SentlabError, counted, option
from ...storage import Json
from ...user_files.accounting import Problem, some
from ...user_files.columns import ReadOptions
from ...user_files.formats.rows import Doubt, Table
from ...user_files.formats.tables import Sample
from ...user_files.labelled import LabelledFile
from ...user_files.labels import canonical
from ...user_files.readers.class_problems import alike_labels, odd_labels, placeholders, rare_classes, untaught
from ...user_files.readers.classes import ClassesReader
from ...user_files.readers.flag_columns import flag_columns
from ...user_files.readers.line_files import FASTTEXT, line_records
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import NO_LABEL, CellListsSeveral, Record, Records
from ...user_files.together.sources import numbered
from .tables import flag_records, listed_records

_SELDOM = 50  # one row in so many
_NOT_YET = Doubt(
    "not yet labelled",
    "a row that `suggest` chose has no label, so nobody is taken to have judged it yet",
    "If no label fits it, write [] there, or 0 in each label's column.",
)


class MultiLabelReader(ClassesReader, task="multi-label"):
    certainty = 20
    suits = (Sign.SEVERAL_LABELS,)
    summary = "any number of labels for each text"
    answer_key = "labels"
    own_options = ("classes", "unlabelled")
    learns_from_few = True

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
        flags = flag_columns(table, sample, wanted, are_expected=False) if wanted.labelled else None
        return flag_records(table, sample, wanted, flags) if flags else None

    def claims_after(self, error: SentlabError) -> bool:
        return isinstance(error, CellListsSeveral)

    def open_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        if (found := line_records(path, wanted, several=True)) and wanted.labelled and found.form != FASTTEXT:
            raise self.unsuited(found)
        return found

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        if not wanted.labelled:
            return super().open_table(table, sample, wanted)
        if wanted.classes:
            wanted = replace(wanted, fits_label=partial(_list_classes, set(map(canonical, wanted.classes))))
        flags = flag_columns(table, sample, wanted, are_expected=True)
        return flag_records(table, sample, wanted, flags) if flags else listed_records(table, wanted)

    def completed(self, records: Iterator[Record], source: Records) -> Iterator[Record]:
        """`suggest` wrote its rows with empty cells, so there those mean "not yet labelled", and [] means none."""
        columns, rows = source.columns, list(records)
        if not columns or (chosen := columns.chosen(row.cells for row in rows if row.cells)) is None:
            yield from super().completed(iter(rows), source)
            return
        places = columns.flags or (columns.places["label"],)
        for row in rows:
            cells = [cell.strip() for cell in row.cells or ()]
            if cells[chosen] and not any(cells[place] for place in places):
                source.account.doubts[_NOT_YET].append(row.place)
                yield row._replace(flaw=NO_LABEL)
            else:
                yield from super().completed(iter([row]), source)

    def target(self, row: Record, numbers: Mapping[str, int]) -> list[int]:
        return sorted({numbers[label] for label in row.labels})

    def same_answers(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray:
        return numbered([repr(sorted(merged.get(label, label) for label in row.labels)) for row in rows])

    def one_class(self, info: CorpusInfo, name: str) -> str:
        return (
            f"{info.name} has only one label, {name!r}; to ask whether it fits, give every other row a second label "
            f"and leave out {option('task')}"
        )

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        if_joined = "If they are several, use one separator throughout the file." if own.options.task else None
        yield from (*alike_labels(own), *odd_labels(own, if_joined), *placeholders(own))
        yield from (*rare_classes(own), *untaught(own), *_label_counts(own))

    def problems_in_scoring(self, file: LabelledFile) -> Iterator[Problem]:
        return _rows_with_no_label([row.place for row in file.rows if not row.labels])

    def show_example(self, example: Json, answer: Any) -> str:
        return super().show_example(example, ", ".join(answer or ["no label"]))


def _list_classes(known: set[str], cells: list[str]) -> bool:
    parts = [{cell, *re.split(r"""\s*[][,;|#'"]\s*""", cell)} for cell in cells if cell != "[]"]
    return 2 * sum(not known.isdisjoint(map(canonical, of)) for of in parts) > len(parts)


def _rows_with_no_label(places: list[str]) -> Iterator[Problem]:
    if places:
        cure = "They are kept, as texts that no label fits; delete any that nobody has labelled yet."
        yield Problem(
            "rows with no label", len(places), f"{counted(len(places), 'row')} with no label: {some(places)}.", cure
        )


def _label_counts(own: OwnCorpus) -> Iterator[Problem]:
    counts = own.corpus.targets.sum(axis=1)
    bare, several = np.flatnonzero(counts == 0).tolist(), np.flatnonzero(counts > 1).tolist()
    yield from _rows_with_no_label([own.place(row) for row in bare])
    if not len(several) and not len(bare):
        cure = f"If a text always has just one, give it in one column and leave out {option('task')}."
        yield Problem("one label each", 0, "Every row has exactly one label.", cure)
    elif not own.options.task and 0 < _SELDOM * len(several) <= len(counts):
        places = some([own.place(row) for row in several])
        what = f"The task is taken to be multi-label because of only {counted(len(several), 'row')}: {places}."
        yield Problem("seldom several", len(several), what, "If a text should have one label, keep one there.")
