"""What format 1 stored must open whole in every release. Never write tests/format_1/ again; migrate instead.

All of it was written by version 0.1.0, from the synthetic corpus:
- `grid.yaml`, `results/`, `models/`: a small study and models saved from it. `answers.json` has what they said.
- `every_model.tar.xz`: a tiny saved model of every registered kind and of two plugins, with their answers.
- `workspace.tar.xz`: a workspace from `init`, after `dvc repro`, `tune --grid every-model` and `fit`.
  test_upgrade.py and test_install.py run DVC and MLflow in it.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import sentlab
from sentlab.api.comparing import compare
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.models.pretrained.fine_tuned import PretrainedSettings
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.grid import load_grid
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.workspace import Workspace
from tests.programs import call, mlflow_runs, rows_by_arm

STORED = Path(__file__).with_name("format_1")
ANSWERS = json.loads((STORED / "answers.json").read_text())


def unpack(name, folder):
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_a_saved_model_of_every_kind_answers_as_it_did(tmp_path):
    answers = json.loads((unpack("every_model", tmp_path) / "answers.json").read_text())
    assert len(answers) == 31
    for name, by_text in answers.items():
        classifier = sentlab.load(tmp_path / "models" / name, trust_plugin=True)
        for text, probabilities in by_text.items():
            assert classifier.predict(text).probabilities == pytest.approx(probabilities, abs=1e-4), name


@pytest.mark.parametrize("name", ["nbsvm", "cnn-rand", "rntn"])
def test_a_saved_model_answers_as_it_did(name):
    classifier = sentlab.load(STORED / "models" / name)
    for text, probabilities in ANSWERS[name].items():
        assert classifier.predict(text).probabilities == pytest.approx(probabilities, abs=1e-4)
        assert classifier.explain(text)["label"] == max(probabilities, key=probabilities.get)


def test_a_results_folder_reports_and_compares_as_it_did(tmp_path):
    results, stored = tmp_path / "results", rows_by_arm(STORED / "results")
    shutil.copytree(STORED / "results" / "trials", results / "trials")
    write_report(Results(results))
    rows = rows_by_arm(results)
    assert list(rows) == list(stored) == ["nbsvm", "cnn-rand", "rntn"]
    for arm, row in rows.items():
        assert row["settings"] == stored[arm]["settings"]
        for bound in ("mean", "low", "high"):
            assert row["metrics"]["accuracy"][bound] == pytest.approx(stored[arm]["metrics"]["accuracy"][bound])
    assert "cnn-rand" in (results / "report.html").read_text()
    gap = stored["rntn"]["metrics"]["accuracy"]["mean"] - stored["nbsvm"]["metrics"]["accuracy"]["mean"]
    assert compare(STORED / "results", "rntn", "nbsvm", None, None, None).difference == pytest.approx(gap)


def test_stored_trials_are_whole_to_the_trial_store():
    store, trials = TrialStore(STORED / "results" / "trials"), set(Results(STORED / "results").outcomes)
    assert len(trials) == 8
    assert store.ids() == trials
    assert all(map(store.has, trials))


def test_a_grid_reads_as_it_did():
    grid = load_grid(str(STORED / "grid.yaml"), Workspace(STORED))
    assert [arm.model for arm in grid.arms] == ["nbsvm", "cnn-rand", "rntn"]
    assert grid.arms[0].tune == {"c": [0.1, 1.0]}


@pytest.fixture
def workspace(tmp_path):
    return unpack("workspace", tmp_path / "old")


@pytest.mark.slow
def test_every_model_trains_to_the_predictions_that_it_gave(workspace, monkeypatch):
    """On the processor that wrote them they are equal. Another rounds differently, so this leaves some room."""
    monkeypatch.chdir(workspace)
    old = Results(workspace / "studies/every-model")
    # Its defaults have changed, and the grid relies on the old ones.
    as_it_was = PretrainedSettings.if_not_stored | {"encoder": "encoder", "batch_size": 32}
    changes = {f"pretrained.{name}": value for name, value in as_it_was.items()}
    new = Results(sentlab.tune("every-model", set=changes).folder)
    assert len(old.study.rows) == 31
    for row in old.study.rows:
        before, now = (find_arm(results, "synthetic", row.arm).predictions[0] for results in (old, new))
        # With SSE4 in place of AVX2, ssm moved by 2e-3. With AVX-512, 0.1.0's own paragraph-vec moved by 1.2e-4.
        room = {"ssm": 1e-2, "paragraph-vec": 1e-3}.get(row.arm, 1e-4)
        assert np.abs(before.probabilities - now.probabilities).mean() < room, row.arm


def test_an_old_workspaces_store_journal_results_and_runs_still_serve(workspace):
    assert call(workspace, "status").stdout.count("finished") == 3
    assert "There are 0 trials" in call(workspace, "prune").stdout
    call(workspace, "export", "results/small", "complement-nb", "--out", "exported")
    assert sentlab.load(workspace / "exported", trust_plugin=True).about["provenance"]["training"]["trial"]
    assert sentlab.results(workspace / "fitted").table["arm"].tolist() == ["nbsvm", "nb"]
    call(workspace, "fit", "reviews.csv", "--out", "fitted", "--model", "svm", "--seeds", 1)
    assert sentlab.load(workspace / "fitted").title.startswith("svm")
    assert len(mlflow_runs(workspace, "small", "trial")) == 12
