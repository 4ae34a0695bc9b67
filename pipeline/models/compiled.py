"""What the CPU kernels share.

numba keeps machine code beside the source, or in the user's cache folder if that is read-only.
"""

from typing import Any

import numba
import numpy as np
from numpy import float32, ndarray


def kernel(function: Any) -> Any:
    # Sums may be reordered so that they vectorise. NaN keeps its meaning, so a diverging trial is still noticed.
    flags = {"reassoc", "contract", "arcp", "nsz"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function)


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
