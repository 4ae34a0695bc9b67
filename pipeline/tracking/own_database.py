"""The workspace's own MLflow database, which must survive being killed at birth and being moved."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..storage import atomic_file
from ..workspace import sqlite_uri

_ARTIFACTS = "/.sentlab/artifacts/"


def prepare_database(path: Path) -> None:
    if not path.exists():
        # A migration that is cut short leaves a database that MLflow can neither open nor repair.
        with atomic_file(path) as scratch:
            _create(scratch)
    # MLflow stores absolute paths, and has no call that changes them.
    places = {"old": _ARTIFACTS, "new": (path.parent / "artifacts").as_uri() + "/"}
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            rest = f"substr({column}, instr({column}, :old) + length(:old))"
            stale = f"instr({column}, :old) AND instr({column}, :new) != 1"
            database.execute(f"UPDATE {table} SET {column} = :new || {rest} WHERE {stale}", places)


def _create(path: Path) -> None:
    """Make an empty database. MLflow's migrations take seconds, so a copy of their result is kept in the cache."""
    import mlflow
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    from ..catalog.download import cache_folder

    empty = cache_folder() / f"mlflow-{mlflow.__version__}-empty.db"
    if empty.exists():
        shutil.copyfile(empty, path)
        return
    SqlAlchemyStore(sqlite_uri(path), (path.parent / "artifacts").as_uri()).engine.dispose()
    with suppress(OSError):  # the cache may be read-only
        empty.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(empty) as scratch:
            shutil.copyfile(path, scratch)
