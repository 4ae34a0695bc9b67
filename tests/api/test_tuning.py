import logging

import pytest

import sentlab
from sentlab.pipeline.storage import read_json
from tests.programs import call, mlflow_runs, predictions_by_trial, set_params

GRID = {"corpora": ["synthetic"], "seeds": 2, "arms": [{"model": "nb", "name": "<i>nb"}, "binb"]}


def test_a_study_gives_its_table_comparisons_and_predictions_and_leaves_nothing(here, capfd):
    study = sentlab.tune(GRID)
    assert study.table["arm"].tolist() == ["<i>nb", "binb"]
    assert study.compare("binb", "<i>nb").difference == pytest.approx(study.table["mean"].diff()[1])
    found = study.predictions("binb")
    assert list(found) == ["text", "label", "prediction", "probability", "seed"]
    right = (found["label"] == found["prediction"]).groupby(found["seed"]).mean()
    assert right.tolist() == study.summary.rows[1].metrics["accuracy"].by_seed
    assert found["probability"].between(0.5, 1).all()
    assert study.summary.as_json() == read_json(study.folder / "summary.json")
    assert f"{100 * right.mean():.1f}" in repr(study)
    assert "&lt;i&gt;nb" in study._repr_html_() and "<i>" not in study._repr_html_()
    assert (list(here.iterdir()), capfd.readouterr()) == ([], ("", ""))


def test_each_prediction_lies_beside_its_own_text(here):
    study = sentlab.tune(grid="sst2", corpora=["synthetic"], models=["binb"], seeds=1, workers=0)
    found, answers = study.predictions("binb"), study.export("binb", "model").predict
    assert found["prediction"].tolist() == [answer.label for answer in answers(found["text"])]


def test_results_opens_a_folder_with_its_imported_arms(here):
    study = sentlab.tune(GRID, arms="binb", out="out")
    assert sentlab.results("out").table.equals(study.table)
    assert len(mlflow_runs(here / "out", "grid", "trial")) == 2
    (here / "answers.csv").write_text(call(here, "predictions", "out", "binb").stdout)
    call(here, "import", "out", "answers.csv", "--name", "copy")
    opened = sentlab.results("out")
    assert opened.compare("copy", "binb", against=study).difference == 0
    assert opened.predictions("copy")["probability"].isna().all()
    with pytest.raises(sentlab.SentlabError, match="holds no trials"):
        sentlab.results(".")


def test_a_result_whose_folder_was_run_again_does_not_mix_the_two(here):
    first = sentlab.tune(GRID, arms="binb", out="out")
    sentlab.tune(GRID, arms="binb", set={"alpha": 9}, out="out")
    with pytest.raises(sentlab.SentlabError, match="now holds a later study"):
        first.predictions("binb")


def test_a_workspaces_trials_are_reused_and_it_is_written_to_only_with_out(here, caplog):
    (here / "grids").mkdir()
    (here / "grids/mine.yaml").write_text(
        "corpora: [synthetic]\nseeds: 2\narms: [{model: nb, settings: {alpha: 0.123}}]"
    )
    set_params(here, grid="mine", address="nowhere:1")
    call(here, "tune", "--workers", 0, "--out", "command")
    before = {path: path.stat().st_mtime_ns for path in here.rglob("*")}
    caplog.set_level(logging.INFO)
    more = sentlab.tune(seeds=3)
    assert "3 trials, 2 done before, 1 to train" in caplog.text
    assert predictions_by_trial(here / "command").items() < predictions_by_trial(more.folder).items()
    assert {path: path.stat().st_mtime_ns for path in here.rglob("*")} == before
    sentlab.tune(seeds=3, out="kept")
    assert "3 done before" in call(here, "tune", "--seeds", 3).stderr


def test_a_failed_trial_raises(here):
    with pytest.raises(sentlab.SentlabError, match=r"1 trial did not finish.*diverged"):
        sentlab.tune("demo", arms=["nb", "tree-rnn"], seeds=1, set="output_rate=1e38", out="out")
    assert sentlab.results("out").table["arm"].tolist() == ["nb"]
