"""What a saved model's folder holds, and where."""

import json
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.storage import DamagedFile, Json, write_json, write_text

DESCRIPTION, PARSER, PLUGIN, MEMBERS, ENCODER = "classifier.json", "parser", "plugin.py", "members", "encoder"
_CONTENTS = {DESCRIPTION, PARSER, PLUGIN, "MLmodel", "model.json", "weights.safetensors", "words.arrow"}
# A user may well have folders of these names, so they count as a model's only beside its description.
_FOLDERS = re.compile(rf"{MEMBERS}|{ENCODER}(-\d+)?")
_MLMODEL = "flavors:\n  python_function:\n    loader_module: sentlab.pipeline.serving.pyfunc\n"
# A release that would ignore the calibration must refuse the folder.
_PLAIN_FORMAT, _CALIBRATED_FORMAT = 1, 2


def check_model_folder(folder: Path) -> None:
    """Refuse a folder in which saving a model would delete something else."""
    others = {path.name for path in folder.iterdir()} - _CONTENTS if folder.is_dir() else set()
    if (folder / DESCRIPTION).is_file():
        others = {name for name in others if not _FOLDERS.fullmatch(name)}
    if folder.is_file() or others:
        raise SentlabError(f"{folder} holds something other than a saved model; name a new or empty folder")


def find_model(given: str | PathLike[str]) -> Path:
    """Return a saved model's folder, given it or the folder that `fit` wrote."""
    folder = Path(given).expanduser()
    folder = folder / "model" if (folder / "model" / DESCRIPTION).is_file() else folder
    if not (folder / DESCRIPTION).is_file():
        raise SentlabError(f"{folder} is not a saved model; name a folder that `sentlab fit` or `sentlab export` wrote")
    return folder


def write_description(folder: Path, about: Json, weights: Sequence[float]) -> None:
    calibration = {"format": _CALIBRATED_FORMAT, "weights": list(weights)} if weights else {"format": _PLAIN_FORMAT}
    write_json(folder / DESCRIPTION, about | calibration)


def read_description(folder: Path) -> tuple[Json, tuple[float, ...]]:
    """Return what is known about a model, and the weights that calibrate it, if any."""
    path = folder / DESCRIPTION
    try:
        about = json.loads(path.read_text(encoding="utf-8"))
        written_as = about.pop("format")
        if written_as > _CALIBRATED_FORMAT:
            raise SentlabError(f"{path} was written by a newer sentlab; upgrade to open it")
        return about, () if written_as == _PLAIN_FORMAT else tuple(map(float, about.pop("weights")))
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise DamagedFile(path) from None


def write_mlmodel(folder: Path) -> None:
    write_text(folder / "MLmodel", _MLMODEL)


def member_folder(folder: Path, number: int) -> Path:
    return folder / MEMBERS / str(number + 1)


def encoder_folders(folder: Path, models: Sequence[Model]) -> dict[Path, list[Model]]:
    """Return a folder for each distinct frozen encoder, with the models that share it."""
    users: dict[tuple[str, str], list[Model]] = {}
    for model in models:
        if encoder := type(model).frozen_encoder(model.settings):
            users.setdefault(encoder, []).append(model)
    return {folder / (f"{ENCODER}-{n}" if n > 1 else ENCODER): shared for n, shared in enumerate(users.values(), 1)}
