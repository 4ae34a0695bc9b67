"""Write a bundle's folder: the weights, a copy of the portable code, and what tells a person how to run it."""

import json
import logging
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..identity.code_hash import module_file, modules_under
from ..portable.running.bundled import Bundled
from ..portable.running.files import DESCRIPTION, FORMAT, WEIGHTS, checksum, with_own_checksum
from ..saved_models.mlflow_files import pinned
from ..storage import Json, write_text
from ..training.machine import keeping_random_state, one_core
from ..user_folders.manifest import Layout
from .base import Bundler
from .card import write_card
from .checking import Cost, Match, Trial, require_match
from .graphs import move_network, write_in_eight_bits
from .parts import PIPELINE, Weights, task_folder

log = logging.getLogger(__name__)

CARD, _REQUIREMENTS, _DOCKERFILE = "README.md", "requirements.txt", "Dockerfile"
_SCRIPTS, _TEMPLATES = ("predict.py", "serve.py"), Path(__file__).with_name("templates")
_ALWAYS_NEEDED = {"flask", "numpy", "regex", "waitress"}
BUNDLE = Layout(
    holds="a bundle",
    marker=DESCRIPTION,
    is_shipped=True,
    # Version 0.2.0 kept its code in portable/.
    names=(
        DESCRIPTION,
        CARD,
        _REQUIREMENTS,
        _DOCKERFILE,
        *_SCRIPTS,
        f"{WEIGHTS}/*.*",
        "sentlab_*/**/*.py",
        "portable/**/*.py",
    ),
)


@dataclass(frozen=True)
class Written:
    """What went into a bundle, and how it was checked. `cost` is None if 8-bit weights were not tried."""

    match: Match
    has_encoder: bool
    cost: Cost | None


def write_bundle(bundler: Bundler, folder: Path, trial: Trial | None, may_round: bool) -> Written:
    """Write into an empty folder. Encoders get 8-bit weights if they may, and `trial` shows that to cost little."""
    classifier, weights = bundler.classifier, Weights(folder / WEIGHTS)
    weights.folder.mkdir()
    with one_core(), keeping_random_state():
        parts = [weights.add(part, f"model-{number}") for number, part in enumerate(classifier.parts, 1)]
    about = {
        "format": FORMAT,
        "description": classifier.description,
        "parts": parts,
        "weights": list(classifier.weights),
        "rule": classifier.about.get("rule"),
        "eight_bit": [],
    }
    exact = _described(folder, about)
    match, cost = require_match(bundler, exact, trial.rows if trial else ()), None
    if trial and may_round and weights.encoders:
        log.info("trying 8-bit weights on %s rows", f"{len(trial.rows):,}")
        cost = _try_eight_bits(bundler, folder, about, list(weights.encoders), exact, trial)
    package = _copy_code(folder, task_folder(classifier), sorted(_ALWAYS_NEEDED | weights.libraries))
    write_card(folder / CARD, classifier, package, list(dict.fromkeys(weights.encoders.values())), match, cost)
    return Written(match, bool(weights.encoders), cost)


def _described(folder: Path, about: Json) -> Bundled:
    checksums = {path.name: checksum(path) for path in sorted((folder / WEIGHTS).iterdir())}
    write_text(folder / DESCRIPTION, json.dumps(with_own_checksum(about | {"checksums": checksums}), indent=1) + "\n")
    return Bundled(folder)


def _try_eight_bits(
    bundler: Bundler, folder: Path, about: Json, names: list[str], exact: Bundled, trial: Trial
) -> Cost:
    networks = [folder / WEIGHTS / f"{name}.onnx" for name in names]
    with TemporaryDirectory(dir=folder) as aside:
        for path in networks:
            write_in_eight_bits(move_network(path, Path(aside)), path)
        cost = trial.cost(bundler, exact, _described(folder, about | {"eight_bit": names}))
        if not cost.is_small:
            for path in networks:
                move_network(Path(aside, path.name), path.parent)
            _described(folder, about)
    return cost


def _copy_code(folder: Path, task: Path, libraries: list[str]) -> str:
    """Return the name of the package. It has the task's, so that one program can use bundles of several tasks."""
    package, python = f"sentlab_{task.name}", f"{sys.version_info.major}.{sys.version_info.minor}"
    imported = map(module_file, modules_under(f"sentlab.pipeline.tasks.{task.name}.answer"))
    own = [task.with_name("__init__.py"), task / "__init__.py", *task.rglob("page*.html")]
    own += [task / path.name for path in imported if path.parent.name == task.name]
    # File by file, since `copytree` would also copy the modes of an installation that is read-only.
    for path in [*(PIPELINE / "portable").rglob("*.*"), *own]:
        if path.is_file() and "__pycache__" not in path.parts:
            (copy := folder / package / path.relative_to(PIPELINE)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    write_text(folder / package / "__init__.py", "")
    for name in (*_SCRIPTS, _DOCKERFILE):
        template = (_TEMPLATES / name).read_text("utf-8")
        write_text(folder / name, template.replace("PACKAGE", package).replace("PYTHON_VERSION", python))
    write_text(folder / _REQUIREMENTS, "".join(f"{pinned(library)}\n" for library in libraries))
    return package
