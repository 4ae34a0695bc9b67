"""The closed forms give what really fitting again gives."""

import numpy as np
import pytest
from scipy import sparse

from benchmarks.twins import ridge as twin
from sentlab.pipeline.models.ridge import solving
from sentlab.pipeline.models.ridge.learning import orthogonal_frequencies
from sentlab.pipeline.models.ridge.leaving_out import LeavingOut
from sentlab.pipeline.portable.ridge.blocks import Dense
from sentlab.pipeline.portable.ridge.features import waves

ROWS = 90
RANDOM = np.random.default_rng(0)
POINTS = (RANDOM.standard_normal((ROWS, 12)) * (RANDOM.random((ROWS, 12)) < 0.5) / 2.5).astype(np.float32)
TARGETS = (POINTS[:, :3] + RANDOM.standard_normal((ROWS, 3)) / 3 > 0).astype(np.float32)
EACH = np.arange(ROWS)
GROUPINGS = {
    "single rows": (EACH, EACH),
    "uneven groups": (RANDOM.integers(30, size=ROWS), EACH),
    "two large groups": (EACH % 2, EACH),
    "copies across groups": (EACH // 3, RANDOM.integers(70, size=ROWS)),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("are_many", [False, True])
def test_held_out_answers_and_weights_are_those_of_the_twin(grouping, is_sparse, are_many, monkeypatch):
    monkeypatch.setattr(solving, "MOST_ROWS_FOR_A_KERNEL", 10 if are_many else ROWS)
    monkeypatch.setattr(solving, "_ROWS_AT_ONCE", 20)
    monkeypatch.setattr(solving, "_RESIDUAL_LEFT", 1e-6)
    groups, copies = GROUPINGS[grouping]
    leaving = LeavingOut.of(ROWS, groups, copies)
    block = sparse.csr_array(POINTS) if is_sparse else Dense(POINTS, orthogonal_frequencies(12, 8).astype(np.float32))
    features, found = POINTS if is_sparse else block.features(EACH), solving.solve(block, TARGETS, leaving)
    units = (leaving.in_parts(solving.SPARSE_FOLDS) if is_sparse and are_many else leaving).units
    assert all(len(np.unique(units[groups == group])) == 1 for group in groups)
    assert found.held_out == pytest.approx(twin.held_out(features, TARGETS, found.strength, units, copies), abs=2e-3)
    for ours, theirs in zip(found, twin.fitted(features, TARGETS, found.strength), strict=False):
        assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("most_rows", [10, ROWS])
def test_the_strength_has_the_least_held_out_error(most_rows, monkeypatch):
    monkeypatch.setattr(solving, "MOST_ROWS_FOR_A_KERNEL", most_rows)
    for noise in (0.1, 0.3, 3):
        targets = POINTS[:, :1] + noise * np.random.default_rng(1).standard_normal((ROWS, 1), np.float32)
        errors = {
            of: np.square(twin.held_out(POINTS, targets, of, EACH, EACH) - targets).sum() for of in solving.STRENGTHS
        }
        assert solving.solve(Dense(POINTS), targets, LeavingOut.of(ROWS, None, None)).strength == min(
            errors, key=errors.get
        )


def test_waves_give_the_gaussian_kernel():
    features = waves(POINTS, orthogonal_frequencies(12, 2048).astype(np.float32))
    exact = np.exp(-np.square(POINTS[:, None] - POINTS).sum(axis=2) / 2)
    assert np.abs(features @ features.T - exact).mean() < 0.01
