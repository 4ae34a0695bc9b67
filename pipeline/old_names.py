"""The module paths of version 0.1.0, such as `pipeline.models.ngrams`. Each gives today's module, never a copy."""

import builtins
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from pkgutil import extend_path
from types import ModuleType
from typing import Any

OLD_PACKAGE = "pipeline"
_FOLDERS = {"analysis", "corpora", "models", "parsing", "report", "serving", "sweep", "training", "vectors"}
# The modules that kept their file's name, by old folder and new folder.
_MOVED = {
    ("corpora", "corpora.own"): "audit columns records spreadsheet tables text_files",
    ("corpora", "corpora.published"): "catalog download sample source",
    ("models", "models.convolutional"): "dcnn max_tdnn rowwise textcnn",
    ("models", "models.counting"): "majority naive_bayes nbsvm ngram_lm ngrams paragraph_vec svm",
    ("models", "models.kernels"): "compiled lanes levels products word_adagrad "
    "mv_rnn_kernels rntn_kernels textcnn_kernels tree_lstm_kernels",
    ("models", "models.recursive"): "mv_rnn rae rntn tree_lstm",
    ("models", "models.sequence"): "flat_mlp recurrent ssm tcn transformer vecavg",
    ("sweep", "runners"): "cluster progress retention search sweep worker",
    ("sweep", "studies"): "arms design evidence folders grid journal listener parsers plan results space store study",
    ("sweep", "tracking"): "own_database trial_runs",
    ("report", "tracking"): "arm_runs",
}
_NEW_PATHS = {
    **{f"{old}.{name}": f"{new}.{name}" for (old, new), names in _MOVED.items() for name in names.split()},
    "corpora.own": "corpora.own.reading",
    "corpora.own_files": "corpora.own.files",
    "corpora.tokens": "portable.text.tokens",
    "ports": "portable.web.ports",
    "serving.server": "portable.web.app",
    "models.pretrained": "models.pretrained.fine_tuned",
    "models.recursive": "models.recursive.base",
    "models.sequence": "models.sequence.base",
    "report.mlflow_view": "tracking.view",
    "sweep.scheduling": "runners.ray_tune",
    "sweep.tracking": "tracking.experiment",
}


def current_name(name: str) -> str:
    """Return today's name of a module. A name that is not an old one comes back as it is."""
    package, _, path = name.partition(".")
    if package != OLD_PACKAGE or not path:
        return name
    return f"sentlab.pipeline.{_NEW_PATHS.get(path, path)}"


def answer_under(package: str) -> None:
    """Let the old modules be imported from inside `package`."""
    sys.meta_path.append(_Finder(package))


def users_folders(package: str) -> list[str]:
    """Return the user's folders of this name that have no __init__.py, which any package of ours would hide."""
    folders: list[str] = extend_path([], package)
    return [folder for folder in folders if not Path(folder, "__init__.py").exists()]


def import_for_old_plugin(
    name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
) -> ModuleType:
    """An `__import__` in which `pipeline` is always sentlab's, even beside a user's own pipeline.py."""
    if level or name.partition(".")[0] != OLD_PACKAGE:
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = builtins.__import__(f"sentlab.legacy.{name}", fromlist=fromlist)
    return module if fromlist else sys.modules[f"sentlab.legacy.{OLD_PACKAGE}"]


@dataclass(frozen=True)
class _Finder(MetaPathFinder):
    package: str

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if not name.startswith(f"{self.package}."):
            return None
        path = name.removeprefix(f"{self.package}.")
        if path in _FOLDERS:
            # An empty package, since an old module such as `models.sequence` may share its name with a new folder.
            return ModuleSpec(name, None, is_package=True)
        if Path(__file__).parent.joinpath(*_NEW_PATHS.get(path, path).split(".")).with_suffix(".py").is_file():
            return ModuleSpec(name, _Alias(current_name(f"{OLD_PACKAGE}.{path}")))
        return None


@dataclass(frozen=True)
class _Alias(Loader):
    target: str

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever sys.modules holds under its name once the module has run.
        sys.modules[module.__name__] = import_module(self.target)
