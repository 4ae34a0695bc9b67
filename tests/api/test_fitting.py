import json
import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import sentlab
from tests.builders import reviews
from tests.programs import call, mlflow_runs, predictions_by_trial

QUICK = {"model": ["majority", "nbsvm"], "seeds": 2, "folds": 2}


@pytest.fixture
def frame():
    return pd.DataFrame(reviews(), columns=["text", "label"])


def test_a_dataframe_gives_a_model_a_table_and_a_report_and_leaves_and_prints_nothing(here, frame, capfd):
    fitted = sentlab.fit(frame, text="text", label="label", **QUICK)
    assert fitted.model.predict("a superb film").label == "good"
    assert [answer.label for answer in fitted.model.predict(frame[["text"]])] == frame["label"].tolist()
    assert fitted.table.set_index("arm")["mean"].to_dict() == {"majority": 0.5, "nbsvm": 1}
    assert (fitted.winner.arm, fitted.compare("nbsvm", "majority").winner) == ("nbsvm", "nbsvm")
    assert "sentlab.fit(frame, text=" in fitted.report.read_text()
    assert (list(here.iterdir()), capfd.readouterr()) == ([], ("", ""))
    fitted.model.save("kept")
    assert sentlab.load("kept").predict("awful") == fitted.model.predict("awful")
    assert len(fitted.model.predict(frame)) == len(frame)


def test_a_dataframe_a_path_and_the_command_give_the_same_trials(here, frame):
    frame.to_csv("reviews.csv", index=False)
    call(here, "fit", "reviews.csv", "--out", "command", "--model=majority", "--model=nbsvm", "--seeds=2", "--folds=2")
    shuffled_index = frame.set_axis(np.arange(len(frame))[::-1])
    found = [sentlab.fit(data, **QUICK).folder for data in (shuffled_index, "reviews.csv", Path("reviews.csv"))]
    assert len(predictions_by_trial(here / "command")) == 8
    assert list(map(predictions_by_trial, found)) == [predictions_by_trial(here / "command")] * 3


def test_out_keeps_what_the_commands_need_and_no_other_column(here, frame):
    sentlab.fit(frame.assign(email="a-private-address"), text="text", label="label", out="out", **QUICK)
    assert [path.name for path in here.iterdir()] == ["out"]
    call(here / "out", "log")
    assert len(mlflow_runs(here / "out", "fit-DataFrame", "trial")) == 8
    (here / "out").rename("moved")
    call(here, "export", "moved", "majority", "--out", "other", "--all-data")
    assert sentlab.load("other").about["provenance"]["training"]["rows"] == 80
    (saved,) = here.rglob("*.parquet")
    assert list(pd.read_parquet(saved)) == ["text", "label"]


def test_a_file_that_is_edited_is_read_again(here, frame):
    for labels in (frame["label"], frame["label"].str.upper()):
        frame.assign(label=labels).to_csv("reviews.csv", index=False)
        assert sentlab.fit("reviews.csv", **QUICK).model.labels == sorted(set(labels))


def test_a_test_frame_is_tested_on_and_never_trained_on(here, frame):
    test = pd.DataFrame(
        {"text": ["unheard superb", "unheard awful", "unheard lovely"], "label": ["good", "bad", "bad"]}
    )
    fitted = sentlab.fit(frame, test=test, model="nb", seeds=1)
    assert fitted.predictions("nb")["text"].tolist() == test["text"].tolist()
    assert fitted.table["mean"].tolist() == [pytest.approx(2 / 3)]
    assert fitted.model.about["provenance"]["training"]["rows"] == 80


