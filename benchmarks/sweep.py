"""What Ray, the trial store and MLflow add to the trials themselves, and how long a command takes to answer."""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from benchmarks import ROOT
from benchmarks.jobs import data_of, jobs_for
from benchmarks.race import ROUNDS, alone
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.plan import Job
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.training.outcome import Outcome
from sentlab.pipeline.training.trial import run_trial

TRIALS = 200
_CORPUS, _MODEL = "synthetic", "cnn-rand"
# About a second each.
_SETTINGS = ["epochs=3"]


def measure() -> Iterator[str]:
    jobs = jobs_for(Overrides(corpora=[_CORPUS], models=[_MODEL], seeds=TRIALS, assignments=_SETTINGS))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        bare = list(pool.map(_run, jobs))
    with TemporaryDirectory() as folder:
        tune = ["tune", "--corpus", _CORPUS, "--model", _MODEL, *(f"--set={text}" for text in _SETTINGS)]
        whole = _command(folder, *tune, "--seeds", str(TRIALS), "--out", "results")
        swept = [outcome.record for outcome in Results(Path(folder, "results")).outcomes.values()]
        yield f"| {TRIALS} trials of {fmean(record['seconds'] for record in bare):.2f} s | seconds | ratio |"
        yield "|---|--:|--:|"
        yield f"| bare processes, first start to last end | {_span(bare):.1f} | |"
        yield f"| `sentlab tune`, the same | {_span(swept):.1f} | {_span(swept) / _span(bare):.3f} |"
        yield f"| the whole command | {whole:.1f} | |"

        yield f"\n`sentlab --help`: {median(_command(folder, '--help') for _ in range(ROUNDS)):.2f} s."

    yield "\n| trial on sst1 | peak MB |\n|---|--:|"
    models = ["binb", "cnn-multichannel", "rntn"]
    jobs = jobs_for(Overrides(corpora=["sst1"], models=models, seeds=1, assignments=["epochs=2"]))
    for model, job in zip(models, jobs, strict=True):
        yield f"| {model} | {alone(_run, job).peak_megabytes:.0f} |"


def _run(job: Job) -> Json:
    with TemporaryDirectory() as out:
        dataset, vectors = data_of(job)
        list(run_trial(job.spec, dataset, vectors, Path(out), job.keep_model))
        return Outcome(Path(out)).record


def _span(records: list[Json]) -> float:
    return max(r["started_at"] + r["seconds"] for r in records) - min(r["started_at"] for r in records)


def _command(folder: str, *arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, ROOT / "cli.py", *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started
