"""Files with one label for each text, pair or tree. It takes whatever no other reader claims."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...corpora.corpus import Corpus, CorpusInfo
from ...messages import SentlabError, option, unknown
from ...user_files.accounting import Problem
from ...user_files.audit import is_imbalanced, sizes_in_scope
from ...user_files.columns import ReadOptions
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample
from ...user_files.labelled import LabelledFile
from ...user_files.labels import AreMeasurements, are_measurements, is_number, loosely
from ...user_files.readers.class_problems import taught_sizes
from ...user_files.readers.one_class import OneClassReader
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import Record, Records, table_records


class LabelReader(OneClassReader, task="label"):
    summary = "one label for each pair of texts"
    own_options = ("other", "classes", "unlabelled")
    learns_from_few = True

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

    def check_held_out(self, file: LabelledFile, wanted: ReadOptions) -> None:
        if wanted.other is None or not _spelt_as(wanted.other, file.labels):
            super().check_held_out(file, wanted)

    def in_order(self, classes: set[str], own: OwnCorpus) -> Sequence[str]:
        """The out-of-scope class comes last, so that a saved model's labels are the first of its classes."""
        if own.options.other is None:
            return super().in_order(classes, own)
        if not (other := _spelt_as(own.options.other, classes)):
            nearest = unknown("label", own.options.other, classes)
            raise SentlabError(
                f"no row has the label that {option('other')} names, or that {option('like')} takes over: {nearest}"
            )
        return [*super().in_order(classes - {other}, own), other]

    def info(self, own: OwnCorpus) -> CorpusInfo:
        info = super().info(own)
        return info if own.options.other is None else info.model_copy(update={"other": info.classes[-1]})

    def check_targets(self, corpus: Corpus) -> None:
        sizes = sizes_in_scope(corpus)
        known = len(sizes) if corpus.info.has_listed_classes else np.count_nonzero(sizes)
        if (other := corpus.info.other) is not None and known < 2:
            raise SentlabError(
                f"the training rows of {corpus.info.name} need two classes beside {other!r}, which means none of them; "
                f"add rows of another class, or leave out {option('other')} to make {other!r} a class"
            )
        super().check_targets(corpus)

    def task_line(self, paired: bool) -> str | None:
        return super().task_line(paired) if paired else None

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        yield from super().problems(own)
        if is_imbalanced(own.corpus):
            sizes = taught_sizes(own)
            rarest, *_, commonest = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
            both = f"{sizes[commonest]:,} rows of {commonest!r}, {sizes[rarest]:,} of {rarest!r}"
            cure = "By default, `fit` therefore judges by macro-F1, and gives rare classes a head start."
            yield Problem("imbalance", 0, f"The classes are imbalanced: {both}.", cure)


def _spelt_as(label: str, labels: set[str]) -> str | None:
    """Return a label as the files spell it, if they have it."""
    return label if label in labels else next((of for of in sorted(labels) if loosely(of) == loosely(label)), None)


def _refuse_measurements(labels: set[str], source: Records, wanted: ReadOptions) -> None:
    if wanted.task is None and are_measurements(labels):
        raise AreMeasurements(f"{source.name} has decimal numbers for labels; give {Sign.NUMBERS.task_option}")
