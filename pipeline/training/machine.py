"""The conditions a trial runs under, and their record."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels call, so that it too is limited)
import torch
from threadpoolctl import ThreadpoolController

from sentlab.pipeline.storage import Json

_threads = cache(ThreadpoolController)


@contextmanager
def one_core() -> Iterator[None]:
    """Trials run side by side on a thread each, so sums add up in the same order on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    # Idle optimiser state decays into denormals, on which many CPUs are a hundred times slower.
    torch.set_flush_denormal(True)
    try:
        with _threads().limit(limits=1):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@cache
def describe_machine(device: str) -> Json:
    libraries = ("torch", "numpy", "numba", "scipy", "scikit-learn", *filter(find_spec, ("gensim", "transformers")))
    return {
        "device": device,
        "hardware": torch.cuda.get_device_name() if device == "cuda" else _processor(),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in libraries}},
    }


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
