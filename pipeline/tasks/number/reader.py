"""Tables with a number for each text or pair."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...corpora.corpus import POOL, TRAIN, Corpus
from ...messages import SentlabError, counted, option
from ...portable.written_numbers import LARGEST, UnclearMark, decimal_mark, is_a_number, numbers_in
from ...user_files.accounting import Problem, some
from ...user_files.columns import NoLabels, ReadOptions
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample
from ...user_files.labelled import LabelledFile
from ...user_files.labels import AreMeasurements, are_measurements, canonical, labels_in, may_be_missing, names_a_total
from ...user_files.readers.base import Reader
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import NO_LABEL, Record, Records, table_records
from .answer import in_digits
from .form import bands

# A value is far out if it lies so many times the span of the middle 90% beyond that span.
_FAR_OUT = 10
_MOST_POINTS_OF_A_SCALE = 11
_STRATA = 3  # few, so that a group whose values are alike lies in one
_DECIMAL_MARK = "decimal_mark"  # what a saved model remembers of its file
_PLENTY = 500  # of distinct values


class NumberReader(Reader, task="number"):
    certainty = 10
    suits = (Sign.NUMBERS,)
    summary = "to give a number for each text"
    noun = "value"
    too_little = "one value"
    conflict_cure = "A model learns their mean, and is scored on one of them."

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
        """Claim decimals that all differ, and so could not be classes. Any that repeat come to `claims_after`."""
        with suppress(SentlabError):
            try:
                wanted.find(table)
            except NoLabels:
                return table_records(table, replace(wanted, fits_label=are_measurements).find(table))
        return None

    def claims_after(self, error: SentlabError) -> bool:
        return isinstance(error, AreMeasurements)

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        return super().open_table(table, sample, replace(wanted, fits_label=_are_mostly_numbers))

    def read_rows(self, records: Iterator[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        rows = [row._replace(label=_unwrapped(row.label)) for row in records]
        cells = dict.fromkeys(row.label for row in rows)
        has_semicolons, usual = "';'" in source.form, wanted.trained_on.get(_DECIMAL_MARK)
        if has_semicolons and any("," in cell for cell in cells):
            usual = None  # the file's own sign comes first
        if mark := decimal_mark(cells) or usual:
            source.layout[_DECIMAL_MARK] = mark
        try:
            numbers = numbers_in(cells, mark, has_semicolons)
        except UnclearMark as unclear:
            row = next(row for row in rows if row.label == unclear.cell)
            raise SentlabError(f"{source.name}, {row.place}: {unclear}") from None
        return list(source.account.usable(self._with_values(rows, numbers, source)))

    def _with_values(self, rows: list[Record], numbers: Mapping[str, float], source: Records) -> Iterator[Record]:
        for row in rows:
            if not row.label or may_be_missing(row.label):
                yield row._replace(flaw=NO_LABEL)
            elif row is rows[-1] and names_a_total(row.text):
                yield row._replace(flaw="being a row of totals")
            elif abs(numbers[row.label]) < LARGEST:
                yield row._replace(label="", value=numbers[row.label])
            else:
                raise _no_number(row, source)

    def check_held_out(self, file: LabelledFile, wanted: ReadOptions) -> None:
        """Competitions put -1 or 0 in place of the values that they withhold."""
        if len(file.rows) > 9 and (values := {row.value for row in file.rows}) in ({-1}, {0}):
            raise NoLabels(f"{file.path} has no labels, only {values.pop():g} on every row; `predict` can label it")

    def target(self, row: Record, numbers: Mapping[str, int]) -> float | None:
        return row.value

    def same_answers(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray:
        return np.unique(np.array([row.value for row in rows], float), return_inverse=True)[1]

    def strata(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray:
        return bands(np.array([row.value for row in rows], float), _STRATA)

    def check_targets(self, corpus: Corpus) -> None:
        if not np.ptp(values := corpus.targets[corpus.rows(TRAIN, POOL)]):
            raise SentlabError(
                f"every training row of {corpus.info.name} has the value {in_digits(values[0])}, so there is nothing "
                f"to learn; name another column with {option('label')}, or add rows with other values"
            )

    def is_plenty(self, corpus: Corpus) -> bool:
        rows = corpus.rows(TRAIN, POOL)
        one_of_each = rows[np.unique(corpus.groups[rows], return_index=True)[1]]
        return len(one_of_each) - np.unique(corpus.targets[one_of_each], return_counts=True)[1].max() > _PLENTY

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        values = own.corpus.targets
        low, high = np.quantile(values, [0.05, 0.95])
        if high > low and len(far := np.flatnonzero(np.abs(values - values.clip(low, high)) > _FAR_OUT * (high - low))):
            places = some([f"{own.place(row)} has {in_digits(values[row])}" for row in far.tolist()])
            what = f"{counted(len(far), 'value')} far from the rest: {places}."
            cure = "They pull the model their way. Empty any that stand for no value, or train on the logarithm."
            yield Problem("far values", len(far), what, cure)

    def hints(self, own: OwnCorpus) -> Iterator[Problem]:
        labels = {canonical(row.label.strip()) for row in own.rows}
        if len(labels) > _MOST_POINTS_OF_A_SCALE and all(map(is_a_number, labels)) and not _count_up(labels):
            what = f"The {len(labels):,} labels are numbers, and are read as unrelated classes."
            cure = f"If they measure something, give {option('task', self.task)}."
            yield Problem("numbers as classes", 0, what, cure)

    def task_line(self, paired: bool) -> str:
        return f"The task is to give a number for each {'pair of texts' if paired else 'text'}."

    def notes(self, corpus: Corpus) -> list[str]:
        least, median, most = map(in_digits, np.quantile(corpus.targets, [0, 0.5, 1]))
        distinct = counted(len(np.unique(corpus.targets)), "distinct value")
        return [f"It has {distinct}, from {least} to {most}, with a median of {median}."]


def _are_mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_a_number, cells)) > sum(not may_be_missing(cell) for cell in cells)


def _count_up(labels: set[str]) -> bool:
    """Say whether these are 0, 1, 2 and so on, or start from 1, as the numbers of classes do."""
    return labels - {"0"} == set(map(str, range(1, len(labels - {"0"}) + 1)))


def _unwrapped(cell: str) -> str:
    """Labelling tools put a rating into a list."""
    with suppress(ValueError):
        (cell,) = labels_in(cell)
    return cell.strip()


def _no_number(row: Record, source: Records) -> SentlabError:
    fault = f"over the limit of {LARGEST:g}" if is_a_number(row.label) else "not a number"
    if row.label.lstrip("+-").lower() in ("inf", "infinity", "∞"):
        fault = "infinite"
    return SentlabError(
        f"{source.name}, {row.place}: the value {row.label[:40]!r} is {fault}; write a plain number there or empty the "
        f"cell, or if that is the wrong column, name another with {option('label')}"
    )
