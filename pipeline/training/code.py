"""A hash of the code that a result depends on: some modules and all they import from `pipeline`."""

import ast
import inspect
from functools import cache
from pathlib import Path

from sentlab.pipeline.models.base import Model, Settings
from sentlab.pipeline.models.plugins import LOADED, imports
from sentlab.pipeline.models.registry import Entry
from sentlab.pipeline.old_names import current_name
from sentlab.pipeline.storage import digest

PACKAGE = Path(__file__).parents[2]

# They shape messages and files, never a number.
_IRRELEVANT = {"sentlab.pipeline.errors", "sentlab.pipeline.storage", "sentlab.pipeline.models.registry"}


def module_file(name: str) -> Path:
    return PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")


def source_files(*files: Path) -> set[Path]:
    found, waiting = set(files), list(files)
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    return found


@cache
def code_hash(*files: Path) -> str:
    """Comments, docstrings and layout do not count."""
    return digest(sorted(_read(file)[0] for file in source_files(*files)))


def training_code_hash(entry: Entry) -> str:
    """A plugin imports only `sentlab`, so the code it builds on is found through its base classes."""
    ancestors = [
        kind for kind in (*entry.model.__mro__, *entry.model.Settings.__mro__) if issubclass(kind, Model | Settings)
    ]
    return code_hash(
        module_file("sentlab.pipeline.training.trial"), *(Path(inspect.getfile(kind)) for kind in ancestors)
    )


@cache
def _read(file: Path) -> tuple[str, set[Path]]:
    tree = ast.parse(LOADED.get(str(file)) or file.read_bytes())  # a plugin's file may have changed since
    imported: set[str] = set()
    for node in ast.walk(tree):
        imported.update(map(current_name, imports(node)))
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    files = {module_file(name) for name in imported - _IRRELEVANT if name.startswith("sentlab.pipeline.")}
    return ast.unparse(tree), {file for file in files if file.is_file()}
