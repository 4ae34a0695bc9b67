"""A model under the contract's tests, with a tiny task of its form."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ..corpora.corpus import UNLABELLED
from ..corpora.trees import balanced_tree
from ..forms.base import LABEL, LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS
from ..forms.known import form_named
from ..forms.predictions import end_to_end, ragged
from ..models.base import Model, Settings, Task, Traits
from ..models.embedding import RANDOM
from ..models.examples import Examples, Spellings, Trees
from ..models.registry import Entry
from ..portable.text.tokens import SPACE_MARK
from ..randomness import stream
from ..storage import Json
from ..vectors.matrix import WordVectors
from ..vectors.written_words import END, MARKERS, PADDING, UNKNOWN

# Word 0 is the unknown word, the next seven mark class 0, the next seven class 1, and the last is never trained on.
WORDS = ["", *"bad dull awful weak poor boring worst good great fine warm lovely superb best table".split()]  # noqa: SIM905
NEGATIVE, POSITIVE = list(range(1, 8)), list(range(8, 15))
_WRITTEN = [*MARKERS, *WORDS[1:]]
_POLARITY = (0, 0, UNLABELLED, 1, 1)
_ROWS = 41
SAME = 1e-5
CLASSES = ("negative", "positive")


class BrokenContract(Exception):
    pass


class SkippedCheck(Exception):
    """A check does not apply to this model, so it has neither passed nor failed. The message says why."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenContract(otherwise)


@dataclass(frozen=True)
class Subject:
    """A model and settings under test, with a tiny task that any classifier can learn."""

    entry: Entry
    settings: Settings
    other_task: str | None = None  # by default, the first that it serves

    epochs: ClassVar[int] = 40
    long: ClassVar[int] = 600  # words

    @property
    def task(self) -> str:
        return self.other_task or self.entry.model.tasks()[0]

    @property
    def traits(self) -> Traits:
        return self.entry.model.traits_with(self.settings)

    @cached_property
    def tiny_set(self) -> Examples:
        return self.examples(*self._tiny_rows())

    def _tiny_rows(self) -> tuple[list[list[int]], list[int]]:
        random, labels = stream(0, "tiny set"), [row % 2 for row in range(_ROWS)]
        sentences = [random.choice(POSITIVE if label else NEGATIVE, 1 + row % 5) for row, label in enumerate(labels)]
        return [sentence.tolist() for sentence in sentences], labels

    @cached_property
    def model(self) -> Model:
        return self.train(self.epochs)

    def train(self, epochs: int, examples: Examples | None = None) -> Model:
        model = self.untrained(epochs)
        for epoch in range(1, 1 + getattr(model.settings, "epochs", 1)):
            model.train_epoch(examples or self.tiny_set, epoch)
        return model

    def untrained(self, epochs: int) -> Model:
        vectors = None
        if getattr(self.settings, "vectors", RANDOM) != RANDOM:
            matrix = stream(0, "vectors").standard_normal((len(WORDS), 16), np.float32)
            vectors = WordVectors(matrix, np.arange(len(WORDS)) > 0)
        settings = self.settings.model_copy(update={"epochs": epochs} if hasattr(self.settings, "epochs") else {})
        form, paired = LABEL if self.task == PAIRS else self.task, self.task == PAIRS
        task = Task(WORDS, 2, 0, vectors, _POLARITY, form=form, paired=paired, class_names=CLASSES)
        return self.entry.model(settings, self._suited(task))

    def _suited(self, task: Task) -> Task:
        return task

    def require_learning(self) -> None:
        predicted = self.outputs(self.model, self.tiny_set).argmax(axis=1)
        labels = form_named(self.model.task.form, CLASSES).mentions(self.tiny_set.labels)[1]
        if not self.traits.reads_input:
            is_commonest = predicted == np.bincount(labels).argmax()
            return require(is_commonest.all(), "it ignores its input, yet does not answer with the commonest class")
        self._require_nearly_all(predicted == labels)

    def _require_nearly_all(self, right: np.ndarray) -> None:
        share = right.mean()
        require(share >= 0.95, f"after {self.epochs} epochs it gets only {share:.0%} of its training rows right")

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        found = self.outputs(model, examples)
        if self.task != TAGS:
            require(found.shape == (len(examples), 2), "`predict` must give a row per example, a column per class")
        if self.task == MULTI_LABEL:
            require(((found >= 0) & (found <= 1)).all(), "its probabilities are not all from 0 to 1")
        else:
            require(np.allclose(found.sum(axis=1), 1, atol=SAME), "its probabilities do not sum to one")

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return a causal model's outputs for a text when it is given a word at a time, and when all at once."""
        if self.task == PAIRS or (self.task == TAGS and getattr(self.settings, "crf", False)):
            raise SkippedCheck("it answers only once it has read everything")
        model, reader = self.briefly_trained, self.briefly_trained.stream()
        streamed = np.array([reader.push(word, WORDS[word]) for word in words])
        if self.task == TAGS:
            return streamed, model.predict(self.examples([words]))[0]
        return streamed, model.predict(self.examples([words[: end + 1] for end in range(len(words))]))

    def examples(self, sentences: list[list[int]], labels: list[int] | None = None) -> Examples:
        if self.entry.model.reads == "trees":
            return _with_trees(Examples.of([sentence or [0] for sentence in sentences], labels))
        texts = np.array([" ".join(WORDS[word] for word in sentence) for sentence in sentences], object)
        found = replace(Examples.of(sentences, labels), texts=texts if self.entry.model.reads == "text" else None)
        if self.task == TAGS:
            tags = ragged(np.isin(found.words, POSITIVE).astype(np.int64), found.lengths)
            return replace(found, labels=tags, spellings=Spellings(WORDS, found.words))
        if self.task == MULTI_LABEL:
            return replace(found, labels=np.eye(2, dtype=bool)[found.labels])
        return replace(found, second=found) if self.task == PAIRS else found

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        """Return a row of two numbers for each example or, for tags, for each word."""
        found = model.predict(examples)
        if self.task != TAGS:
            return found
        require(list(map(len, found)) == examples.lengths.tolist(), "`predict` must give each word one tag")
        return np.eye(2)[end_to_end(found)[0]]

    def tells_apart(self, first: list[int], second: list[int]) -> bool:
        """Return whether the model scores two sentences differently.

        It compares log-odds, in which a difference still shows when both probabilities are near 1.
        """
        if self.task == TAGS:
            raise SkippedCheck("tags are too coarse to show a small difference")
        probabilities = self.briefly_trained.predict(self.examples([first, second])).astype(float).clip(min=1e-300)
        log_odds = np.log(probabilities[:, 1] / probabilities[:, 0])
        return bool(np.ptp(log_odds) > SAME * (1 + np.abs(log_odds).max()))

    @cached_property
    def briefly_trained(self) -> Model:
        return self.train(5)


