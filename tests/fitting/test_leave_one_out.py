"""`fit` with kernel ridge alone: one trial, whose held-out answers stand for the saved model."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.forms.base import form_named
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.studies.stored.results import Results
from tests.builders import reviews, tiny_sentence_encoder
from tests.programs import call

REVIEWS = pd.DataFrame(reviews(), columns=["text", "label"])
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_sentence_encoder(tmp_path_factory.mktemp("encoder"))


def made_up(count):
    return [" ".join("".join(word) for word in RANDOM.choice(list("abcdefghijklmnop"), (5, 6))) for _ in range(count)]


def test_each_arm_is_trained_once_and_the_winners_trial_is_the_saved_model(here, encoder):
    fitted = sentlab.fit(REVIEWS, encoder=encoder)
    assert len(Results(fitted.folder).outcomes) == 2
    assert fitted.model.about["provenance"]["training"]["trial"] in Results(fitted.folder).outcomes
    assert fitted.assessment.score.mean == fitted.winner.metrics["accuracy"].mean
    assert fitted.summary.rows[0].metrics["accuracy"].mean == fitted.assessment.baseline == 0.5
    assert fitted.summary.rows[0].against_best.winner == "few-shot"
    assert fitted.assessment.growth.points[-1].rows == len(REVIEWS) - 1


@pytest.mark.parametrize("keywords", [{"folds": 2, "seeds": 1}, {"seeds": 2}, {"model": ["kernel-ridge", "nb"]}])
def test_folds_are_used_if_they_or_seeds_are_asked_for_or_a_model_needs_them(here, encoder, keywords):
    fitted = sentlab.fit(REVIEWS, encoder=encoder, **keywords)
    assert fitted.winner.folds == keywords.get("folds", 5) and fitted.assessment.score.mean > 0.9


@pytest.mark.parametrize("together", ["copies", "author"])
def test_rows_that_belong_together_do_not_answer_each_other(here, encoder, together):
    texts, labels = np.repeat(made_up(60), 3), np.repeat(RANDOM.choice(list("xyz"), 60), 3)
    rows = pd.DataFrame({"text": texts, "label": labels})
    if together == "author":  # each has a word of their own
        rows["author"] = [text.split()[0] for text in texts]
        rows["text"] = rows["author"] + " " + made_up(180)
        assert sentlab.fit(rows, encoder=encoder, group="none").assessment.score.mean > 0.8
    found = sentlab.fit(rows, encoder=encoder, model="kernel-ridge").assessment
    assert found.score.mean < 0.5 and not found.beats_guessing
    assert not found.growth or max(point.score for point in found.growth.points) < 0.6


def test_a_dev_file_is_learnt_from_and_still_answered_as_held_out(here, encoder):
    dev = pd.DataFrame({"text": made_up(60), "label": RANDOM.choice(["good", "bad"], 60)})
    flipped = REVIEWS.assign(label=["good" if REVIEWS["label"][0] == "bad" else "bad", *REVIEWS["label"][1:]])
    fitted = sentlab.fit(flipped, dev=dev, test=dev.assign(text=made_up(60)), encoder=encoder, model="kernel-ridge")
    assert fitted.assessment.trained_rows == 140 and fitted.winner.dev_score < 0.7
    assert REVIEWS["text"][0] in pd.read_csv(fitted.folder / "suspect-labels.csv")["text"][:3].tolist()


def test_class_weights_repeat_no_row_into_its_own_answer(here, encoder):
    rows = pd.DataFrame({"text": made_up(90), "label": ["rare"] * 15 + ["common"] * 75})
    found = sentlab.fit(rows, encoder=encoder, model="kernel-ridge", class_weights=True).assessment
    assert found.score.mean < 0.65


@pytest.mark.parametrize("corpus", ["synthetic-pairs", "synthetic-labels", "synthetic-numbers", "synthetic-ratings"])
def test_it_serves_each_task_and_its_bundle_answers_alike(here, encoder, corpus):
    rows = sentlab.load_corpus(corpus).drop(columns="split", errors="ignore").sample(150, random_state=0)
    fitted = sentlab.fit(
        rows, encoder=encoder, model="kernel-ridge", task="ordinal" if "ratings" in corpus else None, out="out"
    )
    assert fitted.assessment.arm == "kernel-ridge" and fitted.assessment.beats_guessing
    sentlab.bundle(fitted.model, "bundle", eight_bit=False)  # which refuses if any answer differs
    assert Bundled("bundle").description["models"] == ["kernel-ridge"]


@pytest.fixture
def shops():
    rows = pd.DataFrame({"title": made_up(240), "body": [*REVIEWS["text"]] * 3, "price": RANDOM.uniform(size=240)})
    rows["body"] += " " + pd.Series(made_up(240))
    rows["shop"] = RANDOM.choice(["north", "south"], 240)
    return rows.assign(label=np.where(rows["shop"] == "north", "kept", [*REVIEWS["label"]] * 3))


def test_the_report_says_what_each_column_adds_and_a_bundle_reads_them(here, encoder, shops):
    fitted = sentlab.fit(shops, text=["title", "body"], feature=["shop", "price"], encoder=encoder, out="out")
    gains = {found.column: found for found in fitted.assessment.column_gains}
    assert [name for name, found in gains.items() if found.low > 0.1] == ["body", "shop"]
    assert all(gains[name].low <= 0 <= gains[name].high for name in ("title", "price"))
    assert "What each column adds" in (here / "out/report.html").read_text()
    assert fitted.as_json()["columns"]["gains"]["shop"]["mean"] == gains["shop"].gain
    sentlab.bundle(fitted.model, "bundle", eight_bit=False)
    asked = (
        shops[:5].assign(shop=["north", "south", "", "new", "north"], title=["", "a", "b", "c", "d"]).to_dict("records")
    )
    for ours, theirs in zip(fitted.model.predict(asked), Bundled("bundle").predict(asked), strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-4)
    assert not any(b"north" in path.read_bytes() for path in here.glob("out/model/*.*"))


def test_like_repeats_the_columns_and_settings_and_encodes_only_the_new_rows(here, encoder, shops):
    shops.rename(columns={"label": "fate"})[:220].to_csv("first.csv", index=False)
    shops.rename(columns={"label": "fate"})[5:].to_csv("more.csv", index=False)
    columns = ("--text", "title", "--text", "body", "--feature", "shop", "--label", "fate", "--group", "none")
    choices = ("--encoder", encoder, "--set", "frequencies=300", "--metric", "macro_f1", "--precision", 0.8)
    call(here, "fit", "first.csv", "--out", "first", *columns, *choices)
    done = call(here, "fit", "more.csv", "--out", "more", "--like", "first/model", "--json")
    first, more = (sentlab.load(here / name) for name in ("first", "more"))
    assert (more.model.settings, more.inputs) == (first.model.settings, first.inputs)
    assert (json.loads(done.stdout)["metric"], more.about["provenance"]["asked"]) == (
        "macro_f1",
        {"precision": 0.8, "group": "none"},
    )
    assert Results(here / "more").info("more.csv").leave_one_out
    assert more.about["provenance"]["training"]["rows"] == 235 and "encoding 40 texts" in done.stderr
    assert (
        "leave out --model"
        in call(here, "fit", "more.csv", "--out", "x", "--like", "first", "--model", "nb", ok=False).stderr
    )


def test_like_repeats_an_ensemble_whose_fit_is_gone(here):
    study = sentlab.fit(REVIEWS, model=["nb", "tfidf", "ensemble"], set={"tfidf.c": 0.3}, folds=2, seeds=1, out="out")
    members = study.export("ensemble", "saved").parts
    shutil.rmtree("out")
    again = sentlab.fit(REVIEWS, like="saved", folds=2)
    assert [row.settings for row in again.summary.rows if row.settings] == [
        part.model.settings.dump_for("label") for part in members
    ]


def test_out_of_scope_rows_that_only_the_dev_file_has_spoil_neither_the_baseline_nor_macro_f1(here, encoder):
    dev = pd.DataFrame(
        {"text": [*made_up(60), *REVIEWS["text"][:10] + " too"], "label": ["none"] * 60 + [*REVIEWS["label"][:10]]}
    )
    rows = pd.concat([REVIEWS, pd.DataFrame({"text": made_up(2), "label": ["good", "bad"]})])
    fitted = sentlab.fit(rows, dev=dev, other="none", encoder=encoder, model=["majority", "kernel-ridge"])
    scores = fitted.model.description["scores"]
    assert fitted.assessment.baseline == fitted.summary.rows[0].metrics["accuracy"].mean == 0.5
    assert 0.9 < scores["accuracy"]["mean"] < 1 and scores["macro_f1"]["mean"] > 0.9
    assert [answer.label for answer in fitted.model.predict([*made_up(1), "the plot is superb"])] == [None, "good"]


def test_a_class_of_out_of_scope_texts_gets_no_head_start_for_having_no_rows():
    outputs = RANDOM.dirichlet([6, 1, 0.1], 300)
    labels = (RANDOM.random(300) < outputs[:, 1]).astype(int)
    rule = form_named("label", ["a", "b", "none"], other="none").fit_rule(outputs, labels, "macro_f1")
    assert rule["offsets"][2] == rule["shifts"][2] == 0 < rule["offsets"][1]


def test_its_encoder_can_have_8_bit_weights(here, encoder, shops):
    sentlab.fit(shops, text="body", feature="shop", encoder=encoder, out="out")
    assert sentlab.bundle("out", "bundle").cost.agreement > 0.95
