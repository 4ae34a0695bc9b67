"""What a task needs of a model, and the marks by which a setting follows that."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from ..migrations import FIRST_TASK
from ..portable.tasks import Emits, task_named


class Reads(StrEnum):
    """How many texts an example has. Among the names of tasks, the value of `PAIR` means one label for a pair."""

    ONE_TEXT = "one text"
    PAIR = "pairs"


class Need(NamedTuple):
    emits: Emits
    paired: bool

    @staticmethod
    def of(task: str, paired: bool = False) -> "Need":
        return Need.of(FIRST_TASK, True) if task == Reads.PAIR else Need(task_named(task).emits, paired)

    def matches(self, mark: Emits | str) -> bool:
        """A task's name stands for what it emits of one text."""
        if isinstance(mark, Emits):
            return mark is self.emits
        return self.paired == (mark == Reads.PAIR) if mark in tuple(Reads) else self == Need.of(mark)


def listed_name(task: str, paired: bool) -> str:
    """Return the name that stored trials and lists of tasks use."""
    return Reads.PAIR.value if paired and task == FIRST_TASK else task


class OnlyFor:
    """A mark on a setting that only these tasks have: `crf: Annotated[bool, OnlyFor("tags")]`."""

    def __init__(self, *tasks: Emits | str) -> None:
        self.tasks = tasks


@dataclass(frozen=True)
class DefaultFor:
    """A mark that gives a setting another default in one task: `epochs: Annotated[int, DefaultFor("tags", 10)]`."""

    task: Emits | str
    value: Any


FOR_WHOLE_TEXTS = OnlyFor(Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
