"""What format 1 stored must open whole in every release. Never write tests/format_1/ again; migrate instead.

It holds a small study of the synthetic corpus, models saved from it, and in `answers.json` what they said when written.
"""

import json
import shutil
from pathlib import Path

import pytest

import sentlab
from pipeline.sweep.grid import load_grid
from pipeline.sweep.results import Results
from pipeline.sweep.store import TrialStore
from pipeline.workspace import Workspace
from stages.compare import compare
from stages.evaluate import report
from tests.programs import rows_by_arm

STORED = Path(__file__).with_name("format_1")
ANSWERS = json.loads((STORED / "answers.json").read_text())


@pytest.mark.parametrize("name", ["nbsvm", "cnn-rand", "rntn"])
def test_a_saved_model_answers_as_it_did(name):
    classifier = sentlab.load(STORED / "models" / name)
    for text, probabilities in ANSWERS[name].items():
        assert classifier.predict(text).probabilities == pytest.approx(probabilities, abs=1e-4)
        assert classifier.explain(text)["label"] == max(probabilities, key=probabilities.get)


def test_a_results_folder_reports_and_compares_as_it_did(tmp_path):
    results, stored = tmp_path / "results", rows_by_arm(STORED / "results")
    shutil.copytree(STORED / "results" / "trials", results / "trials")
    report(Results(results))
    rows = rows_by_arm(results)
    assert list(rows) == list(stored) == ["nbsvm", "cnn-rand", "rntn"]
    for arm, row in rows.items():
        assert row["settings"] == stored[arm]["settings"]
        for bound in ("mean", "low", "high"):
            assert row["metrics"]["accuracy"][bound] == pytest.approx(stored[arm]["metrics"]["accuracy"][bound])
    assert "cnn-rand" in (results / "report.html").read_text()
    gap = stored["rntn"]["metrics"]["accuracy"]["mean"] - stored["nbsvm"]["metrics"]["accuracy"]["mean"]
    assert compare(STORED / "results", "rntn", "nbsvm", None, None, None)["difference"] == pytest.approx(gap)


def test_stored_trials_are_whole_to_the_trial_store():
    store, trials = TrialStore(STORED / "results" / "trials"), set(Results(STORED / "results").outcomes)
    assert len(trials) == 8
    assert store.ids() == trials
    assert all(map(store.has, trials))


def test_a_grid_reads_as_it_did():
    grid = load_grid(str(STORED / "grid.yaml"), Workspace(STORED))
    assert [arm.model for arm in grid.arms] == ["nbsvm", "cnn-rand", "rntn"]
    assert grid.arms[0].tune == {"c": [0.1, 1.0]}
