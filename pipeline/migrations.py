"""Bring what earlier releases stored to today's shape. Only this module knows the old ones."""

import ast
import io
import re
import tokenize
import zipfile
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from .storage import Json

# The only task of 0.1.0. A file that names none is of this one.
FIRST_TASK = "label"
# The names of 0.1.0. No user's model or corpus has ever had one, so sentlab can rely on what they mean. Add none.
RESERVED_MODELS = (
    *("majority", "nb", "binb", "svm", "nbsvm", "ngram-lm", "paragraph-vec", "pretrained"),
    *("cnn", "cnn-rand", "cnn-static", "cnn-non-static", "cnn-multichannel", "cnn-partial", "dcnn", "max-tdnn"),
    *("vecavg", "flat-mlp", "rnn", "gru", "lstm", "tcn", "transformer", "ssm"),
    *("tree-rnn", "mv-rnn", "rntn", "rae", "tree-lstm"),
)
RESERVED_CORPORA = ("sst1", "sst2", "mr", "subj", "cr", "mpqa", "trec", "synthetic")

# Where a pattern leaves `sentlab.` optional, 0.1.0 wrote it without and 0.2.0 with.
_STAGE = re.compile(
    rb"\bpython[\d.]*\s+-m\s+(sentlab\.)?stages\.(download|fingerprint|parse|embed|trees|train|evaluate)(?![\w.])"
)
_LOADER = re.compile(rb"(loader_module: +['\"]?)(?:sentlab\.)?pipeline\.serving\.pyfunc\b")
_INNER_MODULE = re.compile(r"(?:sentlab\.)?pipeline((?:\.\w+)*)")
_PACKAGE = "sentlab.pipeline"
_RENAMED_FILES = {"catalog": "recipes", "errors": "messages"}
# What plugins could import from models/ and now goes by another name, by its old file and name.
_RENAMED = {
    ("encoder", "Encoder"): "OnEncoder",
    ("labeller", "Labeller"): "WholeTextRole",
    ("language_model", "LanguageModel"): "NextTokenRole",
    ("mv_rnn_kernels", "Sweep"): "MatrixPass",
    ("networks", "Classifier"): "TunedNetwork",
    ("tagger", "Tagger"): "TagRole",
    ("translator", "Translator"): "TextRole",
    ("tree_lstm_kernels", "Sweep"): "CellPass",
}


def current_trial(stored: Json) -> Json:
    """Of trial.json. Up to 0.2.0, a trial of the first task named neither that nor its classes."""
    return {"form": FIRST_TASK, "classes": []} | stored


def current_model(stored: Json) -> Json:
    """Of model.json."""
    return {"form": FIRST_TASK, "paired": False, "target_words": [], "inputs": [], "other": None} | stored


def current_classifier(stored: Json, written_as: int) -> Json:
    """Of classifier.json. Format 1 had no calibration, and did not say whether its model was one of sentlab's."""
    uncalibrated: Json = {"weights": []} if written_as == 1 else {}
    return {"form": FIRST_TASK, "paired": False, "built_in": None} | uncalibrated | stored


def current_study(stored: Json) -> Json:
    """Of study.json. In 0.1.0, all rows had the study's metric."""
    metric = stored.get("metric", "accuracy")
    return stored | {"rows": [row | {"metric": row.get("metric") or metric} for row in stored["rows"]]}


def current_winner(stored: Json) -> Json:
    """Of winner.json. In 0.2.0, the first task had a name of its own when it read two texts."""
    return stored | {"task": FIRST_TASK} if stored.get("task", "pairs") == "pairs" else stored


def current_files(stored: Json) -> Json:
    """Of the `files` in fit.json."""
    return stored if "time" in stored else files_as_0_2_read_them(stored)


def files_as_0_2_read_them(given: Json) -> Json:
    """Keep the rows and groups of a study from before near-copies were known, so that its arms can still be saved."""
    return {"merge_labels": False} | given | {"as_stored_by_0_2": True, "keep_na": True, "time": "none"}


def with_stage_commands(text: bytes, workspace: Path) -> bytes:
    """Return dvc.yaml or dvc.lock with `sentlab stage NAME` for each stage that was run as a module."""

    def command(found: re.Match[bytes]) -> bytes:
        is_the_users = not found[1] and (workspace / "stages" / f"{found[2].decode()}.py").exists()
        return found[0] if is_the_users else b"sentlab stage " + found[2]

    return _STAGE.sub(command, text)


def with_public_loader(mlmodel: bytes) -> bytes:
    return _LOADER.sub(rb"\1sentlab.pyfunc", mlmodel)


