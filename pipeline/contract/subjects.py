"""A model under the contract's tests, with a tiny set of rows. Each task has its own subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..corpora.corpus import UNLABELLED
from ..corpora.trees import balanced_tree
from ..forms.base import form_named
from ..models.base import Model, Settings, Traits
from ..models.embedding import RANDOM
from ..models.examples import Examples, Trees
from ..models.heads.base import head_of
from ..models.registry import Entry
from ..models.task import Task
from ..portable.tasks import TaskPart, all_tasks
from ..randomness import stream
from ..storage import Json
from ..vectors.vocabulary import WordVectors
from ..vectors.written_words import MARKERS, UNKNOWN

# Word 0 is the unknown word, the next seven mark class 0, the next seven class 1, and the last is never trained on.
WORDS = ["", *"bad dull awful weak poor boring worst good great fine warm lovely superb best table".split()]  # noqa: SIM905
NEGATIVE, POSITIVE = list(range(1, 8)), list(range(8, 15))
WRITTEN = [*MARKERS, *WORDS[1:]]
_POLARITY = (0, 0, UNLABELLED, 1, 1)
ROWS = 41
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
class Subject(TaskPart, ABC):
    """A model and settings under test, with a tiny set of rows that any model of the task can learn.

    Each row is of one of two kinds, which its words give away. A subclass makes the task's targets of that.
    """

    entry: Entry
    settings: Settings
    paired: bool = False

    file = "subject"
    lacking = "cannot be verified, since its task has no `Subject`"
    classes: ClassVar[tuple[str, ...]] = ()
    epochs: ClassVar[int] = 40
    few_epochs: ClassVar[int] = 5  # for the checks that need no learning
    long: ClassVar[int] = 600  # words
    unit: ClassVar[float] = 1  # the size of its outputs, with which their rounding grows

    @property
    def traits(self) -> Traits:
        return self.entry.model.traits_with(self.settings)

    @cached_property
    def tiny_set(self) -> Examples:
        return self.examples(*self.tiny_rows())

    def tiny_rows(self) -> tuple[list[list[int]], list[int]]:
        random, labels = stream(0, "tiny set"), [row % 2 for row in range(ROWS)]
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
        outputs = head_of(self.task).output_count(self.classes)
        task = Task(WORDS, outputs, 0, vectors, _POLARITY, form=self.task, paired=self.paired, class_names=self.classes)
        return self.entry.model(settings, self.suited(task))

    def suited(self, task: Task) -> Task:
        return task

    def examples(self, sentences: list[list[int]], labels: list[int] | None = None) -> Examples:
        if self.entry.model.reads == "trees":
            return _with_trees(Examples.of([sentence or [0] for sentence in sentences], labels))
        texts = as_texts(sentences) if self.entry.model.reads == "text" else None
        found = self.with_targets(replace(Examples.of(sentences, labels), texts=texts))
        return replace(found, second=found) if self.paired else found

    def with_targets(self, examples: Examples) -> Examples:
        """Return examples whose labels are 0 or 1 with the task's targets in place of those."""
        return examples

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        """Return a model's outputs as an array of numbers, which can be compared with another."""
        return model.predict(examples)

    @abstractmethod
    def require_learning(self) -> None:
        """Check that `model` has learnt `tiny_set`."""

    @abstractmethod
    def require_proper_outputs(self, model: Model, examples: Examples) -> None: ...

    def leanings(self, outputs: np.ndarray) -> np.ndarray:
        """Return a number for each example, in which any small change of its output shows."""
        raise SkippedCheck("outputs are too coarse to show a small difference")

    def tells_apart(self, first: list[int], second: list[int]) -> bool:
        """Return whether the model scores two sentences differently."""
        leanings = self.leanings(self.briefly_trained.predict(self.examples([first, second])))
        return bool(np.ptp(leanings) > SAME * (1 + np.abs(leanings).max()))

    @property
    def can_stream(self) -> bool:
        return not self.paired

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return a causal model's outputs for a text when it is given a word at a time, and when all at once."""
        openings = self.examples([words[: end + 1] for end in range(len(words))])
        return self.streamed(words), self.briefly_trained.predict(openings)

    def streamed(self, words: list[int]) -> np.ndarray:
        reader = self.briefly_trained.stream()
        return np.array([reader.push(word, WORDS[word]) for word in words])

    def require_nearly_all(self, right: np.ndarray) -> None:
        share = right.mean()
        require(share >= 0.95, f"after {self.epochs} epochs it gets only {share:.0%} of its training rows right")

    @cached_property
    def briefly_trained(self) -> Model:
        return self.train(self.few_epochs)


class ClassSubject(Subject):
    """Its two kinds of row are two classes, and a model gives a probability for each."""

    classes = CLASSES

    def require_learning(self) -> None:
        predicted = self.outputs(self.model, self.tiny_set).argmax(axis=1)
        labels = form_named(self.task, self.classes).mentions(self.tiny_set.labels)[1]
        if not self.traits.reads_input:
            is_commonest = predicted == np.bincount(labels).argmax()
            return require(is_commonest.all(), "it ignores its input, yet does not answer with the commonest class")
        self.require_nearly_all(predicted == labels)

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        found = self.outputs(model, examples)
        require(found.shape == (len(examples), 2), "`predict` must give a row per example, a column per class")
        self.require_probabilities(found)

    def require_probabilities(self, found: np.ndarray) -> None:
        require(np.allclose(found.sum(axis=1), 1, atol=SAME), "its probabilities do not sum to one")

    def leanings(self, outputs: np.ndarray) -> np.ndarray:
        # In log-odds, a difference still shows when both probabilities are near 1.
        probabilities = outputs.astype(float).clip(min=1e-300)
        return np.log(probabilities[:, 1] / probabilities[:, 0])


class GeneratingSubject(Subject):
    """Its model generates text, so its vocabulary starts with the markers."""

    epochs, long = 10, 100

    def suited(self, task: Task) -> Task:
        return replace(task, words=WRITTEN, vectors=None)

    def examples(self, sentences: list[list[int]], labels: list[int] | None = None) -> Examples:
        numbered = [[WRITTEN.index(WORDS[word] or MARKERS[UNKNOWN]) for word in words] for words in sentences]
        return self.with_targets(replace(Examples.of(numbered, labels), texts=as_texts(sentences)))


def subject_for(entry: Entry, given: Json, task: str | None = None, paired: bool = False) -> Subject:
    """Return a model under test on a task, by default its first, with that task's defaults beneath these settings."""
    if task is None:
        task, paired = ways_to_try(entry.model)[0]
    kind = entry.model.Settings
    return Subject.of(task)(entry, kind(**kind.defaults_for(task, paired) | given), paired)


def ways_to_try(kind: type[Model]) -> list[tuple[str, bool]]:
    """Return each task that a model serves, and whether to try it on pairs. Pairs are tried once for each head."""
    of_pairs = {task.emits: task.name for task in reversed(all_tasks()) if task.reads_pairs}
    ways = [(task.name, False) for task in all_tasks()] + [(name, True) for name in reversed(of_pairs.values())]
    return [way for way in ways if kind.can_serve(*way)]


def as_texts(sentences: list[list[int]]) -> np.ndarray:
    return np.array([" ".join(WORDS[word] for word in sentence) for sentence in sentences], object)


def _with_trees(examples: Examples) -> Examples:
    trees = [balanced_tree([""] * length) for length in examples.lengths]
    for tree, label in zip(trees, examples.labels, strict=True):
        tree.labels[-1] = 1 + 2 * label
    return replace(examples, trees=Trees.of(trees))
