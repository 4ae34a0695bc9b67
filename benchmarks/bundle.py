"""The bundle of the model that `fit` makes of banking77, in a new environment, beside the usual ten lines."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import sentlab
from benchmarks import ROOT, recipes
from benchmarks.clients import CLIENTS, largest_requests, serving
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.corpus import TEST
from sentlab.pipeline.training.machine import one_core

_ROUNDS, _SECONDS, _SECONDS_BESIDE_A_LARGE_ONE = 3, 30, 8
_ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_ANSWER_ALL = """
import json, sys, time
from predict import predict
texts = json.load(sys.stdin)
predict("ready")
started = time.perf_counter()
labels = [answer.label for answer in predict(texts)]
seconds, status = time.perf_counter() - started, open("/proc/self/status").read()
print(json.dumps([labels, seconds, int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6]))
"""


def write_banking77(folder: Path) -> tuple[Path, Path]:
    recipe = recipe_for("banking77")
    corpus = recipe.read(list(map(locate, recipe.sources)))
    rows = pd.DataFrame({"text": corpus.sentences["text"], "label": np.array(corpus.info.classes)[corpus.targets]})
    rows.iloc[corpus.final_rows()].to_csv(folder / "train.csv", index=False)
    rows.iloc[corpus.rows(TEST)].to_csv(folder / "test.csv", index=False)
    return folder / "train.csv", folder / "test.csv"


def measure(fitted: Path | None) -> Iterator[str]:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        files = write_banking77(scratch)
        train, test = map(pd.read_csv, files)
        texts, fitted = test.text.tolist(), fitted or sentlab.fit(files[0], test=files[1], out=scratch / "fit").folder
        bundles = {"bundle": sentlab.bundle(fitted, scratch / "default")}
        bundles["bundle, `--float`"] = sentlab.bundle(fitted, scratch / "float", eight_bit=False)
        folder, python = bundles["bundle"].folder, str(scratch / "env/bin/python")
        subprocess.run([sys.executable, "-m", "venv", scratch / "env"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", "-r", folder / "requirements.txt"], check=True)
        yield f"The default bundle has {'8-bit' if bundles['bundle'].is_eight_bit else 'float'} weights.\n"
        yield "| | accuracy | texts a second, one thread | ratio | first answer, s | MB on disk | MB in memory |"
        yield "|---|--:|--:|--:|--:|--:|--:|"
        peer = recipes.frozen_encoder(train.text.tolist(), train.label.tolist())
        with one_core():
            started = time.perf_counter()
            right, usual = np.mean(peer(texts) == test.label), len(texts) / (time.perf_counter() - started)
        yield f"| sentence-transformers and scikit-learn | {100 * right:.1f} | {usual:.0f} | | | | |"
        right = np.mean([answer.label for answer in sentlab.load(fitted).predict(texts)] == test.label)
        first = _first_answer([sys.executable, ROOT / "cli.py", "predict", fitted])
        yield f"| `sentlab predict` | {100 * right:.1f} | | | {first:.2f} | | |"
        for title, made in bundles.items():
            options: dict = {"cwd": made.folder, "env": _ONE_THREAD, "text": True, "input": json.dumps(texts)}
            labels, seconds, memory = json.loads(subprocess.check_output([python, "-c", _ANSWER_ALL], **options))
            rate, first = len(texts) / seconds, _first_answer([python, made.folder / "predict.py"])
            disk = _megabytes(made.folder) + _megabytes(scratch / "env")
            cells = f"{100 * np.mean(labels == test.label):.1f} | {rate:.0f} | {rate / usual:.1f}x | {first:.2f}"
            yield f"| {title} | {cells} | {disk:.0f} | {memory:.0f} |"
        yield ""
        yield from _served("The bundle's server", [python, folder / "serve.py"], texts)
        yield from _served("`sentlab serve`", [sys.executable, ROOT / "cli.py", "serve", fitted], texts)


def _served(title: str, command: list, texts: list[str]) -> Iterator[str]:
    with serving(psutil.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True)) as server:
        first, warm = server.under_load(texts, 10), server.megabytes
        rest = server.under_load(texts, _SECONDS - 10)
        rate, errors = len(first.waits + rest.waits) / _SECONDS, first.errors + rest.errors
        memory = f"{warm:.0f} MB and then {server.megabytes:.0f}"
        yield f"{title}, {CLIENTS} clients: {rate:.0f} requests a second, {errors} errors, {memory}."
        for kind, body in largest_requests(texts).items():
            longest = max(server.under_load(texts, _SECONDS_BESIDE_A_LARGE_ONE, 2, body).waits)
            yield f"- Beside {kind}, the longest wait is {longest:.2f} s, with {server.megabytes:.0f} MB."


def _first_answer(command: list) -> float:
    def seconds() -> float:
        started = time.perf_counter()
        subprocess.run(command, input=b"Where is my card?\n", capture_output=True, check=True)
        return time.perf_counter() - started

    return median(seconds() for _ in range(_ROUNDS))


def _megabytes(folder: Path) -> float:
    return sum(512 * path.lstat().st_blocks for path in folder.rglob("*")) / 1e6
