"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ..portable.tasks import Emits, all_tasks
from ..storage import Json
from .examples import Examples
from .heads.base import head_of
from .needs import DefaultFor, Need, OnlyFor, Reads
from .streams import Rereading, Stream
from .task import DataSize, Task, Weights

Unit = Literal["sentences", "phrases", "glue"]

# A subclass that replaces one of these was written with some tasks in mind, and must say if it serves any other.
_TASK_METHODS = frozenset({"build", "logits", "loss", "step", "train_epoch", "predict"})


class Settings(BaseModel):
    """The settings that every model has. A subclass adds a field, with its default, for each of its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # For each setting added since a release, the value that gives the behaviour of settings stored without it.
    if_not_stored: ClassVar[Json] = {}

    unit: Unit | None = Field(None, description="what to train on; by default phrases where the corpus has them")
    longest: int | None = Field(None, ge=1, description="train only on rows of at most this many words")
    rows_per_class: int | None = Field(
        None, ge=0, description="learn from only so many rows of each class; the other training rows are unlabelled"
    )
    class_weights: Annotated[Literal["none", "balanced"], OnlyFor(Emits.CLASSES)] = Field(
        "none", description="'balanced' repeats the rows of rarer classes, so that every class counts alike"
    )
    sees: Annotated[Literal["both", "first", "second"], OnlyFor(Reads.PAIR)] = Field(
        "both", description="which texts of a pair the model is shown"
    )

    @classmethod
    def names_for(cls, task: str, paired: bool = False) -> set[str]:
        matches = Need.of(task, paired).matches
        return {
            name
            for name, field in cls.model_fields.items()
            if all(any(map(matches, mark.tasks)) for mark in field.metadata if isinstance(mark, OnlyFor))
        }

    @classmethod
    def defaults_for(cls, task: str, paired: bool = False) -> Json:
        """Return the defaults that are particular to a task."""
        matches = Need.of(task, paired).matches
        marks = ((name, mark) for name, field in cls.model_fields.items() for mark in field.metadata)
        return {name: mark.value for name, mark in marks if isinstance(mark, DefaultFor) and matches(mark.task)}

    @classmethod
    def completed(cls, stored: Json, task: str, paired: bool = False) -> Json:
        """Return stored values with those that were added since."""
        names = cls.names_for(task, paired)
        return {name: value for name, value in cls.if_not_stored.items() if name in names} | stored

    def dump_for(self, task: str, paired: bool = False) -> Json:
        """Return the values to store. Other tasks' settings are left out, unless they were changed."""
        fields, names = type(self).model_fields, self.names_for(task, paired)
        names.discard("rows_per_class")  # so that settings which do not use it are stored as they always were
        unused = {name for name in fields.keys() - names if getattr(self, name) == fields[name].default}
        return self.model_dump(mode="json", exclude=unused)


class EpochSettings(Settings):
    """The settings of a model that trains in epochs, each of which is scored on dev."""

    epochs: int = Field(25, ge=1, description="most passes over the training rows")
    patience: int = Field(4, ge=1, description="stop after this many epochs without a better dev score")


@dataclass(frozen=True)
class Traits:
    """What a model claims of itself. `sentlab verify` tests each claim, whether it is a yes or a no.

    Attributes:
        order_sensitive: The order of the words can change its answer.
        length_independent: It has no weights for particular positions, so it reads a text of any length to its end.
        causal: It has a state for each word, which the words after that one do not change.
        reads_input: Its answer depends on the text. Only a baseline such as `majority` says no.
    """

    order_sensitive: bool
    length_independent: bool = True
    causal: bool = False
    reads_input: bool = True


