"""`dvc repro` on the sample, through real DVC, Ray and MLflow. The tests share one finished workspace."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from sentlab.pipeline.training.outcome import Outcome
from tests.programs import ROOT, call, mlflow_client, mlflow_runs, rows_by_arm, run, set_params

pytestmark = pytest.mark.integration

GRID = """
corpora: [synthetic]
vectors: [{source: corpus, dim: 16, epochs: 2}]
seeds: 2
arms:
  - model: binb
    tune: {alpha: [1000, 0.3]}
  - model: cnn-non-static
    settings: {epochs: 4, maps: 30}
  - model: rntn
    settings: {epochs: 4}
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dvc") / "my study"
    folder.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    call(folder.parent, "init", folder.name)
    (folder / "grids" / "small.yaml").write_text(GRID)
    (folder / "params.yaml").write_text((folder / "params.yaml").read_text().replace("grid: sst2", "grid: small"))
    subprocess.run(["git", "add", "-A"], cwd=folder, check=True)
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-qm", "t"], cwd=folder, check=True
    )
    (folder.parent / "printed.txt").write_text(run(folder, "dvc", "repro").stdout)
    return folder


@pytest.fixture
def copy(workspace, tmp_path):
    return Path(shutil.copytree(workspace, tmp_path / "copy"))


def test_the_summary_reports_the_settings_chosen_on_dev(workspace):
    rows = rows_by_arm(workspace / "results" / "small")
    assert rows["binb"]["settings"]["alpha"] == 0.3
    trials = [
        Outcome(workspace / "results/small/trials" / trial).predictions("test") for trial in rows["rntn"]["trials"]
    ]
    score = rows["rntn"]["metrics"]["accuracy"]
    assert score["mean"] == pytest.approx(sum((test.predicted == test.labels).mean() for test in trials) / 2)
    assert rows["binb"]["metrics"]["accuracy"]["high"] < score["low"] < score["mean"] < score["high"]
    printed = (workspace.parent / "printed.txt").read_text()
    assert re.search(rf"rntn +{100 * score['mean']:.1f} .* 5-class nodes", printed)
    assert "This corpus is synthetic" in printed


def test_a_second_repro_does_nothing(workspace):
    assert "Running stage" not in run(workspace, "dvc", "repro").stdout


def test_dvc_reads_the_metrics_and_plots(workspace):
    assert "synthetic.rntn" in run(workspace, "dvc", "metrics", "show").stdout
    plots = json.loads(run(workspace, "dvc", "plots", "show", "--json").stdout)
    assert "errors" not in plots
    assert sorted(Path(name).stem for name in plots["data"]) == ["accuracy", "curves"]


def test_mlflow_has_a_run_per_trial_under_a_run_per_arm(workspace):
    arms = {arm.info.run_name: arm for arm in mlflow_runs(workspace, "small", "arm")}
    trials = mlflow_runs(workspace, "small", "trial")
    assert list(arms) == [
        "binb on synthetic (2 seeds)",
        "cnn-non-static on synthetic epochs=4 maps=30 (2 seeds)",
        "rntn on synthetic epochs=4 (2 seeds)",
    ]
    assert [trial.info.status for trial in trials] == ["FINISHED"] * 8
    trial = next(trial for trial in trials if trial.info.run_name == "seed 1 epochs=4 (rntn on synthetic)")
    row, client = rows_by_arm(workspace / "results" / "small")["rntn"], mlflow_client(workspace)
    assert trial.data.tags["mlflow.parentRunId"] == arms["rntn on synthetic epochs=4 (2 seeds)"].info.run_id
    assert trial.data.metrics["test_accuracy"] == row["metrics"]["accuracy"]["by_seed"][1]
    assert trial.data.metrics["parameters_trainable"] == row["parameters"]["trainable"]
    assert trial.data.params["dim"] == "25"
    assert re.match("[0-9a-f]{40}", trial.data.tags["mlflow.source.git.commit"])
    assert (
        trial.data.tags["hash.corpus"]
        == json.loads((workspace / "data/corpora/synthetic/corpus.json").read_text())["hash"]
    )
    assert [point.step for point in client.get_metric_history(trial.info.run_id, "by_epoch/dev_accuracy")] == [
        1,
        2,
        3,
        4,
    ]
    assert [file.path for file in client.list_artifacts(trial.info.run_id)] == ["predictions.arrow"]
    assert not list(workspace.rglob("mlruns"))


def test_only_chosen_trials_keep_their_weights(workspace):
    chosen = {trial for row in rows_by_arm(workspace / "results" / "small").values() for trial in row["trials"]}
    assert {path.parent.name for path in workspace.glob(".sentlab/trials/*/model")} == chosen
    assert not list(workspace.glob("results/small/trials/*/model"))


def test_tune_shares_dvcs_trials_and_leaves_its_outputs_alone(workspace):
    assert "8 done before, 0 to train" in call(workspace / "grids", "tune").stderr
    (study,) = workspace.glob("studies/*-small")
    assert rows_by_arm(study) == rows_by_arm(workspace / "results" / "small")
    assert (len(mlflow_runs(workspace, "small", "trial")), len(mlflow_runs(workspace, "small", "arm"))) == (8, 3)
    assert "among DVC's outputs" in call(workspace, "tune", "--out", "results/small", ok=False).stderr
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("seeds: 2", "seeds: 3", {"trees", "train"}),
        ("dim: 16", "dim: 8", {"download", "embed", "trees", "train"}),
        ("arms:", "# why\narms:", set()),
    ],
)
def test_a_change_makes_stale_only_what_it_affects(copy, old, new, stale):
    (copy / "grids" / "small.yaml").write_text(GRID.replace(old, new))
    assert set(json.loads(run(copy, "dvc", "status", "--json").stdout)) == stale


def test_editing_a_users_vector_file_embeds_again(copy):
    (copy / "grids" / "small.yaml").write_text(
        GRID.replace("{source: corpus, dim: 16, epochs: 2}", "my/word vectors.txt")
    )
    (copy / "my").mkdir()
    (copy / "my" / "word vectors.txt").write_text("good 1 2\n")
    assert "to `files` in params.yaml" in call(copy, "stage", "download", ok=False).stderr
    set_params(copy, grid="small", files=["my/word vectors.txt"])
    assert "has 1 of" in run(copy, "dvc", "repro", "embed").stderr
    (copy / "my" / "word vectors.txt").write_text("good 1 2\ndull 3 4\n")
    again = run(copy, "dvc", "repro", "embed")
    assert "has 2 of" in again.stderr
    assert "Running stage 'parse'" not in again.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="DVC needs git here")
def test_dvc_sees_one_pipeline_in_the_clone_and_shows_its_committed_results():
    assert "template" not in run(ROOT, "dvc", "stage", "list", "--all", "--name-only").stdout
    plots = json.loads(run(ROOT, "dvc", "plots", "show", "--json").stdout)
    assert "errors" not in plots
    assert sorted(Path(name).stem for name in plots["data"]) == ["accuracy", "curves"]
