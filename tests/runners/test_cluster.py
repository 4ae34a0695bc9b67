"""Real Ray on three nodes, inside a network of its own."""

import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from tests.builders import plugin_source, tiny_sentence_encoder
from tests.hosts import HEAD, RAY, RayCluster, end, own_network
from tests.programs import ROOT, call, command, environment, predictions_by_trial, run, wait_for

pytestmark = pytest.mark.integration

GRID = """
corpora: [synthetic]
vectors: [{source: corpus, dim: 16, epochs: 2}]
seeds: 2
defaults: {epochs: 2}
arms: [binb, attention-pool, {model: cnn-non-static, settings: {maps: 20}}]
"""
LONG = ("--arm", "cnn-non-static", "--set", "epochs=60", "--set", "patience=60")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


def new_workspace(folder):
    (folder / "grids").mkdir(parents=True)
    (folder / "grids" / "small.yaml").write_text(GRID)
    (folder / "plugin.py").write_bytes((ROOT / "examples" / "attention_pool.py").read_bytes())
    (folder / "params.yaml").write_text("grid: small\nplugins: [plugin.py]\nsnapshot_seconds: 0.3\n")
    return folder


@pytest.fixture(scope="module")
def cluster(site):
    with own_network() as network:
        cluster = RayCluster(network, hidden=site)
        yield cluster


def tune(cluster, folder, *arguments, ok=True, address=f"{HEAD}:6379", **variables):
    words = ("sentlab", "tune", "--address", address, *arguments)
    return run(folder, *words, ok=ok, inside=cluster.network.enter, **cluster.variables | variables)


