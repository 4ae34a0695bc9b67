"""A hash of the code that a result depends on: some modules and all they import from `pipeline`."""

import ast
import inspect
from functools import cache
from pathlib import Path

from pipeline.models.base import Model, Settings
from pipeline.models.plugins import LOADED, imports
from pipeline.models.registry import Entry
from pipeline.storage import digest

ROOT = Path(__file__).parents[2]

# They shape messages and files, never a number.
_IRRELEVANT = {"pipeline.errors", "pipeline.storage", "pipeline.models.registry"}


def module_file(name: str) -> Path:
    return ROOT.joinpath(*name.split(".")).with_suffix(".py")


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
    return code_hash(module_file("pipeline.training.trial"), *(Path(inspect.getfile(kind)) for kind in ancestors))


@cache
def _read(file: Path) -> tuple[str, set[Path]]:
    tree = ast.parse(LOADED.get(str(file)) or file.read_bytes())  # a plugin's file may have changed since
    imported: set[str] = set()
    for node in ast.walk(tree):
        imported.update(imports(node))
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    files = {module_file(name) for name in imported - _IRRELEVANT if name.startswith("pipeline.")}
    return ast.unparse(tree), {file for file in files if file.is_file()}
