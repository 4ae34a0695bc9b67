"""The numbered copies of what a command replaced: inside a results folder, and beside a folder that is shipped."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..messages import SentlabError
from ..storage import atomic_folder
from .privacy import hide_from_git

EARLIER = "earlier"


def beside(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.{EARLIER}")


def copies_in(place: Path) -> list[Path]:
    found = (path for path in place.glob("*") if path.name.isdecimal() and path.is_dir() and not path.is_symlink())
    return sorted(found, key=lambda path: int(path.name))


def next_copy(place: Path) -> Path:
    return place / str(1 + max((int(path.name) for path in place.glob("*") if path.name.isdecimal()), default=0))


def keep_beside(folder: Path, names: Iterable[str]) -> Path:
    """Copy some of a folder's files, and return the copy. It may lie on another disk, so nothing is moved there."""
    place = beside(folder)
    try:
        place.mkdir(exist_ok=True)
    except OSError as error:
        raise SentlabError(
            f"what {folder} holds cannot be kept in {place} ({error.strerror}); empty it, or name another folder"
        ) from None
    hide_from_git(place)
    for inside in copies_in(folder / EARLIER):  # where earlier versions kept them
        shutil.move(inside, next_copy(place))
    with suppress(OSError):
        (folder / EARLIER).rmdir()
    with atomic_folder(copy := next_copy(place)) as scratch:
        scratch.chmod(folder.stat().st_mode & scratch.stat().st_mode)
        for name in names:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / name, scratch / name)
    return copy


def size_on_disk(paths: Iterable[Path]) -> str:
    files = (file for path in paths for file in (path, *path.rglob("*")))
    total = 0
    for file in files:
        with suppress(FileNotFoundError):  # a running sweep renames and deletes as we look
            total += file.stat().st_size
    return f"{total / 1e6:,.1f} MB"
