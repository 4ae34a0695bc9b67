import shutil
import socket
import subprocess
import sys
import urllib.request

import psutil
import pytest

from sentlab.pipeline.models.registry import models
from tests.hosts import running
from tests.programs import call, command, environment, mlflow_client, mlflow_runs, rows_by_arm, run, wait_for

WITH_RAY = ("tune", "--grid", "demo", "--arm", "nb", "--arm", "tree-rnn", "--set", "epochs=2")
TUNE = (*WITH_RAY, "--workers", 0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain folder")
    call(folder, *TUNE, "--seeds", 1, "--out", "my results")
    return folder


def test_one_seed_says_that_seed_variance_is_unknown(folder):
    done = call(folder, *TUNE, "--seeds", 1)
    assert "0 to train" in done.stderr
    assert "seed variance is unknown" in done.stdout


def test_only_new_seeds_and_damaged_trials_are_trained(folder, tmp_path):
    shutil.copytree(folder / ".sentlab", tmp_path / ".sentlab", ignore=shutil.ignore_patterns("mlflow.db"))
    before = rows_by_arm(folder / "my results")["tree-rnn"]
    damaged = tmp_path / ".sentlab/trials" / before["trials"][0] / "predictions.arrow"
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert "4 trials, 1 done before, 3 to train" in call(tmp_path, *TUNE, "--seeds", 2, "--out", "more").stderr
    after = rows_by_arm(tmp_path / "more")["tree-rnn"]
    assert after["metrics"]["node_accuracy"]["by_seed"][0] == before["metrics"]["node_accuracy"]["mean"]
    assert len(mlflow_runs(tmp_path, "demo", "trial")) == 4


@pytest.mark.parametrize("with_ray", [False, pytest.param(True, marks=pytest.mark.integration)])
def test_a_failed_trial_fails_the_command_but_not_the_other_trials(tmp_path, with_ray):
    flags = ("--seeds", 1, "--set", "output_rate=1e38", "--out", "out")
    done = call(tmp_path, *WITH_RAY, *flags, ok=False) if with_ray else call(tmp_path, *TUNE, *flags, ok=False)
    assert "error: 1 trial did not finish, such as tree-rnn" in done.stderr
    assert "diverged" in done.stderr
    assert list(rows_by_arm(tmp_path / "out")) == ["nb"]
    for text in (done.stdout, (tmp_path / "out" / "report.html").read_text()):
        assert "tree-rnn on synthetic is left out" in text and "diverged" in text
    assert " failed " in call(tmp_path, "status").stdout.splitlines()[2]
    statuses = {trial.data.params["arm"]: trial.info.status for trial in mlflow_runs(tmp_path, "demo", "trial")}
    assert statuses == {"nb": "FINISHED", "tree-rnn": "FAILED"}


@pytest.mark.integration
def test_curves_reach_mlflow_while_a_trial_trains_and_ray_stays_on_loopback(folder, tmp_path):
    shutil.copytree(folder / ".sentlab", tmp_path / ".sentlab")
    endless = ("--set", "tree-rnn.epochs=1000000", "--set", "patience=1000000")
    driver = psutil.Popen(
        command("sentlab", *WITH_RAY, "--seeds", 1, *endless), cwd=tmp_path, env=environment(), stderr=subprocess.PIPE
    )
    try:
        live = wait_for(
            lambda: [r for r in mlflow_runs(tmp_path, "demo", "trial") if r.info.status == "RUNNING" and r.data.metrics]
        )
        assert "by_epoch/dev_accuracy" in live[0].data.metrics
        processes = [driver, *driver.children(recursive=True)]
        assert not running(processes, "dashboard/dashboard.py")
        hosts = {
            address.ip for p in processes for c in p.net_connections() for address in (c.laddr, c.raddr) if address
        }
        assert hosts and hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    finally:
        driver.terminate()
        driver.communicate(timeout=60)
    assert driver.returncode != 0
    assert sorted(trial.info.status for trial in mlflow_runs(tmp_path, "demo", "trial")) == [
        "FINISHED",
        "FINISHED",
        "KILLED",
    ]


@pytest.mark.integration
def test_python_may_lie_in_a_folder_whose_name_means_something_to_a_shell(tmp_path, monkeypatch):
    (tmp_path / "it's mine (2)").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "it's mine (2)/bin/python"))
    done = run(tmp_path, "sentlab", "tune", "--grid", "demo", "--arm", "nb", "--seeds", 1, "--out", "out")
    assert list(rows_by_arm(tmp_path / "out")) == ["nb"]
    assert "raylet" not in done.stderr


@pytest.mark.integration
def test_ui_serves_the_workspaces_runs(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "choose another with --port" in run(folder, "sentlab", "ui", "--port", port, ok=False).stderr
    server = psutil.Popen(
        command("sentlab", "ui", "--port", port), cwd=folder, env=environment(), stdout=subprocess.PIPE, text=True
    )

    def experiment():
        try:
            url = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=demo"
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).read()
        except OSError:
            return None

    try:
        assert server.stdout.readline().startswith(f"demo: http://127.0.0.1:{port}/#/experiments/1/runs")
        assert b"custom_model_development" in wait_for(experiment)
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.communicate()


def test_an_expected_error_is_one_line_on_stderr(tmp_path):
    done = run(tmp_path, "sentlab", "tune", "--grid", "sst", ok=False)
    assert (done.stdout, done.stderr) == ("", "error: unknown grid 'sst'; did you mean 'sst2'?\n")


def test_out_never_takes_a_folder_of_other_files(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "holds something other than results" in call(tmp_path, *TUNE, "--out", ".", ok=False).stderr


def test_models_lists_the_registry_and_explains_settings(tmp_path):
    assert set(models()) <= set(call(tmp_path, "models").stdout.split())
    assert "AdaGrad rate of V" in call(tmp_path, "models", "rntn").stdout


@pytest.mark.integration
def test_init_works_outside_git_and_overwrites_nothing(tmp_path):
    call(tmp_path, "init", "new")
    stages = run(tmp_path / "new", "dvc", "stage", "list", "--name-only").stdout.split()
    assert stages == ["download", "parse", "embed", "trees", "train", "evaluate"]
    assert "already has" in call(tmp_path, "init", "new", ok=False).stderr


def test_a_study_that_is_run_again_needs_no_slow_import_until_something_changes(tmp_path):
    flags = ("tune", "--grid", "demo", "--arm", "nb", "--workers", 0)
    call(tmp_path, *flags, "--out", "first")
    said = run(tmp_path, "sentlab", *flags, "--out", "again", PYTHONPROFILEIMPORTTIME="1").stderr
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "numpy" in imported
    assert not imported & {"mlflow", "matplotlib", "torch", "ray"}
    assert (tmp_path / "again/report.html").read_bytes() == (tmp_path / "first/report.html").read_bytes()

    mlflow_client(tmp_path).delete_run(mlflow_runs(tmp_path, "demo", "trial")[0].info.run_id)
    call(tmp_path, *flags, "--out", "again")
    assert len(mlflow_runs(tmp_path, "demo", "trial")) == 3
    call(tmp_path, *flags, "--out", "again", "--set", "alpha=7")
    assert "alpha=7" in (tmp_path / "again/report.html").read_text()
    assert len(mlflow_runs(tmp_path, "demo", "trial")) == 6
