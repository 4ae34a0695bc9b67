"""The core names no task, so a new one cannot fall into another's branch. Docstrings and help may mention them."""

import ast
import re
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import PurePosixPath

import pytest
from jinja2 import Environment, nodes

from sentlab.pipeline.portable.tasks import all_tasks
from tests.programs import ROOT

CORE = ("cli.py", "stages", "sentlab/api", "sentlab/commands", "pipeline")
OUTSIDE = ("pipeline/tasks/", "pipeline/migrations.py")
WITH_HEADS = ("pipeline/models/", "pipeline/training/", "pipeline/bundling/", "pipeline/portable/running/")

# These are also ordinary words and names of columns, so they count only where they are used as a task.
ORDINARY = {"label", "tags", "number"}
NAMES = ORDINARY | {name for task in all_tasks() for name in (task.name, task.name.replace("-", "_"))}
IDENTIFIERS = {"LABEL", "MULTI_LABEL", "TAGS", "LM", "SEQ2SEQ", "has_classes"}
TAKE_A_TASK = {"of", "find", "task_named", "form_named", "OnlyFor", "DefaultFor", "serves"}
TAKE_A_KEY_AND_A_VALUE = {"get", "setdefault", "pop", "getattr", "setattr", "option"}
_FOR_A_TASK = re.compile(r"(\w*_)?(tasks?|forms?|serves)(_names?)?", re.IGNORECASE)


def word_of(node):
    """Return the last word of an expression: `form` of `about.form`, `about["form"]` or `about.get("form")`."""
    match node:
        case ast.Name(word) | ast.Attribute(attr=word) | ast.Constant(str(word)) | ast.alias(word):
            return word
        case ast.keyword(str(word)) | ast.arg(word) | ast.FunctionDef(word):
            return word
        case ast.Subscript(slice=key) | ast.Call(ast.Attribute(attr="get"), [key, *_]) | ast.Call(key):
            return word_of(key)
    return ""


def is_a_task(node):
    if isinstance(node, ast.Attribute) and node.attr == "name":
        node = node.value
    return bool(_FOR_A_TASK.fullmatch(word_of(node)))


def names_in(node):
    """Return the strings that are tasks' names, among the values that an expression may have or hold."""
    match node:
        case ast.Constant(str(word)) if word in NAMES:
            return [node]
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) | ast.Dict(parts) | ast.BoolOp(values=parts):
            return [name for part in parts for name in names_in(part)]
        case ast.IfExp(_, one, other) | ast.BinOp(one, _, other):
            return names_in(one) + names_in(other)
        case ast.Call(ast.Name("set" | "frozenset" | "tuple" | "list"), [part]) | ast.Starred(part):
            return names_in(part)
        case ast.Subscript(ast.Name("Literal"), part):
            return names_in(part)
    return []


def used_as_tasks(node):
    """Yield the expressions that this node compares with a task, or passes or stores as one."""
    match node:
        case ast.Compare(left, _, others) if any(map(is_a_task, [left, *others])):
            yield from (left, *others)
        case ast.Match(subject, cases) if is_a_task(subject):
            yield from (part for case in cases for part in ast.walk(case.pattern))
        case ast.Assign(targets, value) if any(map(is_a_task, targets)):
            yield value
        case ast.AnnAssign(target, kind, value) if is_a_task(target):
            yield from (kind, value)
        case ast.AugAssign(target, _, value) | ast.For(target, value) if is_a_task(target):
            yield value
        case ast.keyword(_, value) | ast.arg(_, value) if is_a_task(node):
            yield value
        case ast.arguments():
            given = zip((node.posonlyargs + node.args)[::-1], node.defaults[::-1], strict=False)
            pairs = [*given, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]
            yield from (default for argument, default in pairs if is_a_task(argument))
        case ast.FunctionDef() if is_a_task(node):
            yield from (part.value for part in ast.walk(node) if isinstance(part, ast.Return))
        case ast.Dict(keys, values):
            yield from (value for key, value in zip(keys, values, strict=True) if is_a_task(key))
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(ast.Dict() as table), [key, *_]) if is_a_task(key):
            yield table
        case ast.Call(called, arguments, keywords) if word_of(called) in TAKE_A_TASK:
            yield from arguments
            yield from (ast.Constant(keyword.arg, lineno=node.lineno) for keyword in keywords)
        case ast.Call(called, arguments) if word_of(called) in TAKE_A_KEY_AND_A_VALUE:
            yield from (value for key, value in pairwise(arguments) if isinstance(key, ast.Constant) and is_a_task(key))
    match node:
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) | ast.Dict(parts):
            # A long list of columns' names may well have "label" and "tags" among them.
            if len({name.value for name in names_in(node)}) >= max(2, len(parts) / 2):
                yield node


