"""The conditions a trial runs under, and their record."""

import os
import platform
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import scipy.linalg  # noqa: F401  (loads the BLAS that the kernels call, so that it too is limited)
from threadpoolctl import OpenBLASController, ThreadpoolController

from ..borrowing import borrowing, full_precision, one_torch_thread
from ..interruptions import noting_signals
from ..models.base import Model
from ..storage import Json

# Libraries with threads of their own, which a model may import only once it trains.
_IMPORTED_LATE = ("sklearn", "gensim", "transformers")


@contextmanager
def one_core(model: type[Model] = Model, device: str = "cpu") -> Iterator[None]:
    """Compute on one thread and with torch's defaults, so that every process gets the same numbers."""
    with ExitStack() as stack:
        stack.enter_context(noting_signals(signal.SIGINT))
        if model.uses_torch or "torch" in sys.modules:  # a frozen encoder may use it
            stack.enter_context(one_torch_thread())
        if model.uses_torch:
            import torch

            # Idle optimiser state decays into denormals, on which many CPUs are a hundred times slower.
            stack.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)
            torch.set_flush_denormal(True)
            # A notebook may have changed these, and a Ray worker would not know.
            stack.enter_context(borrowing("dtype", torch.get_default_dtype, torch.set_default_dtype, torch.float32))
            stack.enter_context(full_precision(device))
            for mode in (torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False)):
                stack.enter_context(mode)
            if device == "cuda":
                stack.enter_context(_repeatable_cuda())
        of_each_thread, of_the_process = _thread_pools(model, *(name in sys.modules for name in _IMPORTED_LATE))
        stack.enter_context(of_each_thread.limit(limits=1))
        for pool in of_the_process:
            stack.enter_context(borrowing(pool.filepath, pool.get_num_threads, partial(_resize, pool), 1))
        yield


@contextmanager
def _repeatable_cuda() -> Iterator[None]:
    """Add in a fixed order. By default a GPU does not."""
    import torch
    from torch.backends import cudnn
    from torch.nn.attention import SDPBackend, sdpa_kernel

    def get() -> tuple[bool, bool]:
        return torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()

    def put(mode: tuple[bool, bool]) -> None:
        torch.use_deterministic_algorithms(mode[0], warn_only=mode[1])

    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with ExitStack() as stack:
        # `cudnn.flags` would also read a switch that torch refuses to show once `fp32_precision` is set.
        for name, value in {"enabled": True, "benchmark": False, "deterministic": True}.items():
            stack.enter_context(borrowing(name, partial(getattr, cudnn, name), partial(setattr, cudnn, name), value))
        # A user's model may need an operation that has no such form. It then trains, with torch's warning.
        stack.enter_context(borrowing("algorithms", get, put, (True, True)))
        # The fused forms of attention keep a fixed order only when that warning is an error.
        stack.enter_context(sdpa_kernel(SDPBackend.MATH))
        stack.enter_context(torch.autocast("cuda", enabled=False))
        yield


@cache
def _thread_pools(_model: type[Model], *_imported: bool) -> tuple[ThreadpoolController, list[OpenBLASController]]:
    """Find the libraries with a limit for each thread, and those with one for the whole process.

    That is slow, so it is done again only when new ones may have come.
    """
    found = ThreadpoolController()
    shared = [
        pool for pool in found.select(internal_api="openblas").lib_controllers if pool.threading_layer != "openmp"
    ]
    return found.select(filepath=[pool.filepath for pool in found.lib_controllers if pool not in shared]), shared


def _resize(pool: OpenBLASController, threads: int) -> None:
    pool.set_num_threads(threads)
    pool.clear_controlling_thread()  # or threadpoolctl would let no other thread put the caller's number back


@contextmanager
def keeping_random_state(model: type[Model] = Model) -> Iterator[None]:
    """Give the caller back its own state of torch's random generators, which models seed."""
    with ExitStack() as stack:
        if model.uses_torch:
            import torch

            gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
            stack.enter_context(torch.random.fork_rng(gpus))
        yield


def device_for(model: type[Model], gpu_share: float) -> str:
    """Return "cuda" if the model can use a GPU, is allowed one, and torch sees one. Otherwise return "cpu"."""
    if not (model.uses_gpu and gpu_share):
        return "cpu"
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@cache
def describe_machine(device: str) -> Json:
    libraries = ("torch", "numpy", "numba", "scipy", "scikit-learn", *filter(find_spec, ("gensim", "transformers")))
    return {
        "device": device,
        "hardware": _gpu() if device == "cuda" else _processor(),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in libraries}},
    }


def _gpu() -> str:
    import torch

    return torch.cuda.get_device_name()


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
