"""`sentlab serve` under load."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

from benchmarks import ROOT
from benchmarks.bundle import write_banking77
from benchmarks.clients import CLIENTS, largest_requests, serving

_SECONDS, _SECONDS_BESIDE_A_LARGE_ONE = 60, 5
_MODELS = {"nbsvm": [], "cnn-rand": ["--set", "epochs=2"]}
_SENTLAB = [sys.executable, str(ROOT / "cli.py")]


def measure() -> Iterator[str]:
    yield f"{CLIENTS} clients, each sending one text of banking77 at a time, for {_SECONDS} s.\n"
    yield "| model | requests a second | errors | MB, early and last | longest wait beside a large one, s |"
    yield "|---|--:|--:|--:|--:|"
    with TemporaryDirectory() as scratch:
        train, test = write_banking77(Path(scratch))
        texts = pd.read_csv(test).text.tolist()
        for model, options in _MODELS.items():
            fit = ["fit", str(train), "--test", str(test), "--model", model, "--seeds", "1", "--out", model, *options]
            subprocess.run([*_SENTLAB, *fit], cwd=scratch, check=True, capture_output=True)
            serve = [*_SENTLAB, "serve", model, "--port", "0"]
            with serving(psutil.Popen(serve, cwd=scratch, stdout=subprocess.PIPE, text=True)) as server:
                first, warm = server.under_load(texts, 10), server.megabytes
                rest, last = server.under_load(texts, _SECONDS - 10), server.megabytes
                large = largest_requests(texts).values()
                waits = [max(server.under_load(texts, _SECONDS_BESIDE_A_LARGE_ONE, 2, body).waits) for body in large]
            rate, errors = len(first.waits + rest.waits) / _SECONDS, first.errors + rest.errors
            yield f"| {model} | {rate:,.0f} | {errors} | {warm:.0f}, {last:.0f} | {max(waits):.2f} |"
