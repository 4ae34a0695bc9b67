"""`fit` with its own list of models."""

import csv
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.fitting.class_review import count_suspects
from sentlab.pipeline.fitting.refitting import gain_from_doubling
from sentlab.pipeline.forms.predictions import Predictions
from sentlab.pipeline.studies.stored.results import Results
from tests.builders import reviews, tiny_sentence_encoder
from tests.programs import call, run

FLIPPED = {4: "the plot is dreary", 43: "the music seems superb"}  # by line


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_reviews(path):
    frame = pd.DataFrame(reviews(), columns=["text", "label"])
    frame.loc[frame["text"].isin(FLIPPED.values()), "label"] = ["good", "bad"]
    frame.to_csv(path, index=False)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_sentence_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("fitted")
    write_reviews(folder / "reviews.csv")
    return sentlab.fit(folder / "reviews.csv", encoder=encoder)


def test_it_compares_the_usual_arms_and_promises_what_is_possible(fitted):
    assert fitted.table["arm"].tolist() == ["majority", "few-shot"]
    found = fitted.assessment
    assert (found.arm, found.tested_on, found.trained_rows) == (fitted.winner.arm, "cross-validation", 80)
    assert (found.accuracy.mean, found.baseline) == (pytest.approx(78 / 80, abs=0.02), 0.5)
    assert fitted.model.is_calibrated
    assert 0.85 < fitted.model.predict("the cast is superb").probabilities["good"] < 0.9999


def test_flipped_labels_lead_the_errors_and_suspects_by_the_users_line_numbers(fitted):
    for name in ("errors.csv", "suspect-labels.csv"):
        first = rows_of(fitted.folder / name)[:2]
        assert {int(row["line"]): row["text"] for row in first} == FLIPPED
        assert all(row["label"] != row["prediction"] for row in first)


@pytest.mark.parametrize(
    ("probabilities", "count"), [([0.01, 0.9, 0.09], 1), ([0.01, 0.5, 0.49], 0), ([0.15, 0.85, 0], 0), ([1, 0, 0], 0)]
)
def test_a_label_is_called_suspect_only_if_the_model_is_sure_of_another(probabilities, count):
    assert count_suspects(Predictions(np.array([0]), np.array([0]), np.array([probabilities]))) == count


@pytest.mark.parametrize("arm", ["hybrid", "ensemble"])
def test_a_saved_model_holds_its_encoder(here, encoder, arm):
    write_reviews(here / "reviews.csv")
    shutil.copytree(encoder, "mine")
    study = sentlab.fit("reviews.csv", model=["encoder", "hybrid", "ensemble"], encoder="mine", folds=2, seeds=1)
    expected = study.export(arm, "saved").predict(["a superb plot", "awful " * 100])
    shutil.rmtree("mine")
    assert sentlab.load("saved").predict(["a superb plot", "awful " * 100]) == expected
    assert [answer.label for answer in expected] == ["good", "bad"]
    assert len(list(here.glob("saved/**/model.safetensors"))) == 1


def test_an_arm_is_not_exported_onto_an_encoder_that_has_changed(here, encoder):
    write_reviews(here / "reviews.csv")
    shutil.copytree(encoder, "mine")
    study = sentlab.fit("reviews.csv", model="encoder", encoder="mine", folds=2, seeds=1)
    tiny_sentence_encoder(here / "mine", seed=1)
    with pytest.raises(sentlab.SentlabError, match="encoder of encoder changed"):
        study.export("encoder", "saved")


def test_an_arm_that_was_left_out_is_unknown_until_a_setting_names_it(fitted, here, encoder):
    assert "unknown arm 'cnn-rand'" in call(here, "compare", fitted.folder, "cnn-rand", "majority", ok=False).stderr
    with pytest.raises(sentlab.SentlabError, match=r"`set=\{'epochs': 2\}`: unknown setting 'epochs'"):
        sentlab.fit(pd.DataFrame(reviews(), columns=["text", "label"]), encoder=encoder, set={"epochs": 2})
    write_reviews(here / "reviews.csv")
    with_nbsvm = sentlab.fit("reviews.csv", encoder=encoder, set={"nbsvm.c": 0.3}, folds=2, seeds=1)
    assert with_nbsvm.table["arm"].tolist() == ["majority", "few-shot", "nbsvm", "ensemble"]


@pytest.mark.parametrize("folds", [None, 3])
def test_a_test_file_scores_the_saved_model_and_chooses_nothing(here, encoder, folds):
    write_reviews(here / "reviews.csv")
    texts = [f"{text} indeed" for text, _ in reviews()[:20]]
    labels = np.array([label for _, label in reviews()[:20]])
    honest, reversed_ = (
        sentlab.fit("reviews.csv", test=pd.DataFrame({"text": texts, "label": of}), encoder=encoder, folds=folds)
        for of in (labels, labels[::-1])
    )
    assert honest.model.predict(texts) == reversed_.model.predict(texts)
    right = np.mean([answer.label for answer in honest.model.predict(texts)] == labels)
    assert (honest.assessment.accuracy.mean, reversed_.assessment.accuracy.mean) == pytest.approx((right, 1 - right))
    results = Results(honest.folder)
    trials = results.study.rows[0].candidates[0].trials
    assert sorted(row for t in trials for row in results.outcomes[t].predictions("dev").rows) == list(range(80))
    assert {int(row["line"]) for row in rows_of(honest.folder / "suspect-labels.csv")[:2]} == set(FLIPPED)


