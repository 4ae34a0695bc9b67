"""How everything is stored: Arrow and JSON with a format number, completed atomically.

What is `durable` reaches the disk before it takes its name, so a power cut leaves the old or the new. A cache is
checked when it is read, and need not wait for the disk.
"""

import errno
import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from .messages import SentlabError

FORMAT = 1

Json = dict[str, Any]
# What a killed process leaves of a file or folder that it was writing.
LEFTOVERS = ".*.partial"


class DamagedFile(SentlabError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged; restore it, or run the command that wrote it again")


def digest(value: Any) -> str:
    """Return a short hash of any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: Json, durable: bool = True) -> None:
    text = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n", durable=durable)


def write_text(path: Path, text: str, encoding: str = "utf-8", durable: bool = True) -> None:
    with atomic_file(path, durable) as scratch:
        scratch.write_bytes(text.encode(encoding))


def read_json(path: Path) -> Json:
    try:
        content: Json = json.loads(path.read_text(encoding="utf-8"))
        is_newer = content.pop("format") > FORMAT
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedFile(path) from None
    if is_newer:
        raise SentlabError(f"{path} was written by a newer sentlab; upgrade to open it")
    return content


def write_table(path: Path, table: pa.Table, compressed: bool = False) -> None:
    # One chunk, so that equal content gives equal bytes and columns map into numpy without a copy.
    table = table.combine_chunks().replace_schema_metadata({"format": str(FORMAT)})
    options = pa.ipc.IpcWriteOptions(compression="zstd" if compressed else None, use_threads=False)
    with (
        atomic_file(path, durable=False) as scratch,  # a table is in a cache, or in a folder that is synced whole
        scratch.open("wb") as file,
        pa.ipc.new_file(file, table.schema, options=options) as writer,
    ):
        writer.write_table(table)


def read_table(path: Path, mapped: bool = False) -> pa.Table:
    """Read a table. A `mapped` one takes no memory, but changes if its file is written over: map only caches."""
    try:
        with pa.memory_map(str(path)) if mapped else pa.OSFile(str(path)) as file:
            return pa.ipc.open_file(file).read_all()
    except pa.ArrowInvalid:
        raise DamagedFile(path) from None


def sync(path: Path) -> None:
    """Wait until the disk has a file's content, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def sync_all(folder: Path) -> None:
    """Wait until the disk has a folder and all that is in it."""
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            sync(path)


def _scratch_for(final: Path) -> Path:
    return final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def atomic_file(final: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the name `final` only on success."""
    scratch = _scratch_for(final)
    try:
        yield scratch
        if durable:
            sync(scratch)
        scratch.replace(final)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(final: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch folder that takes the name `final`, replacing any old one, only on success.

    This is for sentlab's own stores and DVC's outputs. A folder that a user names is written through `user_folders`.
    """
    scratch = _scratch_for(final)
    scratch.mkdir(parents=True)
    try:
        with with_plain_disk_errors(final):
            yield scratch
        give_usual_modes(scratch)
        if durable:
            sync_all(scratch)
        if final.exists():
            # Renamed first, so that a kill cannot leave half of it under its own name.
            shutil.rmtree(final.rename(_scratch_for(final)))
        scratch.rename(final)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def with_plain_disk_errors(folder: Path) -> Iterator[None]:
    """Raise a failure to write as an OSError, though safetensors and tokenizers have types of their own."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) and (not error.filename or ".partial" in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(folder)) from error
        raise
    except Exception as error:
        if isinstance(error, SentlabError) or not (found := re.search(r"\(os error (\d+)\)", str(error))):
            raise
        raise OSError(int(found[1]), os.strerror(int(found[1])), str(folder)) from error


def give_usual_modes(folder: Path) -> None:
    """Give all that is in a new folder the mode that the umask allows. safetensors makes its files private."""
    usual = stat.S_IMODE(folder.stat().st_mode)
    for path in folder.rglob("*"):
        mode = usual if path.is_dir() else usual & 0o666
        if not path.is_symlink() and stat.S_IMODE(path.stat().st_mode) != mode:
            with suppress(PermissionError):  # a disk without modes refuses
                path.chmod(mode)


def read_files(folder: Path) -> dict[str, bytes]:
    """Return the content of every file under a folder, by its relative path."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
