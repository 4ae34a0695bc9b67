"""Run sentlab's commands as a user does, and measure them."""

import json
import os
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import pandas as pd

from benchmarks import ROOT
from benchmarks.fitting.samples import SAMPLES
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import Json

COST = ("Seconds", "CPU seconds", "Peak MB")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # with those of its children
    megabytes: float

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.megabytes:,.0f}"]

    def ratios_to(self, other: "Cost") -> list[str]:
        return [f"{mine / its:.2f}" for mine, its in zip(self, other, strict=True)]


class Fitted(NamedTuple):
    model: Path
    cost: Cost
    printed: str

    @property
    def expected(self) -> str:
        """The score that `fit` promised, with its metric."""
        found = json.loads(self.printed)
        return f"{percent(found['expected']['mean'])} {found['metric']}"

    @property
    def encoders(self) -> list[str]:
        settings = [json.loads(path.read_text())["settings"] for path in sorted(self.model.rglob("model.json"))]
        named = (found.get(key) for found in settings for key in ("encoder", "second_encoder"))
        return list(dict.fromkeys(name for name in named if name and name != "none"))

    @property
    def encoder_names(self) -> str:
        return ", ".join(name.rpartition("/")[2] for name in self.encoders) or "none"


@dataclass
class Bench:
    folder: Path
    only: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    checkout: Path = ROOT  # whose commands are run
    fitted: dict[str, Fitted] = field(default_factory=dict, init=False)

    def chosen(self, usual: Collection[str], extras: Collection[str] = ()) -> list[str]:
        """Return the files to run. The extras are slow, so they run only when they are named."""
        return [name for name in (*usual, *extras) if name in self.only] if self.only else list(usual)

    def write(self, rows: pd.DataFrame) -> Path:
        rows.to_csv(path := self._new_folder() / "rows.csv", index=False)
        return path

    def fit(self, *arguments: str | Path) -> Fitted:
        out = self._new_folder() / "out"
        # Ray's workers outlive their parent, so their time would not be counted.
        usual = ("--out", str(out), "--workers", "0", *self.flags)
        as_json = ["--json"] if self.checkout == ROOT else []  # an older `fit` lacks the flag
        printed, cost = self.run(self.checkout / "cli.py", "fit", *usual, *as_json, *arguments)
        return Fitted(out / "model", cost, printed)

    def fit_sample(self, name: str) -> Fitted:
        """Fit a sample with its test rows, once for all the parts that need its model."""
        if name not in self.fitted:
            train, test = SAMPLES[name]()
            self.fitted[name] = self.fit(self.write(train), "--test", self.write(test))
        return self.fitted[name]

    def predict(self, fitted: Fitted, rows: pd.DataFrame) -> list[Json]:
        return self.timed_predict(fitted, rows)[0]

    def timed_predict(self, fitted: Fitted, rows: pd.DataFrame) -> tuple[list[Json], Cost]:
        file = self.write(rows.drop(columns="label"))
        printed, cost = self.run(self.checkout / "cli.py", "predict", fitted.model, file, "--json")
        return [json.loads(line) for line in printed.split("\n") if line], cost

    def run(self, *arguments: str | Path, python: str | Path = sys.executable) -> tuple[str, Cost]:
        """Run Python with these arguments, outside any workspace. Return its stdout, and what it cost."""
        record, variables = self.folder / "cost.json", os.environ | {"PYTHONPATH": str(self.checkout)}
        variables.pop("MLFLOW_TRACKING_URI", None)
        command = [sys.executable, "-I", Path(__file__).with_name("timer.py"), record, python, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise SentlabError(f"{' '.join(map(str, arguments))} failed:\n{done.stderr[-2000:]}")
        return done.stdout, Cost(*json.loads(record.read_text()))

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))


def heading(*columns: str) -> str:
    return f"{row(*columns)}\n|---{'|--:' * (len(columns) - 1)}|"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def percent(share: float) -> str:
    return f"{100 * share:.1f}"
