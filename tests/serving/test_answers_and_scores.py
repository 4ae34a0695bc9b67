"""Declining, the likeliest labels, and one saved model against another."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import sentlab
from sentlab.pipeline.metrics.scores import LABEL_METRICS, accuracy
from sentlab.pipeline.saved_models.packing import calibrated
from sentlab.pipeline.saved_models.scoring import judge
from tests.builders import reviews
from tests.programs import call

OLD = reviews()
NEW = OLD + [(text.replace("lovely", "okay"), "average") for text, _ in OLD if "lovely" in text]


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An uncalibrated model, `old`, and a calibrated one, `new`, whose added class sorts first."""
    folder = tmp_path_factory.mktemp("models")
    for name, rows in {"old": OLD, "new": NEW}.items():
        trained = sentlab.TextClassifier("nb").fit(*map(list, zip(*rows, strict=True))).classifier_
        (calibrated(trained, 2) if name == "new" else replace(trained, weights=())).save(folder / name)
        write(folder / f"{name}.csv", rows)
    (folder / "texts.txt").write_text("awful\nhmm\n")
    return folder


def test_python_declines_and_ranks(folder):
    model = sentlab.load(folder / "new")
    whole = model.predict("okay").probabilities
    label, probabilities = model.predict("okay", min_confidence=whole["average"], top=2)
    assert (label, list(probabilities.values())) == ("average", sorted(whole.values(), reverse=True)[:2])
    assert [found.label for found in model.predict(["awful", "hmm"], min_confidence=0.8)] == ["bad", None]
    assert next(iter(model.predict("lovely", top=np.int64(9)).probabilities)) == "good"


@pytest.mark.parametrize(
    ("name", "value"),
    [*(("min_confidence", bad) for bad in (80, -0.1, np.nan, "0.8", True)), *(("top", bad) for bad in (0, 1.5, True))],
)
def test_python_refuses_bad_options(folder, name, value):
    with pytest.raises(sentlab.SentlabError, match=f"{name} is {value!r}; give"):
        sentlab.load(folder / "new").predict([], **{name: value})


def test_the_command_declines_and_ranks(folder):
    arguments = ("predict", "new", "texts.txt", "--min-confidence", 0.8, "--top")
    done = call(folder, *arguments, 5)
    sure, unsure = csv.DictReader(done.stdout.splitlines())
    assert list(sure)[-2:] == ["prediction_3", "probability_3"]
    assert (sure["prediction"], sure["prediction_1"], unsure["prediction"]) == ("bad", "bad", "")
    assert unsure["probability"] == unsure["probability_1"] > unsure["probability_3"]
    assert done.stderr == "Declined 1 of 2 rows, for a probability under 0.8.\n"
    for more in ([], ["--explain"]):
        lines = map(json.loads, call(folder, *arguments, 2, "--json", *more).stdout.splitlines())
        assert [(line["label"], len(line["probabilities"])) for line in lines] == [("bad", 2), (None, 2)]
    assert call(folder, *arguments, 1, "--explain").stdout.count("not sure enough") == 1


def test_a_threshold_on_an_uncalibrated_model_is_warned_of_once(folder):
    assert call(folder, "predict", "old", "texts.txt").stderr == ""
    done = call(folder, "predict", "old", "texts.txt", "--explain", "--min-confidence", 0.5)
    assert done.stderr.count("not calibrated") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict new texts.txt --min-confidence 80", "80 is not a probability"),
        ("serve new --min-confidence nan", "nan is not a probability"),
        ("predict new texts.txt --top 0", "--top"),
        ("score new new.csv --metric macro_f1", "give --against too"),
        ("score old new.csv --min-confidence 2", "2 is not a probability"),
        ("fit new.csv --out never --minutes 0", "0 is not a number above 0"),
    ],
)
def test_bad_flags_are_named(folder, arguments, message):
    assert message in call(folder, *arguments.split(), ok=False).stderr


def test_score_gives_the_calibration_error(folder):
    sureness = [max(found.values()) for _, found in sentlab.load(folder / "old").predict([text for text, _ in OLD])]
    found = json.loads(call(folder, "score", "old", "old.csv", "--json").stdout)
    assert found["calibration_error"] == pytest.approx(1 - np.mean(sureness))
    assert f"calibration error: {100 * (1 - np.mean(sureness)):.1f}" in call(folder, "score", "old", "old.csv").stdout


def test_a_label_that_only_one_model_knows_is_wrong_for_the_other(folder):
    done = call(folder, "score", "old", "new.csv", "--against", "new", "--json")
    found = json.loads(done.stdout)
    assert [side["metrics"]["accuracy"]["mean"] for side in (found, found["against"])] == [0.8, 1]
    assert (found["difference"], found["winner"]) == (pytest.approx(-0.2), "new")
    assert found["low"] < -0.2 < found["high"] < 0 < found["p"] < 0.001
    assert "old is counted wrong on 20 rows" in done.stderr
    said = call(folder, "score", "new", "new.csv", "--against", "old", "--metric", "macro_f1").stdout
    assert "new is better, by 40.0 points of macro-F1." in said


def test_copies_of_one_text_make_no_winner(folder):
    write(folder / "copies.csv", OLD + [("It was okay", "average"), ("it was  OKAY", "average")] * 200)
    said = call(folder, "score", "new", "copies.csv", "--against", "old").stdout
    assert "480 rows of copies.csv (81 distinct texts)" in said
    assert "do not show which is better: the lead of new, 83.3 points" in said
    assert json.loads(call(folder, "score", "old", "old.csv", "--against", "new", "--json").stdout)["winner"] is None


def winners(metric, texts, most_copies, skills, studies=400):
    """Return the share of files on which a winner is named. Both models find the same texts hard."""
    random, named = np.random.default_rng(0), 0
    for _ in range(studies):
        copies = np.repeat(np.arange(texts), random.zipf(2, texts).clip(max=most_copies))
        labels, hardness = random.choice(4, texts, p=[0.55, 0.25, 0.15, 0.05]), random.random(texts)
        knows = [np.where(random.random(texts) < 0.5, hardness, random.random(texts)) < skill for skill in skills]
        answers = [np.where(known, labels, random.integers(4, size=texts)) for known in knows]
        scores = [LABEL_METRICS[metric](labels[copies], said[copies]) for said in answers]
        named += judge("ab", *scores, metric, copies if most_copies > 1 else None).winner is not None
    return named / studies


@pytest.mark.parametrize("metric", LABEL_METRICS)
@pytest.mark.parametrize(("texts", "most_copies"), [(30, 1), (300, 1), (300, 100)])
def test_equal_models_seldom_have_a_winner(metric, texts, most_copies):
    assert winners(metric, texts, most_copies, (0.7, 0.7)) <= 0.05


def test_a_real_gap_is_found():
    assert winners("accuracy", 300, 1, (0.8, 0.65), studies=100) > 0.85


def test_repeating_a_whole_file_adds_no_evidence():
    labels, said = np.zeros(50, int), [np.arange(50) % 5 == 0, np.arange(50) % 3 == 0]
    once, tenfold = (
        judge(
            "ab",
            *(accuracy(np.tile(labels, times), np.tile(answers, times)) for answers in said),
            "accuracy",
            np.tile(np.arange(50), times),
        )
        for times in (1, 10)
    )
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high), abs=0.003)