class _Language(Subject):
    """Its tiny set counts upwards, so that a word tells the next."""

    epochs, long = 10, 100

    def _tiny_rows(self) -> tuple[list[list[int]], list[int]]:
        return [list(range(1 + row % 9, 14))[:5] for row in range(_ROWS)], []

    def _suited(self, task: Task) -> Task:
        return replace(task, words=_WRITTEN, classes=0, class_names=(), vectors=None)

    def examples(self, sentences: list[list[int]], labels: list[int] | None = None) -> Examples:
        found = Examples.of([[_WRITTEN.index(WORDS[word] or MARKERS[UNKNOWN]) for word in of] for of in sentences])
        return replace(found, labels=found.lengths + 1)

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        found = model.predict(examples)
        is_whole = list(map(len, found)) == examples.labels.tolist()
        require(is_whole, "`predict` must give a log-probability for each word, and one for the end")
        return np.exp(np.concatenate(list(found)))

    def require_learning(self) -> None:
        perplexity = np.exp(-np.log(self.outputs(self.model, self.tiny_set)).mean())
        most = len(_WRITTEN) / (3 if self.traits.order_sensitive else 1)
        require(perplexity < most, f"after {self.epochs} epochs its perplexity in training is {perplexity:.1f}")

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        require(self.outputs(model, examples).min() > 0, "it gives some word no chance at all")
        words = [word for word in range(len(_WRITTEN)) if word not in (PADDING, END)]
        going_on = model.predict(Examples.of([[5, 9], *([5, 9, word] for word in words)]))
        total = np.exp([scores[2] for scores in going_on]).sum()
        require(abs(total - 1) < 10 * SAME, f"its probabilities of the next word sum to {total:.3f}, not to one")

    def tells_apart(self, first: list[int], second: list[int]) -> bool:
        totals = [scores.sum(dtype=float) for scores in self.briefly_trained.predict(self.examples([first, second]))]
        return not np.isclose(totals[0], totals[1], rtol=SAME)

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        text, reader = self.examples([words]), self.briefly_trained.stream()
        read = [END, *text.words.tolist(), END]
        streamed = [reader.push(word, _WRITTEN[word])[following] for word, following in pairwise(read)]
        return np.exp(streamed), self.outputs(self.briefly_trained, text)


class _Translation(_Language):
    """Its tiny set asks for the name of each text's class."""

    def _tiny_rows(self) -> tuple[list[list[int]], list[int]]:
        return Subject._tiny_rows(self)

    def _suited(self, task: Task) -> Task:
        return replace(super()._suited(task), target_words=(*MARKERS, *(SPACE_MARK + name for name in CLASSES)))

    def examples(self, sentences: list[list[int]], labels: list[int] | None = None) -> Examples:
        texts = np.array([" ".join(WORDS[word] for word in sentence) for sentence in sentences], object)
        targets = np.array(CLASSES, object)[labels or [0] * len(sentences)]
        return replace(super().examples(sentences), labels=targets, texts=texts)

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        found = model.predict(examples)
        require([type(text) for text in found] == [str] * len(examples), "`predict` must give each example a text")
        return np.array([zlib.crc32(text.encode()) for text in found])

    def require_learning(self) -> None:
        self._require_nearly_all(self.model.predict(self.tiny_set) == self.tiny_set.labels)

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        self.outputs(model, examples)

    def tells_apart(self, first: list[int], second: list[int]) -> bool:
        raise SkippedCheck("outputs are too coarse to show a small difference")

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        raise SkippedCheck("it answers only once it has read everything")


def subject_for(entry: Entry, given: Json, task: str | None = None) -> Subject:
    """Return a model under test on a task, by default its first, with that task's defaults beneath these settings."""
    task, kind = task or entry.model.tasks()[0], entry.model.Settings
    return _WRITERS.get(task, Subject)(entry, kind(**kind.defaults_for(task) | given), task)


_WRITERS: dict[str, type[Subject]] = {LM: _Language, SEQ2SEQ: _Translation}


def _with_trees(examples: Examples) -> Examples:
    trees = [balanced_tree([""] * length) for length in examples.lengths]
    for tree, label in zip(trees, examples.labels, strict=True):
        tree.labels[-1] = 1 + 2 * label
    return replace(examples, trees=Trees.of(trees))
