"""What the workspace's own MLflow keeps of rows that no results folder has any more. The runs and their scores stay."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from ..studies.stored.results import PAGE
from ..training.outcome import PREDICTIONS
from ..workspace import Workspace
from .experiment import KEY, NOTE


def unused_files(workspace: Workspace, keys: Collection[str]) -> list[Path]:
    """Return the reports and predictions of all runs but those with these keys."""
    if not workspace.own_database.exists():
        return []
    with closing(sqlite3.connect(workspace.own_database, timeout=60)) as database:
        runs = database.execute("SELECT run_uuid, value FROM tags WHERE key = ?", [KEY]).fetchall()
    unused = {run for run, key in runs if key not in keys}
    files = (file for name in (PAGE, PREDICTIONS) for file in workspace.state.glob(f"artifacts/*/*/artifacts/{name}"))
    return [file for file in files if file.parents[1].name in unused]


def forget_failures(workspace: Workspace) -> None:
    """Delete the reasons for which runs failed, since an error may quote a row."""
    if not workspace.own_database.exists():
        return
    with closing(sqlite3.connect(workspace.own_database, timeout=60, isolation_level=None)) as database:
        failed = "SELECT run_uuid FROM runs JOIN tags USING (run_uuid) WHERE status = 'FAILED' AND key = ?"
        if database.execute(f"DELETE FROM tags WHERE key = ? AND run_uuid IN ({failed})", [NOTE, KEY]).rowcount:
            database.execute("VACUUM")  # or the text stays in free pages
