"""Which files of a user's folder are sentlab's own: its manifest lists them, with their checksums."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..messages import SentlabError
from ..storage import DamagedFile, file_sha256, read_json, write_json

MANIFEST = "sentlab-files.json"
# A saved model has a manifest of its own, even inside a results folder, since it is copied and replaced alone.
MODEL = "model"

# By relative path. None stands for a file that is sentlab's, but whose checksum was never recorded.
Checksums = dict[str, str | None]


@dataclass(frozen=True)
class Layout:
    """A kind of folder, and what sentlab may write in it. The names are glob patterns."""

    holds: str  # as messages and the manifest call it
    marker: str  # the JSON file by which such a folder is known if it has no manifest
    names: tuple[str, ...]
    newer_names: tuple[str, ...] = ()  # that version 0.1.0 never wrote, so that only a manifest can claim them
    model: "Layout | None" = None  # of the saved model inside it
    only: tuple[str, ...] | None = None  # the top-level names that a command replaces, if not all
    starts_manifest: bool = True  # if not, it amends a folder that may be DVC's, whose own records would outdate ours
    quoting: tuple[str, ...] = ()  # the top-level files and folders that may hold a user's rows, which git is to ignore
    is_shipped: bool = False  # if so, earlier copies are kept beside it

    def replaces(self, name: str) -> bool:
        return self.only is None or name == MANIFEST or name.partition("/")[0] in self.only

    def patterns(self) -> list[str]:
        inner = [f"{MODEL}/{name}" for name in self.model.patterns()] if self.model else []
        return list(filter(self.replaces, [*self.names, *self.newer_names, *inner]))


def write_manifest(folder: Path, layout: Layout, files: Checksums) -> None:
    write_json(folder / MANIFEST, {"holds": layout.holds, "files": dict(sorted(files.items()))})


def _read_manifest(folder: Path) -> tuple[str, Checksums]:
    found = read_json(folder / MANIFEST)
    if not isinstance(found.get("files"), dict) or "holds" not in found:
        raise DamagedFile(folder / MANIFEST)
    return found["holds"], found["files"]


def listed_in(folder: Path) -> set[str]:
    """Return a folder's manifest and the files that it names, whatever the folder holds."""
    try:
        return {name for name in (MANIFEST, *_read_manifest(folder)[1]) if _is_there(folder, name)}
    except (FileNotFoundError, NotADirectoryError, DamagedFile):
        return set()


def remove_empty_folders(folder: Path, files: Iterable[str]) -> None:
    for name in sorted({above for file in files for above in Path(file).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / name).rmdir()


def is_inside(folder: Path, name: str) -> bool:
    """Say whether a stored name stays inside its folder, which it may not in a folder from someone else."""
    return ".." not in name.split("/") and (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _is_there(folder: Path, name: str) -> bool:
    return (folder / name).is_file() and is_inside(folder, name)


def recorded(folder: Path, layout: Layout) -> Checksums:
    """Return sentlab's files that are in a folder, apart from those of a model inside it.

    Version 0.1.0 wrote no manifest, so without a sound one they are known by their names.
    """
    try:
        holds, files = _read_manifest(folder)
        if holds != layout.holds:
            return {}
    except (FileNotFoundError, NotADirectoryError, DamagedFile):
        if not _has_a_format(folder / layout.marker):
            return {}
        patterns = layout.names + layout.newer_names if (folder / MANIFEST).exists() else layout.names
        files = {path.relative_to(folder).as_posix(): None for pattern in patterns for path in folder.glob(pattern)}
    files[MANIFEST] = None
    return {name: files[name] for name in files if _is_there(folder, name)}


def _has_a_format(path: Path) -> bool:
    try:
        return isinstance(json.loads(path.read_bytes())["format"], int)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def own_files(folder: Path, layout: Layout) -> Checksums:
    """Return the files in a folder that a command may replace."""
    files = recorded(folder, layout)
    if layout.model:
        files |= {f"{MODEL}/{name}": checksum for name, checksum in recorded(folder / MODEL, layout.model).items()}
    return {name: checksum for name, checksum in files.items() if layout.replaces(name)}


def in_the_way(folder: Path, own: Checksums, patterns: list[str]) -> Iterator[Path]:
    """Yield whatever is not sentlab's, but has the name of one of these files or of a folder above one."""
    for pattern in sorted({str(above) for name in patterns for above in PurePosixPath(name).parents} - {"."}):
        # Files cannot be moved at once to another disk, and a link may lead to one.
        yield from (path for path in folder.glob(pattern) if path.is_symlink() or path.is_mount() or not path.is_dir())
    for pattern in patterns:
        yield from (path for path in folder.glob(pattern) if path.relative_to(folder).as_posix() not in own)


def checksums_of(folder: Path) -> Checksums:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_sha256(path) for path in files}


def verify(folder: Path, but: tuple[str, ...] = ()) -> None:
    """Name any recorded file that is missing or has changed. A folder without a manifest passes."""
    if not (folder / MANIFEST).exists():
        return
    for name, checksum in _read_manifest(folder)[1].items():
        if name in but or not checksum:
            continue
        if not (path := folder / name).is_file():
            missing = next((above for above in reversed(path.parents) if not above.exists()), path)
            raise SentlabError(f"{missing} is missing; copy the whole folder, or run the command that wrote it again")
        if file_sha256(path) != checksum:
            raise DamagedFile(path)
