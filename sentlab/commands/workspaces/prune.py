"""Delete earlier copies, and all that is stored for results that are gone, so that removed rows are gone too."""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sentlab.pipeline.fitting.folder import FIT, files_read
from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.saved_models.folder import SAVED_MODEL
from sentlab.pipeline.storage import LEFTOVERS, DamagedFile, read_json
from sentlab.pipeline.studies.stored.journal import entries, forget_reasons
from sentlab.pipeline.studies.stored.layouts import RESULTS
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.tracking.arm_runs import report_key
from sentlab.pipeline.tracking.clearing import forget_failures, unused_files
from sentlab.pipeline.user_folders.earlier import EARLIER, beside, copies_in, size_on_disk
from sentlab.pipeline.user_folders.manifest import MANIFEST, MODEL, listed_in, remove_empty_folders
from sentlab.pipeline.user_folders.privacy import GITIGNORE
from sentlab.pipeline.workspace import Workspace

_DEEPEST = 3  # of the folders in a workspace that are looked at


def prune(folder: Path, really: bool) -> None:
    """Prune the workspace that a folder is in. Outside one, prune the folder and the results directly in it."""
    if not folder.is_dir():
        raise SentlabError(f"there is no folder {folder}; name a workspace, a results folder or a saved model")
    workspace = Workspace.find(folder.resolve())
    folders = _folders_in(workspace.state.parent, _DEEPEST if workspace.exists else 1)
    nested = [Workspace(inner) for inner in folders[1:] if Results(inner).has_trials]
    stores = [store for store in (workspace, *nested) if store.state.is_dir()]
    with ExitStack() as locks:
        try:
            for store in stores:
                for lock in (store.sweep_lock, store.prepared.with_suffix(".lock")):
                    locks.enter_context(FileLock(lock, blocking=False))
        except Timeout:
            raise SentlabError("a study is using the trial store; prune when it has ended") from None
        trials, frames, caches, places = [], [], [], _places_of_copies(folders)
        for store in stores:
            studies = _results_folders(store)
            used = _trials_in_use(store, studies)
            trials += [store.trial_store / trial for trial in TrialStore(store.trial_store).ids() - used]
            frames += _unused_frames(store, studies)
            caches += _unused_data(store, studies) + _scraps(store, used)
            caches += unused_files(store, used | {report_key(results.study) for results in studies})
            places |= _places_of_copies([results.folder for results in studies])
        copies = {copy: files for place in sorted(places) for copy in copies_in(place) if (files := _own_files(copy))}
        doomed = [*trials, *frames, *caches, *(copy / name for copy in copies for name in copies[copy])]
        found = f"{len(trials):,} trials and {counted(len(frames), 'DataFrame')} that no results folder uses, "
        found += f"{size_on_disk(caches)} of caches and leftovers, and {len(copies)} earlier "
        found += f"{'copy' if len(copies) == 1 else 'copies'}, in {size_on_disk(doomed)}"
        for place in sorted({copy.parent for copy in copies}):
            print(
                f"{os.path.relpath(place)} {'kept' if really else 'keeps'} {size_on_disk([place])} of earlier copies."
            )
        if really:
            _delete(doomed, copies, stores)
    print(f"Deleted {found}." if really else f"There are {found}. With --yes, `sentlab prune` deletes them.")


def _delete(doomed: list[Path], copies: dict[Path, set[str]], stores: list[Workspace]) -> None:
    for path in doomed:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for copy, names in copies.items():
        remove_empty_folders(copy.parent, (f"{copy.name}/{name}" for name in names))
        if {path.name for path in copy.parent.iterdir()} <= {GITIGNORE}:
            shutil.rmtree(copy.parent)
    for store in stores:
        forget_reasons(store)
        forget_failures(store)


def _folders_in(top: Path, deepest: int) -> list[Path]:
    """Return a folder and those under it, but for hidden ones, links, earlier copies and other workspaces."""
    inner = (path for path in top.glob("[!.]*/") if deepest and not path.is_symlink() and os.access(path, os.X_OK))
    ours = (path for path in inner if path.name != EARLIER and not Workspace(path).exists)
    return [top, *(found for path in ours for found in _folders_in(path, deepest - 1))]


