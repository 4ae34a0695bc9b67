"""Rewrite what an earlier sentlab stored for other programs to read. sentlab itself reads old files as they are."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.migrations import wheel_with_public_loader, with_public_loader, with_stage_commands
from sentlab.pipeline.saved_models.folder import DESCRIPTION, FOR_MLFLOW, MLMODEL, SAVED_MODEL, WHEELS
from sentlab.pipeline.storage import atomic_file, write_files
from sentlab.pipeline.user_folders.earlier import EARLIER
from sentlab.pipeline.user_folders.manifest import own_files, verify
from sentlab.pipeline.user_folders.moving import holding
from sentlab.pipeline.user_folders.writing import rewriting
from sentlab.pipeline.workspace import Workspace

_FOR_LOADING = replace(SAVED_MODEL, only=(MLMODEL, WHEELS), starts_manifest=False)


def upgrade(folder: str | PathLike[str]) -> list[Path]:
    """Rewrite the commands and module names that an earlier sentlab stored for DVC and MLflow.

    Finished stages stay up to date, models answer as they did, and a second call changes nothing.

    Args:
        folder: A workspace, a results folder or a saved model, or a folder that holds some. Hidden folders, links
            and earlier copies inside it are left alone.

    Returns:
        The files that were rewritten.
    """
    if not (top := Path(folder).expanduser()).is_dir():
        raise SentlabError(f"there is no folder {top}; name a workspace, a results folder or a saved model")
    changed: list[Path] = []
    for place in list(_folders_in(top)):
        if Workspace(place).exists:
            changed += _upgrade_stages(place)
        if (place / DESCRIPTION).is_file():
            changed += _upgrade_model(place)
    return changed


def _folders_in(top: Path) -> Iterator[Path]:
    for place, inner, _ in os.walk(top):
        inner[:] = sorted(name for name in inner if name[0] != "." and name.rpartition(".")[2] != EARLIER)
        yield Path(place)


def _upgrade_stages(workspace: Path) -> Iterator[Path]:
    """DVC compares the commands in these two files, so the same change to both leaves every stage as fresh."""
    for path in filter(Path.is_file, (workspace / "dvc.yaml", workspace / "dvc.lock")):
        if (new := with_stage_commands(old := path.read_bytes(), workspace)) != old:
            with atomic_file(path.resolve()) as scratch:
                scratch.write_bytes(new)
                shutil.copymode(path, scratch)
            yield path


def _upgrade_model(folder: Path) -> list[Path]:
    with holding(folder):
        old = {name: (folder / name).read_bytes() for name in own_files(folder, _FOR_LOADING)}
        if MLMODEL not in old or (mlmodel := with_public_loader(old[MLMODEL])) == old[MLMODEL]:
            return []
        verify(folder, but=FOR_MLFLOW)  # or a damaged wheel would get a sound checksum
    new = {name: wheel_with_public_loader(old[name]) for name in old if name.endswith(".whl")} | {MLMODEL: mlmodel}
    with rewriting(folder, _FOR_LOADING) as draft:
        write_files(draft.folder, new)
    return [folder / name for name in sorted(new) if new[name] != old[name]]
