"""Matrix products for kernels.

A BLAS call repacks its operands first, which for a tree's thin levels rivals the arithmetic, and its speed and its
rounding depend on the build and the shapes. Here each result is summed in the order of its terms, in any batch.
"""

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy import ndarray

from .compiled import inlined, kernel
from .lanes import LANES, load, padded_zeros, prefetch, splat, store

# Only AVX-512 has the registers to hold eight rows of sums.
_EIGHT_ROWS_FIT = "+avx512f" in get_host_cpu_features()


@kernel
def multiply(left: ndarray, right: ndarray, out: ndarray) -> None:
    """Write `left @ right` into `out`. Columns of `left` beyond the rows of `right` are padding."""
    for column in range(0, out.shape[1], LANES):
        _strip(left, right, column, out, column)


@kernel
def product(left: ndarray, right: ndarray) -> ndarray:
    out = np.empty((len(left), right.shape[1]), np.float32)
    multiply(left, right, out)
    return out


@kernel
def multiply_transposed(left: ndarray, right: ndarray, out: ndarray) -> None:
    """Write `left @ right.T` into `out`."""
    strip = padded_zeros(right.shape[1], LANES)
    for column in range(0, len(right), LANES):
        transpose(right[column : column + LANES], strip)
        _strip(left, strip, 0, out, column)


@kernel
def transpose(matrix: ndarray, out: ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            out[column, row] = matrix[row, column]


@inlined
def _strip(left: ndarray, right: ndarray, source: int, out: ndarray, column: int) -> None:
    """Fill `LANES` columns of `out`, keeping the sums of several rows in registers."""
    row = 0
    while _EIGHT_ROWS_FIT and row + 8 <= len(out):
        for ahead in range(row, row + 8):
            prefetch(out, ahead, column)
        a = b = c = d = e = f = g = h = splat(0)
        for k in range(len(right)):
            x = load(right, k, source)
            a, b = a + left[row, k] * x, b + left[row + 1, k] * x
            c, d = c + left[row + 2, k] * x, d + left[row + 3, k] * x
            e, f = e + left[row + 4, k] * x, f + left[row + 5, k] * x
            g, h = g + left[row + 6, k] * x, h + left[row + 7, k] * x
        for total in (a, b, c, d, e, f, g, h):
            store(out, row, column, total)
            row += 1
    for first in range(row, len(out), 2):
        second = min(first + 1, len(out) - 1)
        a = b = splat(0)
        for k in range(len(right)):
            x = load(right, k, source)
            a, b = a + left[first, k] * x, b + left[second, k] * x
        store(out, first, column, a)
        store(out, second, column, b)
