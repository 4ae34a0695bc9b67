"""Ridge regression, with the answer that each row would get if its group were left out of training.

With H the matrix that maps the targets Y to the fitted values, and R = Y - H Y, a set of rows S that is left out gets
Y[S] - solve(I - H[S, S], R[S]). The strength is the one whose held-out answers have the least squared error: of
many rows, on a sample.

| Rows | Features | Solved by |
|---|---|---|
| Few | Any | One eigendecomposition of the kernel matrix, which serves every strength |
| Many | Dense | The Cholesky factor of the features' Gram matrix, whose size does not depend on the rows |
| Many | Sparse | Conjugate gradients. There is no closed form, so each fifth of the groups is really left out |

The intercept is one more feature, so that it too is left out exactly. benchmarks/twins/ridge.py really refits.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ...portable.ridge.blocks import Dense
from ...randomness import stream
from .leaving_out import Batch, LeavingOut

MOST_ROWS_FOR_A_KERNEL = 3000
CONSTANT = np.float32(0.3)  # the intercept's feature
STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
SPARSE_FOLDS = 5
_ROWS_TO_CHOOSE_ON, _ROWS_OF_A_SAMPLE, _ROWS_AT_ONCE = 2000, 1200, 2000
_LEAST_FOR_MANY = 0.03  # with about as many rows as features, a weaker penalty fits their noise
# A weaker penalty than this share of the Gram matrix's trace would be lost in its rounding.
_ROUNDING = 1e-6
_RESIDUAL_LEFT, _MOST_STEPS = 0.08, 60
_COMMON_TERM = 0.03  # of the rows

# Gives the errors that some sets of rows have while each is left out, as (set, row, output).
Errors = Callable[[np.ndarray], np.ndarray]


class Solution(NamedTuple):
    coefficients: np.ndarray  # (feature, output)
    intercepts: np.ndarray
    held_out: np.ndarray  # (row, output)
    strength: float


def solve(
    block: Dense | sparse.csr_array, targets: np.ndarray, leaving: LeavingOut, strengths: Sequence[float] = STRENGTHS
) -> Solution:
    """Fit features whose mean square length is about 1."""

    def by_kernel(rows: np.ndarray, leaving: LeavingOut) -> Solution:
        features = block.features(rows) if isinstance(block, Dense) else block[rows]
        return _by_kernel(features, targets[rows], leaving, strengths)

    if len(targets) <= MOST_ROWS_FOR_A_KERNEL:
        return by_kernel(np.arange(len(targets)), leaving)
    strength = strengths[0]
    if len(strengths) > 1:  # the best one hardly depends on the number of rows
        sample = stream(0, "strength sample").permutation(len(targets))[:_ROWS_OF_A_SAMPLE]
        strength = max(
            _LEAST_FOR_MANY, by_kernel(sample, LeavingOut.of(len(sample), leaving.units[sample], None)).strength
        )
    return (_by_features if isinstance(block, Dense) else _by_iteration)(block, targets, leaving, strength)


def _error_on_a_sample(errors: Errors, batches: list[Batch]) -> float:
    enough = np.searchsorted(np.cumsum([batch.rows.size for batch in batches]), _ROWS_TO_CHOOSE_ON)
    return sum(float(np.square(errors(rows)[answered]).sum()) for rows, answered in batches[: enough + 1])


def _held_out(errors: Errors, batches: list[Batch], targets: np.ndarray) -> np.ndarray:
    answers = targets.copy()
    for rows, answered in batches:
        answers[rows[answered]] -= errors(rows)[answered]
    return answers


def _by_kernel(
    features: np.ndarray | sparse.csr_array, targets: np.ndarray, leaving: LeavingOut, strengths: Sequence[float]
) -> Solution:
    values, vectors = linalg.eigh(_kernel(features) + CONSTANT**2, driver="evd", overwrite_a=True, check_finite=False)
    vectors, batches = np.ascontiguousarray(vectors), leaving.batches()
    turned = vectors.T @ targets

    def dual(strength: float) -> tuple[Errors, np.ndarray]:
        inverses = 1 / (values.clip(min=0) + strength)
        weights = vectors @ (inverses[:, None] * turned)
        # These are I - H and R, each over the strength.
        return lambda rows: np.linalg.solve((vectors[rows] * inverses) @ vectors[rows].mT, weights[rows]), weights

    strength = min(strengths, key=lambda strength: _error_on_a_sample(dual(strength)[0], batches))
    errors, weights = dual(strength)
    intercepts = CONSTANT**2 * weights.sum(axis=0)
    return Solution(features.T @ weights, intercepts, _held_out(errors, batches, targets), strength)


def _kernel(features: np.ndarray | sparse.csr_array) -> np.ndarray:
    if isinstance(features, np.ndarray):
        return features @ features.T
    # Common terms make up nearly all of the products, and dense arithmetic is many times quicker at those.
    columns = features.tocsc()
    is_common = np.diff(columns.indptr) > _COMMON_TERM * features.shape[0]
    rare, common = columns[:, ~is_common], np.flatnonzero(is_common)
    kernel = (rare @ rare.T).toarray()
    for start in range(0, len(common), _ROWS_AT_ONCE):
        kernel += _kernel(columns[:, common[start : start + _ROWS_AT_ONCE]].toarray())
    return kernel


def _by_features(block: Dense, targets: np.ndarray, leaving: LeavingOut, strength: float) -> Solution:
    def features(rows: np.ndarray) -> np.ndarray:
        return np.pad(block.features(rows), ((0, 0), (0, 1)), constant_values=CONSTANT)

    size = features(np.arange(1)).shape[1]

    def moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the upper half of the rows' Gram matrix, and their features' products with the targets."""
        gram, products = np.zeros((size, size), np.float32, order="F"), np.zeros((size, targets.shape[1]), np.float32)
        for some in _in_chunks(rows):
            gram = linalg.blas.ssyrk(1, (found := features(some)).T, 1, gram, overwrite_c=True)
            products += found.T @ targets[some]
        return gram, products

    def fitted(gram: np.ndarray, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the Cholesky factor, which takes the Gram matrix's place, and the coefficients."""
        gram[np.diag_indices(size)] += strength
        factor = linalg.cholesky(gram, overwrite_a=True, check_finite=False)
        return factor, linalg.cho_solve((factor, False), products, check_finite=False)

    def refitted(left_out: np.ndarray) -> np.ndarray:
        its_gram, its_products = moments(left_out)
        without = fitted(np.subtract(gram, its_gram, out=its_gram), products - its_products)[1]
        return np.vstack([features(some) @ without for some in _in_chunks(left_out)])

    def errors(rows: np.ndarray) -> np.ndarray:
        if rows.shape[1] > max(size, _ROWS_AT_ONCE):  # so large that refitting is less work
            return targets[rows] - np.array(list(map(refitted, rows)))
        found = features(rows.ravel())
        residuals = targets[rows] - (found @ weights).reshape(*rows.shape, -1)
        whitened = linalg.solve_triangular(factor, found.T, "T", overwrite_b=True, check_finite=False)
        whitened = whitened.T.reshape(*rows.shape, -1)
        return np.linalg.solve(np.eye(rows.shape[1], dtype=np.float32) - whitened @ whitened.mT, residuals)

    gram, products = moments(np.arange(len(targets)))
    strength = max(strength, _ROUNDING * float(gram.trace()))
    factor, weights = fitted(gram.copy(order="F"), products)
    return Solution(weights[:-1], CONSTANT * weights[-1], _held_out(errors, leaving.batches(), targets), strength)


def _in_chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE)]


