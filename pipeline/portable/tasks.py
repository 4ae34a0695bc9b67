"""Which tasks there are, and how the core reaches a task's parts without knowing its name.

A built-in task is a folder of `tasks/`, whose `__init__.py` registers it. Each layer of the core has a base class for
what it needs of a task, and the task's subclass lies in a file that is imported when it is first asked for.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pkgutil import iter_modules
from typing import Any, ClassVar, Literal, NamedTuple, Self

from .errors import SentlabError

_FOLDERS = resolve_name("..tasks", __package__)

Kind = Literal["text", "category", "number", "date"]


class Input(NamedTuple):
    """A column that a model reads. Its texts come first.

    A model is given a row's `cells`, a string for each input: a text or a category as it was written, a number in
    digits that `float` reads, a date as such a number of days since 1970, and "" for an empty cell.
    """

    name: str
    kind: Kind


class Emits(Enum):
    """What a model gives for an example. A model declares the kinds that it has a head for, and a task needs one."""

    CLASSES = auto()  # a probability for each class, which sum to 1
    FLAGS = auto()  # each label's own probability
    VALUES = auto()  # a number
    TAGS = auto()  # a class for each word
    NEXT_TOKEN = auto()  # the log-probability of each token, given those before it
    TEXT = auto()

    @property
    def is_for_whole_texts(self) -> bool:
        """Whether one output stands for all of a row, so that it may have more columns, and its text may be cut."""
        return self in (self.CLASSES, self.FLAGS, self.VALUES)


@dataclass(frozen=True, eq=False)
class TaskInfo:
    """What is known of a task before any of its parts is loaded.

    Attributes:
        name: As `--task` takes it, and as files store it.
        title: What messages call the task, such as "several labels".
        model: What they call one of its models, such as "a tagger".
        emits: What a model must give.
        reads_pairs: Whether a row may have two texts.
        parts: Those that have been loaded, by their `file`.
    """

    name: str
    title: str
    model: str
    emits: Emits
    reads_pairs: bool = False
    parts: dict[str, type] = field(default_factory=dict, repr=False)


_TASKS: dict[str, TaskInfo] = {}


def register_task(name: str, *, title: str, model: str, emits: Emits, reads_pairs: bool = False) -> None:
    """Add a task. Each of its parts is then a class, such as `class Mine(sentlab.Form, task=name)`.

    Args:
        name: As `--task` takes it.
        title: What messages call the task, such as "several labels".
        model: What they call one of its models, such as "a tagger".
        emits: What a model must give. Every model that gives it serves the task.
        reads_pairs: Whether a row may have two texts.
    """
    if name == "pairs" or (name in _TASKS and is_built_in(name)):
        raise SentlabError(f"sentlab has a task named {name!r}; choose another name")
    use_task(TaskInfo(name, title, model, emits, reads_pairs))


def use_task(task: TaskInfo) -> None:
    """Make a task the one that its name means. Saved models may each bring their own version of a plugin's."""
    _TASKS[task.name] = task


def all_tasks() -> list[TaskInfo]:
    """Return the tasks in the order of what they emit, with sentlab's own before a plugin's."""
    own = _register_folders()
    return sorted(_TASKS.values(), key=lambda task: (task.emits.value, task.name not in own, task.name))


def task_named(name: str) -> TaskInfo:
    _register_folders()
    if name not in _TASKS:
        raise SentlabError(
            f"there is no task {name!r}; choose from {', '.join(task.name for task in all_tasks())}, or load the "
            "plugin or the newer sentlab that has it"
        )
    return _TASKS[name]


def is_built_in(name: str) -> bool:
    return name in _register_folders()


@cache
def _register_folders() -> set[str]:
    folders = [folder.name for folder in iter_modules(import_module(_FOLDERS).__path__)]
    for folder in folders:
        import_module(f"{_FOLDERS}.{folder}")
    return {folder.replace("_", "-") for folder in folders}


class TaskPart:
    """What one layer of the core needs of a task. The task supplies it with `class Mine(Base, task="name")`."""

    file: ClassVar[str]  # of a task's folder, without ".py"
    lacking: ClassVar[str]  # what follows "a tagger" where the task has no such part: "cannot be bundled"
    task: ClassVar[str]
    task_info: ClassVar[TaskInfo]

    def __init_subclass__(cls, task: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if task:
            if is_built_in(task) and not cls.__module__.startswith(f"{_FOLDERS}."):
                raise SentlabError(f"{cls.__name__} would change sentlab's task {task!r}; give it your own task's name")
            cls.task, cls.task_info = task, task_named(task)
            cls.task_info.parts[cls.file] = cls

    @classmethod
    def find(cls, task: str | TaskInfo) -> type[Self] | None:
        """Return the task's subclass of this base, or None if it has none."""
        info = task_named(task) if isinstance(task, str) else task
        if cls.file not in info.parts and is_built_in(info.name):
            module = f"{_FOLDERS}.{info.name.replace('-', '_')}.{cls.file}"
            if find_spec(module):
                import_module(module)
        return info.parts.get(cls.file)

    @classmethod
    def of(cls, task: str | TaskInfo) -> type[Self]:
        """Return a task's subclass of this base, which another task's part may start from."""
        info = task_named(task) if isinstance(task, str) else task
        if not (found := cls.find(info)):
            raise SentlabError(f"{info.model} {cls.lacking}")
        return found
