"""What is left of a Python file without all that cannot change a result. Every Python version gives the same."""

import ast
from dataclasses import dataclass, field
from importlib.util import resolve_name
from typing import Any

# They shape messages and files, never a number.
IRRELEVANT_MODULES = {
    f"sentlab.pipeline.{name}"
    for name in ("messages", "portable.errors", "progress", "storage", "migrations", "features.hub", "models.registry")
}
_REGISTRY = ("sentlab", "sentlab.pipeline.models.registry")
_HOW_A_METRIC_IS_SHOWN = ("title", "is_a_share", "decimals", "margin")
_LOG_CALLS = {f"log.{level}" for level in ("debug", "info", "warning", "error")}


@dataclass
class BareSyntax:
    """A file's syntax tree as JSON, without comments, layout, docstrings, help, messages or published figures.

    `ast.dump` and `ast.unparse` will not do, since they differ from one version of Python to the next.
    """

    package: str  # that its relative imports start from
    tree: Any = None
    imports: set[str] = field(default_factory=set)  # the modules that it may import
    # What these calls say is either wording or, like a preset's settings, in the trial's spec already.
    registering: set[str] = field(default_factory=lambda: {"sentlab.register"})

    @staticmethod
    def of(source: bytes, package: str = "") -> "BareSyntax":
        syntax = BareSyntax(package)
        syntax.tree = syntax._as_json(ast.parse(source))
        return syntax

    @property
    def _is_ours(self) -> bool:
        return self.package.startswith("sentlab.pipeline")

    def _as_json(self, value: Any) -> Any:
        if isinstance(value, ast.Name):
            return value.id
        if isinstance(value, ast.Constant):
            return [ascii(value.value)]
        if isinstance(value, list):
            return [self._as_json(item) for item in value if not self._is_wording(item)]
        if not isinstance(value, ast.AST):
            return value
        self._strip(value)
        # New versions of Python add fields, which are empty in older code.
        parts = {name: self._as_json(part) for name, part in ast.iter_fields(value) if name != "ctx"}
        return [type(value).__name__, {name: part for name, part in parts.items() if part not in (None, [])}]

    def _is_wording(self, node: Any) -> bool:
        """Say whether a statement can be left out, and note what it imports."""
        if isinstance(node, ast.Expr):
            return isinstance(node.value, ast.Constant) or _called(node.value) in self.registering
        if isinstance(node, ast.Assign):
            return self._is_ours and ast.unparse(node.targets[0]) == "lacking"  # a `TaskPart`'s message
        if isinstance(node, ast.Import):
            self.imports.update(alias.name for alias in node.names)
        if not isinstance(node, ast.ImportFrom):
            return False
        module = resolve_name("." * node.level + (node.module or ""), self.package)
        self.imports.update([module, *(f"{module}.{alias.name}" for alias in node.names)])
        if module in _REGISTRY:
            names = (name for name in node.names if name.name in ("register", "preset"))
            self.registering.update(name.asname or name.name for name in names)
        return module in IRRELEVANT_MODULES

    def _strip(self, node: ast.AST) -> None:
        """Take the wording out of a node that stays."""
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc = node.exc.func
        elif isinstance(node, ast.JoinedStr):  # some versions of Python put empty pieces into an f-string
            node.values = [piece for piece in node.values if not isinstance(piece, ast.Constant) or piece.value]
        elif isinstance(node, ast.Call):
            called = _called(node)
            if called in self.registering:
                # The name stays, since it says which of a file's classes is the model.
                node.args, node.keywords = node.args[:1], [word for word in node.keywords if word.arg == "name"]
            elif called in ("Field", "pydantic.Field"):
                node.keywords = [keyword for keyword in node.keywords if keyword.arg != "description"]
            elif called == "Metric" and self._is_ours:
                node.args = node.args[1:]
                node.keywords = [keyword for keyword in node.keywords if keyword.arg not in _HOW_A_METRIC_IS_SHOWN]
            elif called in _LOG_CALLS:
                node.args = [argument for argument in node.args if not isinstance(argument, ast.Constant)]


def _called(node: ast.expr) -> str | None:
    """Return the name that a call calls, such as `Field` or `log.info`."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)):
            return f"{owner}.{name}"
    return None
