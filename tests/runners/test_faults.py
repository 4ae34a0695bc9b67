"""Kill things, fill the disk and take MLflow away, all for real."""

import json
import os
import shutil
import signal
import socket
import subprocess
import urllib.request
from collections import Counter

import psutil
import pytest
from mlflow import MlflowClient

from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from tests.hosts import end, needs_namespaces, running, wait_until_gone
from tests.programs import (
    call,
    command,
    environment,
    mlflow_client,
    mlflow_runs,
    predictions_by_trial,
    rows_by_arm,
    run,
    set_params,
    start,
    wait_for,
)

pytestmark = pytest.mark.integration

GRID = """
corpora: [synthetic]
vectors: [{source: corpus, dim: 4, epochs: 1}]
seeds: 8
arms: [{model: rntn, settings: {epochs: 25, patience: 25}}]
"""


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults") / "blank"
    call(folder.parent, "init", "blank")
    (folder / "grids" / "small.yaml").write_text(GRID)
    set_params(folder, grid="small", snapshot_seconds=0.2)
    return folder


@pytest.fixture(scope="module")
def undisturbed(blank):
    """Started twice at once: one sweep trains, and the other waits for it."""
    folder = shutil.copytree(blank, blank.with_name("undisturbed"))
    drivers = [start(folder, "sentlab", "tune", "--out", out) for out in ("out", "twin")]
    (folder / "said.json").write_text(json.dumps([driver.communicate(timeout=300)[1] for driver in drivers]))
    assert [driver.returncode for driver in drivers] == [0, 0]
    return folder


@pytest.fixture
def workspace(blank, tmp_path):
    return shutil.copytree(blank, tmp_path / "workspace")


@pytest.fixture
def finished(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "moved here")


def stored(folder):
    return len(TrialStore(folder / ".sentlab/trials").ids())


def one_finished_run_each(runs, results):
    found = sorted((trial.data.tags["sentlab.id"], trial.info.status) for trial in runs)
    return found == [(trial, "FINISHED") for trial in sorted(Results(results).outcomes)]


def test_of_two_sweeps_at_once_the_second_is_told_why_it_waits(undisturbed):
    waited, trained = sorted(
        json.loads((undisturbed / "said.json").read_text()), key=lambda said: "waiting" not in said
    )
    assert "another study is using" in waited and "0 to train" in waited
    assert "8 to train" in trained
    assert rows_by_arm(undisturbed / "out") == rows_by_arm(undisturbed / "twin")
    assert one_finished_run_each(mlflow_runs(undisturbed, "small", "trial"), undisturbed / "out")


def test_killing_the_driver_in_every_way_and_then_a_worker_loses_nothing(workspace, undisturbed):
    for way in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        before, dvc = stored(workspace), start(workspace, "dvc", "repro")
        wait_for(lambda: stored(workspace) > before)  # noqa: B023
        family = dvc.children(recursive=True)
        (driver,) = running(family, r"python\S* \S+/sentlab stage train$")
        # A terminal sends Ctrl-C to the whole group.
        os.killpg(dvc.pid, way) if way == signal.SIGINT else driver.send_signal(way)
        said = dvc.communicate(timeout=120)[1]
        assert dvc.returncode != 0
        assert f"{before} done before" in said
        assert "Traceback" not in said
        assert "stages.train" not in (workspace / "dvc.lock").read_text()
        wait_until_gone(family)
    assert call(workspace, "status").stdout.count("interrupted") == 3
    call(workspace, "log")
    states = Counter(trial.info.status for trial in mlflow_runs(workspace, "small", "trial"))
    assert (states["RUNNING"], states["FINISHED"]) == (0, stored(workspace))

    before, dvc = stored(workspace), start(workspace, "dvc", "repro")
    wait_for(lambda: running(dvc.children(recursive=True), r"^ray::\w+\.train"))[0].kill()
    said = dvc.communicate(timeout=300)[1]
    assert dvc.returncode == 0, said
    assert f"{8 - before} to train" in said and "lost its worker" in said
    assert predictions_by_trial(workspace / "results/small") == predictions_by_trial(undisturbed / "out")
    assert one_finished_run_each(mlflow_runs(workspace, "small", "trial"), workspace / "results/small")