def imported_by(node, path):
    package = ".".join(("sentlab", *PurePosixPath(path.removeprefix("sentlab/")).parent.parts))
    match node:
        case ast.Import(names):
            return [name.name for name in names]
        case ast.ImportFrom(module, names, level):
            return [f"{resolve_name('.' * level + (module or ''), package)}.{name.name}" for name in names]
        case ast.Constant(str(text)) if re.fullmatch(r"\.*(\w+\.)*tasks\.[\w.]+", text) and text.count(".") > 1:
            return [f"sentlab.pipeline.{text[text.index('tasks.') :]}"] if "portable" not in text else []
    return []


def faults_in_tree(tree, path):
    every = [node for node in ast.walk(tree) if hasattr(node, "lineno") or isinstance(node, ast.arguments)]
    enums = [node for node in every if isinstance(node, ast.ClassDef) and node.name == "Emits"]
    members = {part for enum in enums for part in ast.walk(enum)}
    for node in every:
        yield from ((name.lineno, repr(name.value)) for part in used_as_tasks(node) for name in names_in(part))
        if isinstance(node, ast.Constant):
            if node.value in NAMES - ORDINARY:
                yield node.lineno, repr(node.value)
        elif isinstance(node, ast.Attribute) and word_of(node.value) == "Emits":
            if not path.startswith(WITH_HEADS):
                yield node.lineno, f"Emits.{node.attr}"
        elif word_of(node) in IDENTIFIERS and node not in members and not isinstance(node, ast.Call | ast.Subscript):
            yield node.lineno, word_of(node)
        if any(f"{module}.".startswith("sentlab.pipeline.tasks.") for module in imported_by(node, path)):
            yield node.lineno, "an import from tasks"


def as_python(node):
    """Return a template's syntax tree as Python's, so that one set of rules holds for both."""
    parts = list(map(as_python, node.iter_child_nodes()))
    match node:
        case nodes.Const():
            made = ast.Constant(node.value)
        case nodes.Name():
            made = ast.Name(node.name)
        case nodes.Getattr():
            made = ast.Attribute(parts[0], node.attr)
        case nodes.Getitem():
            made = ast.Subscript(*parts)
        case nodes.Tuple() | nodes.List():
            made = ast.Tuple(parts)
        case nodes.Dict():
            made = ast.Dict([pair.body[0] for pair in parts], [pair.body[1] for pair in parts])
        case nodes.Compare():
            made = ast.Compare(parts[0], [], [operand.body[0] for operand in parts[1:]])
        case nodes.Test(name="eq" | "ne" | "in" | "equalto"):
            made = ast.Compare(parts[0], [], parts[1:])
        case nodes.CondExpr():
            made = ast.IfExp(*[*parts, None][:3])
        case nodes.Assign():
            made = ast.Assign(parts[:1], parts[1])
        case nodes.Keyword():
            made = ast.keyword(node.key, parts[0])
        case nodes.Call():
            made = ast.Call(parts[0], parts[1:], [])
        case _:
            made = ast.Module(parts)
    made.lineno = node.lineno
    return made


def faults_in_text(source):
    """For scripts, styles and settings, which have no syntax tree here."""
    rare, every = ("|".join(map(re.escape, names)) for names in (NAMES - ORDINARY, NAMES))
    pattern = rf"""(["'`])({rare})\1|\b(task|form)\W*[=:]\W*({every})(?![\w-])"""
    for number, line in enumerate(source.splitlines(), 1):
        if not line.lstrip().startswith(("#", "//")):
            yield from ((number, repr(found[2] or found[4])) for found in re.finditer(pattern, line))


def faults(path, source):
    """Return each place where a file of the core names a task."""
    if path.endswith(".py"):
        found = faults_in_tree(ast.parse(source), path)
    elif path.endswith((".html", ".md")):
        found = faults_in_tree(as_python(Environment().parse(source)), path)
    else:
        found = faults_in_text(source)
    return [f"{path}:{line}: {what}" for line, what in sorted(set(found))]


def test_the_core_names_no_task():
    files = [file for top in CORE for file in (ROOT / top, *(ROOT / top).rglob("*")) if file.is_file()]
    paths = [file.relative_to(ROOT).as_posix() for file in files if "__pycache__" not in file.parts]
    assert {"cli.py", "pipeline/portable/tasks.py", "pipeline/report/templates/report.html"} <= set(paths)
    core = sorted(path for path in paths if not path.startswith(OUTSIDE))
    found = [fault for path in core for fault in faults(path, (ROOT / path).read_text("utf-8", "replace"))]
    assert not found, "ask the task's part, and do not name the task:\n" + "\n".join(found)


