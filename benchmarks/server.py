"""`sentlab serve` beside version 0.1.0's, on models that the older one trained."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.bundle import write_banking77
from benchmarks.clients import CLIENTS, largest_requests, serving
from benchmarks.release import both_versions

_SECONDS, _SECONDS_BESIDE_A_LARGE_ONE = 60, 5
_MODELS = {"nbsvm": [], "cnn-rand": ["--set", "epochs=2"]}


def measure() -> Iterator[str]:
    yield f"{CLIENTS} clients, each sending one text of banking77 at a time, for {_SECONDS} s.\n"
    yield "| model | version | requests a second | errors | MB, early and last | longest wait beside a large one, s |"
    yield "|---|---|--:|--:|--:|--:|"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        versions, (train, test) = both_versions(scratch), write_banking77(scratch)
        texts = pd.read_csv(test).text.tolist()
        for model, options in _MODELS.items():
            out, rates = scratch / model, []
            versions[0].seconds(
                ["fit", str(train), "--test", str(test), "--model", model, "--seeds", "1", "--out", str(out), *options]
            )
            for title, version in zip(("0.1.0", "now"), versions, strict=True):
                arguments = (str(version.code / "cli.py"), "serve", str(out / "model"), "--port", "0")
                with serving(version.start(*arguments, stdout=subprocess.PIPE)) as server:
                    first, warm = server.under_load(texts, 10), server.megabytes
                    rest, last = server.under_load(texts, _SECONDS - 10), server.megabytes
                    large = largest_requests(texts).values()
                    waits = [
                        max(server.under_load(texts, _SECONDS_BESIDE_A_LARGE_ONE, 2, body).waits) for body in large
                    ]
                rates.append(len(first.waits + rest.waits) / _SECONDS)
                rate = f"{rates[-1]:,.0f}" + (f" ({rates[1] / rates[0]:.1f}x)" if rates[1:] else "")
                errors = first.errors + rest.errors
                yield f"| {model} | {title} | {rate} | {errors} | {warm:.0f}, {last:.0f} | {max(waits):.2f} |"
