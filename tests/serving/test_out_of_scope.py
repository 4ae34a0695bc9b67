"""A label that means "none of these", and a threshold that is saved for a precision."""

import csv
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import sentlab
from sentlab.pipeline.analysis.assessment import Assessment
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.report.fitted.advice import headline, next_steps
from sentlab.pipeline.saved_models.pyfunc import _load_pyfunc
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call

QUICK = ("--model", "tfidf", "--seeds", 1, "--encoder", "none", "--workers", 0)
WORDS = {"bill": "invoice", "card": "visa", "post": "parcel", "NA": "weather"}
IN_SCOPE = ("bill", "card", "post")
FILLERS = ["".join(letters) for letters in product("bdgkmz", "aeiou", "lnrt")]
OUT, CLEAR, VAGUE = "weather bal", "invoice bal", "bal den"


def rows(seed, count, labels=IN_SCOPE):
    """One text in five lacks the word that tells its label."""
    random = np.random.default_rng(seed)
    table = [labels[row % len(labels)] for row in range(count)]
    texts = [" ".join([WORDS[label]] * (random.random() > 0.2) + [*random.choice(FILLERS, 4)]) for label in table]
    return pd.DataFrame({"text": texts, "label": table})


def assessment_of(folder):
    return Assessment.of(Results(folder))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`strict` has learnt of out-of-scope texts and has a threshold, and `plain` has neither."""
    folder = tmp_path_factory.mktemp("scope")
    tables = {"closed": rows(0, 150), "dev": rows(1, 200, [*WORDS]), "test": rows(2, 120, [*WORDS])}
    for name, table in (tables | {"open": rows(0, 200, [*WORDS])}).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    files = ("open.csv", "--dev", "dev.csv", "--test", "test.csv")
    call(folder, "fit", *files, "--other", "NA", "--precision", 0.9, "--metric", "macro_f1", *QUICK, "--out", "strict")
    call(folder, "fit", "closed.csv", *QUICK, "--folds", 3, "--out", "plain")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return sentlab.load(folder / "strict")


def test_the_model_declines_and_never_says_the_label(model):
    label, probabilities = model.predict(OUT, min_confidence=0)
    assert label is None and list(probabilities) == model.labels == [*IN_SCOPE] and sum(probabilities.values()) < 0.5
    assert model.probabilities([OUT]).tolist() == [list(probabilities.values())]
    said = [model.explain(OUT), model.explain(CLEAR), model.predict(OUT, top=4), model.description]
    assert "NA" not in json.dumps(said)


def test_a_model_that_is_saved_again_is_the_same(model, tmp_path):
    model.save(tmp_path / "again")
    assert sentlab.load(tmp_path / "again").predict([OUT, CLEAR, VAGUE]) == model.predict([OUT, CLEAR, VAGUE])


def unsure_text(model):
    """Return a text that only the threshold declines."""
    texts = rows(9, 60).text.tolist()
    both = zip(texts, model.predict(texts), model.predict(texts, min_confidence=0), strict=True)
    return next(text for text, usual, lifted in both if usual.label != lifted.label)


def test_the_threshold_is_the_default_of_every_way_to_predict(folder, model):
    threshold, text = assessment_of(folder / "strict").declining.min_confidence, unsure_text(model)
    guess = model.predict(text, min_confidence=0).label
    assert model.predict(text).label is None and model.predict(CLEAR).label == "bill" and guess in IN_SCOPE
    assert model.predict(CLEAR, min_confidence=1).label is None

    bundled = Bundled(sentlab.bundle(folder / "strict", folder / "bundle"))
    for predictor in (model, bundled):
        client = build_app(predictor, "127.0.0.1").test_client()
        asked = [{"text": text}, {"text": text, "min_confidence": 0}, {"text": OUT, "min_confidence": 0}]
        assert [client.post("/predict", json=body).json["label"] for body in asked] == [None, guess, None]
        assert client.get("/model").json["min_confidence"] == threshold
        assert "none of these" in client.post("/", data={"text": OUT}).text
    card = (folder / "bundle/README.md").read_text()
    assert f"under {threshold:g}, which was chosen for a precision of 90%" in card and "never tested" not in card
    assert '"NA"' not in (folder / "bundle/bundle.json").read_text()

    params = json.loads(YAML().load(folder / "strict/model/MLmodel")["signature"]["params"])
    assert params[0]["default"] == threshold
    pyfunc = _load_pyfunc(str(folder / "strict/model"))
    assert [pyfunc.predict([text], given).label[0] for given in (None, {"min_confidence": 0.0})] == [None, guess]


def test_predict_counts_what_it_declines(folder, model):
    typed = f"{OUT}\n{CLEAR}\n{unsure_text(model)}\n"
    done = call(folder, "predict", "strict", "--top", 4, typed=typed)
    answers = list(csv.DictReader(done.stdout.splitlines()))
    assert [row["prediction"] for row in answers] == ["", "bill", ""] and list(answers[0])[-1] == "probability_3"
    assert answers[0]["probability"] == answers[0]["probability_1"]
    assert done.stderr.startswith("Declined 2 of 3 rows, as out of scope or for a probability under 0.")
    lifted = call(folder, "predict", "strict", "--min-confidence", 0, typed=typed)
    assert lifted.stderr == "Declined 1 of 3 rows, as out of scope.\n"


def test_fit_and_score_give_what_the_answers_show(folder, model):
    test, saved = rows(2, 120, [*WORDS]), assessment_of(folder / "strict")
    served, lifted = ([a.label or "NA" for a in model.predict(test.text, min_confidence=p)] for p in (None, 0))
    is_declined, is_out = np.array(served) == "NA", test.label == "NA"
    scored = json.loads(call(folder, "score", "strict", "test.csv", "--json").stdout)
    for found in (saved.declining.on_test_file.as_json(), scored["declining"]):
        assert found["answered"] == pytest.approx(1 - is_declined.mean())
        assert found["precision"]["mean"] == pytest.approx((test.label == served)[~is_declined].mean())
        assert found["out_of_scope_declined"] == pytest.approx(is_declined[is_out].mean())
        assert found["in_scope_declined"] == pytest.approx(is_declined[~is_out].mean())
    assert scored["metrics"]["accuracy"]["mean"] == pytest.approx((test.label == served).mean())
    assert scored["without_threshold"]["accuracy"]["mean"] == pytest.approx((test.label == lifted).mean())
    assert scored["without_threshold"]["macro_f1"]["mean"] == pytest.approx(saved.score.mean)
    assert (saved.declining.checked_on, saved.declining.checked.rows) == ("dev rows", 200)
    told = " ".join([*headline(saved), *next_steps(saved)])
    assert "For a precision of 90%" in told and "new test rows, it answers" in told
    assert "never tested" not in told and "--min-confidence" not in told
    assert saved.thresholds[0].answered == pytest.approx(np.mean(np.array(lifted) != "NA"))
    assert "out of scope, declined" in (folder / "strict/report.html").read_text()
    assert "accuracy with no threshold" in call(folder, "score", "strict", "test.csv").stdout


def test_the_test_file_has_no_say_in_the_threshold(folder):
    rows(2, 120, [*WORDS]).assign(label=[*WORDS][::-1] * 30).to_csv(folder / "wrong.csv", index=False)
    files = ("open.csv", "--dev", "dev.csv", "--test", "wrong.csv")
    call(folder, "fit", *files, "--other", "NA", "--precision", 0.9, "--metric", "macro_f1", *QUICK, "--out", "wrong")
    found, usual = (assessment_of(folder / name).declining for name in ("wrong", "strict"))
    assert found.min_confidence == usual.min_confidence and found.on_test_file.precision.mean < 0.2


def test_advice_without_out_of_scope_rows_says_so(folder):
    saved = assessment_of(folder / "plain")
    assert saved.declining is None
    assert any("never tested" in step and "--dev" in step and "--other" in step for step in next_steps(saved))
    assert "Out-of-scope text was never tested" in (folder / "plain/report.html").read_text()
    card = sentlab.bundle(folder / "plain", folder / "plain-bundle").folder / "README.md"
    assert "Out-of-scope text was never tested" in card.read_text()


def test_real_traffic_as_dev_gives_the_table_of_thresholds(folder):
    done = call(folder, "fit", "closed.csv", "--dev", "dev.csv", "--other", "na", *QUICK, "--folds", 3, "--out", "real")
    saved = assessment_of(folder / "real")
    assert saved.thresholds_are_of_dev and saved.thresholds[0].right < 0.75 and saved.metric == "accuracy"
    assert "of your dev rows" in done.stdout and "never tested" not in done.stdout and "warning" not in done.stderr
    assert "The saved one learnt from those too" in done.stdout
    assert all(row.label != "NA" for row in saved.first_suspects)


def test_a_precision_with_out_of_scope_rows_only_in_the_test_file_is_no_promise(folder):
    arguments = ("closed.csv", "--test", "test.csv", "--other", "NA", "--precision", 0.8, *QUICK, "--out", "late")
    done = call(folder, "fit", *arguments)
    assert "only your test rows have any" in done.stdout and "warning" not in done.stderr
    assert assessment_of(folder / "late").declining.on_test_file.out_of_scope_rows == 30


def test_a_precision_that_cannot_be_met_saves_no_threshold_and_counts_copies_once(here):
    table = pd.concat([rows(0, 90)] * 5)
    found = sentlab.fit(table, model="tfidf", seeds=1, folds=3, encoder="none", precision=0.99)
    declining, first = found.assessment.declining, next_steps(found.assessment)[0]
    assert declining.min_confidence is None and "min_confidence" not in found.model.description
    assert 0.8 < declining.reachable_precision < 0.97 and declining.reachable.precision.mean > 0.9
    assert first.startswith("A precision of 99% cannot be promised from 90 held-out rows, so no threshold was saved.")
    assert f"by answering {declining.reachable.answered:.0%} of rows" in first


def test_ratings_take_a_precision_and_are_scored_without_it(here):
    rows(0, 240).to_csv("ratings.csv", index=False)
    call(here, "fit", "ratings.csv", "--order", ",".join(IN_SCOPE), "--precision", 0.9, *QUICK, "--out", "out")
    assert sentlab.load("out").predict(unsure_text(sentlab.load("out"))).label is None
    said = call(here, "score", "out", "ratings.csv").stdout
    assert "With a threshold of 0." in said and "The scores are with no threshold" in said


def test_score_counts_a_label_that_the_model_lacks(folder):
    table = rows(3, 40, [*WORDS]).replace({"NA": "chat", "post": "psot"})
    table.to_csv(folder / "traffic.csv", index=False)
    answers = [answer.label for answer in sentlab.load(folder / "plain").predict(table.text, min_confidence=0.7)]
    arguments = ("score", "plain", "traffic.csv", "--min-confidence", 0.7, "--json")
    done = call(folder, *arguments)
    found = json.loads(done.stdout)
    assert found["metrics"]["accuracy"]["mean"] == pytest.approx((table.label == answers).mean())
    assert done.stderr.count("warning") == 1 and "20 rows" in done.stderr and "did you mean 'post'?" in done.stderr
    f1s = [row["f1"]["mean"] for row in found["classes"]]
    assert len(f1s) == 5 and found["metrics"]["macro_f1"]["mean"] == pytest.approx(np.mean(f1s))

    found = json.loads(call(folder, *arguments, "--other", "chat", "--against", "strict").stdout)
    right = table.label == [answer or "chat" for answer in answers]
    assert found["metrics"]["accuracy"]["mean"] == pytest.approx(right.mean())
    assert found["declining"]["out_of_scope_rows"] == found["against"]["declining"]["out_of_scope_rows"] == 10
    assert found["against"]["declining"]["out_of_scope_declined"] > 0.8


def test_out_of_scope_rows_alone_can_be_scored_but_not_a_file_of_strange_labels(folder):
    rows(4, 10, ["NA"]).to_csv(folder / "only.csv", index=False)
    found = json.loads(call(folder, "score", "strict", "only.csv", "--min-confidence", 1, "--json").stdout)
    assert (found["metrics"]["accuracy"]["mean"], found["declining"]["precision"]) == (1, None)
    rows(4, 10).assign(label=["bil", "crad"] * 5).to_csv(folder / "strange.csv", index=False)
    assert "unknown label 'bil'; did you mean 'bill'" in call(folder, "score", "plain", "strange.csv", ok=False).stderr


@pytest.mark.parametrize("label", ["NA", "none", "-1"])
def test_a_rare_out_of_scope_label_is_kept_and_is_no_problem(here, label):
    pd.concat([rows(0, 60), rows(1, 2, ["NA"]).assign(label=label)]).to_csv("rows.csv", index=False)
    found = json.loads(call(here, "check", "rows.csv", f"--other={label}", "--json").stdout)
    assert (found["labels"][label], found["problems"]) == (2, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit closed.csv --other psot", "takes over: unknown label 'psot'; did you mean 'post'?"),
        ("fit two.csv --other card", "need two classes beside 'card'"),
        ("fit closed.csv --other post --order bill,card,post", "--other is for one label a text"),
        ("fit closed.csv --precision 1", "--precision is 1.0; give a share above 0 and below 1"),
        ("fit closed.csv --precision 95", "such as 0.95"),
        ("fit closed.csv --precision nan", "such as 0.95"),
        ("fit closed.csv --precision 0.9 --task multi-label", "--precision is for one class a row"),
        ("score plain closed.csv --other chat", "no row of closed.csv has the label that --other names"),
    ],
)
def test_bad_options_are_refused_before_any_training(folder, arguments, message):
    rows(0, 40, ["bill", "card"]).to_csv(folder / "two.csv", index=False)
    rest = (*QUICK, "--out", "never") if arguments.startswith("fit") else ()
    assert message in call(folder, *arguments.split(), *rest, ok=False).stderr
    assert not (folder / "never/trials").exists()


@pytest.mark.parametrize("models", [["nbsvm"], ["nb", "tfidf", "ensemble"]])
def test_other_models_are_explained_without_the_label(here, models):
    table = rows(0, 80, [*WORDS])
    found = sentlab.fit(table, other="NA", precision=0.7, model=models, seeds=1, folds=2, encoder="none", out="out")
    call(here, "export", "out", models[-1], "--out", "exported")
    for model in (found.model, sentlab.load("exported")):
        why = model.explain("weather weather")
        assert why["label"] is None and why["runner_up"] in IN_SCOPE and "NA" not in json.dumps(why)
