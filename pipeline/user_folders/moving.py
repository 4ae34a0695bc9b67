"""Make a list of moves inside a folder, so that all of them happen or none.

Where it can, this makes them in a twin of hard links, and exchanges the two folders in one system call.
Elsewhere it notes the moves and makes them in place; if it dies on the way, the next to open the folder undoes them.
"""

import ctypes
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..messages import SentlabError
from ..storage import DamagedFile, read_json, sync, write_json
from .locks import folder_lock
from .manifest import MODEL, is_inside, remove_empty_folders

# It lies inside the user's folder, which is the one place that is sure to be on the same disk.
WORK = ".sentlab.partial"
UNFINISHED = f"{WORK}/moves.json"
_FROM_HERE, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS

# From where to where, relative to the folder.
Moves = list[tuple[str, str]]


@contextmanager
def holding(folder: Path, shared: bool = True) -> Iterator[None]:
    """Keep a folder from changing, once any change that was cut short is undone."""
    folder = folder.resolve()
    with holding(folder.parent) if folder.name == MODEL else ExitStack():  # a fit changes it from above
        while True:
            with folder_lock(folder, shared):
                if not os.path.lexists(folder / UNFINISHED):
                    yield
                    return
            with folder_lock(folder):
                _undo(folder)


def settle(folder: Path) -> None:
    """Wait for a change that is being made to a folder, or undo one that was cut short."""
    with holding(folder):
        pass


def move_all(folder: Path, moves: Moves) -> None:
    """Make the moves. The caller is `holding` the folder, and shares it with nobody."""
    if _moved_in_a_twin(folder, moves):
        return
    try:
        write_json(folder / UNFINISHED, {"moves": moves})
        sync(folder / WORK)
        _move(folder, moves)
        _sync_names(folder, moves)
        (folder / UNFINISHED).unlink()
    except BaseException:
        _undo(folder)
        raise
    remove_empty_folders(folder, (source for source, _ in moves))


def _move(folder: Path, moves: Moves) -> None:
    for source, target in moves:
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / source).rename(folder / target)


def _undo(folder: Path) -> None:
    """Take back the moves that were noted and made. This too may be cut short, and run again."""
    if not os.path.lexists(folder / UNFINISHED):
        return
    try:
        moves = read_json(folder / UNFINISHED)["moves"]
        for source, target in reversed(moves):
            if not (is_inside(folder, source) and is_inside(folder, target)):
                raise DamagedFile(folder / UNFINISHED)
            if os.path.lexists(folder / target) and not os.path.lexists(folder / source):
                _move(folder, [(target, source)])
        remove_empty_folders(folder, (target for _, target in moves))
        (folder / UNFINISHED).unlink()
    except OSError as error:
        raise SentlabError(
            f"a change to {folder} was cut short, and cannot be undone now ({error.strerror}); "
            "run this again when you can write there"
        ) from None


def _sync_names(folder: Path, moves: Moves) -> None:
    """Sync the folders that moves have changed, so that they outlast a power cut."""
    for name in {above for move in moves for file in move for above in Path(file).parents}:
        if (folder / name).is_dir():
            sync(folder / name)


def _moved_in_a_twin(folder: Path, moves: Moves) -> bool:
    """Make the moves all at once, or change nothing and return False."""
    twin = folder.parent / f".{folder.name}{WORK}"
    shutil.rmtree(twin, ignore_errors=True)
    if folder.is_mount() or _someone_works_in(folder):
        return False
    with ExitStack() as stack:
        try:
            before = _make_twin(folder, twin, moves)
            stack.enter_context(folder_lock(twin))
            _exchange(twin, folder)
        except BaseException as error:
            shutil.rmtree(twin, ignore_errors=True)
            if isinstance(error, OSError):  # such as a disk without hard links, or a parent that is read-only
                return False
            raise
        sync(folder.parent)
        # `twin` is now the old folder. Another program may have saved a file there since it was linked.
        for name, identity in _identities(twin).items():
            if identity != before.get(name) and not (twin / name).is_dir():
                _move(folder, [(str(twin / name), name)])
        shutil.rmtree(twin, ignore_errors=True)
    return True


def _make_twin(folder: Path, twin: Path, moves: Moves) -> dict[str, object]:
    """Make `twin` what the folder will be after the moves, and return the identities of what the folder holds."""
    before = _identities(folder)
    inner = [folder / name for name in before if (folder / name).is_dir() and name != WORK]
    if any(path.name == WORK or not os.access(path, os.R_OK | os.W_OK) for path in inner):
        raise OSError("a folder is read-only, or another command is writing it")
    shutil.copytree(folder, twin, symlinks=True, copy_function=os.link)
    if _identities(twin) != before:
        raise OSError("the twin would have other owners, or lack a mounted disk")
    _move(twin, moves)
    remove_empty_folders(twin, (source for source, _ in moves))
    shutil.rmtree(twin / WORK)
    for above, _, _ in os.walk(twin):
        sync(Path(above))
    return before


def _someone_works_in(folder: Path) -> bool:
    """Say whether this is any program's current folder, or above it. An exchange would leave that program behind."""
    import psutil

    places = (process.info["cwd"] for process in psutil.process_iter(["cwd"]))
    return any(place and Path(place).is_relative_to(folder) for place in places)


def _identities(folder: Path) -> dict[str, object]:
    """Return what a twin must share with each thing in a folder."""
    found: dict[str, object] = {}
    for path in (folder, *folder.rglob("*")):
        name, status = path.relative_to(folder).as_posix(), path.lstat()
        if stat.S_ISDIR(status.st_mode):
            found[name] = status.st_dev, status.st_uid, status.st_gid, status.st_mode
        else:
            found[name] = path.readlink() if stat.S_ISLNK(status.st_mode) else status.st_ino
    return found


def _exchange(a: Path, b: Path) -> None:
    """Exchange two folders, which Python has no function for."""
    library, first, second = ctypes.CDLL(None, use_errno=True), os.fsencode(a), os.fsencode(b)
    if sys.platform == "darwin":
        failed = library.renamex_np(first, second, _EXCHANGE)
    else:
        failed = not hasattr(library, "renameat2") or library.renameat2(
            _FROM_HERE, first, _FROM_HERE, second, _EXCHANGE
        )
    if failed:
        raise OSError(ctypes.get_errno(), "the folders cannot be exchanged")
