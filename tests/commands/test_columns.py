"""A saved model reads the columns that it was trained on, and `check` says what `fit` will refuse."""

import json
import random
from pathlib import Path

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.saved_models.pyfunc import _load_pyfunc
from tests.builders import reviews
from tests.programs import call

FILES = Path(__file__).parents[1] / "user_files" / "files"
QUICK = ("--model", "nb", "--seeds", 1, "--workers", 0)
NOTES = ["positive", "negative", "positive", "negative", "positive", "negative"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    call(folder, "fit", FILES / "train-notes.csv", "--text", "notes", "--out", "notes", *QUICK)
    return folder


def predict(folder, name, *flags, model="notes/model"):
    done = call(folder, "predict", model, FILES / name, "--json", *flags)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def test_predict_reads_the_column_of_training_and_says_so(folder):
    answers, said = predict(folder, "new-notes.csv")
    assert [answer["label"] for answer in answers] == NOTES
    assert "text from 'notes'" in said and "lacks" not in said
    assert predict(folder, "new-notes.csv", "--text", "comment")[0][0]["text"].startswith("Order")


def test_an_exported_model_remembers_it_too(folder):
    call(folder, "export", "notes", "nb", "--out", "exported")
    assert sentlab.load(folder / "exported").columns == {"text": "notes", "label": "label"}


def test_without_that_column_it_searches_and_says_so(folder):
    answers, said = predict(folder, "new-question.csv")
    assert len(answers) == 14 and answers[0]["text"].startswith("My kettle")
    assert "text from 'Description'. It lacks the text column of training, 'notes'" in said
    assert len(predict(folder, "new-headerless.csv")[0]) == 6


def test_score_reads_the_columns_of_training(folder):
    frame = pd.read_csv(FILES / "new-notes.csv").assign(label=NOTES)
    frame.to_csv(folder / "scored.csv", index=False)
    done = call(folder, "score", "notes/model", "scored.csv", "--json")
    assert json.loads(done.stdout)["metrics"]["accuracy"]["mean"] == 1
    assert "text from 'notes', label from 'label'" in done.stderr
    assert "has no labels" in call(folder, "score", "notes/model", FILES / "new-notes.csv", ok=False).stderr


def test_two_models_of_different_columns_are_not_scored_on_one_unasked(folder):
    call(folder, "fit", FILES / "train-notes.csv", "--text", "comment", "--out", "comment", *QUICK)
    done = call(folder, "score", "notes/model", FILES / "train-notes.csv", "--against", "comment/model", ok=False)
    assert "'comment' and one on 'notes'; give --text" in done.stderr


def test_score_knows_classes_by_their_numbers_however_they_are_saved(folder):
    pd.read_parquet(FILES / "hf-hidden-test/train.parquet").astype({"label": float}).to_csv(folder / "floats.csv")
    call(folder, "fit", "floats.csv", "--out", "floats", *QUICK)
    assert sentlab.load(folder / "floats/model").labels == ["0.0", "1.0"]
    done = call(folder, "score", "floats/model", FILES / "hf-hidden-test/validation.parquet", "--json")
    assert json.loads(done.stdout)["metrics"]["accuracy"]["mean"] == 1


def test_python_gives_one_answer_for_each_row(folder):
    model, frame = sentlab.load(folder / "notes/model"), pd.read_csv(FILES / "new-reviews.csv")
    assert [len(model.predict(given)) for given in (frame[["text"]], frame["text"], frame, frame[:0])] == [4, 4, 4, 0]
    frame = pd.read_csv(FILES / "new-notes.csv")
    for given in (frame, frame.to_dict("list"), frame["notes"]):
        assert [answer.label for answer in model.predict(given)] == NOTES
    assert model.predict(frame, text="comment") == model.predict(frame["comment"])
    assert _load_pyfunc(str(folder / "notes/model")).predict(frame)["label"].tolist() == NOTES
    with pytest.raises(SentlabError, match=r"Give `text=` one of \['a', 'b'\]"):
        model.predict(pd.DataFrame({"a": ["x"], "b": ["y"]}))


@pytest.mark.parametrize("classes", [("__label__a", "__label__b"), ("#N/A", "[1]"), ("1", "1.0")])
def test_the_estimator_keeps_labels_that_a_files_reader_would_change(classes):
    texts, labels = zip(*((text, classes[label == "good"]) for text, label in reviews()), strict=True)
    assert sentlab.TextClassifier(model="nb").fit(texts, labels).score(texts, labels) == 1


def test_too_few_groups_are_not_answered_with_fewer_folds(here):
    frame = pd.DataFrame(reviews(), columns=["text", "label"])
    (problem,) = sentlab.check(frame.assign(shop=[0] * 40 + [1] * 40), group="shop", folds=2).problems
    assert problem.kind == "fit refuses" and "a column with more values" in problem.cure
    assert "folds" not in problem.cure
    assert "`folds=4`" in sentlab.check(frame.assign(shop=frame.index // 20), group="shop").problems[-1].cure


def test_check_says_that_fit_will_refuse_exactly_when_it_does(here):
    outcomes = set()
    for seed in range(10):
        generator = random.Random(seed)
        rows = [(f"text {generator.randrange(9)}", generator.choice("aab")) for _ in range(generator.choice([4, 14]))]
        frame = pd.DataFrame(rows, columns=["text", "label"])
        options = {"test": frame[:2]} if seed % 2 else {"folds": 3}
        foreseen = any(of.kind in ("fit refuses", "no folds") for of in sentlab.check(frame, **options).problems)
        try:
            sentlab.fit(frame, model="majority", **options)
            refused = False
        except SentlabError:
            refused = True
        assert refused == foreseen, seed
        outcomes.add(refused)
    assert outcomes == {True, False}
