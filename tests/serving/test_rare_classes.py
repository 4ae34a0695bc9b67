"""Under macro-F1 a rare class is found, and every way of asking a model gives the answer that was scored."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call
from tests.test_format_3 import unpack


def rows(count, seed):
    """One text in ten is rare. It has more of eight telling words, but so weakly that it is seldom the likelier."""
    random, is_rare = np.random.default_rng(seed), np.arange(count) % 10 == 0
    telling = random.random((count, 10)) < np.where(is_rare, 0.25, 0.1)[:, None]
    words = np.where(telling, random.integers(8, size=(count, 10)), random.integers(8, 80, size=(count, 10)))
    texts = [" ".join(chr(97 + n % 26) + chr(97 + n // 26) + "o" for n in row) for row in words]
    return pd.DataFrame({"text": texts, "label": np.where(is_rare, "rare", "usual")})


TRAIN, NEW = rows(600, seed=0), rows(1000, seed=1)
QUICKLY = {"seeds": 1, "encoder": "none"}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rare")
    NEW.to_csv(folder / "new.csv", index=False)
    return sentlab.fit(TRAIN, model="nbsvm", out=folder / "out", **QUICKLY)


@pytest.fixture(scope="module")
def underdog(fitted):
    """A text that is given the rare label, though the other is likelier."""
    answers = zip(NEW.text, fitted.model.predict(NEW), strict=True)
    return next((text, found) for text, found in answers if found.label == "rare" and found.probabilities["rare"] < 0.4)


def labels(answers):
    return [answer.label for answer in answers]


def macro_f1(given):
    return f1_score(NEW.label, given, average="macro")


@pytest.mark.parametrize("class_weights", [False, True])
def test_the_rare_class_is_found_and_its_probabilities_are_true(class_weights):
    model = sentlab.fit(TRAIN, model="tfidf", class_weights=class_weights, **QUICKLY).model
    answers = model.predict(NEW)
    shares = np.array([answer.probabilities["rare"] for answer in answers])
    assert model.about["provenance"]["metric"] == "macro_f1"
    assert macro_f1(labels(answers)) > macro_f1(np.where(shares > 0.5, "rare", "usual")) + 0.04
    assert shares.mean() == pytest.approx(0.1, abs=0.025)


def test_under_accuracy_the_likeliest_label_is_given():
    model = sentlab.fit(TRAIN, model="tfidf", metric="accuracy", **QUICKLY).model
    assert (model.rule, model.about["provenance"]["metric"]) == ({}, "accuracy")


def test_every_way_of_asking_gives_the_same_labels(fitted, tmp_path):
    import mlflow.pyfunc

    folder, texts = fitted.model.folder, NEW.text.tolist()
    given = labels(fitted.model.predict(texts))
    assert labels(Bundled(sentlab.bundle(folder, tmp_path / "bundle").folder).predict(texts)) == given
    assert mlflow.pyfunc.load_model(str(folder)).predict(texts).label.tolist() == given
    served = build_app(fitted.model, "127.0.0.1").test_client().post("/predict", json={"texts": texts}).json
    assert [answer["label"] for answer in served["predictions"]] == given
    scored = json.loads(call(folder.parents[1], "score", folder, "new.csv", "--json").stdout)
    assert scored["metrics"]["macro_f1"]["mean"] == pytest.approx(macro_f1(given))


def test_confidence_and_top_speak_of_the_label_that_was_given(fitted, underdog, tmp_path):
    (text, answer), model = underdog, fitted.model
    share = answer.probabilities["rare"]
    assert model.predict(text, top=1) == ("rare", {"rare": pytest.approx(share)})
    assert [model.predict(text, min_confidence=least).label for least in (share - 0.01, 0.5)] == ["rare", None]
    (tmp_path / "one.txt").write_text(text)
    printed = call(tmp_path, "predict", model.folder, "one.txt", "--top", 1, "--min-confidence", 0.5).stdout
    assert list(csv.reader(io.StringIO(printed)))[1] == [text, "", f"{share:.4f}", "rare", f"{share:.4f}"]
    errors = pd.read_csv(fitted.folder / "errors.csv")
    assert errors[errors.prediction == "rare"].confidence.min() < 0.4
    assert (errors.prediction != errors.label).all()
    assert next(row.answered for row in fitted.assessment.thresholds if row.confidence == 0.5) < 0.97


def test_an_explanation_is_of_the_label_that_was_given(fitted, underdog, tmp_path):
    text, answer = underdog
    for model in (fitted.model, Bundled(sentlab.bundle(fitted, tmp_path / "bundle").folder)):
        why = model.explain(text, min_confidence=0.5)
        assert (why["label"], why["chosen"], why["runner_up"]) == (None, "rare", "usual")
        odds = answer.probabilities["rare"] / answer.probabilities["usual"]
        assert why["lead_needed"] < why["lead"] == pytest.approx(np.log(odds), abs=1e-3)
        page = build_app(model, "127.0.0.1").test_client().post("/", data={"text": text}).text
        assert "push it towards <b><bdi>rare</bdi>" in page
        assert "head start" in page
    (tmp_path / "one.txt").write_text(text)
    assert "towards 'rare' (+)" in call(tmp_path, "predict", fitted.model.folder, "one.txt", "--explain").stdout


def test_a_test_file_chooses_no_offset_and_an_export_answers_it_as_was_scored(tmp_path):
    options = {"models": ["nb", "tfidf", "ensemble"], "class_weights": False, **QUICKLY}
    found = sentlab.fit(TRAIN, test=NEW, out=tmp_path / "out", **options)
    assert sentlab.fit(TRAIN, test=NEW.assign(label=NEW.label[::-1].tolist()), **options).model.rule == found.model.rule
    for name in ("tfidf", "ensemble"):
        call(tmp_path, "export", "out", name, "--out", name)
        model, arm = sentlab.load(tmp_path / name), find_arm(Results(found.folder), "DataFrame", name)
        assert any(model.rule["offsets"])
        assert labels(model.predict(NEW)) == arm.form.named(arm.predictions[0].predicted)


def test_the_estimator_gives_its_classifiers_labels():
    estimator = sentlab.TextClassifier("tfidf").fit(TRAIN.text, TRAIN.label)
    given = estimator.predict(NEW.text)
    assert given.tolist() == labels(estimator.classifier_.predict(NEW))
    assert macro_f1(given) > macro_f1(estimator.classes_[estimator.predict_proba(NEW.text).argmax(axis=1)]) + 0.04


def test_results_from_before_offsets_export_a_model_without_them(tmp_path):
    call(work := unpack("work", tmp_path), "export", "fits/imbalanced", "nbsvm", "--all-data", "--out", "model")
    assert sentlab.load(work / "model").rule == {}
