"""What a workspace has run, and how much its store holds."""

from datetime import datetime

from sentlab.commands.terminal import plain_console
from sentlab.pipeline.report.text import new_table
from sentlab.pipeline.studies.stored.journal import JournalEntry, a_sweep_is_running, entries
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.user_folders.earlier import EARLIER, size_on_disk
from sentlab.pipeline.workspace import Workspace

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
    print(f"\nThe store holds {len(stored):,} trials in {size_on_disk([workspace.trial_store])}.")
    if kept := [
        path for path in {workspace.state.parent / study.results / EARLIER for study in studies} if path.exists()
    ]:
        print(f"Earlier copies of results take {size_on_disk(kept)}; `sentlab prune` clears them.")


def _counts(study: JournalEntry, stored: set[str], workspace: Workspace) -> tuple[int, int, int]:
    """Count the trials that are done, failed and left. A search's points count as trials."""
    points = sum(
        min(budget, len(list(workspace.state.glob(f"searches/{name}/*.json"))))
        for name, budget in study.budgets.items()
    )
    untried = 0 if study.trials else sum(study.budgets.values()) - points
    done, failed = stored.intersection(study.trials), (study.failures.keys() - stored)
    return points + len(done), len(failed), untried + len(set(study.trials) - done - failed)
