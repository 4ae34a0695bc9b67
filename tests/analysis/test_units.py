"""Metrics that are no fractions: an error in the label's own unit, and an agreement from -1 to 1."""

import json
from math import inf

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.analysis.assessment import trials_hash
from sentlab.pipeline.analysis.comparison import Matchup, difference, what_would_settle
from sentlab.pipeline.analysis.diagnostics import Diagnostics
from sentlab.pipeline.analysis.factors.attribution import split_gap
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.analysis.seeds import imprecise
from sentlab.pipeline.metrics.metric import _SHARED, Metric
from sentlab.pipeline.metrics.scores import Score
from sentlab.pipeline.portable import tasks
from sentlab.pipeline.report import wording
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.report.fitted.advice import headline, next_steps
from sentlab.pipeline.report.per_task.base import TaskReport
from sentlab.pipeline.report.verdict import verdict
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tasks.label.form import OneLabel
from tests.analysis.test_advice import assessment


@pytest.fixture(autouse=True)
def _metrics(monkeypatch):
    monkeypatch.setitem(_SHARED, "error", Metric("MSE", higher_is_better=False, bounds=(0, inf)))
    monkeypatch.setitem(_SHARED, "agreement", Metric("agreement", bounds=(-1, 1), decimals=3, margin=0.01))


def mean_of(values):
    return Score(float(values.mean()), values - values.mean())


def arms(unit, *sizes, seed_sd=0.01):
    random = np.random.default_rng(0)
    hardness = random.exponential(size=300)
    lucks = 1 + random.normal(0, seed_sd, (len(sizes), 5, 1)) + random.normal(0, 0.1, (len(sizes), 5, 300))
    return [[mean_of(unit * size * hardness * seed) for seed in arm] for size, arm in zip(sizes, lucks, strict=True)]


def matchup(first, second):
    return Matchup("a", "b", "error", difference(first, second), True)


@pytest.mark.parametrize("unit", [0.003, 50_000])
def test_the_unit_of_an_error_decides_nothing(unit):
    def found(unit):
        a, b, near = arms(unit, 1, 1.1, 1.005)
        score, judged = Estimate.of(a).as_score("error"), matchup(a, b).judge()
        share = split_gap({"factor": ("a", "b")}, [a, b], "error")[1][0]
        steady, noisy = (imprecise({"a": arms(unit, 1, seed_sd=sd)[0]}, "error") for sd in (0.001, 0.3))
        lengths = np.divide([score["low"], score["high"], judged.low, judged.high, share.low], unit)
        return [*lengths, judged.p], [judged.winner, steady, noisy, what_would_settle(matchup(a, near).estimate)]

    (numbers, decisions), (usual_numbers, usual_decisions) = found(unit), found(1)
    assert numbers == pytest.approx(usual_numbers)
    assert decisions == usual_decisions
    assert decisions[:3] == ["a", set(), {"a"}]


def test_the_interval_of_an_error_holds():
    draws = np.random.default_rng(0).exponential(0.003, (1000, 300))
    found = [Estimate.of([mean_of(errors)]).as_score("error") for errors in draws]
    assert 0.93 <= np.mean([of["low"] <= 0.003 <= of["high"] for of in found]) <= 0.97


def test_an_error_may_be_zero():
    perfect, other = arms(1, 0, 0.5)
    assert wording.interval(Estimate.of(perfect).as_score("error"), "error") == "0.0-0.0"
    tie = matchup(perfect, perfect)
    assert verdict(tie.judge(), **what_would_settle(tie.estimate)).endswith("Their scores are equal.")
    assert imprecise({"a": perfect, "b": perfect}, "error") == set()
    assert verdict(matchup(perfect, other).judge()) == f"a is better than b, by {Estimate.of(other).mean:.3f} in MSE."


@pytest.mark.parametrize(
    ("metric", "score", "gap", "shown"),
    [
        ("error", 0.0031234, -0.00012, ("0.00312", "-0.00012", "0.00012 in MSE")),
        ("error", 50_123.4, 1234.5, ("50,123", "+1,234", "1,234 in MSE")),
        ("agreement", -0.04321, 0.0123, ("-0.043", "+0.012", "0.012 in agreement")),
        ("accuracy", 0.8123, 0.0123, ("81.2", "+1.2", "1.2 points of accuracy")),
    ],
)
def test_a_gap_has_the_decimals_of_its_score(metric, score, gap, shown):
    gaps = wording.signed(gap, metric, score), wording.points_of(gap, metric, score)
    assert (wording.shown(score, metric), *gaps) == shown


