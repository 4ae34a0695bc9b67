"""Blank texts, arrays of one column, and cells that pandas or a spreadsheet would change."""

import csv
import io
import json
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import requests

import sentlab
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.user_files.spreadsheet import as_plain_cell
from tests.programs import call, environment, run_python
from tests.serving.test_bundles import DATA

MODELS = {"label": "tfidf", "multi-label": "tfidf", "pairs": "tfidf", "tags": "commonest-tag"}
NO_ANSWER = {"label": None, "labels": [], "tags": [], "spans": []}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("awkward"), {}
    # Every text has this label, so that a blank one would get it too.
    tables = DATA | {"multi-label": DATA["multi-label"].assign(labels=lambda of: [[*row, "any"] for row in of.labels])}
    for task, model in MODELS.items():
        options = {"model": model, "seeds": 1, "folds": 2} | ({"pair": "second"} if task == "pairs" else {})
        saved = sentlab.fit(tables[task], out=folder / task, **options).model
        found[task] = saved, Bundled(sentlab.bundle(saved, folder / f"{task}-bundle").folder)
    return found


def is_unanswered(fields):
    return all(fields[name] == nothing for name, nothing in NO_ANSWER.items() if name in fields)


@pytest.mark.parametrize("task", MODELS)
def test_a_blank_text_gets_no_answer_however_it_is_asked(models, task, tmp_path):
    import mlflow.pyfunc

    (saved, bundled), texts = models[task], ["", "the plot was lovely", " \u00a0\u3000\u200b", "the cast"]
    pairs = ["a", "the plot", "b", "the cast"] if saved.paired else None
    table = pd.DataFrame({"id": range(4), "text": texts} | ({"second": pairs} if pairs else {}))
    table.to_csv(tmp_path / "new.csv", index=False)
    asked = {"texts": texts} | ({"pairs": pairs} if pairs else {})
    printed = call(tmp_path, "predict", saved.folder, "new.csv", "--json")
    for answers in (
        *([answer._asdict() for answer in model.predict(texts, pair=pairs)] for model in (saved, bundled)),
        build_app(saved, "127.0.0.1")
        .test_client()
        .post("/predict", json=asked | {"explain": True})
        .json["predictions"],
        mlflow.pyfunc.load_model(str(saved.folder)).predict(table).to_dict("records"),
        map(json.loads, printed.stdout.splitlines()),
    ):
        assert list(map(is_unanswered, answers)) == [True, False, True, False]
    assert "2 rows had an empty text" in printed.stderr
    rows = list(csv.DictReader(io.StringIO(call(tmp_path, "predict", saved.folder, "new.csv").stdout)))
    added = [{cell for name, cell in row.items() if name not in table} for row in rows]
    assert [cells <= {"", "[]"} for cells in added] == [True, False, True, False]


