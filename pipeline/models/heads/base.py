"""What every head provides: all that models and training do differently for one kind of `Emits`.

The head of `Emits.NEXT_TOKEN` is the class `NextTokenHead` in `next_token_head.py`, and so on. It is loaded by that
name, so that its code is in the ids of only the trials that use it. Its file imports torch only inside a method.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ...storage import Json
from ..examples import Examples, Spellings
from ..needs import Need
from ..task import Task, Weights
from .known_words import CorpusWords, TrialWords, seen_in_training

Predict = Callable[[Examples], np.ndarray]

_PREFIX = "output_head."


class Head(ABC):
    """One model's head. What it puts into `learnt` is kept with that model's weights."""

    role: ClassVar[str]  # the file of `roles/` that says what a sequence model does
    # Whether a `CompiledModel`'s kernels know its loss. If not, that model trains through torch.
    has_compiled_loss: ClassVar[bool] = False
    reads_spellings: ClassVar[bool] = False  # its examples hold their words as written
    reads_pieces: ClassVar[bool] = False  # it cuts texts into pieces of words itself
    writes_words: ClassVar[bool] = False  # so a saved model must spell them
    output_type: ClassVar[type] = np.float32
    unknown_word: ClassVar[int] = 0
    first_word: ClassVar[int] = 0  # those before it are markers, which no text may spell

    def __init__(self, task: Task) -> None:
        self.task = task
        self.learnt: Weights = {}

    @staticmethod
    def output_count(classes: tuple[str, ...]) -> int:
        """Return the number of outputs of a model's last layer, which it is given as `task.classes`."""
        return len(classes)

    @staticmethod  # noqa: B027  (most heads suit any model)
    def check_model(kind: Any, settings: Any) -> None:
        """Raise SentlabError if a model cannot have this head with these settings."""

    @staticmethod
    def trial_words(corpus: CorpusWords) -> TrialWords:
        # A user's model must be scored as it will read new text. The papers give held-out words their vectors.
        return seen_in_training(corpus) if corpus.is_own else TrialWords(corpus.words, corpus.vectors)

    def for_training(self, examples: Examples) -> Examples:
        """Return the training rows with the targets that a model is to fit. It is called before each epoch."""
        return examples

    def weights(self) -> Weights:
        return {_PREFIX + name: array.copy() for name, array in self.learnt.items()}

    def take_own(self, weights: Weights) -> Weights:
        """Take back what `weights` returned from among a model's weights, and return the rest."""
        self.learnt = {name.removeprefix(_PREFIX): weights[name] for name in weights if name.startswith(_PREFIX)}
        return {name: array for name, array in weights.items() if not name.startswith(_PREFIX)}

    @abstractmethod
    def count_labels(self, examples: Examples) -> int: ...

    def supervision(self, examples: Examples) -> Json:
        return {"labels": self.count_labels(examples), "classes": len(self.task.class_names)}

    def word_facts(self, train: Examples, held_out: Examples) -> dict[str, pa.Array]:
        """Return more columns for a trial's predictions: what training had seen of each word, for the report."""
        return {}

    def trial_facts(self, train: Examples) -> Json:
        """Return more entries for a trial's record."""
        return {}

    def newest_output(self, predict: Predict, words: list[int], spellings: list[str]) -> Any:
        """Return what a stream gives once it has read these words."""
        text, spelt = np.array([" ".join(spellings)], object), Spellings.of([spellings])
        return predict(replace(Examples.of([words]), texts=text, spellings=spelt if self.reads_spellings else None))[0]


def head_of(task: str) -> type[Head]:
    return class_in(f"{__package__}.{Need.of(task).emits.name.lower()}_head")


def class_in(module: str) -> Any:
    """Return the class that a module is named after."""
    return getattr(import_module(module), module.rpartition(".")[2].title().replace("_", ""))
