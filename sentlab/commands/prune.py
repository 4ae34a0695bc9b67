"""Delete the stored trials and DataFrames that no results folder uses, and the cache of encoded texts."""

import os
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from sentlab.api.fitted_folder import FIT, files_read
from sentlab.commands.status import size_on_disk
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.plurals import counted
from sentlab.pipeline.storage import LEFTOVERS
from sentlab.pipeline.studies.journal import entries
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.user_folders.writing import EARLIER
from sentlab.pipeline.workspace import Workspace


def prune(workspace: Workspace, really: bool) -> None:
    try:
        with FileLock(workspace.sweep_lock, blocking=False):
            studies = _results_folders(workspace)
            store, used = TrialStore(workspace.trial_store), _trials_in_use(workspace, studies)
            unused = [store.outcome(trial).folder for trial in store.ids() - used]
            frames, encoded = _unused_frames(workspace, studies), list(workspace.encoded.glob("*"))
            scraps = [
                *store.root.glob(LEFTOVERS),
                *(path for path in store.snapshots.glob("*") if path.stem not in used),
            ]
            doomed = unused + frames + encoded + scraps
            found = f"{len(unused):,} trials and {counted(len(frames), 'DataFrame')} that no results folder uses, "
            found += f"{size_on_disk(encoded)} of encoded texts and {len(scraps)} leftovers, in {size_on_disk(doomed)}"
            if really:
                for path in doomed:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
    except Timeout:
        raise SentlabError("a study is using the trial store; prune when it has ended") from None
    print(f"Deleted {found}." if really else f"There are {found}. `sentlab prune --yes` deletes them.")
    for folder in sorted({study.folder.parent for study in studies if study.folder.parent.name == EARLIER}):
        size = size_on_disk([folder])
        print(f"{os.path.relpath(folder)} keeps {size} of earlier results; delete any that you no longer need.")


def _results_folders(workspace: Workspace) -> list[Results]:
    """Return each results folder in the workspace or written from it, and the earlier copies that they keep."""
    home = workspace.state.parent
    inside = [path.parents[1] for depth in range(4) for path in home.glob("*/" * depth + "trials/study.json")]
    folders = {*inside, *(home / study.results for study in entries(workspace).values())}
    current = list(map(Results, folders))
    earlier = [Results(copy) for folder in folders for copy in folder.glob(f"{EARLIER}/*")]
    return [results for results in current + earlier if results.has_trials]


def _trials_in_use(workspace: Workspace, studies: list[Results]) -> set[str]:
    """Return the trials of these results folders, and of last runs that did not finish."""
    used = {trial for results in studies for trial in results.study.trial_ids()}
    latest = {study.grid: study for study in entries(workspace).values()}.values()
    return used.union(*(study.trials for study in latest if study.failures or not study.ended))


def _unused_frames(workspace: Workspace, studies: list[Results]) -> list[Path]:
    """Return the saved DataFrames that none of these fits read. Each lies in a folder named by its hash."""
    fitted = [files_read(results) for results in studies if (results.folder / FIT).exists()]
    used = {path.parent.name for files in fitted for path in (files.path, files.dev, files.test) if path}
    return [folder for folder in workspace.state.glob("frames/*") if folder.name not in used]
