"""Keep copies of a user's rows out of git, and from those who may not read the rows themselves."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

GITIGNORE = ".gitignore"


def hide_from_git(folder: Path, patterns: Iterable[str] = ("*",)) -> None:
    """Add to a folder's .gitignore whichever patterns it lacks. The user's own lines stay."""
    with (folder / GITIGNORE).open("a+b") as file:
        file.seek(0)
        lines = (before := file.read()).splitlines()
        if missing := [line for line in map(str.encode, patterns) if line not in lines]:
            file.write(b"\n" * (before[-1:] not in (b"", b"\n")) + b"\n".join(missing) + b"\n")


def barred_from(files: Iterable[Path]) -> int:
    """Return the umask that bars whoever may not read one of these files."""
    mask = 0
    for status in (file.stat() for file in files if file.exists()):
        if not status.st_mode & stat.S_IROTH:
            group_may_read = status.st_mode & stat.S_IRGRP and status.st_gid == os.getegid()
            mask |= stat.S_IRWXO | (0 if group_may_read else stat.S_IRWXG)
    return mask


def narrow(path: Path, mask: int) -> None:
    if (mode := stat.S_IMODE(path.stat().st_mode)) & mask:
        with suppress(PermissionError):  # it is someone else's, or on a disk without modes
            path.chmod(mode & ~mask)


@contextmanager
def as_private_as(files: Iterable[Path], state: Path) -> Iterator[None]:
    """Make all that is written no wider than these files, and so too `state`, where later commands copy them again."""
    mask = barred_from(files)
    usual = os.umask(0o077)  # which is the only way to read it
    os.umask(usual | mask)
    try:
        yield
    finally:
        os.umask(usual)
        if state.is_dir():
            narrow(state, mask)
            with suppress(OSError):  # the disk may be full
                hide_from_git(state)
