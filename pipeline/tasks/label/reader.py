"""Files with one label for each text, pair or tree. It takes whatever no other reader claims."""

from collections.abc import Iterator
from pathlib import Path

from ...messages import SentlabError
from ...user_files.accounting import Problem
from ...user_files.audit import is_imbalanced
from ...user_files.columns import ReadOptions
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample
from ...user_files.labels import AreMeasurements, are_measurements, is_number
from ...user_files.readers.class_problems import taught_sizes
from ...user_files.readers.one_class import OneClassReader
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import Record, Records, table_records


class LabelReader(OneClassReader, task="label"):
    summary = "one label for each pair of texts"

    def claim_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        return self.open_lines(path, wanted)

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        return table_records(table, wanted.find(table))

    def too_many(self, labels: set[str], source: Records, wanted: ReadOptions) -> SentlabError:
        _refuse_measurements(labels, source, wanted)
        error = super().too_many(labels, source, wanted)
        if all(map(is_number, labels)):
            return SentlabError(f"{error}; if they measure something, give {Sign.NUMBERS.task_option}")
        return error

    def tidied(self, rows: list[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        rows = super().tidied(rows, source, wanted)
        _refuse_measurements({row.label for row in rows}, source, wanted)
        return rows

    def task_line(self, paired: bool) -> str | None:
        return super().task_line(paired) if paired else None

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        yield from super().problems(own)
        if is_imbalanced(own.corpus):
            sizes = taught_sizes(own)
            rarest, *_, commonest = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
            both = f"{sizes[commonest]:,} rows of {commonest!r}, {sizes[rarest]:,} of {rarest!r}"
            cure = "By default, `fit` therefore judges by macro-F1, and tries class weights."
            yield Problem("imbalance", 0, f"The classes are imbalanced: {both}.", cure)


def _refuse_measurements(labels: set[str], source: Records, wanted: ReadOptions) -> None:
    if wanted.task is None and are_measurements(labels):
        raise AreMeasurements(f"{source.name} has decimal numbers for labels; give {Sign.NUMBERS.task_option}")
