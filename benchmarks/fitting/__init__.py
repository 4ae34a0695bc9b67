"""What `fit` with no flags costs and scores on real files. Every fit is a new process, with a new folder."""

import shlex
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fitting.bench import Bench

PARTS = ("short", "files", "like", "scale", "columns", "scope")


def measure(only: str = "", parts: Sequence[str] = PARTS, flags: str = "") -> Iterator[str]:
    """`only` names files, with commas between. `flags` go to every fit."""
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), tuple(filter(None, only.split(","))), tuple(shlex.split(flags)))
        for part in parts:
            yield from import_module(f"{__name__}.{part}").measure(bench)
            yield ""
