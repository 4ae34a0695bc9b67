"""What the CPU kernels share.

numba keeps machine code beside the source, or in the user's cache folder if that is read-only.
"""

import zlib
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy import float32, ndarray

from .linking import KeepsItsCopies

# Sums may be reordered so that they vectorise. NaN keeps its meaning, so a diverging trial is still noticed.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


# numba notices a change to a kernel's own file, but not to the files whose code it compiles into that kernel.
_SHARED_FILES = ("compiled.py", "lanes.py", "linking.py", "products.py")
_VERSION = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))


def kernel(function: Any) -> Any:
    function.__qualname__ += f"_{_VERSION:x}"  # names the cache file
    return numba.njit(cache=True, pipeline_class=KeepsItsCopies, **_OPTIONS)(function)


def inlined(function: Any) -> Any:
    """Compile a function to be inlined into a kernel's inner loop.

    It may not allocate, and in return it counts no references.
    """
    return numba.njit(forceinline=True, _nrt=False, **_OPTIONS)(function)


@kernel
def softmax_gradient(logits: ndarray, labels: ndarray, scale: float32) -> float:
    """Overwrite logits with the gradient of scale x summed cross-entropy, and return that loss.

    A row with a negative label counts for nothing.
    """
    loss = 0.0
    for row in range(len(logits)):
        scores, label = logits[row], labels[row]
        if label < 0:
            scores[:] = 0
            continue
        top = scores.max()
        loss -= scores[label] - top
        total = float32(0)
        for c in range(len(scores)):
            scores[c] = np.exp(scores[c] - top)
            total += scores[c]
        loss += np.log(total)
        for c in range(len(scores)):
            scores[c] *= scale / total
        scores[label] -= scale
    return float(loss * scale)


@kernel
def sigmoid_gradient(logits: ndarray, labels: ndarray, scale: float32) -> float:
    """Do as `softmax_gradient` does, for rows of labels that each hold or do not."""
    loss = 0.0
    for row in range(len(logits)):
        for c in range(logits.shape[1]):
            score = logits[row, c]
            loss += max(score, 0) + np.log1p(np.exp(-abs(score))) - score * labels[row, c]
            logits[row, c] = scale * (1 / (1 + np.exp(-score)) - labels[row, c])
    return float(loss * scale)
