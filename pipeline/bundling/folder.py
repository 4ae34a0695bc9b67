"""Write a bundle's folder: the weights, a copy of the portable code, and what tells a person how to run it."""

import json
import logging
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import portable
from ..portable.running.bundled import Bundled
from ..portable.running.files import DESCRIPTION, FORMAT, WEIGHTS, checksum, with_own_checksum
from ..saved_models.classifier import Classifier
from ..saved_models.mlflow_files import pinned
from ..storage import Json, write_text
from ..training.machine import keeping_random_state, one_core
from ..user_folders.manifest import Layout
from .card import write_card
from .checking import Cost, Match, Trial, require_match
from .graphs import move_network, write_in_eight_bits
from .parts import Weights

log = logging.getLogger(__name__)

CARD, _CODE, _REQUIREMENTS, _DOCKERFILE = "README.md", "portable", "requirements.txt", "Dockerfile"
_SCRIPTS, _TEMPLATES = ("predict.py", "serve.py"), Path(__file__).with_name("templates")
_ALWAYS_NEEDED = {"flask", "numpy", "regex", "waitress"}
BUNDLE = Layout(
    holds="a bundle",
    marker=DESCRIPTION,
    is_shipped=True,
    names=(DESCRIPTION, CARD, _REQUIREMENTS, _DOCKERFILE, *_SCRIPTS, f"{WEIGHTS}/*.*", f"{_CODE}/**/*.py"),
)


@dataclass(frozen=True)
class Written:
    """What went into a bundle, and how it was checked. `cost` is None if 8-bit weights were not tried."""

    match: Match
    has_encoder: bool
    cost: Cost | None


def write_bundle(classifier: Classifier, folder: Path, trial: Trial | None, may_round: bool) -> Written:
    """Write into an empty folder. Encoders get 8-bit weights if they may, and `trial` shows that to cost little."""
    weights = Weights(folder / WEIGHTS)
    weights.folder.mkdir()
    with one_core(), keeping_random_state():
        parts = [weights.add(part, f"model-{number}") for number, part in enumerate(classifier.parts, 1)]
    about = {
        "format": FORMAT,
        "description": classifier.description,
        "parts": parts,
        "weights": list(classifier.weights if classifier.form.pools else ()),
        "rule": classifier.about.get("rule"),
        "eight_bit": [],
    }
    exact = _described(folder, about)
    match, cost = require_match(classifier, exact, trial.rows if trial else ()), None
    if trial and may_round and weights.encoders:
        log.info("trying 8-bit weights on %s rows", f"{len(trial.rows):,}")
        cost = _try_eight_bits(folder, about, list(weights.encoders), exact, trial)
    _copy_code(folder, sorted(_ALWAYS_NEEDED | weights.libraries))
    write_card(folder / CARD, classifier, list(dict.fromkeys(weights.encoders.values())), match, cost)
    return Written(match, bool(weights.encoders), cost)


def _described(folder: Path, about: Json) -> Bundled:
    checksums = {path.name: checksum(path) for path in sorted((folder / WEIGHTS).iterdir())}
    write_text(folder / DESCRIPTION, json.dumps(with_own_checksum(about | {"checksums": checksums}), indent=1) + "\n")
    return Bundled(folder)


def _try_eight_bits(folder: Path, about: Json, names: list[str], exact: Bundled, trial: Trial) -> Cost:
    networks = [folder / WEIGHTS / f"{name}.onnx" for name in names]
    with TemporaryDirectory(dir=folder) as aside:
        for path in networks:
            write_in_eight_bits(move_network(path, Path(aside)), path)
        cost = trial.cost(exact, _described(folder, about | {"eight_bit": names}))
        if not cost.is_small:
            for path in networks:
                move_network(Path(aside, path.name), path.parent)
            _described(folder, about)
    return cost


def _copy_code(folder: Path, libraries: list[str]) -> None:
    source = Path(portable.__file__).parent
    # File by file, since `copytree` would also copy the modes of an installation that is read-only.
    for path in source.rglob("*.*"):
        if path.is_file() and "__pycache__" not in path.parts:
            (copy := folder / _CODE / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    for name in _SCRIPTS:
        shutil.copyfile(_TEMPLATES / name, folder / name)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    write_text(folder / _DOCKERFILE, (_TEMPLATES / _DOCKERFILE).read_text("utf-8").replace("PYTHON_VERSION", python))
    write_text(folder / _REQUIREMENTS, "".join(f"{pinned(library)}\n" for library in libraries))
