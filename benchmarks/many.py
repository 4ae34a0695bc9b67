"""A sweep of thousands of tiny trials: the driver's memory and its cost per trial should stay flat."""

import subprocess
import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import psutil

from benchmarks import ROOT

TRIALS, _PARTS = 2000, 4


def measure() -> Iterator[str]:
    yield "| trials | ms per trial | driver's MB |\n|---|--:|--:|"
    tune = ["tune", "--corpus", "synthetic", "--model", "majority", "--seeds", str(TRIALS)]
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        driver = psutil.Popen(
            [sys.executable, ROOT / "cli.py", *tune],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        ended = (line for line in driver.stderr if line.startswith("[") and f"/{TRIALS}]" in line)
        last, since = 0, started
        for count, _ in enumerate(ended, 1):
            if count == 1:
                last, since = count, time.perf_counter()
            elif count % (TRIALS // _PARTS) == 0:
                each = (time.perf_counter() - since) / (count - last)
                yield f"| {last + 1:,} to {count:,} | {1000 * each:.0f} | {driver.memory_info().rss / 2**20:.0f} |"
                last, since = count, time.perf_counter()
        if driver.wait():
            raise RuntimeError("the sweep failed")
        now = time.perf_counter()
        yield f"\nThe whole command took {now - started:.0f} s, {now - since:.0f} of them after the last trial."
