"""Whether there is a GPU, without the seconds that importing torch takes where there can be none."""

import ctypes
from contextlib import suppress
from functools import cache
from pathlib import Path


def has_gpu() -> bool:
    if not _has_driver():
        return False
    import torch

    return torch.cuda.is_available()


@cache
def _has_driver() -> bool:
    for library in ("libcuda.so.1", "nvcuda.dll"):
        with suppress(OSError):
            return bool(ctypes.CDLL(library))
    return Path("/dev/kfd").exists()  # AMD's, which torch also calls "cuda"
