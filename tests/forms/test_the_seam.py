"""Nothing but a form knows which way its metric runs, or where it ends."""

import json

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tasks.label.form import OneLabel
from sentlab.pipeline.training.learning import Chance, is_still_rising


@pytest.fixture
def perplexity(monkeypatch):
    """Give the form of one label a metric that has no upper end, and is better when lower."""
    usual = OneLabel.scores

    def scores(self, found):
        losses = -np.log(found.probabilities[np.arange(len(found.rows)), found.labels].astype(float))
        value = float(np.exp(losses.mean()))
        return usual(self, found) | {"perplexity": Score(value, value * (losses - losses.mean()))}

    monkeypatch.setattr(OneLabel, "metrics", ("perplexity",))
    monkeypatch.setattr(OneLabel, "scores", scores)
    monkeypatch.setattr(OneLabel, "chance", lambda self, targets, metric: float(len(self.classes)))


def test_a_study_chooses_and_reports_by_a_metric_that_is_better_when_lower(perplexity, here):
    arms = [
        "majority",
        {"model": "nb", "tune": {"alpha": [1e5, 1, 1e4]}},
        {"name": "searched", "model": "nb", "search": {"budget": 3, "space": {"alpha": [1e5, 1, 1e4]}}},
        {"model": "vecavg", "settings": {"epochs": 3}},
    ]
    study = sentlab.tune({"corpora": ["synthetic-pairs"], "defaults": {"sees": "second"}, "seeds": 2, "arms": arms})
    rows = {row.arm: row for row in study.summary.rows}
    assert rows["nb"].settings["alpha"] == rows["searched"].settings["alpha"] == 1
    assert study.summary.best("synthetic-pairs").dev_score == min(row.dev_score for row in rows.values())
    assert rows["vecavg"].dev_score == pytest.approx(min(epoch.dev_score for epoch in rows["vecavg"].curve), rel=0.02)
    guessing = rows["majority"].metrics["perplexity"]
    assert 2.9 < guessing.low < guessing.high < 3.1
    compared = study.compare("majority", "nb")
    assert (compared.winner, compared.difference > 0) == ("nb", True)
    assert f"by {compared.difference:.1f} points of perplexity" in compared.verdict
    assert study.summary.searches[0].best_so_far[-1] == pytest.approx(rows["nb"].dev_score)
    assert all(found.overstatement.mean >= 0 for found in study.summary.selection)
    assert " 3.0 " in repr(study)
    page = study.report.read_text()
    assert "Test perplexity, mean of" in page
    assert "perplexity, %" not in page
    assert json.loads((study.folder / "metrics.json").read_text())["perplexity"]["synthetic-pairs"]["majority"] < 3.1


def test_export_takes_the_seed_with_the_lowest_perplexity(perplexity, here):
    arm = {"model": "vecavg", "settings": {"epochs": 1, "vectors": "random", "sees": "second"}}
    study = sentlab.tune({"corpora": ["synthetic-pairs"], "seeds": 3, "arms": [arm]})
    scores = {trial: outcome.dev_score for trial, outcome in Results(study.folder).outcomes.items()}
    assert study.export("vecavg", "model").about["provenance"]["training"]["trial"] == min(scores, key=scores.get)


def test_learning_is_noticed_in_a_large_perplexity(perplexity):
    assert Chance(600, 200, "perplexity").is_beaten_by(400, standard_errors=2)
    assert not Chance(600, 200, "perplexity").is_beaten_by(590, standard_errors=1)
    assert is_still_rising([400, 300, 220, 160], 2000, "perplexity")
    assert not is_still_rising([160, 220, 300, 400], 2000, "perplexity")