def _results_folders(workspace: Workspace) -> list[Results]:
    """Return each results folder in the workspace, or written from it."""
    home = workspace.state.parent
    inside = [
        path.parents[1] for depth in range(_DEEPEST + 1) for path in home.glob("*/" * depth + "trials/study.json")
    ]
    folders = {*inside, *(home / study.results for study in entries(workspace).values())}
    current = (path for path in folders if not _is_a_copy(path) and not path.is_relative_to(workspace.state))
    return [results for results in map(Results, current) if results.has_trials]


def _is_a_copy(folder: Path) -> bool:
    return folder.parent.name == EARLIER and folder.name.isdecimal()


def _places_of_copies(folders: list[Path]) -> set[Path]:
    """Return where these folders, and models inside them, keep earlier copies, if sentlab wrote them."""
    every = (place.resolve() for folder in folders for place in (folder, folder / MODEL))
    ours = [folder for folder in every if (folder / MANIFEST).is_file()]
    orphans = (folder for folder in folders if folder.suffix == f".{EARLIER}")
    besides = filter(_ignores_all, (*map(beside, ours), *map(Path.resolve, orphans)))
    return {*(folder / EARLIER for folder in ours), *besides}


def _ignores_all(place: Path) -> bool:
    return (place / GITIGNORE).is_file() and b"*" in (place / GITIGNORE).read_bytes().splitlines()


def _own_files(copy: Path) -> set[str]:
    """Return the files of an earlier copy, without any that a user has put there."""
    models = [f"{prefix}{name}" for prefix in ("", f"{MODEL}/") for name in SAVED_MODEL.patterns()]
    # Only models and bundles are kept beside their folders, so a report there is a user's.
    results = RESULTS.patterns() if copy.parent.name == EARLIER else []
    named = (path for pattern in (*results, *models) for path in copy.glob(pattern))
    listed = listed_in(copy) | {f"{MODEL}/{name}" for name in listed_in(copy / MODEL)}
    return listed | {path.relative_to(copy).as_posix() for path in named if path.is_file()}


def _trials_in_use(workspace: Workspace, studies: list[Results]) -> set[str]:
    """Return the trials of these results folders, and of last runs that did not finish."""
    used = {trial for results in studies for trial in results.study.trial_ids()}
    latest = {study.grid: study for study in entries(workspace).values()}.values()
    return used.union(*(study.trials for study in latest if study.failures or not study.ended))


def _unused_frames(workspace: Workspace, studies: list[Results]) -> list[Path]:
    """Return the saved DataFrames that none of these fits read. Each lies in a folder named by its hash."""
    fitted = [files_read(results) for results in studies if (results.folder / FIT).exists()]
    used = {path.parent.name for files in fitted for path in files.paths.values()}
    return [folder for folder in workspace.state.glob("frames/*") if folder.name not in used]


def _unused_data(workspace: Workspace, studies: list[Results]) -> list[Path]:
    """Return all prepared data but that of published corpora, and of those that these studies read."""
    hashes, kept = {corpus["hash"] for results in studies for corpus in results.study.corpora.values()}, []
    for path in workspace.prepared.glob("corpora/[!.]*/corpus.json"):
        with suppress(DamagedFile):
            if (about := read_json(path))["hash"] in hashes or not about["info"].get("own"):
                kept.append(path.parent.name)
    # The names of a corpus's vectors and trees start with its own.
    return [path for path in workspace.prepared.glob("*/*") if not path.name.startswith(tuple(kept))]


def _scraps(workspace: Workspace, used: set[str]) -> list[Path]:
    snapshots = (path for path in TrialStore(workspace.trial_store).snapshots.glob("*") if path.stem not in used)
    others = (path for folder in (workspace.encoded, workspace.state / "arms-on-request") for path in folder.glob("*"))
    return [*workspace.trial_store.glob(LEFTOVERS), *snapshots, *others]
