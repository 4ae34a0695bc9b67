"""The reader of a task in which a text, a pair or a tree has one class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...corpora.corpus import UNLABELLED, Corpus, CorpusInfo
from ...corpora.treebank import build_trees
from ...corpora.trees import Tree
from ...messages import SentlabError, option
from ...portable.text.tokens import TOKENISERS
from ..accounting import Problem
from ..columns import ReadOptions
from ..formats.rows import Table
from ..formats.tables import Sample
from ..labelled import LabelledFile
from ..labels import is_number, labels_in, list_in, names_a_total
from ..reading import OwnCorpus
from ..records import NO_LABEL, Record, Records, no_class, several_labels
from ..together.sources import numbered
from .class_problems import alike_labels, odd_labels, one_test_class, placeholders, rare_classes
from .classes import ClassesReader
from .flag_columns import flag_columns
from .line_files import line_records
from .signs import Sign


class OneClassReader(ClassesReader):
    """It claims no file. `in_order` gives the order of its classes."""

    reads_trees = True
    conflict_cure = "No model can get them all right; decide on one label."

    def open_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        return line_records(path, wanted)

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        if wanted.labelled and (flags := flag_columns(table, sample, wanted, are_expected=False)):
            raise several_labels(table.path, *(flags.several or ("the choice of columns", len(flags.places))))
        return super().open_table(table, sample, wanted)

    def completed(self, records: Iterator[Record], source: Records) -> Iterator[Record]:
        labels = dict[str, str]()  # by their cells
        for record in records:
            if record.label not in labels:
                labels[record.label] = _only_label(record, source.table.path) if source.table else record.label
            label = labels[record.label]
            yield record._replace(label=label, flaw=None if label else NO_LABEL)

    def too_many(self, labels: set[str], source: Records, wanted: ReadOptions) -> SentlabError:
        return SentlabError(
            f"{super().too_many(labels, source, wanted)}, if it holds texts to be written give it as "
            f"{option('target')}, and if a cell lists several labels, give {Sign.SEVERAL_LABELS.task_option}"
        )

    def tidied(self, rows: list[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        if rows and _is_a_total(rows[-1], rows[:-1]):
            source.account.left_out["being a row of totals"].append(rows.pop().place)
        return super().tidied(rows, source, wanted)

    def are_withheld(self, labels: set[str], file: LabelledFile) -> bool:
        are_ids = len(labels) == len(file.rows) > 9
        return (are_ids or super().are_withheld(labels, file)) and not file.names_by_number

    def target(self, row: Record, numbers: Mapping[str, int]) -> int:
        return numbers[row.label]

    def build(self, info: CorpusInfo, splits: list[str], rows: list[Record], numbers: Mapping[str, int]) -> Corpus:
        if not rows[0].tree:
            return super().build(info, splits, rows, numbers)
        trees = list(_labelled_trees(rows, numbers))
        nodes = {"node_classes": info.classes, "class_of_node_label": tuple(range(len(info.classes)))}
        bare = all(label == UNLABELLED for tree in trees for label in tree.labels[:-1])
        info = info.model_copy(update=nodes | {"bare_trees": bare})
        return Corpus(info, build_trees(info, zip(splits, trees, strict=True), TOKENISERS[info.tokeniser]))

    def same_answers(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray:
        return numbered([merged.get(row.label, row.label) for row in rows])

    strata = same_answers

    def answer_columns(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        return np.eye(len(corpus.info.classes))[corpus.targets[rows]]

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        yield from (*alike_labels(own), *odd_labels(own), *placeholders(own))
        yield from (*rare_classes(own, least=0), *one_test_class(own))
        if len(own.corpus.info.classes) < 2:
            cure = f"Add rows of another class, or name another column with {option('label')}."
            yield Problem("one class", len(own.rows), "Every row has the same label.", cure)


def _only_label(record: Record, path: Path) -> str:
    try:
        labels = labels_in(record.label)
    except ValueError:
        if (items := list_in(record.label)) and len(items) > 1 and all(isinstance(item, bool) for item in items):
            raise several_labels(path, record.place, len(items)) from None
        raise no_class(path, record) from None
    if len(labels) > 1:
        raise several_labels(path, record.place, len(labels))
    return "".join(labels)


def _is_a_total(last: Record, others: list[Record]) -> bool:
    return names_a_total(last.text) and is_number(last.label) and all(row.label != last.label for row in others)


def _labelled_trees(records: list[Record], numbers: Mapping[str, int]) -> Iterator[Tree]:
    """A node has a class if its name is one that some root has."""
    for record in records:
        assert record.tree is not None
        classes = [numbers.get(name, UNLABELLED) for name in record.node_names or ()]
        labels = [classes[label] if classes and label != UNLABELLED else UNLABELLED for label in record.tree.labels]
        yield replace(record.tree, labels=[*labels[:-1], numbers[record.label]])
