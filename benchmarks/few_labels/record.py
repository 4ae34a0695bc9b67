"""Finished runs, kept as JSON Lines so that slow peers need run only once."""

import json
from pathlib import Path

from benchmarks.few_labels.systems import Run
from sentlab.pipeline.storage import Json


class Record:
    """The last line of a run is the one that counts. Several processes may add to one file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[Run, Json]:
        lines = map(json.loads, self.path.read_text().splitlines() if self.path.exists() else ())
        return {Run(*(line[key] for key in Run._fields)): line for line in lines}

    def add(self, line: Json) -> None:
        with self.path.open("a") as file:
            file.write(json.dumps(line) + "\n")
