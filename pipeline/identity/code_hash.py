"""A hash of the code that a result depends on: some modules, and all that they import from `sentlab.pipeline`."""

import inspect
import sys
import uuid
from functools import cache
from pathlib import Path

from ..forms.base import Form
from ..metrics.metric import TaskMetrics
from ..models.base import Model, Settings
from ..models.plugins import SOURCES, lives_in_the_program
from ..models.registry import Entry
from ..portable.tasks import TaskPart
from ..storage import digest, file_sha256
from .bare_syntax import IRRELEVANT_MODULES, BareSyntax

PACKAGE = Path(__file__).parents[2]
_TRIAL_LOOP = "sentlab.pipeline.training.trial"


def module_file(name: str) -> Path:
    return PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")


def modules_under(*modules: str) -> set[str]:
    """Return these modules and all of sentlab's that they import, directly or not."""
    found, waiting = set(modules), list(modules)
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    return found


@cache
def code_hash(*modules: str) -> str:
    return digest(sorted(_read(module)[0] for module in modules_under(*modules)))


def training_code_hash(entry: Entry) -> str:
    """Return the hash of a model's code and the trial loop's.

    Nothing tells whether a script or notebook has changed, so its model gets a new hash each time, and trains anew.
    """
    if lives_in_the_program(entry):
        return _token_of(entry.model) + uuid.uuid4().hex[:8]
    # A plugin may import only `sentlab`, so the code that it builds on is found through its base classes.
    ancestors = (*entry.model.__mro__, *entry.model.Settings.__mro__)
    modules = [kind.__module__ for kind in ancestors if issubclass(kind, Model | Settings)]
    return code_hash(_TRIAL_LOOP, *modules, *([] if entry.is_built_in else [entry.module]))


def task_code_hash(kind: type[Model], task: str) -> str:
    """Return the hash of what a model runs for this task alone: its form and metrics, and the head that it needs."""
    parts = [Form.of(task), *filter(None, [TaskMetrics.find(task)])]
    modules = {each.__module__ for part in parts for each in part.__mro__ if issubclass(each, TaskPart)}
    if any(module not in SOURCES and _is_in_the_program(module) for module in modules):
        return uuid.uuid4().hex[:16]
    return code_hash(*sorted(modules), *kind.modules_for(task))


def _is_in_the_program(module: str) -> bool:
    return module == "__main__" or not getattr(sys.modules.get(module), "__file__", None)


def source_hash() -> str:
    """Return a hash of every file of `sentlab.pipeline`, wording and templates included."""
    folder = PACKAGE / "pipeline"
    # pip compiles the scripts among the templates, which leaves a folder of bytecode there.
    templates = filter(Path.is_file, folder.rglob("templates/*"))
    return digest([file_sha256(path) for path in sorted({*folder.rglob("*.py"), *templates})])


def is_same_code(entry: Entry, earlier_hash: str) -> bool:
    """Say whether a model is still the one that an earlier trial ran, as far as can be told."""
    if lives_in_the_program(entry):
        return earlier_hash.startswith(_token_of(entry.model))
    return earlier_hash == training_code_hash(entry)


@cache
def _token_of(kind: type[Model]) -> str:
    return uuid.uuid4().hex[:8]


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """Return the hash of one module's own code, and the modules of sentlab that it imports."""
    # A plugin's base class may come from another installed package.
    file = module_file(module) if module.startswith("sentlab.") else Path(inspect.getfile(sys.modules[module]))
    syntax = BareSyntax.of(SOURCES.get(module) or file.read_bytes(), module.rpartition(".")[0] or module)
    ours = {name for name in syntax.imports - IRRELEVANT_MODULES if name.startswith("sentlab.pipeline.")}
    return digest(syntax.tree), {name for name in ours if module_file(name).is_file()}
