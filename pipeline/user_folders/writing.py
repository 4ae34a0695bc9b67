"""Write a user's folder: build the result in a draft, record its files, and put it in place all at once.

Only sentlab's own files are replaced. One that has changed since it was written is kept, in an earlier copy.
"""

import glob
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..messages import SentlabError
from ..storage import LEFTOVERS, file_sha256, give_usual_modes, sync_all, with_plain_disk_errors
from .earlier import EARLIER, keep_beside, next_copy, size_on_disk
from .locks import file_lock, is_still_at
from .manifest import MANIFEST, MODEL, Checksums, Layout, checksums_of, in_the_way, own_files, recorded, write_manifest
from .moving import UNFINISHED, WORK, holding, move_all, settle
from .privacy import GITIGNORE, barred_from, hide_from_git, narrow

log = logging.getLogger(__name__)

_NEW, _OLD, _LOCK = f"{WORK}/new", f"{WORK}/old", f"{WORK}/lock"
# A folder with only these counts as empty: they are a trial store, kept copies, and what disks and the Finder add.
_NOBODYS = (
    ".sentlab",
    EARLIER,
    LEFTOVERS,
    GITIGNORE,
    "lost+found",
    ".DS_Store",
    ".Trashes",
    ".fseventsd",
    ".Spotlight-V100",
)


@dataclass
class Draft:
    """A result that is being built in `folder`. With `keep_earlier`, all that it replaces is kept."""

    folder: Path
    keep_earlier: bool


def check_folder(folder: Path, layout: Layout) -> None:
    """Refuse a folder that cannot be written without harm to a user's files. Call this before any slow work."""
    nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise SentlabError(f"{nearest} is a file; name a new or empty folder")
    if not os.access(nearest, os.W_OK):
        raise SentlabError(f"you may not write in {nearest}; name another folder")
    with holding(folder):
        if layout.starts_manifest:
            _refuse_a_strangers(folder, layout)
        if layout.model:
            _refuse_a_strangers(folder / MODEL, layout.model)
        _refuse_files_in_the_way(folder, own_files(folder, layout), layout.patterns())


def _refuse_a_strangers(folder: Path, layout: Layout) -> None:
    others = sorted(path.name for path in folder.glob("*") if not any(map(path.match, _NOBODYS)))
    if others and not recorded(folder, layout):
        raise SentlabError(
            f"{folder} holds something other than {layout.holds}, such as {others[0]}; name a new or empty folder"
        )


def _refuse_files_in_the_way(folder: Path, own: Checksums, patterns: list[str]) -> None:
    # No copy is ever kept at this name, but the folder above it must be a plain one.
    for path in in_the_way(folder, own, [*patterns, f"{EARLIER}/{WORK}"]):
        raise SentlabError(f"{path} is in the way, and sentlab did not write it; move it, or name another folder")


@contextmanager
def rewriting(folder: Path, layout: Layout, keep_earlier: bool = False) -> Iterator[Draft]:
    """Yield an empty draft. If the block ends well, its files replace sentlab's own in `folder`; if not, none does."""
    check_folder(folder, layout)
    place = folder.resolve()
    with with_plain_disk_errors(folder), _as_the_only_writer(place):
        check_folder(folder, layout)  # again, since it may have had to wait for another writer
        draft = Draft(place / _NEW, keep_earlier)
        draft.folder.mkdir()
        hide_from_git(place / WORK)
        if not layout.starts_manifest:  # what amends a folder is as private as what it holds
            narrow(draft.folder, barred_from([place / layout.marker]))
        yield draft
        with holding(place, shared=False):
            kept, copy = _put_in_place(draft, place, layout)
    if kept:
        what = "what it held before is" if draft.keep_earlier else f"files that may be edited, such as {kept[0]}, are"
        shown = copy if folder.is_absolute() else os.path.relpath(copy)
        size = f"Earlier copies take {size_on_disk([copy.parent])}; `sentlab prune` clears them"
        log.warning("%s was written anew; %s kept in %s. %s", folder, what, shown, size)


@contextmanager
def _as_the_only_writer(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    with file_lock(folder / _LOCK, f"another command is writing {folder}; waiting for it to end") as lock:
        settle(folder)
        _clear_work(folder)
        try:
            yield
        finally:
            # After an exchange of folders, any work there is the next writer's.
            if is_still_at(lock, folder / _LOCK) and not (folder / UNFINISHED).exists():
                with suppress(OSError):
                    _clear_work(folder)
                    (folder / _LOCK).unlink()
                    (folder / WORK).rmdir()
                    if is_new:
                        folder.rmdir()  # which fails unless nothing came of it


def _clear_work(folder: Path) -> None:
    for path in set((folder / WORK).iterdir()) - {folder / _LOCK}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _put_in_place(draft: Draft, folder: Path, layout: Layout) -> tuple[list[str], Path]:
    """Move the old files out and the new ones in. Return the old ones that were kept, and where."""
    old, new = own_files(folder, layout), _record(draft.folder, folder, layout)
    _refuse_files_in_the_way(folder, old, [*layout.patterns(), *map(glob.escape, new)])
    found = {name: file_sha256(folder / name) for name in old}
    if draft.keep_earlier:
        kept = [] if found == new else sorted(old)
    else:
        edited = (name for name in old if name != MANIFEST and found[name] not in (old[name], new.get(name)))
        kept = sorted(edited) if MANIFEST in new else []
    sync_all(draft.folder)
    if layout.quoting and layout.starts_manifest:
        hide_from_git(folder, [f"/{name}" for name in layout.quoting])
    targets, copy = dict.fromkeys(old, _OLD), next_copy(folder / EARLIER)
    if not layout.is_shipped:
        targets |= dict.fromkeys(kept, copy.relative_to(folder).as_posix())
    elif kept:
        copy = keep_beside(folder, kept)
    # Every old file leaves before a new one comes, so that even other programs never find some of each.
    move_all(folder, [(name, f"{targets[name]}/{name}") for name in old] + [(f"{_NEW}/{name}", name) for name in new])
    return kept, copy


def _record(draft: Path, folder: Path, layout: Layout) -> Checksums:
    """Give a draft its manifests and modes, and return the checksums of all its files."""
    give_usual_modes(draft)
    new = checksums_of(draft)
    inner = {name: new[name] for name in new if layout.model and name.startswith(f"{MODEL}/")}
    if layout.model:
        write_manifest(draft / MODEL, layout.model, {name.partition("/")[2]: inner[name] for name in inner})
    if layout.starts_manifest or (folder / MANIFEST).exists():
        left = {name: checksum for name, checksum in recorded(folder, layout).items() if not layout.replaces(name)}
        write_manifest(draft, layout, left | {name: new[name] for name in new.keys() - inner.keys()})
    manifests = [name for name in (MANIFEST, f"{MODEL}/{MANIFEST}") if (draft / name).exists()]
    return new | {name: file_sha256(draft / name) for name in manifests}