def wheel_with_public_loader(wheel: bytes) -> bytes:
    """Add `sentlab.pyfunc` to a model's copy of 0.2.0, which MLflow installs when it builds an environment."""
    name, code = "sentlab/pyfunc.py", b"from sentlab.pipeline.serving.pyfunc import _load_pyfunc\n"
    line = f"{name},sha256={urlsafe_b64encode(sha256(code).digest()).decode().rstrip('=')},{len(code)}\n".encode()
    with zipfile.ZipFile(io.BytesIO(wheel)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        if name in old.namelist():
            return wheel
        new.writestr(zipfile.ZipInfo(name), code)
        for entry in old.infolist():
            new.writestr(entry, (line if entry.filename.endswith("/RECORD") else b"") + old.read(entry))
    return packed.getvalue()


def with_current_imports(source: bytes) -> bytes:
    """Return a plugin that imports each of sentlab's internals from where it is now. Every line keeps its number."""
    tree = ast.parse(source)
    # `import a.b` is used as `a.b.c`, so those uses change too.
    names = (name for node in ast.walk(tree) if isinstance(node, ast.Import) for name in node.names)
    moved = {name.name: now for name in names if not name.asname and (now := _module_now(name.name)) != name.name}
    encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
    lines = source.decode(encoding).encode().splitlines(keepends=True)  # ast counts columns in bytes of UTF-8
    for node, text in sorted(_edits(tree, moved), key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        start, gap, rest = re.split(r"(\W)", text, maxsplit=1)
        text = start + " \\\n" * (last - first) + gap + rest
        whole = lines[first][: node.col_offset] + text.encode() + lines[last][node.end_col_offset :]
        lines[first : last + 1] = whole.splitlines(keepends=True)
    return b"".join(lines).decode().encode(encoding)


def _edits(node: ast.AST, moved: dict[str, str]) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
    """Yield each part of a plugin that must change, with its new text."""
    if isinstance(node, ast.Attribute) and moved and ast.unparse(node) in moved:
        yield node, moved[ast.unparse(node)]
    elif isinstance(node, ast.Import):
        now = ast.Import([ast.alias(_module_now(name.name), name.asname) for name in node.names])
        if ast.unparse(now) != ast.unparse(node):
            yield node, ast.unparse(now)
    elif isinstance(node, ast.ImportFrom) and not node.level and _INNER_MODULE.fullmatch(old := node.module or ""):
        places = [(name, *_name_now(old, name.name)) for name in node.names]
        if any((module, now) != (old, name.name) for name, module, now in places):
            yield node, "; ".join(_import(module, now, name.asname or name.name) for name, module, now in places)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _edits(child, moved)


def _import(module: str, name: str, known_as: str) -> str:
    return f"from {module} import {name}" + ("" if name == known_as else f" as {known_as}")


def _module_now(old: str) -> str:
    """Return the nearest module whose file has the old one's name. One that became a folder is its base.py."""
    if not (found := _INNER_MODULE.fullmatch(old)) or not found[1]:
        return old
    same, file = _PACKAGE + found[1], old.rpartition(".")[2]
    ending = "." + _RENAMED_FILES.get(file, file)
    if old != same and f"{same}.base" in _files() and found[1].startswith(".models."):
        return f"{same}.base"
    return same if same in _files() else _nearest(same, [name for name in _files() if name.endswith(ending)]) or old


def _name_now(old: str, name: str) -> tuple[str, str]:
    """Return the module and the name of what `from old import name` gave."""
    module = _module_now(old)
    name = _RENAMED.get((old.rpartition(".")[2], name), name)
    if name == "*" or (module in _files() and name in _names_in(module, imported=True)):
        return module, name
    inner = _module_now(f"{old}.{name}")
    package, _, file = inner.rpartition(".")
    if inner in _files() and (old == "pipeline" or any(other.startswith(f"{module}.") for other in _files())):
        return package, file
    if old == "pipeline":  # which held only modules, so this is the user's own
        return old, name
    mentions = (other for other, path in _files().items() if name.encode() in path.read_bytes())
    if home := _nearest(old, [other for other in mentions if name in _names_in(other)], name):
        return home, name
    return (package, file) if inner in _files() else ("sentlab", name)


def _nearest(old: str, modules: list[str], name: str = "") -> str | None:
    """Return the module whose path shares most with the old one or, among equals, that is called after `name`."""
    parts = {"sentlab", *old.split(".")}
    return max(modules, key=lambda path: (len(parts & set(path.split("."))), name.lower() in path), default=None)


@cache
def _files() -> dict[str, Path]:
    """Return the file of each of today's modules."""
    folder = Path(__file__).parent
    files = sorted(file for file in folder.rglob("*.py") if file.parent.name != "templates")
    dotted = (".".join((_PACKAGE, *file.relative_to(folder).with_suffix("").parts)) for file in files)
    return {name.removesuffix(".__init__"): file for name, file in zip(dotted, files, strict=True)}


def _names_in(module: str, imported: bool = False) -> Iterator[str]:
    """Yield what a module defines, without running it, since that might import torch."""
    for node in ast.parse(_files()[module].read_bytes()).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            yield from (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        elif imported and isinstance(node, ast.Import | ast.ImportFrom):
            yield from (name.asname or name.name for name in node.names)
