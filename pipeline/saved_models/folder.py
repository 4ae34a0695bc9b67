"""What a saved model's folder holds, and where."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ..messages import SentlabError
from ..migrations import current_classifier
from ..models.base import Model
from ..storage import DamagedFile, Json, write_json
from ..user_folders.manifest import MODEL, Layout
from ..user_folders.moving import holding

DESCRIPTION, PARSER, PLUGIN, MEMBERS, ENCODER = "classifier.json", "parser", "plugin.py", "members", "encoder"
TASK_PLUGIN = "task_plugin.py"
MLMODEL, PYTHON_ENV, CONDA_ENV, REQUIREMENTS = "MLmodel", "python_env.yaml", "conda.yaml", "requirements.txt"
FOR_MLFLOW = (MLMODEL, PYTHON_ENV, CONDA_ENV, REQUIREMENTS)
WHEELS = "wheels"
_TRAINED = ("weights.safetensors", "words.arrow")
_ONE_MODEL = (DESCRIPTION, PLUGIN, "model.json", *_TRAINED, *(f"{PARSER}/{n}" for n in ("parser.json", *_TRAINED)))
_OF_AN_ENCODER = ("*config*.json", "modules.json", "tokenizer.json", "model.safetensors", "[0-9]_*/config.json")
SAVED_MODEL = Layout(
    holds="a saved model",
    marker=DESCRIPTION,
    is_shipped=True,
    names=(*_ONE_MODEL, MLMODEL),
    newer_names=(
        *(TASK_PLUGIN, PYTHON_ENV, CONDA_ENV, REQUIREMENTS, f"{WHEELS}/sentlab-*.whl"),
        *(f"{MEMBERS}/[0-9]*/{name}" for name in _ONE_MODEL),
        *(f"{top}/{name}" for top in (ENCODER, f"{ENCODER}-[0-9]") for name in _OF_AN_ENCODER),
    ),
)
# Format 2 added calibration, 3 tasks, 4 offsets and hashed terms, and 5 several columns and declining by default.
# A release that would ignore one must refuse it.
_FORMAT = 5


def find_model(given: str | PathLike[str]) -> Path:
    """Return a saved model's folder, given it or the folder that `fit` wrote."""
    folder = Path(given).expanduser()
    with holding(folder):
        folder = folder / MODEL if (folder / MODEL / DESCRIPTION).is_file() else folder
        if not (folder / DESCRIPTION).is_file():
            raise SentlabError(
                f"{folder} is not a saved model, since it has no {DESCRIPTION}; "
                "name a folder that `sentlab fit` or `sentlab export` wrote"
            )
    return folder


def write_description(folder: Path, about: Json, weights: Sequence[float]) -> None:
    # In one order, so that a model which is loaded and saved again has the same bytes.
    write_json(folder / DESCRIPTION, dict(sorted(about.items())) | {"format": _FORMAT, "weights": list(weights)})


def read_description(folder: Path) -> tuple[Json, tuple[float, ...]]:
    """Return what is known about a model, and the weights that calibrate it, if any."""
    path = folder / DESCRIPTION
    try:
        about = json.loads(path.read_text(encoding="utf-8"))
        written_as = about.pop("format")
        if written_as > _FORMAT:
            raise SentlabError(f"{path} was written by a newer sentlab; upgrade to open it")
        about = current_classifier(about, written_as)
        return about, tuple(map(float, about.pop("weights")))
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError):
        raise DamagedFile(path) from None


def member_folder(folder: Path, number: int) -> Path:
    return folder / MEMBERS / str(number + 1)


def encoder_folders(folder: Path, models: Sequence[Model]) -> dict[Path, tuple[tuple[str, ...], list[Any]]]:
    """Return a folder for each distinct frozen encoder, with its source and the models that share it."""
    users: dict[tuple[str, ...], list[Model]] = {}
    for model in models:
        for source in model.frozen_encoders(model.settings):
            users.setdefault(source, []).append(model)
    return {folder / (f"{ENCODER}-{n}" if n > 1 else ENCODER): shared for n, shared in enumerate(users.items(), 1)}
