"""The trial store: a folder per finished trial, named by its id. It is the truth; MLflow is a view of it."""

import hashlib
import json
import shutil
import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pipeline.storage import Json, atomic_folder, file_sha256, read_json, write_json
from pipeline.training.outcome import MODEL, RECORD, TABLES, Outcome


@dataclass(frozen=True)
class TrialStore:
    root: Path

    @cached_property
    def name(self) -> str:
        """Tells this store's runs from a colleague's on a shared MLflow server, wherever the folder moves."""
        path = self.root / "store.json"
        if not path.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            write_json(path, {"name": uuid.uuid4().hex[:12]})
        return read_json(path)["name"]

    def outcome(self, trial: str) -> Outcome:
        return Outcome(self.root / trial)

    def has(self, trial: str) -> bool:
        """False for a damaged trial too, so that it is trained again."""
        outcome = self.outcome(trial)
        try:
            return all(file_sha256(outcome.folder / name) == sha for name, sha in outcome.record["files"].items())
        except (FileNotFoundError, ValueError, KeyError):
            return False

    def add(self, trial: str, files: dict[str, bytes], provenance: Json) -> None:
        """`files` are by relative path, as a worker sent them."""
        checksums = {name: hashlib.sha256(files[name]).hexdigest() for name in TABLES if name in files}
        with atomic_folder(self.root / trial) as scratch:
            for name, content in files.items():
                (scratch / name).parent.mkdir(exist_ok=True)
                (scratch / name).write_bytes(content)
            write_json(scratch / RECORD, {**json.loads(files[RECORD]), **provenance, "files": checksums})

    def drop_weights(self, trial: str) -> None:
        shutil.rmtree(self.root / trial / MODEL, ignore_errors=True)
