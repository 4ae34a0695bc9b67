import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.models.kernels.lanes import LANES, load, padded_zeros, store, tanh
from sentlab.pipeline.models.kernels.products import multiply, multiply_transposed
from tests.programs import ROOT, run_python


@numba.njit
def apply_tanh(matrix, row):
    for column in range(0, matrix.shape[1] + LANES, LANES):
        store(matrix, row, column, tanh(load(matrix, row, column)))


def test_tanh_is_right_to_float32_precision_and_keeps_nan():
    values = np.concatenate([np.linspace(-12, 12, 20_001), np.logspace(-20, 30, 200), [np.inf, -np.inf, np.nan]])
    matrix = values.astype(np.float32)[None]
    expected = np.tanh(matrix.astype(float))
    apply_tanh(matrix, 0)
    np.testing.assert_allclose(matrix, expected, rtol=6e-7)


@pytest.mark.parametrize("width", [1, LANES - 1, LANES, LANES + 1])
def test_a_store_never_reaches_the_next_row(width):
    matrix = np.full((3, width), 50, np.float32)
    apply_tanh(matrix, 1)
    np.testing.assert_allclose(matrix, np.array([[50], [1], [50]]).repeat(width, axis=1), rtol=1e-6)


def test_padded_rows_start_on_a_cache_line():
    matrices = [padded_zeros(rows, 33) for rows in range(1, 20)]
    assert {(matrix.ctypes.data % 64, matrix.shape[1]) for matrix in matrices} == {(0, 2 * LANES)}


@given(rows=st.integers(0, 20), terms=st.integers(0, 70), columns=st.integers(1, 70))
def test_products_match_numpys(rows, terms, columns):
    random = np.random.default_rng(0)
    left, right = random.random((rows, terms), np.float32), random.random((terms, columns), np.float32)
    plain, transposed = np.full((2, rows, columns), np.nan, np.float32)
    multiply(left, right, plain)
    multiply_transposed(left, right.T.copy(), transposed)
    np.testing.assert_allclose(plain, left @ right, rtol=1e-5)
    np.testing.assert_array_equal(plain, transposed)


def test_kernels_are_cached_where_the_install_is_read_only_and_rebuilt_when_shared_code_changes(tmp_path):
    models = shutil.copytree(ROOT / "sentlab", tmp_path / "sentlab", ignore=shutil.ignore_patterns("__pycache__"))
    models /= "pipeline/models/kernels"
    (models / "__pycache__").touch()  # unlike file permissions, this stops root from writing there too
    script = (
        "import numpy; from sentlab.pipeline.models.kernels.products import multiply; one = numpy.ones((1, 1), 'f4');"
        "multiply(one * 2, one * 3, one); print(one[0, 0], len(multiply.stats.cache_hits))"
    )
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)

    def run():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True).split()

    assert [run(), run()] == [["6.0", "0"], ["6.0", "1"]]
    (models / "lanes.py").write_text((models / "lanes.py").read_text().replace('"fmul"', '"fadd"'))
    assert run() == ["5.0", "0"]


TRAIN_AN_RNTN = """
import hashlib
from tests.builders import build_model, with_trees
model, examples = build_model("rntn"), with_trees([[1 + n * k % 29 for k in range(9)] for n in range(60)], [0, 1] * 30)
for epoch in range(1, 4):
    model.train_epoch(examples, epoch)
print(hashlib.sha256(model.predict(examples).tobytes()).hexdigest())
"""


@pytest.mark.integration
def test_kernels_round_the_same_when_just_compiled_as_when_loaded(tmp_path):
    compiled, loaded = (run_python(tmp_path, TRAIN_AN_RNTN, NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in range(2))
    assert list(tmp_path.rglob("*.nbi"))
    assert compiled.stdout == loaded.stdout