def test_the_callers_random_state_threads_signals_and_mlflow_settings_are_kept(here, frame, monkeypatch):
    monkeypatch.delenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", raising=False)

    def state():
        variables = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW")}
        return variables, torch.get_rng_state().tolist(), torch.get_num_threads(), signal.getsignal(signal.SIGTERM)

    before = state()
    fitted = sentlab.fit(frame, model="vecavg", seeds=1, folds=2, out="out", set={"epochs": np.int64(2), "rate": 1e-2})
    sentlab.load(Path(__file__).parents[1] / "format_1/models/rntn").predict("a fine film")
    fitted.export("vecavg", "stored")
    assert state() == before
    assert (fitted.winner.settings["epochs"], fitted.winner.settings["rate"]) == (2, 0.01)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"label": "stars"}, r"^the DataFrame has no column named 'stars'; give `label=` one of: 'text' \(1\)"),
        ({"test": pd.DataFrame({"text": ["a"], "label": [None]})}, "^the test DataFrame"),
        ({"model": "nbsmv"}, "did you mean 'nbsvm'"),
        ({"seeds": 0}, "seeds is 0"),
        ({"folds": 1}, "folds is 1"),
        ({"workers": -1}, "workers is -1"),
        ({"workers": 0, "address": "auto"}, "`workers=0` trains in this process"),
        ({"metric": "f1"}, "unknown metric"),
        ({"class_weights": "balanced"}, "give True, False"),
        ({"model": "nb", "set": {"alpah": 1}}, "did you mean 'alpha'"),
        ({"data": ["a list"]}, "of type list; give a file's path, or a DataFrame"),
        ({"test": 0.2}, "`test` is of type float"),
        ({"test": pd.DataFrame({"text": ["a", "b"], "label": [0, 1]})}, "no test row .* spell the labels the same"),
        ({"text": pd.Series(["a"])}, "give the name of a column"),
        ({"model": sentlab.CountingModel}, "the class CountingModel; a model goes by the name"),
        ({"data": pd.DataFrame({"text": [["a", "b"]], "label": [1]})}, "'text' holds lists"),
        ({"data": "absent.csv"}, "there is no file at"),
    ],
)
def test_bad_input_is_refused_in_pythons_terms(here, frame, keywords, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        sentlab.fit(**{"data": frame} | keywords)
    assert list(here.iterdir()) == []


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        ([1, 0, None, 1], {"0": 1, "1": 2}),
        (pd.Series([1, 0, None, 1]).astype("category"), {"0": 1, "1": 2}),
        (pd.array([True, False, pd.NA, True]), {"False": 1, "True": 2}),
        (pd.Categorical(["01", "1", np.nan, "none"]), {"01": 1, "1": 1, "none": 1}),
    ],
)
@pytest.mark.parametrize("columns", [("text", "label"), (0, 1), (1, 0)])
def test_check_accounts_for_every_row_whatever_the_types(here, labels, counts, columns):
    texts = pd.Series(["one a", "two \ud83d", "three", "four"], dtype=object)
    frame = pd.DataFrame(dict(zip(columns, (texts, labels), strict=True)))
    found = sentlab.check(frame, text=columns[0], label=columns[1])
    assert (found.rows, found.labels) == (3, counts)
    assert (found.problems[0].kind, found.problems[0].rows) == ("unlabelled rows", 1)
    assert found.problems[0].what == "It keeps 1 unlabelled text, from 1 row of the DataFrame with no label (row 3)."


def test_a_column_name_that_is_also_a_label_is_no_row(here):
    frame = pd.DataFrame({"words": [f"some words {n * 'x'}" for n in range(6)], "spam": ["spam", "ham"] * 3})
    assert sentlab.check(frame).labels == {"ham": 3, "spam": 3}


def test_check_gives_what_the_command_prints_and_shows_markup_as_text(here, frame):
    frame.assign(label="<b>" + frame["label"]).to_csv("reviews.csv", index=False)
    found = sentlab.check(here / "reviews.csv")
    assert found.as_json() == json.loads(call(here, "check", here / "reviews.csv", "--json").stdout)
    assert f"{found!r}\n" == call(here, "check", here / "reviews.csv").stdout
    assert "&lt;b&gt;good" in found._repr_html_()


def test_predictions_keep_the_frames_index_when_rows_are_left_out(here, frame):
    frame = frame.sample(frac=1, random_state=0)
    frame.iloc[3, 1] = None
    for keywords, tested in (({}, frame), ({"test": frame[:10]}, frame[:10])):
        found = sentlab.fit(frame, **QUICK, **keywords).predictions("nbsvm")
        assert found.index.tolist() == 2 * tested.dropna().index.tolist()
        assert found["text"].tolist() == frame.loc[found.index, "text"].tolist()


def test_a_notebooks_torch_settings_change_no_result_and_are_kept(here, frame):
    def probabilities():
        model = sentlab.TextClassifier("vecavg", settings={"epochs": 2}).fit(frame["text"], frame["label"])
        return model.predict_proba(frame["text"]).tolist()

    expected = probabilities()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.no_grad(), torch.autocast("cpu"):
            assert probabilities() == expected
            assert (torch.is_grad_enabled(), torch.get_default_dtype()) == (False, torch.float64)
    finally:
        torch.set_default_dtype(torch.float32)
