"""Delete the stored trials that no results folder uses."""

import shutil

from filelock import FileLock, Timeout

from sentlab.commands.status import size_on_disk
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.storage import LEFTOVERS
from sentlab.pipeline.studies.journal import entries
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.workspace import Workspace


def prune(workspace: Workspace, really: bool) -> None:
    try:
        with FileLock(workspace.sweep_lock, blocking=False):
            store, used = TrialStore(workspace.trial_store), _trials_in_use(workspace)
            unused = [store.outcome(trial).folder for trial in store.ids() - used]
            scraps = [
                *store.root.glob(LEFTOVERS),
                *(path for path in store.snapshots.glob("*") if path.stem not in used),
            ]
            found = f"{len(unused):,} trials that no results folder uses, and {len(scraps)} leftovers"
            found += f", in {size_on_disk(unused + scraps)}"
            if really:
                for path in unused + scraps:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
    except Timeout:
        raise SentlabError("a sweep is using the trial store; prune when it has ended") from None
    print(f"Deleted {found}." if really else f"There are {found}. `sentlab prune --yes` deletes them.")


def _trials_in_use(workspace: Workspace) -> set[str]:
    """Return the trials of each results folder in the workspace or written from it, and of unfinished last runs."""
    studies, home = list(entries(workspace).values()), workspace.state.parent
    inside = [path.parents[1] for depth in (1, 2, 3) for path in home.glob("*/" * depth + "trials/study.json")]
    folders = {*inside, *(home / study.results for study in studies)}
    used = {trial for f in folders if (f / "trials/study.json").exists() for trial in Results(f).study.trial_ids()}
    latest = {study.grid: study for study in studies}.values()
    return used.union(*(study.trials for study in latest if study.failures or not study.ended))
