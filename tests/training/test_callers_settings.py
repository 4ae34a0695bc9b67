"""Whatever a caller has set in torch or BLAS works, changes no result, and is still there afterwards."""

import json
import os

import pytest

from tests.programs import run_python

# These settings belong to a whole process, and the tests' own process stays inside `one_core`.
SCRIPT = """
import json, sys, threading
from concurrent.futures import ThreadPoolExecutor
import torch
from threadpoolctl import threadpool_info
from torch import backends
from sentlab.pipeline.training.machine import one_core

def threads():
    blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    return [*blas, torch.get_num_threads(), str(torch.get_default_dtype())]

def first():
    with one_core():
        both_inside.wait()
    first_left.set()
    both_left.wait()
    return threads()

def second():
    while torch.get_default_dtype() == torch.float64:
        pass
    with one_core():
        both_inside.wait()
        first_left.wait()
        found["while another has left"] = threads()
    both_left.wait()
    return threads()

torch.set_num_threads(3)
torch.set_default_dtype(torch.float64)
found = {"before": threads()}
both_inside, first_left, both_left = threading.Barrier(2), threading.Event(), threading.Barrier(2)
with ThreadPoolExecutor(2) as pool:
    found["in the threads"] = list(pool.map(lambda work: work(), [first, second]))
found["after"] = [threads(), ThreadPoolExecutor().submit(threads).result()]

torch.set_flush_denormal(True)
with one_core():
    pass
found["flushes"] = sys.float_info.min / 2 == 0

def precisions():
    operations = backends.mkldnn.matmul, backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn
    return [operation.fp32_precision for operation in operations]

for setting in SETTINGS:
    exec(setting)
    before = precisions()
    with one_core():
        inside = precisions()[:1]
    with one_core(device="cuda"):
        inside += precisions()
    found[setting] = [before, inside, precisions()]
found["older switch"] = torch.get_float32_matmul_precision()
print(json.dumps(found))
"""
SETTINGS = [
    *(f"backends.fp32_precision = {precision!r}" for precision in ("ieee", "tf32", "bf16", "none")),
    "backends.cudnn.conv.fp32_precision = 'ieee'",
    "backends.cuda.matmul.fp32_precision = 'tf32'",
    "torch.set_float32_matmul_precision('medium')",
]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    script = f"SETTINGS = {SETTINGS}{SCRIPT}"
    return json.loads(run_python(tmp_path_factory.mktemp("caller"), script, OPENBLAS_NUM_THREADS="2").stdout)


@pytest.mark.skipif(os.cpu_count() == 1, reason="BLAS takes no more threads than there are cores")
def test_threads_that_overlap_each_compute_on_one_core_and_leave_the_callers_threads(found):
    assert found["before"] == [2, 3, "torch.float64"]
    assert found["while another has left"] == [1, 1, "torch.float32"]
    assert found["in the threads"] == found["after"] == [found["before"]] * 2


@pytest.mark.parametrize("setting", SETTINGS)
def test_any_precision_is_full_inside_and_the_callers_afterwards(found, setting):
    before, inside, after = found[setting]
    assert (set(inside), after) == ({"ieee"}, before)


def test_what_followed_the_general_precision_still_follows_it(found):
    assert found[SETTINGS[3]][0][:2] == ["none", "none"]


def test_the_older_switch_and_the_flushing_of_denormals_are_kept(found):
    assert (found["older switch"], found["flushes"]) == ("medium", True)