def study_by(metric, monkeypatch):
    """Run a study whose task has only the base parts, with a template given as text, as a plugin's may be."""

    def scores(self, found):
        right = found.probabilities[np.arange(len(found.rows)), found.labels].astype(float)
        return {"error": mean_of(0.005 * (1 - right)), "agreement": mean_of(2 * right - 1)}

    class Plain(TaskReport):
        after_scores = "<p>{{ section.diagnostics | length }} arms were diagnosed.</p>"

    monkeypatch.setattr(OneLabel, "metrics", (metric,))
    monkeypatch.setattr(OneLabel, "scores", scores)
    monkeypatch.setattr(OneLabel, "score", lambda self, found, metric: scores(self, found)[metric])
    monkeypatch.setattr(OneLabel, "chance", lambda self, targets, metric: 0.004 if metric == "error" else -0.4)
    for part in (Plain, Diagnostics):
        monkeypatch.setitem(tasks.task_named("label").parts, part.file, part)
    crossed = {"name": "nb", "model": "nb", "factors": {"alpha": [1, 30], "sees": ["first", "second"]}}
    return sentlab.tune({"corpora": ["synthetic-pairs"], "seeds": 2, "arms": ["majority", crossed]})


def test_a_study_and_a_fit_by_a_small_error(monkeypatch, here):
    study = study_by("error", monkeypatch)
    best = study.summary.best("synthetic-pairs")
    score = best.metrics["error"]
    assert best.dev_score == min(row.dev_score for row in study.summary.rows)
    assert [pair.margin for pair in study.summary.pairs] == [pytest.approx(best.dev_score / 100, rel=0.05)] * 10
    compared = study.compare("majority", best.arm)
    assert compared.verdict == f"{best.arm} is better than majority, by {compared.difference:.5f} in MSE."
    assert not next(pair for pair in study.summary.pairs if (pair.a, pair.b) == (compared.a, compared.b)).equivalent
    assert f"{score.mean:.5f}" in repr(study) and "Lower is better." in repr(study)
    assert f"$+{compared.difference:.5f}$" in (study.folder / "table.tex").read_text()
    for_dvc = json.loads((study.folder / "metrics.json").read_text())["error"]["synthetic-pairs"][best.arm]
    assert for_dvc == pytest.approx(score.mean, rel=1e-3)

    results = Results(study.folder)
    saved = assessment(
        **{"trials": trials_hash(results), "corpus": "synthetic-pairs", "metric": "error", "baseline": 0.005},
        **{"score": {"mean": 0.003, "low": 0.0028, "high": 0.0032}, "accuracy": None, "thresholds": []},
        growth={"arm": "nb", "points": [{"rows": 550, "score": 0.003}], "low": 0.0001, "high": 0.0003},
    )
    assert headline(saved)[:2] == [
        "Expect an MSE of about 0.00300 (very likely between 0.00280 and 0.00320), on texts like these.",
        "Giving every text the same answer would score 0.00500, so the model is 0.00200 better.",
    ]
    assert next_steps(saved)[2].endswith("should save 0.00010 to 0.00030 in MSE.")
    saved.save(results)
    write_report(results)
    page = study.report.read_text()
    assert "5 arms were diagnosed." in page and 'style="width: 60.0%"' in page
    assert "points" not in f"{page}{study}{compared}".lower().replace("last point", "")


def test_a_study_by_an_agreement_that_can_be_negative(monkeypatch, here):
    study = study_by("agreement", monkeypatch)
    guess = study.summary.rows[0].metrics["agreement"]
    assert guess.high < 0
    assert f"{guess.low:.3f} to {guess.high:.3f}" in repr(study)
    assert f"$-${-guess.low:.3f} to $-${-guess.high:.3f}" in (study.folder / "table.tex").read_text()
    assert {pair.margin for pair in study.summary.pairs} == {0.01}
    assert "points" not in f"{study.report.read_text()}{study}".lower()
