"""The trial store: a folder per finished trial, named by its id. It is the truth; MLflow is a view of it."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...seals import discard, is_damaged, is_intact, remember, sealed_file
from ...storage import DamagedFile, Json, atomic_folder, file_sha256, read_json, write_files
from ...training.outcome import MODEL, RECORD, TABLES, Outcome


@dataclass(frozen=True)
class TrialStore:
    root: Path

    @cached_property
    def name(self) -> str:
        """The store's random name, which is made on first use.

        It tells this store's runs from a colleague's on a shared MLflow server, wherever the folder moves.
        """
        path = self.root / "store.json"
        with suppress(FileNotFoundError, DamagedFile):
            if not is_damaged(path):
                return read_json(path)["name"]
        remember(path, {"name": (name := uuid.uuid4().hex[:12])})
        return name

    def outcome(self, trial: str) -> Outcome:
        return Outcome(self.root / trial)

    def ids(self) -> set[str]:
        return {path.parent.name for path in self.root.glob(f"[!.]*/{RECORD}")}

    def has(self, trial: str) -> bool:
        """Return whether the store holds this trial whole, so that a damaged one is trained again.

        Of weights, only the size is checked; ask `has_weights` before reading them.
        """
        outcome = self.outcome(trial)
        if is_damaged(outcome.folder / RECORD):
            return False
        try:
            sizes = outcome.record["model_sizes"] if (outcome.folder / MODEL).exists() else {}
            whole = all((outcome.folder / name).stat().st_size == size for name, size in sizes.items())
            return whole and all(
                file_sha256(outcome.folder / name) == sha for name, sha in outcome.record["files"].items()
            )
        except (FileNotFoundError, DamagedFile, KeyError):
            return False

    def has_weights(self, trial: str) -> bool:
        """Return whether the store holds this trial with weights that match any checksums of them."""
        outcome = self.outcome(trial)
        if not (self.has(trial) and (outcome.folder / MODEL).exists()):
            return False
        checksums = outcome.record.get("model_files", {})
        return all(file_sha256(outcome.folder / name) == sha for name, sha in checksums.items())

    def add(self, trial: str, files: dict[str, bytes], provenance: Json) -> None:
        """Store a finished trial with its checksums. `files` are by relative path, as a worker sent them."""
        model = {name: content for name, content in files.items() if name.startswith(f"{MODEL}/")}
        checks = {
            "files": {name: hashlib.sha256(files[name]).hexdigest() for name in TABLES if name in files},
            "model_sizes": {name: len(content) for name, content in model.items()},
            "model_files": {name: hashlib.sha256(model[name]).hexdigest() for name in sorted(model)},
        }
        with atomic_folder(self.root / trial, durable=False) as scratch:
            write_files(scratch, {name: files[name] for name in files.keys() - {RECORD}})
            remember(scratch / RECORD, json.loads(files[RECORD]) | provenance | checks)

    def copy_from(self, other: "TrialStore", trials: Iterable[str]) -> None:
        """Copy those of the trials that this store lacks and the other has."""
        for trial in trials:
            if not self.has(trial) and other.has(trial):
                with atomic_folder(self.root / trial, durable=False) as scratch:
                    shutil.copytree(other.root / trial, scratch, dirs_exist_ok=True)

    def drop_weights(self, trial: str) -> None:
        shutil.rmtree(self.root / trial / MODEL, ignore_errors=True)

    def snapshot(self, trial: str) -> bytes | None:
        """Return the snapshot of an unfinished trial, or None if it is missing or damaged."""
        path = self._snapshot_path(trial)
        return path.read_bytes() if is_intact(path) else None

    def keep_snapshot(self, trial: str, snapshot: bytes) -> None:
        with sealed_file(self._snapshot_path(trial)) as scratch:
            scratch.write_bytes(snapshot)

    def drop_snapshot(self, trial: str) -> None:
        discard(self._snapshot_path(trial))

    @property
    def snapshots(self) -> Path:
        return self.root / "unfinished"

    def _snapshot_path(self, trial: str) -> Path:
        return self.snapshots / f"{trial}.safetensors"