MUST_CATCH = {
    "pipeline/report/page.py": [
        'kind = "seq2seq"',
        'TITLES = {"lm": "a language model"}',
        "print(f\"{x == 'multi-label'}\")",
        'task == "label"',
        '"tags" != corpus.info.form',
        'model.form.name in ("number", other)',
        'about["task"] == "tags"',
        'about.get("form") == "tags"',
        'about.get("form", "label")',
        '"tags" in model.tasks()',
        'match task:\n case "tags" | "x": pass',
        'read(path, task="tags")',
        'self.form = "tags" if words else other',
        'task: str = "label"',
        'task: Literal["label"] | None',
        'def read(path, task="label"): pass',
        'def read(*, form="label"): pass',
        'def task(self): return self._task or "label"',
        'about = {"form": "number"}',
        'about["form"] = "number"',
        '{"tags": "words"}.get(task, "rows")',
        '{"tags": "words"}[about.task]',
        'Reader.of("tags")',
        'Reader.find("label")',
        'task_named("number")',
        'form_named("label", classes)',
        'OnlyFor("tags")',
        'DefaultFor({"tags": 3})',
        "DefaultFor(tags=3)",
        'option("task", "tags")',
        'serves = frozenset({"label"})',
        'model.serves("tags")',
        'KINDS = ("label", "tags")',
        'TITLES = {"number": 1, "label": 2}',
        "from ..tasks.tags.form import Tags",
        "from .. import tasks",
        "import sentlab.pipeline.tasks.lm",
        'import_module("..tasks.lm.form", __package__)',
        "from ..forms.base import LM",
        "kind == base.MULTI_LABEL",
        "LABEL = FIRST_TASK",
        "form.has_classes",
        "def has_classes(self): pass",
        "info.emits is Emits.TEXT",
    ],
    "sentlab/api/fitting.py": ["from sentlab.pipeline.tasks.label import form", "from ..pipeline import tasks"],
    "pipeline/models/base.py": ["task == TAGS", 'Annotated[int, OnlyFor("label")]'],
    "pipeline/report/templates/report.html": [
        '{% if saved.task == "tags" %}{% endif %}',
        '{% if saved.task is eq "tags" %}{% endif %}',
        '{{ "a" if about["task"] != "label" }}',
        '{{ {"tags": "Tag"}.get(about.task, "Classify") }}',
        '{% set does = {"label": 1, "tags": 2} %}',
        '{% set task = "label" %}',
        '{{ row(task="number") }}',
        '{% include "a.html" if kind == "lm" else "b.html" %}',
        "{{ form.has_classes }}",
    ],
    "pipeline/portable/server/templates/page.js": ['if (kind === "lm") {}', 'if (form.dataset.task == "tags") {}'],
}
MUST_PASS = {
    "pipeline/report/page.py": [
        '"""For lm and seq2seq: "tags", "label"."""',
        'typer.Option(help="One of label, tags or lm.")',
        'row["label"] == table["tags"]',
        'role == "label"',
        'names = ("text", "label", "pair")',
        'schema = {"type": ["number", "null"]}',
        'run(tags={"kind": "arm"}, label="x")',
        'about.get("form", FIRST_TASK)',
        'about = {"task": task, "label": "tags"}',
        'cells.get("label", "")',
        'option("label", column)',
        'option("task", task)',
        'read(task, "label")',
        'COLUMNS.get(form.name, "label")',
        'COLUMNS = ("label", "class", "topic", "tag", "tags")',
        "Reader.of(task).labels",
        "from ..portable.tasks import Emits, task_named",
        "LABELS, MOST_TAGS = 1, 2",
        "task_named(task).emits in model.emits",
    ],
    "pipeline/portable/tasks.py": ["class Emits(Enum):\n TAGS = auto()", 'resolve_name("..tasks", __package__)'],
    "pipeline/portable/answers.py": ["from .tasks import TaskPart", "from . import tasks"],
    "pipeline/models/base.py": ["emits = {Emits.TAGS, Emits.CLASSES}"],
    "pipeline/report/templates/report.html": [
        '<label>A seq2seq model <input type="number" id="label"></label>',
        '{# "lm" #}{{ why["label"] }} {{ rows | map(attribute="tags") }}',
        "{% include sections.of(saved.task).template %}",
    ],
    "pipeline/portable/server/templates/page.js": ['form.querySelector("label")', '// for "lm"'],
}


def examples(by_path):
    return [(path, source) for path, sources in by_path.items() for source in sources]


@pytest.mark.parametrize(("path", "source"), examples(MUST_CATCH))
def test_the_checker_catches(path, source):
    assert faults(path, source)


@pytest.mark.parametrize(("path", "source"), examples(MUST_PASS))
def test_the_checker_passes(path, source):
    assert faults(path, source) == []
