"""`status` and `prune`: what a workspace has run, and what its store could do without."""

import shutil
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.errors import SentlabError
from pipeline.report.terminal import new_table, plain_console
from pipeline.storage import LEFTOVERS
from pipeline.sweep.journal import Entry, a_sweep_is_running, entries
from pipeline.sweep.results import Results
from pipeline.sweep.store import TrialStore
from pipeline.workspace import Workspace

_STUDIES_SHOWN = 20


def print_status(workspace: Workspace) -> None:
    studies, stored = list(entries(workspace).values()), TrialStore(workspace.trial_store).ids()
    if not studies:
        return print(f"No study has been run in {workspace.root}; `sentlab demo` runs a small one.")
    table = new_table(
        started="left", grid="wrap", state="left", done="right", failed="right", left="right", results="wrap"
    )
    running = a_sweep_is_running(workspace) and not studies[-1].ended
    for study in studies[-_STUDIES_SHOWN:]:
        done, failed, left = _counts(study, stored, workspace)
        state = "running" if running and study is studies[-1] else "interrupted" if not study.ended else "finished"
        started = f"{datetime.fromtimestamp(study.started_at):%Y-%m-%d %H:%M}"
        table.add_row(
            started,
            study.grid,
            "failed" if study.ended and study.failures else state,
            *map(str, (done, failed, left)),
            study.results,
        )
    plain_console().print(table)
    for reason in list(studies[-1].failures.values())[:5]:
        print(f"failed: {reason}")
    print(f"\nThe store holds {len(stored):,} trials in {_size([workspace.trial_store])}.")


def _counts(study: Entry, stored: set[str], workspace: Workspace) -> tuple[int, int, int]:
    """A search's points count as trials."""
    points = sum(
        min(budget, len(list(workspace.state.glob(f"searches/{name}/*.json"))))
        for name, budget in study.budgets.items()
    )
    untried = 0 if study.trials else sum(study.budgets.values()) - points
    done, failed = stored.intersection(study.trials), (study.failures.keys() - stored)
    return points + len(done), len(failed), untried + len(set(study.trials) - done - failed)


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
            found += f", in {_size(unused + scraps)}"
            for path in (unused + scraps) * really:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    except Timeout:
        raise SentlabError("a sweep is using the trial store; prune when it has ended") from None
    print(f"Deleted {found}." if really else f"There are {found}. `sentlab prune --yes` deletes them.")


def _trials_in_use(workspace: Workspace) -> set[str]:
    """Those of every results folder in the workspace or written from it, and of each grid's last run if unfinished."""
    studies, home = list(entries(workspace).values()), workspace.state.parent
    inside = [path.parents[1] for depth in (1, 2, 3) for path in home.glob("*/" * depth + "trials/study.json")]
    folders = {*inside, *(home / study.results for study in studies)}
    used = {trial for f in folders if (f / "trials/study.json").exists() for trial in Results(f).study.trial_ids()}
    latest = {study.grid: study for study in studies}.values()
    return used.union(*(study.trials for study in latest if study.failures or not study.ended))


def _size(paths: list[Path]) -> str:
    files = (file for path in paths for file in (path, *path.rglob("*")))
    total = 0
    for file in files:
        try:
            total += file.stat().st_size
        except FileNotFoundError:  # a running sweep renames and deletes as we look
            continue
    return f"{total / 1e6:,.1f} MB"