def test_suspects_cover_training_rows_that_a_dev_file_leaves_no_trial_to_hold_out(here):
    write_reviews(here / "reviews.csv")
    other = pd.DataFrame([(f"{text} too", label) for text, label in reviews()[:8]], columns=["text", "label"])
    fitted = sentlab.fit("reviews.csv", dev=other, test=other.assign(text=other["text"] + "!"), model="tfidf")
    first = rows_of(fitted.folder / "suspect-labels.csv")[:2]
    assert {(row["file"], int(row["line"])) for row in first} == {("reviews.csv", line) for line in FLIPPED}


def test_an_arm_that_is_clearly_behind_is_dropped_and_the_missing_encoder_is_noted(here):
    # Every word occurs once, so only its letters tell its class.
    frame = pd.DataFrame([(f"{stem}{n}", stem) for stem in ("superb", "awful") for n in range(250)])
    fitted = sentlab.fit(frame.set_axis(["text", "label"], axis=1), encoder="none", folds=2, seeds=2)
    assert fitted.table["arm"].tolist() == ["majority", "nbsvm", "tfidf", "ensemble"]
    assert (fitted.winner.arm, fitted.assessment.accuracy.mean) == ("tfidf", 1)
    dropped, missing = fitted.assessment.notes
    assert dropped.startswith("cnn-rand was given up early") and "No sentence encoder" in missing
    trials = [json.loads(path.read_text()) for path in fitted.folder.parent.glob(".sentlab/trials/*/trial.json")]
    hashes = Results(fitted.folder).study.corpora["DataFrame"]["hash"]
    assert sum(t["spec"]["model"] == "cnn" and t["spec"]["hashes"]["corpus"] == hashes for t in trials) == 1


def test_minutes_decide_on_fine_tuning(here, encoder):
    write_reviews(here / "reviews.csv")
    short, long = (sentlab.fit("reviews.csv", encoder=encoder, folds=2, seeds=1, minutes=m) for m in (0.01, 600))
    assert "pretrained" not in short.table["arm"].tolist()
    assert "needs about `minutes=" in short.assessment.notes[-1]
    assert long.summary.rows[-2].arm == "pretrained"
    assert long.summary.rows[-2].settings["encoder"] == str(encoder)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"model": "hybrid", "encoder": "none"}, "hybrid needs an encoder"),
        ({"encoder": "./absent"}, "there is no encoder's folder at"),
        ({"encoder": "."}, "has no config.json"),
        ({"minutes": 0}, "minutes is 0"),
        ({"model": ["nb", "ensemble"]}, "needs two other models"),
    ],
)
def test_bad_choices_are_refused(here, keywords, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.fit(pd.DataFrame(reviews(), columns=["text", "label"]), **keywords)


def test_any_grid_can_have_an_ensemble(here):
    grid = {"corpora": ["synthetic"], "seeds": 2, "arms": ["nb", "svm", "binb", {"ensemble": ["nb", "binb"]}]}
    study = sentlab.tune(grid, arms="ensemble")
    assert study.table["arm"].tolist() == ["nb", "binb", "ensemble"]
    answers = study.predictions("ensemble").query("seed == 0")
    served = study.export("ensemble", "saved").predict(answers["text"])
    assert [max(answer.probabilities.values()) for answer in served] == pytest.approx(answers["probability"], abs=1e-4)
    with pytest.raises(sentlab.SentlabError, match="did you mean 'binb'"):
        sentlab.tune(grid | {"arms": ["nb", "binb", {"ensemble": ["nb", "bnib"]}]})


def test_the_gain_from_more_labels_is_never_negative_nor_more_than_half_of_what_is_wrong():
    assert gain_from_doubling([0.8, 0.79, 0.78], "accuracy") == (0, 0)
    assert gain_from_doubling([0.5, 0.8, 0.98], "accuracy")[1] == pytest.approx(0.01)
    assert gain_from_doubling([0.6, 0.7, 0.77], "accuracy") == pytest.approx((0.014, 0.07))
    assert gain_from_doubling([60, 50, 43], "perplexity") == pytest.approx((1.4, 7))


@pytest.mark.integration
def test_with_no_network_and_nothing_downloaded_it_goes_on_and_says_what_that_costs(here):
    write_reviews(here / "reviews.csv")
    flags = ("--out", "out", "--folds", 2, "--seeds", 1)
    done = run(here, "sentlab", "fit", "reviews.csv", *flags, HF_HOME=str(here / "empty"), HF_HUB_OFFLINE="1")
    assert "going on without an encoder" in done.stderr
    assert "No sentence encoder was used, since none could be downloaded" in done.stdout
