"""The workspace's own MLflow database, which must survive being killed at birth and being moved."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sentlab.pipeline.storage import atomic_file

_ARTIFACTS = "/.sentlab/artifacts/"


def prepare_database(path: Path, client_class: Any) -> None:
    if not path.exists():
        # A migration that is cut short leaves a database that MLflow can neither open nor repair.
        with atomic_file(path) as scratch:
            client_class(f"sqlite:///{scratch}").search_experiments()
    # MLflow stores absolute paths, and has no call that changes them.
    places = {"old": _ARTIFACTS, "new": (path.parent / "artifacts").as_uri() + "/"}
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            rest = f"substr({column}, instr({column}, :old) + length(:old))"
            stale = f"instr({column}, :old) AND instr({column}, :new) != 1"
            database.execute(f"UPDATE {table} SET {column} = :new || {rest} WHERE {stale}", places)
