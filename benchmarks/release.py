"""This checkout beside version 0.1.0, which is taken from git: how long commands take, and the training steps."""

import csv
import io
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import psutil

from benchmarks import ROOT
from benchmarks.race import ROUNDS
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import recipe_for

RELEASE = "2136c46"
_ROWS = 300
_TUNE = ["tune", "--corpus", "synthetic", "--model", "cnn-rand", "--set", "epochs=3"]
_STEPS = ["cnn-non-static sst2", "cnn-static mr", "rntn sst1", "mv-rnn sst1", "tree-lstm sst1", "cnn prediction"]
# It runs in either version, and times a round for each line that it reads.
_TIME_ROUNDS = """
import sys, time
from benchmarks.steps import CASES, one_core
with one_core():
    case = CASES[sys.argv[1]]()
    run_round = case.ours()
    for line in sys.stdin:
        started = time.perf_counter()
        run_round(int(line))
        print((time.perf_counter() - started) * case.scale / case.our_repeats, case.unit, flush=True)
"""
_ROWS_READ = 100_000
_TIME_READING = """
import sys, time, pathlib, chardet, openpyxl, pyarrow.parquet
if pathlib.Path(sys.path[1], "pipeline/user_files.py").exists():
    from pipeline.corpora.own import Wanted, read_labelled
else:
    from sentlab.pipeline.corpora.own.labelled import Wanted, read_labelled
started = time.perf_counter()
read_labelled(pathlib.Path(sys.argv[1]), Wanted())
print(time.perf_counter() - started)
"""


class Version:
    """A checkout, and a folder of its own to work in."""

    def __init__(self, code: Path, folder: Path) -> None:
        self.code, self.folder = code, folder
        folder.mkdir()

    def start(self, *arguments: str, **options: Any) -> psutil.Popen:
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        return psutil.Popen([sys.executable, *arguments], cwd=self.folder, env=environment, text=True, **options)

    def seconds(self, arguments: list[str]) -> float:
        started = time.perf_counter()
        if self.start(str(self.code / "cli.py"), *arguments).wait():
            raise RuntimeError(f"`sentlab {' '.join(arguments)}` failed in {self.code}")
        return time.perf_counter() - started

    def megabytes(self, arguments: list[str]) -> float:
        """Return the peak over a command and all that it starts, with shared pages counted once."""
        command, peak = self.start(str(self.code / "cli.py"), *arguments), 0
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_full_info().pss for p in (command, *command.children(recursive=True))))
            time.sleep(0.05)
        return peak / 1e6


def both_versions(scratch: Path) -> tuple[Version, Version]:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "release", filter="data")
    return Version(scratch / "release", scratch / "old"), Version(ROOT, scratch / "new")


def measure(only: str) -> Iterator[str]:
    with TemporaryDirectory() as name:
        scratch, runs = Path(name), count()
        versions = both_versions(scratch)
        questions = _write_questions(scratch / "questions.csv")

        def fit() -> list[str]:
            return ["fit", str(questions), "--model", "nbsvm", "--seeds", "1", "--out", f"fit-{next(runs)}"]

        yield f"Medians of {ROUNDS} alternating rounds, after one that fills the caches.\n"
        yield "| case | unit | 0.1.0 | now | ratio |\n|---|---|--:|--:|--:|"
        if only in "fit":
            yield _row(f"`fit` of nbsvm on {_ROWS} rows", "s", *_medians(versions, lambda v, _: v.seconds(fit())))
            yield _row("the same, peak of all its processes", "MB", *(version.megabytes(fit()) for version in versions))
        if only in "tune":
            yield _row("`tune` with nothing to train", "s", *_medians(versions, lambda v, _: v.seconds(_TUNE)))
        for file in _write_large_files(questions) if only in "reading" else ():
            yield _reading(file, versions)
        for case in (case for case in _STEPS if only in case):
            yield _steps(case, versions)


def _write_questions(path: Path) -> Path:
    recipe = recipe_for("trec")
    rows = recipe.read(list(map(locate, recipe.sources))).sentences[:_ROWS].to_pylist()
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *((r["text"], recipe.info.classes[r["label"]]) for r in rows)])
    return path


def _write_large_files(questions: Path) -> Iterator[Path]:
    frame = pd.read_csv(questions).sample(_ROWS_READ, replace=True, random_state=0).reset_index(names="id")
    frame["text"] += [f" {number}" for number in range(len(frame))]
    writers = {
        ".csv": partial(frame.to_csv, index=False),
        ".tsv": partial(frame.to_csv, index=False, sep="\t"),
        ".jsonl": partial(frame.to_json, orient="records", lines=True),
        ".parquet": frame.to_parquet,
        ".xlsx": partial(frame.to_excel, index=False),
    }
    for suffix, write in writers.items():
        write(path := questions.with_name(f"large{suffix}"))
        yield path


def _reading(file: Path, versions: tuple[Version, ...]) -> str:
    def time_one(version: Version, _: int) -> float:
        return float(version.start("-c", _TIME_READING, str(file), stdout=subprocess.PIPE).communicate()[0])

    return _row(f"reading {_ROWS_READ:,} rows of {file.suffix}", "s", *_medians(versions, time_one))


def _medians(versions: tuple[Version, ...], time_one: Callable[[Version, int], float]) -> list[float]:
    rounds = [[time_one(version, index) for version in versions] for index in (0, *range(ROUNDS))]
    return list(map(median, zip(*rounds[1:], strict=True)))


def _steps(case: str, versions: tuple[Version, ...]) -> str:
    pipes, units = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}, set()
    with ExitStack() as stack:
        timers = {
            version: stack.enter_context(version.start("-c", _TIME_ROUNDS, case, **pipes)) for version in versions
        }

        def time_one(version: Version, index: int) -> float:
            print(index, file=timers[version].stdin, flush=True)
            amount, unit = timers[version].stdout.readline().split()
            units.add(unit)
            return float(amount)

        medians = _medians(versions, time_one)
    return _row(case, units.pop(), *medians)


def _row(case: str, unit: str, old: float, new: float) -> str:
    return f"| {case} | {unit} | {old:.4g} | {new:.4g} | {old / new:.2f}x |"
