"""Ctrl-C and SIGTERM end a study with a message, and are never a trial's failure."""

import _imp
import signal

import pytest

import sentlab
from sentlab.pipeline.studies.stored.journal import entries
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.workspace import Workspace
from tests.builders import plugin_source
from tests.programs import call, set_params

pytestmark = pytest.mark.slow

WAYS = """
import signal
import numba

def plainly(number):
    signal.raise_signal(number)

def in_a_kernel(number):
    # Python sees the signal only while numba hands the kernel's arrays back.
    import ctypes
    send = getattr(ctypes.CDLL(None), "raise")
    send.argtypes, send.restype = [ctypes.c_int], ctypes.c_int
    _, first, second = numba.njit(lambda number: (send(number), np.empty(3), np.empty(3)))(number)
    time.sleep(len(first + second))

def under_the_import_lock(number):
    code = f"import _imp; _imp.acquire_lock(); signal.raise_signal({number}); _imp.release_lock()"
    exec(compile(code, "<frozen importlib._bootstrap>", "exec"))
    time.sleep(6)

def swallowed(number):
    try:
        plainly(number)
    except KeyboardInterrupt:
        pass

def as_another_error(number):
    swallowed(number)
    raise RuntimeError("no compiled object yet")
"""
every_way = pytest.mark.parametrize(
    "way", ["plainly", "in_a_kernel", "under_the_import_lock", "swallowed", "as_another_error"]
)


@pytest.fixture(autouse=True)
def _with_the_usual_handler():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    yield
    assert not _imp.lock_held()
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler


def interrupt_the_second_trial(folder, way, number):
    (folder / "grids").mkdir()
    (folder / "grids/small.yaml").write_text("corpora: [synthetic]\nseeds: 3\narms: [mine]\n")
    (folder / "mine.py").write_text(WAYS + plugin_source(train=f"self.task.seed == 1 and {way}({int(number)})"))
    set_params(folder, grid="small", workers=0, plugins=["mine.py"])


def only_the_first_is_stored_and_none_failed(folder):
    (entry,) = entries(workspace := Workspace(folder)).values()
    return len(TrialStore(workspace.trial_store).ids()) == 1 and not entry.failures


@every_way
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_command_says_that_it_was_interrupted(here, way, number, code):
    interrupt_the_second_trial(here, way, number)
    done = call(here, "tune", ok=False)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (code, "interrupted; finished trials are kept")
    assert only_the_first_is_stored_and_none_failed(here)


@every_way
def test_a_program_gets_its_keyboard_interrupt(here, way):
    interrupt_the_second_trial(here, way, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        sentlab.tune(out="out")
    assert only_the_first_is_stored_and_none_failed(here)