def test_mlflow_going_down_costs_one_warning_and_the_next_command_fills_it_in(workspace, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ("--port", port, "--workers", 1, "--backend-store-uri", f"sqlite:///{tmp_path}/shared.db")
    variables = {"MLFLOW_TRACKING_URI": f"http://someone:hunter2@127.0.0.1:{port}"}

    def serve():
        server = psutil.Popen(
            command("mlflow", "server", *options),
            cwd=tmp_path,
            env=environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false"),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        return server

    def runs():
        client = MlflowClient(f"http://127.0.0.1:{port}")
        experiment = client.get_experiment_by_name("small")
        return client.search_runs([experiment.experiment_id], "tags.kind = 'trial'") if experiment else []

    server = serve()
    try:
        driver = start(workspace, "sentlab", "tune", "--out", "out", "--workers", 0, **variables)
        wait_for(runs)
        end(server)
        printed, said = driver.communicate(timeout=300)
        assert (driver.returncode, said.count("warning:")) == (0, 1)
        server = serve()
        run(workspace, "sentlab", "log", **variables)
        assert one_finished_run_each(runs(), workspace / "out")
        assert MlflowClient(f"http://127.0.0.1:{port}").list_artifacts(runs()[0].info.run_id)[0].file_size > 0
    finally:
        end(server)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"hunter2" not in written + (printed + said).encode()


def answers(url):
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).read()
    except OSError:
        return None


@pytest.mark.parametrize("workers", [0, 2])
def test_a_full_disk_is_a_clear_error_and_finished_trials_stay_whole(workspace, tmp_path, workers):
    needs_namespaces()
    (workspace / "params.yaml").write_text(f"grid: small\nworkers: {workers}\n")
    (workspace / ".sentlab/trials").mkdir(parents=True)
    script = 'mount -t tmpfs -o size=700k none .sentlab/trials && "$@"; code=$?; cp -r .sentlab/trials ..; exit $code'
    said = run(workspace, "sentlab", "tune", ok=False, inside=["unshare", "-m", "sh", "-c", script, "sh"]).stderr
    assert "error: No space left on device" in said and "sentlab prune" in said
    assert "Traceback" not in said
    store = TrialStore(tmp_path / "trials")
    assert 0 < len(store.ids()) < 8
    assert all(map(store.has, store.ids()))
    assert not list(store.root.glob(".*"))


def test_a_moved_workspace_reuses_its_trials_retrains_truncated_ones_and_keeps_its_artifacts(finished, undisturbed):
    trials = rows_by_arm(finished / "out")["rntn"]["trials"]
    for trial, name in zip(trials, ("model/weights.safetensors", "trial.json", "probes.arrow"), strict=False):
        os.truncate(finished / ".sentlab/trials" / trial / name, 50)
    said = call(finished, "tune", "--out", "again", "--workers", 0).stderr
    assert "5 done before, 3 to train" in said and said.count("is damaged") == 3
    assert predictions_by_trial(finished / "again") == predictions_by_trial(undisturbed / "out")
    for logged in mlflow_runs(finished, "small", "trial"):
        assert logged.info.artifact_uri.startswith(finished.as_uri())
        assert mlflow_client(finished).list_artifacts(logged.info.run_id)[0].path == "predictions.arrow"
    os.truncate(finished / "again/trials" / trials[0] / "predictions.arrow", 50)
    assert "is damaged" in call(finished, "report", "again", ok=False).stderr


def test_prune_deletes_only_what_no_results_use(finished):
    call(finished, "tune", "--seeds", 3, "--out", finished.parent / "elsewhere")
    assert "There are 0 trials" in call(finished, "prune").stdout
    for folder in ("out", "twin"):
        shutil.rmtree(finished / folder)
    assert "There are 5 trials" in call(finished, "prune").stdout
    assert stored(finished) == 8
    call(finished, "prune", "--yes")
    assert TrialStore(finished / ".sentlab/trials").ids() == set(Results(finished.parent / "elsewhere").outcomes)


def test_a_search_survives_a_kill_and_a_bad_point_and_its_winner_gets_fresh_seeds(workspace):
    space = (
        "{dim: {low: 2, high: 30}, output_rate: [0.1, 0.003, 1.0e+38], word_rate: {low: 0.001, high: 0.1, log: true}}"
    )
    arms = f"[nb, {{model: rntn, settings: {{epochs: 8}}, search: {{budget: 24, space: {space}}}}}]"
    (workspace / "grids/small.yaml").write_text(f"corpora: [synthetic]\nseeds: 2\narms: {arms}\n")
    driver = start(workspace, "sentlab", "tune")
    wait_for(lambda: len(list(workspace.glob(".sentlab/searches/*/0*.json"))) >= 3)
    family = driver.children(recursive=True)
    driver.kill()
    driver.communicate()
    before = [json.loads(path.read_text())["trial"] for path in sorted(workspace.glob(".sentlab/searches/*/0*.json"))]
    assert (
        f"{len(before)} points done before, {24 - len(before)} to try"
        in run(workspace, "sentlab", "tune", "--out", "out").stderr
    )
    wait_until_gone(family)

    results = Results(workspace / "out")
    points = results.study.rows[1].points
    assert [point.trial for point in points][: len(before)] == before
    assert len({point.trial for point in points}) == 24
    assert set(Counter(point.state for point in points)) == {"finished", "stopped", "failed"}
    assert TrialStore(workspace / ".sentlab/trials").ids().isdisjoint(point.trial for point in points)
    winner = max(points, key=lambda point: point.score_by("accuracy"))
    assert winner.values.items() <= rows_by_arm(results.folder)["rntn"]["settings"].items()
    assert {outcome.record["spec"]["seed"] for outcome in results.outcomes.values()} == {0, 1}
    assert "The search for rntn" in (results.folder / "report.html").read_text()
    assert "best of 24 settings" in run(workspace, "sentlab", "compare", "out", "rntn", "nb").stdout
    assert len(mlflow_runs(workspace, "small", "point")) == 24