def start_tune(cluster, folder, *arguments):
    words, variables = (
        command("sentlab", "tune", *arguments),
        environment(**cluster.variables, RAY_ADDRESS=f"{HEAD}:6379"),
    )
    return cluster.network.start(
        *words, cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


@pytest.fixture(scope="module")
def nodes(cluster, site):
    """Two workers join while a sweep waits for them, as an autoscaler's would."""
    folder = new_workspace(site / "first")
    refused = tune(cluster, folder, ok=False).stderr
    driver = start_tune(cluster, folder, "--wait", "--gpus", "0.5", "--out", "out")
    added = [cluster.add_node("--num-gpus=1"), cluster.add_node()]
    said = driver.communicate(timeout=300)[1]
    assert driver.returncode == 0, said
    return {"added": added, "refused": refused, "said": said, "folder": folder}


@pytest.fixture(scope="module")
def local(site):
    folder = new_workspace(site / "local")
    call(folder, "tune", "--out", "out", "--workers", 0)
    return folder


def test_a_request_that_cannot_be_met_fails_at_once_with_what_there_is(nodes):
    assert "need a CPU" in nodes["refused"]
    assert "has 1 node, 0 CPUs, 0 GPUs; add --wait" in nodes["refused"]


def test_nodes_without_sentlab_or_the_workspace_give_the_predictions_of_a_local_run(nodes, local, site):
    assert predictions_by_trial(nodes["folder"] / "out") == predictions_by_trial(local / "out")
    assert len(predictions_by_trial(local / "out")) == 6
    assert "4 trials were given a GPU but ran on the CPU" in nodes["said"]
    seen_by_a_node = Path(f"/proc/{nodes['added'][0].pid}/root")
    assert [list((seen_by_a_node / path.relative_to("/")).iterdir()) for path in (site, ROOT / "pipeline")] == [[], []]


def test_a_trial_that_runs_out_of_gpu_memory_is_tried_again_with_a_larger_share(cluster, nodes, site):
    folder = new_workspace(site / "hungry")
    needs_it_all = """import ray, torch
        if ray.get_runtime_context().get_assigned_resources()["GPU"] < 1:
            raise torch.OutOfMemoryError("CUDA out of memory")"""
    (folder / "plugin.py").write_text(plugin_source(train=needs_it_all, more="uses_gpu = True"))
    said = tune(cluster, folder, "--model", "mine", "--seeds", 1, "--out", "out").stderr
    assert re.findall(r"ran out of GPU memory, and is tried again with (\S+)", said) == ["0.5", "1"]
    assert len(predictions_by_trial(folder / "out")) == 1


def test_a_dry_run_lists_trials_and_resources_and_trains_nothing(cluster, nodes):
    lines = tune(cluster, nodes["folder"], "--seeds", 3, "--dry-run").stdout.splitlines()
    assert lines[-4].endswith("seed 2: 1 CPU and 0.25 GPU")
    assert lines[-2] == "to do   binb seed 2: 1 CPU"
    assert lines[-1].startswith("6 done, 3 to do; ") and lines[-1].endswith("3 nodes, 2 CPUs, 1 GPU.")
    assert len(TrialStore(nodes["folder"] / ".sentlab/trials").ids()) == 6


@pytest.mark.parametrize(
    ("address", "message"),
    [(f"ray://{HEAD}:10001", "must run on a node"), (f"{HEAD}:1", "cannot join the Ray cluster")],
)
def test_a_wrong_address_is_a_short_error(cluster, nodes, address, message):
    said = tune(cluster, nodes["folder"], "--dry-run", ok=False, address=address).stderr
    assert message in said and "Traceback" not in said


@pytest.mark.parametrize("token", [{}, {"RAY_AUTH_TOKEN": "of-another-cluster"}], ids=["missing", "wrong"])
def test_a_missing_or_wrong_token_is_a_short_error_with_its_cure(cluster, nodes, tmp_path, token):
    said = tune(cluster, nodes["folder"], "--dry-run", ok=False, HOME=str(tmp_path), **token).stderr
    assert "copy ~/.ray/auth_token from the head" in said and "Traceback" not in said


def test_a_submitted_job_outlives_its_terminal_and_status_follows_it(cluster, nodes, site):
    folder = new_workspace(site / "job")
    script = f"cd {folder} && {sys.executable} {ROOT / 'cli.py'} tune --arm binb --out out"
    submit = [RAY, "job", "submit", "--address", "http://127.0.0.1:8265", "--no-wait"]
    variables = environment(**cluster.variables)
    subprocess.run([*cluster.network.enter, *submit, "--", "sh", "-c", script], env=variables, check=True, timeout=120)
    assert not (folder / "out").exists()
    wait_for((folder / "out" / "summary.json").exists)
    assert run(folder, "sentlab", "status").stdout.splitlines()[2].split()[2:] == [
        "small",
        "finished",
        "2",
        "0",
        "0",
        "out",
    ]


def test_workers_caps_the_trials_on_a_cluster_and_an_old_plugin_reaches_its_nodes(cluster, nodes, site):
    folder = new_workspace(site / "capped")
    (folder / "plugin.py").write_text("import pipeline.models.ngrams\n" + plugin_source(train="time.sleep(1)"))
    tune(cluster, folder, "--model", "mine", "--seeds", 5, "--workers", 1, "--out", "out")
    records = [outcome.record for outcome in Results(folder / "out").outcomes.values()]
    starts = sorted(record["started_at"] for record in records)
    assert min(later - start for start, later in pairwise(starts)) > 1


def test_workers_that_cannot_see_the_encoder_get_its_vectors_from_the_driver(cluster, site, nodes):
    folder = new_workspace(site / "encoded")
    tiny_sentence_encoder(folder / "tiny")
    flags = ("--model", "encoder", "--model", "hybrid", "--set", "encoder=tiny", "--set", "unit=sentences")
    assert tune(cluster, folder, *flags, "--out", "ray").stderr.count("encoding ") == 1
    shutil.rmtree(folder / ".sentlab" / "trials")
    assert "encoding " not in call(folder, "tune", *flags, "--out", "here", "--workers", 0).stderr
    assert predictions_by_trial(folder / "ray") == predictions_by_trial(folder / "here")


def test_when_a_node_dies_its_trial_resumes_elsewhere_with_the_same_result(cluster, nodes, local, site):
    folder = new_workspace(site / "faulty")
    driver = start_tune(cluster, folder, *LONG, "--gpus", "0", "--out", "out")
    wait_for(lambda: len(list(folder.glob(".sentlab/trials/unfinished/*.safetensors"))) == 2)
    end(nodes["added"][1])
    said = driver.communicate(timeout=300)[1]
    assert driver.returncode == 0, said
    assert "lost its worker" in said
    assert any(outcome.record["resumed_after_epoch"] for outcome in Results(folder / "out").outcomes.values())
    call(local, "tune", *LONG, "--out", "long", "--workers", 0)
    assert predictions_by_trial(folder / "out") == predictions_by_trial(local / "long")
    assert not list(folder.glob(".sentlab/trials/unfinished/*"))