def test_a_tagger_keeps_the_columns_of_a_table_of_texts_but_not_of_one_of_words(models, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n7,Anna met Bo\n8,the plot\n")
    (tmp_path / "words.csv").write_text("sentence_id,word\n1,Anna\n1,met\n2,the\n2,plot\n")
    for name, start in (("texts.csv", "id,text,predicted_tokens"), ("words.csv", "text,predicted_tokens")):
        header, *rows = call(tmp_path, "predict", models["tags"][0].folder, name).stdout.splitlines()
        assert (header.startswith(start), len(rows)) == (True, 2)


def test_a_pair_that_lacks_its_second_text_gets_no_answer(models):
    assert [model.predict("the plot", pair=" ").label for model in models["pairs"]] == [None, None]


@pytest.mark.parametrize("task", ["tags", "label"])
@pytest.mark.parametrize("kind", [str, object])
def test_an_array_of_one_column_holds_sentences(models, task, kind):
    import mlflow.pyfunc

    (saved, bundled), texts = models[task], ["Anna met Bo in Oslo", "the plot"]
    column, pyfunc = np.array(texts, kind)[:, None], mlflow.pyfunc.load_model(str(saved.folder))
    assert saved.predict(column) == saved.predict({"text": column}) == saved.predict(texts)
    assert bundled.predict(column) == bundled.predict(texts)
    for given in (column, {"text": column}, [{"text": np.array(text)} for text in texts]):
        assert pyfunc.predict(given).to_dict("records") == [answer._asdict() for answer in saved.predict(texts)]


@pytest.mark.parametrize("task", MODELS)
def test_a_bundle_reads_a_column_with_missing_cells_and_numbers_as_its_model_does(models, task):
    (saved, bundled), column = models[task], pd.Series(["the plot", None, 42], dtype=object)
    for model in (saved, bundled):
        pairs = [pd.Series(["a", "b", 7]), ["a", "b", "7"]] if saved.paired else [None, None]
        assert model.predict(column, pair=pairs[0]) == model.predict(["the plot", "", "42"], pair=pairs[1])


def test_a_bundle_refuses_what_its_model_does_in_the_same_words(models):
    for task, ask, cause in [
        ("tags", lambda model: model.probabilities(["a"]), "a tagger gives no probabilities"),
        ("tags", lambda model: model.explain("a", top=1), "do not apply"),
        ("pairs", lambda model: model.probabilities(["a"]), "give the second as `pair`"),
        ("pairs", lambda model: model.predict(["a", "b"], pair=["c"]), "2 texts, but `pair` has 1"),
        ("label", lambda model: model.probabilities(["a"], ["b"]), "reads one text"),
        ("label", lambda model: model.probabilities([5]), "text 1 is of type int"),
    ]:
        for model in models[task]:
            with pytest.raises(sentlab.SentlabError, match=cause):
                ask(model)


def test_one_program_uses_and_serves_bundles_of_several_tasks(models):
    script = """
import importlib, runpy
for task in ("label", "multi-label", "tags"):
    model = runpy.run_path(f"{task}-bundle/predict.py")["load"]()
    server = importlib.import_module(f"sentlab_{task.replace('-', '_')}.portable.server.app")
    page = server.build_app(model, "127.0.0.1").test_client().get("/?text=the+plot")
    print(type(model.predict("the plot")).__name__, page.status_code)
"""
    printed = run_python(models["tags"][0].folder.parents[1], script).stdout
    assert printed.splitlines() == ["Prediction 200", "Labelling 200", "Tagging 200"]


def test_a_wider_array_still_holds_words(models):
    assert [len(found.tags) for found in models["tags"][0].predict(np.array([["New York", "is"], ["a", "b"]]))] == [
        2,
        2,
    ]


@pytest.mark.parametrize("cell", ["+", "-", "--", "+/-", "=", "@", "-1", "+0.5", "-.5", "-1e-3", "-5%", "+44 5550100"])
def test_a_cell_that_could_not_run_is_left_alone(cell):
    assert as_plain_cell(cell) == cell


@pytest.mark.parametrize(
    "cell", ["=1", "-1+1", "+1-555", "-A1", "- x", "@SUM(1)", " =cmd|a", "\t-1", "-1\n=a", "＝1+1"]
)
def test_a_cell_that_could_run_is_guarded(cell):
    assert as_plain_cell(cell) == "'" + cell


@pytest.mark.integration
def test_mlflows_server_hands_over_each_text_as_it_was(tmp_path):
    table = pd.DataFrame({"text": [f"{word} {n}" for n in "abcdef" for word in ("007", "7", "1.50", "1.5")]})
    saved = sentlab.fit(table.assign(label=["a", "b"] * 12), model="tfidf", seeds=1, folds=2, out=tmp_path).model
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/invocations"
        # What `mlflow models serve` runs.
        arguments = ["-m", "uvicorn", "--fd", str(listener.fileno()), "mlflow.pyfunc.scoring_server.app:app"]
        variables = environment(__pyfunc_model_path__=str(saved.folder))
        server = subprocess.Popen([sys.executable, *arguments], env=variables, pass_fds=[listener.fileno()])

    def answers(**body):
        # Strict JSON has no NaN.
        return requests.post(url, timeout=120, **body).json(parse_constant=pytest.fail)["predictions"]

    def expected(*texts):
        return [answer._asdict() for answer in saved.predict(texts)]

    try:
        for texts in (["007", "1.50"], ["N/A", "", "null", "lovely"]):
            body = "\n".join(["text", *texts, ""])
            assert answers(data=body, headers={"Content-Type": "text/csv"}) == expected(*texts)
        for inputs in ([{"text": "good"}], {"text": "good"}, {"text": ["good"]}, [["good"]], ["good"], "good"):
            assert answers(json={"inputs": inputs}) == expected("good")
        assert answers(json={"instances": [{"text": "good", "id": 1}, {"text": "", "id": 2}]}) == expected("good", "")
        assert answers(json={"inputs": [{"text": "good"}, {"text": None}]}) == expected("good", "")
        assert requests.post(url, "", headers={"Content-Type": "text/csv"}, timeout=120).status_code == 400
    finally:
        server.terminate()
        server.wait()
