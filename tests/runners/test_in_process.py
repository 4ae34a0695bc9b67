"""The runner that needs no Ray, and the choice between the two."""

import logging
import os
import pty
import subprocess
from collections import Counter
from types import SimpleNamespace

import pytest

from sentlab.pipeline.runners.cluster import Cluster, Node
from sentlab.pipeline.runners.in_process import Pace
from sentlab.pipeline.runners.request import Request, requested
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.workspace import Params
from tests.builders import plugin_source, spec_for
from tests.programs import call, command, environment, mlflow_runs, predictions_by_trial, set_params


def workspace_with(folder, grid, **params):
    (folder / "grids").mkdir(parents=True)
    (folder / "grids/small.yaml").write_text(f"corpora: [synthetic]\n{grid}\n")
    set_params(folder, grid="small", workers=0, **params)
    return folder


def test_a_trial_that_is_interrupted_goes_on_from_its_snapshot_to_the_same_result(tmp_path):
    grid = "seeds: 2\narms: [{model: rntn, settings: {epochs: 4, dim: 8}}]"
    straight, broken = (workspace_with(tmp_path / name, grid, snapshot_seconds=0) for name in ("straight", "broken"))
    call(straight, "tune", "--out", "out")

    def press_control_c(record):
        if hasattr(record, "progress") and record.progress.title.endswith("seed 1") and record.progress.done == 2:
            raise KeyboardInterrupt
        return True

    log = logging.getLogger("sentlab.pipeline.progress")
    log.addFilter(press_control_c)
    try:
        assert call(broken, "tune", ok=False).returncode == 130
    finally:
        log.removeFilter(press_control_c)
    assert sorted(run.info.status for run in mlflow_runs(broken, "small", "trial")) == ["FINISHED", "KILLED"]
    assert "1 done before, 1 to train" in call(broken, "tune", "--out", "out").stderr
    assert [outcome.record["resumed_after_epoch"] for outcome in Results(broken / "out").outcomes.values()] == [0, 2]
    assert predictions_by_trial(broken / "out") == predictions_by_trial(straight / "out")
    assert [run.info.status for run in mlflow_runs(broken, "small", "trial")] == ["FINISHED"] * 2


def test_a_search_stops_weak_points_and_survives_bad_ones(tmp_path):
    search = "{budget: 12, space: {dim: {low: 2, high: 12}, output_rate: [0.1, 0.001, 1.0e+38]}}"
    workspace_with(tmp_path, f"seeds: 1\narms: [{{model: rntn, settings: {{epochs: 4}}, search: {search}}}]")
    call(tmp_path, "tune", "--out", "out")
    points = Results(tmp_path / "out").study.rows[0].points
    assert set(Counter(point.state for point in points)) == {"finished", "stopped", "failed"}
    assert {len(point.curve) for point in points if point.state == "stopped"} <= {1, 2}
    assert len(mlflow_runs(tmp_path, "small", "point")) == 12


def test_breakpoint_gives_a_prompt_in_a_terminal_and_quitting_ends_the_command(tmp_path):
    workspace_with(tmp_path, "seeds: 3\narms: [mine]", plugins=["mine.py"])
    (tmp_path / "mine.py").write_text(plugin_source(train="breakpoint(); pass"))
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(
        command("sentlab", "tune"), cwd=tmp_path, env=environment(TERM="xterm"), **streams
    ) as process:
        os.close(theirs)

        def until(text):
            shown = b""
            while text not in shown:
                shown += os.read(ours, 4096)
            return shown

        try:
            assert b"0/3 trials" in until(b"(Pdb) ")
            os.write(ours, b"p epoch + 41\n")
            assert b"trials" not in until(b"42")
            os.write(ours, b"c\n")
            assert b"[1/3] mine seed 0" in until(b"train_epoch")
            os.write(ours, b"q\n")
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize(
    ("params", "flags", "expected"),
    [
        ({}, {}, ("always", "local", None)),
        ({}, {"workers": 3}, ("always", "local", 3)),
        ({"workers": 0}, {}, ("never", "local", None)),
        ({"workers": 0}, {"address": "auto"}, ("always", "auto", None)),
        ({"address": "auto", "workers": 4}, {"workers": 0}, ("never", "local", 4)),
        ({"workers": 4}, {"default": "if it pays"}, ("if it pays", "local", 4)),
        ({"address": "auto"}, {"default": "if it pays"}, ("always", "auto", None)),
        ({"address": "auto"}, {"default": "never"}, ("never", "local", None)),
        ({"address": "auto"}, {"default": "never", "workers": 2}, ("always", "auto", 2)),
    ],
)
def test_flags_come_before_params_and_params_before_the_default(params, flags, expected):
    request = requested(Params(**params), **flags)
    assert (request.use_ray, request.address, request.most_workers) == expected


def job(seconds=0, megabytes=0):
    return SimpleNamespace(spec=spec_for("nb"), arm="arm", seconds=seconds, megabytes=megabytes)


@pytest.mark.parametrize(
    ("cores", "seconds", "measured", "pays"),
    [
        (2, [1] * 30, [], False),
        (2, [10] * 30, [], True),
        (1, [10] * 30, [], False),
        (8, [600], [], False),
        (2, [1] * 30, [40], False),  # the first trial compiles
        (2, [1] * 30, [40, 10], True),
    ],
)
def test_ray_pays_when_it_saves_more_time_than_it_takes_to_start(cores, seconds, measured, pays):
    pace = Pace(cores)
    pace.measured["arm"] = measured
    assert pace.ray_pays(map(job, seconds)) == pays


@pytest.mark.parametrize(("megabytes", "asked", "room"), [(500, 500, 12), (3000, 3000, 3), (20_000, 8000, 1)])
def test_memory_limits_the_trials_at_once_but_never_to_none(megabytes, asked, room):
    cluster = Cluster(Request(), [Node(0, 0, 64_000), Node(8, 0, 8000), Node(4, 0, 4000)])
    assert (cluster.megabytes_for(job(megabytes=megabytes)), cluster.room_for(job(megabytes=megabytes))) == (
        asked,
        room,
    )