def _by_iteration(features: sparse.csr_array, targets: np.ndarray, leaving: LeavingOut, strength: float) -> Solution:
    features = sparse.hstack([features, np.full((len(targets), 1), CONSTANT)], format="csr")
    held_out = np.empty_like(targets)
    for rows, answered in leaving.in_parts(SPARSE_FOLDS).sets():
        others = np.setdiff1d(np.arange(len(targets)), rows)
        held_out[rows[answered]] = features[rows[answered]] @ _iterated(features[others], targets[others], strength)
    weights = _iterated(features, targets, strength)
    return Solution(weights[:-1], CONSTANT * weights[-1], held_out, strength)


def _iterated(features: sparse.csr_array, targets: np.ndarray, strength: float) -> np.ndarray:
    """Return the coefficients for all outputs at once, by conjugate gradients on the kernel matrix."""
    weights, residuals, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    left = at_first = np.square(residuals).sum(axis=0)
    for _ in range(_MOST_STEPS):
        if left.sum() <= _RESIDUAL_LEFT**2 * at_first.sum():
            break
        product = features @ (features.T @ direction) + strength * direction
        step = left / (direction * product).sum(axis=0).clip(min=1e-20)
        weights += step * direction
        residuals -= step * product
        before, left = left, np.square(residuals).sum(axis=0)
        direction = residuals + left / before.clip(min=1e-20) * direction
    return features.T @ weights
