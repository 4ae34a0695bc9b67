"""A corpus as numbered words, cut into the examples that a trial needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpora.corpus import PHRASES_ONLY, TRAIN, UNLABELLED, Corpus, CorpusInfo
from ..corpora.trees import Tree
from ..features.encoded import EncodedTexts
from ..models.base import Unit
from ..models.examples import Examples, Spellings, Trees
from ..models.heads.base import head_of
from ..models.task import Task
from ..portable.text.sparse import ranges
from ..storage import read_table
from ..vectors.vocabulary import Vocabulary

SHAPES = "shapes.arrow"


@dataclass(frozen=True)
class Dataset:
    """A corpus with its vocabulary, from which a trial takes its examples.

    `shapes` holds `left` and `right` of trees that take the place of the corpus's own, if it has any.
    """

    corpus: Corpus
    vocabulary: Vocabulary
    shapes: pa.Table | None = None
    encoded: dict[tuple[str, ...], EncodedTexts] = field(default_factory=dict)  # by the encoder

    @staticmethod
    def load(corpus: Path, vocabulary: Path, trees: Path | None = None) -> "Dataset":
        shapes = trees and read_table(trees / SHAPES)
        return Dataset(Corpus.load(corpus), Vocabulary.load(vocabulary), shapes)

    @property
    def has_phrases(self) -> bool:
        return self.corpus.info.has_phrases and self.shapes is None

    @property
    def class_of_node_label(self) -> tuple[int, ...]:
        return self.corpus.info.class_of_node_label or tuple(range(len(self.corpus.info.classes)))

    def words(self, reads: str) -> list[str]:
        return self._words if reads == "trees" else self._words[: self.vocabulary.token_count]

    def sentences(self, reads: str) -> Examples:
        if reads == "text":
            second = self._tokens.second
            if second is not None:
                second = replace(second, texts=self.corpus.sentences["pair"].to_numpy())
            return replace(self._tokens, second=second, **self._as_written)
        return self._trees if reads == "trees" else self._tokens

    def training_examples(self, reads: str, unit: Unit, rows: np.ndarray) -> Examples:
        if reads == "trees":
            return self._training_trees(unit, rows)
        if unit == "sentences" or not len(rows):
            return self.sentences(reads).take(rows)
        # The table of phrases is by split, which will not do for rows from several.
        if self.corpus.phrases is None or not np.array_equal(rows, self.corpus.rows(TRAIN)):
            rows = np.union1d(rows, self.corpus.rows(PHRASES_ONLY)) if unit == "phrases" else rows
            nodes = self.nodes(rows, reads)[1]
            return nodes.take(nodes.labels != UNLABELLED).distinct(by_label=True)[0]
        wanted = (pc.field("split") == TRAIN) & (pc.field("label") != UNLABELLED)
        if unit == "glue":
            wanted &= pc.field("under_labelled_root")
        phrases = self.corpus.phrases.drop_columns([] if reads == "text" else "text").filter(wanted)
        sentence, start, end, label = (_numbers(phrases[column]) for column in ("sentence", "start", "end", "label"))
        first = self._tokens.starts[sentence]
        texts = phrases["text"].to_numpy() if reads == "text" else None
        return Examples(self._tokens.words, first + start, first + end, label, texts=texts)

    def nodes(self, rows: np.ndarray, reads: str = "tokens") -> tuple[np.ndarray, Examples]:
        """Return, for every node of these sentences in order, its sentence's row and its tokens with its class."""
        counts = 2 * self._trees.lengths[rows] - 1
        nodes, sentence = ranges(self._structure.first_node[rows], counts), np.repeat(rows, counts)
        first = self._tokens.starts[sentence]
        starts, ends = (first + self._per_node(column)[nodes] for column in ("node_starts", "node_ends"))
        labels = np.array([*self.corpus.info.class_of_node_label, UNLABELLED])[self._structure.labels[nodes]]
        texts = np.array(list(self._node_texts(rows)), object) if reads == "text" else None
        return sentence, Examples(self._tokens.words, starts, ends, labels, texts=texts)

    def trees(self, rows: np.ndarray) -> Iterator[Tree]:
        for batch in self.corpus.sentences.select(["text", "left", "right", "node_labels"]).take(rows).to_batches(1000):
            for text, *nodes in zip(*batch.to_pydict().values(), strict=True):
                yield Tree(text.split(" "), *nodes)

    def _node_texts(self, rows: np.ndarray) -> Iterator[str]:
        return (" ".join(tree.leaves[start:end]) for tree in self.trees(rows) for start, end in tree.spans())

    def _training_trees(self, unit: Unit, rows: np.ndarray) -> Examples:
        if unit == "phrases":
            return self._trees.take(np.union1d(rows, self.corpus.rows(PHRASES_ONLY)))
        if unit == "glue":
            return self._trees.take(rows)
        roots = self._structure.first_node + 2 * self._trees.lengths - 2
        labels = np.full_like(self._structure.labels, UNLABELLED)
        labels[roots] = self._structure.labels[roots]
        return replace(self._trees, trees=replace(self._structure, labels=labels)).take(rows)

    @cached_property
    def _as_written(self) -> dict[str, Any]:
        sentences, names = self.corpus.sentences, {"text": "texts", "group": "groups", "copies": "copies"}
        found = {key: sentences[name].to_numpy() for name, key in names.items() if name in sentences.column_names}
        if self.corpus.info.inputs:
            found["cells"] = pc.list_flatten(sentences["cells"]).to_numpy().reshape(len(sentences), -1)
        return found

    @cached_property
    def _words(self) -> list[str]:
        return self.vocabulary.words.to_pylist()

    @cached_property
    def _tokens(self) -> Examples:
        tokens, info = self._numbered("tokens"), self.corpus.info
        spellings = Spellings(self._words, tokens.words) if head_of(info.form).reads_spellings else None
        return replace(tokens, second=self._numbered("pair_tokens") if info.paired else None, spellings=spellings)

    @cached_property
    def _trees(self) -> Examples:
        if self.corpus.info.has_trees:
            return replace(self._numbered("leaves"), trees=self._structure)
        # A tree needs a leaf, so a sentence with no tokens gets the unknown word.
        tokens, empty = self._tokens, self._tokens.lengths == 0
        starts, ends = (
            np.where(empty, len(tokens.words), tokens.starts),
            np.where(empty, len(tokens.words) + 1, tokens.ends),
        )
        return Examples(np.append(tokens.words, np.int32(0)), starts, ends, tokens.labels, self._structure)

    @cached_property
    def _structure(self) -> Trees:
        shapes = self.corpus.sentences if self.shapes is None else self.shapes
        counts = _numbers(pc.list_value_length(shapes["left"]))
        if self.shapes is None:
            labels = self._per_node("node_labels")
        else:
            labels, roots = np.full(counts.sum(), UNLABELLED, np.int32), np.cumsum(counts) - 1
            labels[roots] = self._per_node("node_labels")[roots] if self.corpus.info.has_trees else self._tokens.labels
        return Trees(np.cumsum(counts) - counts, _flat(shapes["left"]), _flat(shapes["right"]), labels)

    def _per_node(self, column: str) -> np.ndarray:
        return _flat(self.corpus.sentences[column])

    def _numbered(self, column: str) -> Examples:
        sentences = self.corpus.sentences
        words = pc.index_in(pc.list_flatten(sentences[column]), self.vocabulary.words).to_numpy().astype(np.int32)
        lengths = _numbers(pc.list_value_length(sentences[column]))
        ends = np.cumsum(lengths)
        return Examples(words, ends - lengths, ends, self.corpus.targets)


def task_of(info: CorpusInfo, unlabelled: tuple[str, ...] = ()) -> Task:
    """Return all that a model is told of a corpus, whatever the trial. It has no words yet."""
    outputs = head_of(info.form).output_count(info.classes)
    task = Task([""], outputs, form=info.form, paired=info.paired, class_names=info.classes, inputs=info.inputs)
    return replace(task, other=info.other_number, descriptions=info.descriptions, unlabelled=unlabelled)


def _flat(lists: pa.ChunkedArray) -> np.ndarray:
    return pc.list_flatten(lists).to_numpy().astype(np.int32)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    # A writable int64 copy: numba would compile its kernels again for any other kind of array.
    return column.to_numpy().astype(np.int64)
