"""A real Ray on this machine, beside the runner that needs none."""

import shutil
import signal
import sys
import tempfile
from itertools import pairwise

import psutil
import pytest

from sentlab.pipeline.studies.stored.results import Results
from tests.builders import plugin_source, reviews
from tests.hosts import own_network, running, wait_until_gone
from tests.programs import (
    call,
    environment,
    mlflow_runs,
    predictions_by_trial,
    run,
    set_params,
    start,
    wait_for,
)

pytestmark = pytest.mark.integration


def workspace_with(folder, arms, seeds=2, **plugin):
    (folder / "grids").mkdir(parents=True)
    vectors = "vectors: [{source: corpus, dim: 8, epochs: 1}]"
    (folder / "grids/small.yaml").write_text(f"corpora: [synthetic]\n{vectors}\nseeds: {seeds}\narms: {arms}\n")
    (folder / "mine.py").write_text(plugin_source(**plugin))
    set_params(folder, grid="small", plugins=["mine.py"])
    return folder


def overlap(results):
    """Whether any two trials ran at the same time."""
    spans = sorted(
        (trial.record["started_at"], trial.record["seconds"]) for trial in Results(results).outcomes.values()
    )
    return any(later < start + seconds for (start, seconds), (later, _) in pairwise(spans))


def test_the_two_runners_give_the_same_files_and_mlflow_runs_and_ray_takes_a_long_tmpdir(tmp_path):
    neural = ", ".join(f"{{model: {name}, settings: {{epochs: 2}}}}" for name in ("cnn-static", "gru"))
    arms = f"[mine, {{model: nbsvm, tune: {{c: [0.1, 1]}}}}, {neural}]"
    ours, rays = (workspace_with(tmp_path / name, arms) for name in ("ours", "rays"))
    (long := tmp_path / ("long" * 15)).mkdir()
    call(ours, "tune", "--workers", 0, "--out", "out")
    run(rays, "sentlab", "tune", "--out", "out", TMPDIR=str(long))

    def stored(folder):
        files = (path for path in folder.glob(".sentlab/trials/*/**/*.*") if path.stem != "trial")
        return {path.relative_to(folder): path.read_bytes() for path in files}

    def logged(folder):
        runs = (found for kind in ("trial", "arm") for found in mlflow_runs(folder, "small", kind))
        return {r.info.run_name: (r.info.status, r.data.params, r.data.metrics | {"seconds": None}) for r in runs}

    assert len(predictions_by_trial(ours / "out")) == 10
    assert stored(ours) == stored(rays)
    assert logged(ours) == logged(rays)
    assert "10 done before" in call(rays, "tune", "--workers", 0).stderr


TOO_LARGE = "memory_needed = classmethod(lambda *_: 10**15)"


@pytest.mark.parametrize(("flags", "more"), [(("--workers", 1), ""), ((), TOO_LARGE)], ids=["workers", "memory"])
def test_workers_and_memory_each_cap_the_trials_at_once(tmp_path, flags, more):
    workspace_with(tmp_path, "[mine]", seeds=4, train="time.sleep(1.5)", more=more)
    said = run(tmp_path, "sentlab", "tune", "--out", "out", *flags).stderr
    assert not overlap(tmp_path / "out")
    assert ("memory holds 1 trial of mine at once" in said) == bool(more)


def test_fit_hands_ray_the_rest_once_trials_turn_out_slow_and_it_runs_them_side_by_side(tmp_path):
    # Only the trials in the driver are slow, which keeps the test short.
    workspace_with(tmp_path, "[mine]", train="time.sleep(3 if 'typer' in __import__('sys').modules else 0.3)")
    (tmp_path / "reviews.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews()))
    said = run(tmp_path, "sentlab", "fit", "reviews.csv", "--model", "mine", "--seeds", 8, "--out", "out").stderr
    assert "starting Ray, to train the 38 trials left side by side" in said
    assert overlap(tmp_path / "out")
    assert [trial.info.status for trial in mlflow_runs(tmp_path, "fit-reviews.csv", "trial")] == ["FINISHED"] * 40


SCRIPT = """
import os, signal
import ray.tune  # before sentlab has set Ray's variables
import pipeline, sentlab

def state():
    variables = {name: value for name, value in os.environ.items() if name.startswith(("RAY", "TUNE", "PYTHON"))}
    return variables, signal.getsignal(signal.SIGTERM)

before = state()
print(sentlab.tune(arms="nb", workers=2).table["arm"].tolist())
try:
    sentlab.tune(arms="mine", workers=1)
except sentlab.SentlabError as error:
    print(str(error).splitlines()[0].rpartition(": ")[2])
print(state() == before, ray.is_initialized())
"""


def test_a_script_can_use_ray_twice_stays_on_loopback_and_is_left_as_it_was(tmp_path):
    workspace_with(tmp_path, "[nb, mine]", train="breakpoint()")
    (tmp_path / "pipeline.py").touch()
    (tmp_path / "script.py").write_text(SCRIPT)
    with own_network() as network, (tmp_path / "printed").open("w") as printed:
        assert network.start(sys.executable, "script.py", cwd=tmp_path, env=environment(), stdout=printed).wait() == 0
        assert network.attempts_to_leave() == 0
    assert (tmp_path / "printed").read_text().splitlines() == [
        "['nb']",
        "it reached breakpoint(), and a Ray worker has no terminal; give `workers=0`",
        "True False",
    ]


def test_a_ray_that_times_out_at_the_start_is_one_line_and_leaves_no_process(tmp_path):
    workspace_with(tmp_path, "[nb]")
    variables = {"RAY_gcs_server_port_wait_time_s": "0", "RAY_TMPDIR": tempfile.mkdtemp(dir="/tmp")}
    said = run(tmp_path, "sentlab", "tune", ok=False, **variables).stderr
    assert said.splitlines()[-1].startswith("error: Ray did not start in 3 tries; give --workers 0")
    assert "Traceback" not in said
    wait_until_gone(running(psutil.process_iter(), variables["RAY_TMPDIR"]), seconds=10)
    shutil.rmtree(variables["RAY_TMPDIR"])


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_while_ray_starts_leaves_no_process(tmp_path, way):
    workspace_with(tmp_path, "[nb]")
    driver = start(tmp_path, "sentlab", "tune")
    wait_for(lambda: running(driver.children(recursive=True), r"^\S+ -u \S+/dashboard/agent.py"))
    family = driver.children(recursive=True)
    driver.send_signal(way)
    wait_until_gone(family, seconds=20)
    said = driver.communicate(timeout=20)[1]
    assert "Traceback" not in said and said.endswith("interrupted; finished trials are kept\n")
    assert driver.returncode == 128 + way
