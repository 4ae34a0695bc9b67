"""How a cache is checked. Each file or folder in one has a seal: the checksum that it had when it was made."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .storage import Json, atomic_file, digest, file_sha256, read_json, write_json, write_text

log = logging.getLogger(__name__)


def seal(path: Path) -> None:
    """Seal a file or a folder that has just been made."""
    write_text(_seal_of(path), _checksum(path), durable=False)


@contextmanager
def sealed_file(final: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the name `final` once it is sealed, so that no reader finds it without."""
    final.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(final, durable=False) as scratch:
        yield scratch
        write_text(_seal_of(final), _checksum(scratch), durable=False)


def is_intact(path: Path) -> bool:
    """Say whether a file or a folder is there, and matches its seal."""
    try:
        return _seal_of(path).read_bytes() == _checksum(path).encode()
    except FileNotFoundError:
        return False


def is_damaged(path: Path) -> bool:
    """Say whether it has a seal, and no longer matches that. What version 0.2.0 or earlier stored has none."""
    return _seal_of(path).exists() and not is_intact(path)


def must_be_made(path: Path) -> bool:
    """Say whether it cannot be believed, and tell the user if that is because of damage."""
    if is_intact(path):
        return False
    if path.exists() and _seal_of(path).exists():
        log.warning("%s is damaged, and will be made again", path)
    return True


def discard(file: Path) -> None:
    file.unlink(missing_ok=True)
    _seal_of(file).unlink(missing_ok=True)


def remember(path: Path, content: Json) -> None:
    with sealed_file(path) as scratch:
        write_json(scratch, content, durable=False)


def remembered(path: Path) -> Json | None:
    """Return what `remember` stored, or None if that is missing or damaged."""
    return read_json(path) if is_intact(path) else None


def _seal_of(path: Path) -> Path:
    return path / "checksum.seal" if path.is_dir() else path.with_suffix(".seal")


def _checksum(path: Path) -> str:
    if not path.is_dir():
        return file_sha256(path)
    # Hidden files are other programs', such as the Finder's.
    files = (file for file in path.rglob("[!.]*") if file.is_file() and file != _seal_of(path))
    return digest({file.relative_to(path).as_posix(): file_sha256(file) for file in files})
