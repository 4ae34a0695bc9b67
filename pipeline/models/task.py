"""What a model is told of its trial and its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..features.encoded import EncodedTexts
from ..migrations import FIRST_TASK
from ..portable.tasks import Emits, Input, task_named
from ..portable.text.hashing import HashedTerms
from ..vectors.vocabulary import WordVectors
from .needs import listed_name

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    """All that a model knows of its trial before it sees an example. A model has it as `self.task`.

    Attributes:
        words: The vocabulary. A word's number is its place in this list, and 0 is padding.
        classes: The number of outputs: one for each class, or for each tag.
        class_names: Their names, in order.
        seed: The trial's seed. Draw every random number from it, so that the trial repeats.
        vectors: The pretrained word vectors, if the arm's settings ask for any.
        device: Where a network's tensors belong: "cpu" or "cuda".
        form: The name of the task, as a corpus or a saved model gives it.
        paired: Whether each example has a second text.
        inputs: The columns of `Examples.cells`, each with its `name` and `kind`, if there are any.
        other: The number of the class that means "none of these", if there is one.
        descriptions: What the user wrote of each class, or "" if nothing. Empty if no class has one, or once saved.
        unlabelled: Texts like the training rows that have no label. A saved model has none.
        target_words: The pieces of words that a sequence-to-sequence model writes.
    """

    words: list[str]
    classes: int
    seed: int = 0
    vectors: WordVectors | None = None
    class_of_node_label: tuple[int, ...] = ()
    device: str = "cpu"
    # False runs on the CPU what a GPU would run.
    compiled: bool = True
    # The vectors that each of its frozen encoders has given the corpus's texts.
    encoded: Mapping[tuple[str, ...], EncodedTexts] = field(default_factory=dict)
    form: str = FIRST_TASK
    paired: bool = False
    class_names: tuple[str, ...] = ()
    target_words: tuple[str, ...] = ()
    # Of a saved model that spells no words. Its `words` are then their stand-ins.
    hashed_words: HashedTerms | None = None
    inputs: tuple[Input, ...] = ()
    other: int | None = None
    descriptions: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Which of the tasks in `Model.tasks()` it is."""
        return listed_name(self.form, self.paired)

    @property
    def emits(self) -> Emits:
        """What the model must give for an example."""
        return task_named(self.form).emits

    @property
    def use_kernels(self) -> bool:
        return self.compiled and self.device == "cpu"


@dataclass(frozen=True)
class DataSize:
    """How large a trial's data is, for estimating its memory."""

    words: int  # distinct
    tokens: int
    classes: int
    vector_dim: int | None  # of the pretrained vectors, if there are any
