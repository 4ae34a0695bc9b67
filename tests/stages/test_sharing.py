"""A study that is run in private, pushed, and pulled by a colleague."""

import json
import subprocess
import sys
import time

import pytest

from tests.hosts import own_network
from tests.programs import call, command, environment, mlflow_runs, run, set_params

pytestmark = pytest.mark.integration

GRID = "corpora: [synthetic]\nvectors: [{source: corpus, dim: 4, epochs: 1}]\nseeds: 2\narms: [nb, binb]\n"


def git(folder, *arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments], cwd=folder, check=True)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing") / "mine"
    folder.mkdir()
    git(folder, "init", "-q")
    call(folder, "init", ".")
    (folder / "grids" / "small.yaml").write_text(GRID)
    set_params(folder, grid="small")
    run(folder, "dvc", "remote", "add", "--default", "shelf", folder.with_name("shelf"))
    return folder


@pytest.fixture(scope="module")
def committed(workspace):
    run(workspace, "dvc", "repro")
    git(workspace, "add", "-A")
    git(workspace, "commit", "-qm", "t")
    return workspace


def test_a_local_study_listens_on_and_connects_to_loopback_only(workspace):
    # Without the switches that the tests set for themselves: sentlab must set its own.
    variables = {
        name: value
        for name, value in environment().items()
        if not name.startswith(("MLFLOW", "DVC", "RAY", "PYTEST", "CI"))
    }
    with own_network() as network:
        dvc, heard = network.start(*command("dvc", "repro"), cwd=workspace, env=variables), set()
        while dvc.poll() is None:
            heard |= {address for address, _ in network.listeners()}
            time.sleep(0.1)
        assert dvc.returncode == 0
        assert heard and heard <= {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}
        assert network.attempts_to_leave() == 0
        # The count can rise: this address is reserved for examples, and nothing can leave this network.
        network.start(sys.executable, "-c", "import socket; socket.socket().connect_ex(('192.0.2.1', 80))").wait()
        assert network.attempts_to_leave() > 0


def test_a_colleague_pulls_a_study_and_has_nothing_to_train(committed, tmp_path):
    run(committed, "dvc", "push")
    git(tmp_path, "clone", "-q", committed, "theirs")
    theirs = tmp_path / "theirs"
    run(theirs, "dvc", "pull")
    assert "Running stage" not in run(theirs, "dvc", "repro").stdout
    call(theirs, "report", "results/small")
    assert json.loads(run(theirs, "dvc", "status", "--json").stdout) == {}
    assert "binb is better" in call(theirs, "compare", "results/small", "binb", "nb").stdout
    for _ in range(2):
        call(theirs, "log", "results/small")
    assert json.loads(run(theirs, "dvc", "status", "--json").stdout) == {}
    for kind in ("trial", "arm"):
        ours, rebuilt = (
            {r.info.run_name: r.data.metrics for r in mlflow_runs(f, "small", kind)} for f in (committed, theirs)
        )
        assert rebuilt == ours and len(mlflow_runs(theirs, "small", kind)) == len(ours) > 1


def test_a_dvc_experiment_in_a_temporary_copy_uses_the_workspaces_store(committed):
    said = run(committed, "dvc", "exp", "run", "--temp", "-S", "grids/small.yaml:seeds=3").stderr
    assert "4 done before, 2 to train" in said
    assert len(mlflow_runs(committed, "small", "trial")) == 6
    assert (
        "6 done before, 2 to train"
        in run(committed, "dvc", "exp", "run", "-S", "grids/small.yaml:seeds=4", "-S", "workers=0").stderr
    )
    assert len(mlflow_runs(committed, "small", "trial")) == 8


@pytest.mark.parametrize("arguments", [("--vectors",), ("--grid",), ("--address",)])
def test_credentials_stay_out_of_errors(arguments, workspace):
    url = "https://someone:hunter2@127.0.0.1:1/v.yaml?token=hunter2"
    done = call(
        workspace,
        "tune",
        "--model",
        "cnn-static" if "--vectors" in arguments else "majority",
        *arguments,
        url,
        ok=False,
    )
    assert done.stderr.splitlines()[-1].startswith("error: ") and "hunter2" not in done.stderr