class Model(ABC):
    """The base of all models. A subclass names its `Settings` class, declares its `traits` and is registered.

    sentlab builds one for each trial, calls `train_epoch` and then `predict` on the dev rows for each epoch, and keeps
    the `weights` of the best epoch. A model has several epochs only if its settings are `EpochSettings`.

    Attributes:
        Settings: The class of its settings. A subclass must set this.
        traits: Its `Traits`. A subclass must set this, or override `traits_with`.
        reads: What its `Examples` must hold: "tokens", which is the default, "trees" or "text".
        emits: What it can give, as members of `Emits`. It serves each task that needs one. Default: only `CLASSES`.
        reads_pairs: Whether it can read both texts of a pair. Declare it beside `emits`.
        serves: In place of those two, the names of some tasks. Each stands for what it emits.
        causal_with: The setting that would make it causal, such as "directions: 1". Error messages advise it.
        settings: The values of its settings in this trial.
        task: The trial's `Task`.
    """

    Settings: ClassVar[type[Settings]]
    traits: ClassVar[Traits]
    reads: ClassVar[Literal["tokens", "trees", "text"]] = "tokens"
    emits: ClassVar[tuple[Emits, ...]] = (Emits.CLASSES,)
    reads_pairs: ClassVar[bool] = False
    serves: ClassVar[tuple[str, ...]] = ()
    reads_columns: ClassVar[bool] = False  # whether it reads `Examples.cells`, if there are any, in place of `texts`
    # Whether it has `held_out`, so that a study needs no folds for it. It must then have no randomness and no epochs.
    leaves_one_out: ClassVar[bool] = False
    learns_without_rows: ClassVar[bool] = False  # whether it can be trained on no rows, with `rows_per_class: 0`
    is_slow_to_refit: ClassVar[bool] = False  # though it has no epochs, so `fit` trains it again only where it must
    decides_what_is_encoded: ClassVar[tuple[str, ...]] = ()  # the settings that `encoded_of` and `also_encoded` read
    uses_gpu: ClassVar[bool] = False
    # False spares a model that has no use for torch the seconds that importing it takes.
    uses_torch: ClassVar[bool] = True
    # Roughly the microseconds that a core needs per training word and epoch, so that long trials can start first.
    slowness: ClassVar[float] = 1
    causal_with: ClassVar[str] = ""

    def __init__(self, settings: Any, task: Task) -> None:
        self.settings = settings
        self.task = task
        self.opened: dict[tuple[str, ...], Any] = {}  # its frozen encoders, which a saved model holds

    @property
    def keeps_rows(self) -> bool:
        """Whether its training rows can be read back from its weights."""
        return False

    @cached_property
    def output_head(self) -> Any:
        """The `Head` for what its task needs it to emit."""
        return head_of(self.task.form)(self.task)

    @classmethod
    def can_serve(cls, task: str, paired: bool = False) -> bool:
        """Say whether it serves a task. A declaration is inherited only with the methods that it speaks for."""
        need = Need.of(task, paired)
        own = next(vars(kind) for kind in cls.__mro__ if vars(kind).keys() & {"emits", "serves", *_TASK_METHODS})
        if names := own.get("serves"):
            declared = set(map(Need.of, names))
            return need in declared or (Reads.PAIR in names and Need(need.emits, False) in declared)
        return need.emits in own.get("emits", Model.emits) and (not need.paired or own.get("reads_pairs", False))

    @classmethod
    def tasks(cls) -> tuple[str, ...]:
        """Return the names of the tasks that it serves."""
        names = [task.name for task in all_tasks()]
        names.insert(sum(task.emits.value < Emits.NEXT_TOKEN.value for task in all_tasks()), Reads.PAIR.value)
        return tuple(filter(cls.can_serve, names))

    @classmethod
    def modules_for(cls, task: str) -> list[str]:
        """Name the modules that it loads for one task alone, for its trials' ids."""
        return [head_of(task).__module__]

    @classmethod
    def traits_with(cls, settings: Any) -> Traits:
        """Return the traits. Override this, in place of `traits`, if they depend on the settings."""
        return cls.traits

    @classmethod
    def check_settings(cls, settings: Any, task: str) -> None:
        """Raise SentlabError if it cannot serve the task with these settings."""
        head_of(task).check_model(cls, settings)

    @classmethod
    def reach(cls, settings: Any) -> int | None:
        """Return how many words one state can see, its own and those before it, or None if there is no limit."""
        return None

    @classmethod
    def fingerprint(cls, settings: Any) -> str | None:
        """Identify what the model reads from elsewhere, for its trials' ids. Raise SentlabError if it is not there."""
        return None

    @classmethod
    def frozen_encoders(cls, settings: Any) -> list[tuple[str, ...]]:
        """Name each encoder whose vectors it wants in `task.encoded`, with its revision and any prompt."""
        return []

    @classmethod
    def encoded_of(cls, settings: Any, text: str) -> list[str]:
        """Return the parts of a text that it has those encoders read."""
        return [text]

    @classmethod
    def also_encoded(cls, settings: Any, task: Task) -> list[str]:
        """Return the texts that it has those encoders read beside the corpus's rows."""
        return []

    @classmethod
    def memory_needed(cls, settings: Any, data: DataSize) -> int:
        """Estimate the bytes that its weights and their copies take in training, so that Ray can leave room."""
        return 0

    @abstractmethod
    def train_epoch(self, examples: Examples, epoch: int) -> float | None:
        """Make one pass, or the whole fit if there are no epochs. Return the mean loss, if there is one."""

    @abstractmethod
    def predict(self, examples: Examples) -> np.ndarray:
        """Return an entry for each example.

        For labels, that is a row with each class's probability. For tags, it is an array of the tags' numbers.
        The others are described in `pipeline/models/heads/`.
        """

    @abstractmethod
    def weights(self) -> Weights:
        """Return a copy of all that was learnt."""

    @abstractmethod
    def load_weights(self, weights: Weights) -> None:
        """Take back what `weights` returned."""

    def held_out(self, examples: Examples) -> np.ndarray:
        """If it `leaves_one_out`: answer the rows that it was just trained on, each as if without its group."""
        raise NotImplementedError

    @abstractmethod
    def parameter_counts(self) -> dict[str, int]:
        """Count the `trainable` and `frozen` parameters, and those of them that are `embedding` and `pretrained`."""

    def optimiser_state(self) -> Weights | None:
        """Return all else that the next epoch depends on, or None if a trial that is cut short must start over."""
        return None

    def load_optimiser_state(self, state: Weights) -> None:
        """Take back what `optimiser_state` returned."""
        raise NotImplementedError

    def supervision(self, examples: Examples) -> Json:
        """Count the rows and labels that the model learns from, and their classes."""
        return {"rows": len(examples), **self.output_head.supervision(examples)}

    def states(self, words: list[int]) -> np.ndarray | None:
        """Return a state for each word of one sentence, or None if the model has no such thing."""
        return None

    def stream(self) -> Stream:
        """Return a reader of one word at a time. This one keeps the words, and reads them all again for each."""
        return Rereading(self.predict, self.output_head)


class CountingModel(Model):
    """A model that is made of plain arrays. A subclass writes `train_epoch` and `predict`.

    Attributes:
        learnt: A dict of numpy arrays, which `train_epoch` fills. It is all that is saved.
    """

    learnt: Weights

    def weights(self) -> Weights:
        return {name: array.copy() for name, array in self.learnt.items()} | self.output_head.weights()

    def load_weights(self, weights: Weights) -> None:
        self.learnt = self.output_head.take_own(weights)

    def parameter_counts(self) -> dict[str, int]:
        frozen = self.frozen_parameters()
        return {"trainable": self.fitted_numbers(), "frozen": frozen, "embedding": 0, "pretrained": frozen}

    def frozen_parameters(self) -> int:
        return 0

    def fitted_numbers(self) -> int:
        return sum(array.size for array in self.learnt.values())
