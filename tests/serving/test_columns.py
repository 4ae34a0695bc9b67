"""A model of several columns gets the same cells from a file, from Python, from MLflow, the server and a bundle."""

import json
import re
import subprocess
import sys
from io import StringIO

import pandas as pd
import pytest
from jsonschema import ValidationError, validate

import sentlab
from sentlab.pipeline.fitting.folder import training_rows
from sentlab.pipeline.portable.inputs import LONGEST_TEXT
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.running.parts import TextPart
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.saved_models.trained import TrainedPart
from tests.programs import MARKUP, browser_page, call, served
from tests.serving.test_bundles import bundled_run
from tests.tasks.pages import Page
from tests.user_files.columns.tickets import FLAGS, NAMED, in_german, tickets

QUICKLY = ["--seeds", 1, "--folds", 2, "--encoder", "none", "--workers", 0]
ROW = {"title": "broken kab", "body": "lod mig", "team": "a new team", "price": "1.250", "opened": "02.01.1970"}
CELLS = ("broken kab", "lod mig", "a new team", "1250.0", "1.0")
PLUGIN = """
import numpy as np
import sentlab


@sentlab.register("by-price", "the last cell, as a number")
class ByPrice(sentlab.CountingModel):
    Settings = sentlab.Settings
    traits = sentlab.Traits(order_sensitive=False)
    reads = "text"
    emits = (sentlab.Emits.VALUES,)
    uses_torch = False

    def train_epoch(self, examples, epoch):
        self.learnt = {"rate": np.array([np.mean(examples.labels / examples.cells[:, -1].astype(float))])}

    def predict(self, examples):
        return examples.cells[:, -1:].astype(float) * self.learnt["rate"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    in_german(folder / "tickets.csv", tickets())
    fitted = call(folder, "fit", "tickets.csv", *FLAGS, "--model", "tfidf", *QUICKLY, "--out", "out", "--json")
    (folder / "fit.json").write_text(fitted.stdout)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return sentlab.load(folder / "out")


@pytest.fixture(scope="module")
def client(model):
    return build_app(model, "127.0.0.1").test_client()


@pytest.fixture
def asked(monkeypatch):
    """The cells that any model, saved or bundled, has been given."""
    cells = []
    for kind in (TrainedPart, TextPart):

        def predict(self, queries, original=kind.predict):
            cells.extend(query.cells for query in queries)
            return original(self, queries)

        monkeypatch.setattr(kind, "predict", predict)
    return cells


def test_fit_names_every_column_and_its_model_spells_no_category(folder, model):
    columns = json.loads((folder / "fit.json").read_text())["columns"]
    assert (set(columns["used"]), columns["left_out"]) == (set(tickets().columns), [])
    assert {role: columns["roles"][role] for role in NAMED} == NAMED
    assert [column.notation for column in model.inputs] == ["", "", "", ",", "day first"]
    assert not any(b"zanzibar" in path.read_bytes() for path in model.folder.rglob("*") if path.is_file())
    assert training_rows(model)[0].inputs[:3] == tuple(tickets().iloc[0, :3])


def test_a_model_learns_from_the_cells_and_is_asked_with_them(here):
    (here / "by_price.py").write_text(PLUGIN)
    table, quickly = tickets().assign(label=lambda table: 2 * table.price), {"seeds": 1, "folds": 2, "encoder": "none"}
    fitted = sentlab.fit(
        table, feature=["team", "price"], task="number", model="by-price", plugins="by_price.py", **quickly
    )
    assert fitted.assessment.score.mean == pytest.approx(0, abs=0.01)
    assert fitted.model.predict({"body": "a", "team": None, "price": 21}).value == pytest.approx(42)
    assert fitted.model.predict([{"words": "a", "team": "b", "price": 4}], text="words")[0].value == pytest.approx(8)


@pytest.mark.parametrize(
    ("task", "labels"), [("ordinal", [1, 3, 5] * 20), ("multi-label", [["a"], ["a", "b"], []] * 20)]
)
def test_other_tasks_answer_and_explain_rows_too(here, task, labels):
    quickly = {"model": "tfidf", "seeds": 1, "folds": 2, "encoder": "none"}
    model = sentlab.fit(tickets().assign(label=labels), task=task, **NAMED, **quickly).model
    why = model.explain(row := ROW | {"title": tickets().title[0], "opened": "2024-01-02"})
    assert why["probabilities"] == model.predict(row).probabilities
    assert {phrase["column"] for phrase in why["phrases"]} == {"title", "body"}


def test_python_takes_a_dict_a_list_of_them_or_a_table(model, asked):
    typed = ROW | {"price": 1250, "opened": pd.Timestamp("1970-01-02"), "other": "ignored"}
    frame, answer = pd.DataFrame([typed]).rename(columns=str.upper), model.predict(ROW)
    assert answer.label == "bug"
    assert model.predict(frame.iloc[0]) == answer
    for given in ([typed], iter([ROW]), frame, frame.to_dict("list"), frame.to_dict()):
        assert model.predict(given) == [answer]
    assert (
        model.probabilities(frame).tolist() == model.probabilities(ROW).tolist() == [[*answer.probabilities.values()]]
    )
    assert set(asked) == {CELLS}
    assert model.predict(dict.fromkeys(ROW) | {"body": "please"}).label == "wish"
    assert model.predict(ROW | {"title": "", "body": None}).label is None


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("a text", {}, "reads the columns 'title', 'body', 'team', 'price', 'opened'"),
        (pd.DataFrame([ROW]).drop(columns="team"), {}, "the table lacks the column 'team'"),
        ([ROW, {"title": "a", "body": "b", "team": "c"}], {}, "row 2 lacks the columns 'price', 'opened'"),
        ([ROW, ROW | {"price": "cheap"}], {}, "row 2: 'price' is 'cheap', which is not a number"),
        (ROW | {"body": ["a", "b"]}, {}, "one value each"),
        ([ROW], {"text": "title"}, "leave out `text`"),
    ],
    ids=range(6),
)
def test_python_names_what_is_wrong_with_a_row(model, given, options, message):
    with pytest.raises(sentlab.SentlabError, match=message):
        model.predict(given, **options)


def test_an_explanation_drops_words_from_their_own_cell(model, asked):
    why = model.explain(ROW)
    texts = [("broken kab", "lod mig"), ("", ""), ("kab", "lod mig"), ("broken", "lod mig")]
    texts += [("broken kab", "mig"), ("broken kab", "lod")]
    assert set(asked) == {(*its, *CELLS[2:]) for its in texts}
    assert why["phrases"][0]["text"] == "broken"
    assert {phrase["text"]: phrase["column"] for phrase in why["phrases"]}["mig"] == "body"


def test_a_file_and_a_pipe_count_what_cannot_be_read(folder, asked):
    rows = [ROW, ROW | {"price": "cheap", "body": "x" * 60_000}]
    pd.DataFrame(rows).iloc[:, ::-1].to_csv(folder / "new.csv", index=False)
    typed = "".join(json.dumps(row) + "\n" for row in rows)
    for done in (call(folder, "predict", "out", "new.csv"), call(folder, "predict", "out", typed=typed)):
        assert "1 row has a cell of 'price' that cannot be read" in done.stderr
        assert "1 row has a text that was cut" in done.stderr
        assert set(pd.read_csv(StringIO(done.stdout)).columns) == {*ROW, "prediction", "probability"}
    assert asked == [CELLS, (CELLS[0], "x" * LONGEST_TEXT, CELLS[2], "", CELLS[4])] * 2
    assert "broken (title)" in call(folder, "predict", "out", "--explain", typed=json.dumps(ROW)).stdout
    assert "not a JSON object" in call(folder, "predict", "out", typed="a text", ok=False).stderr


def test_predict_and_score_name_a_missing_column(folder):
    assert json.loads(call(folder, "score", "out", "tickets.csv", "--json").stdout)["metrics"]["accuracy"]["mean"] == 1
    tickets().drop(columns="title").to_csv(folder / "short.csv", index=False)
    for command in ("predict", "score"):
        assert "short.csv lacks the column 'title'" in call(folder, command, "out", "short.csv", ok=False).stderr


def test_models_of_other_columns_are_compared_on_the_rows_that_both_can_read(folder, asked):
    call(folder, "fit", "tickets.csv", "--text", "body", "--model", "nb", *QUICKLY, "--out", "body")
    pd.DataFrame([ROW, ROW | {"body": ""}]).assign(label="bug").to_csv(folder / "two.csv", index=False)
    asked.clear()
    done = call(folder, "score", "body", "two.csv", "--against", "out", "--json")
    assert (asked, json.loads(done.stdout)["rows"]) == ([None, CELLS], 1)
    assert "1 row left out for having no text for one of the models" in done.stderr


def test_mlflow_takes_the_columns(model, asked, monkeypatch):
    from mlflow.pyfunc import load_model, scoring_server

    for name in ("parse_csv_input", "_parse_json_data"):  # which loading replaces
        monkeypatch.setattr(scoring_server, name, getattr(scoring_server, name))
    loaded, typed = load_model(str(model.folder)), ROW | {"price": 1250}
    schema = loaded.metadata.get_input_schema()
    bodies = [{"inputs": ROW}, {"inputs": [typed]}, {"instances": [typed]}, {"dataframe_records": [ROW]}]
    requests = [(json.dumps(body), "application/json") for body in bodies]
    for body, kind in (*requests, (pd.DataFrame([ROW]).to_csv(index=False), "text/csv")):
        (answer,) = json.loads(scoring_server.invocations(body, kind, loaded, schema).response)["predictions"]
        assert answer["label"] == "bug"
    assert (schema.input_names(), set(asked)) == (list(ROW), {CELLS})


def test_the_server_takes_one_row_or_several_as_it_describes(client, asked):
    route = client.get("/openapi.json").json["paths"]["/predict"]["post"]
    schema = route["requestBody"]["content"]["application/json"]["schema"]
    one, several = ROW | {"top": 1}, {"rows": [ROW | {"price": 1250}, ROW | {"team": None, "body": "x" * 60_000}]}
    for body in (one, several):
        validate(body, schema)
    with pytest.raises(ValidationError):
        validate({"title": "a"}, schema)
    assert client.post("/predict", json=one).json.keys() == {"label", "probabilities"}
    assert client.post("/predict", json=several).json["warnings"] == [
        "1 row has a text that was cut to 50,000 characters"
    ]
    assert asked == [CELLS, CELLS, (CELLS[0], "x" * LONGEST_TEXT, "", *CELLS[3:])]
    assert client.post("/predict", json=ROW | {"explain": True}).json["phrases"][0]["column"] == "title"
    assert [column["name"] for column in client.get("/model").json["inputs"]] == list(ROW)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"text": "a"}, "send a JSON object with the keys 'title', 'body'"),
        ({"title": "a", "body": "b", "price": 1, "opened": None}, "lacks the column 'team'"),
        ({"rows": [ROW, "a text"]}, "row 2 is of type str"),
        ({"rows": [ROW, ROW | {"opened": "soon"}]}, "row 2: 'opened' is 'soon', which is not a date"),
        (ROW | {"title": {"a": 1}}, "'title' is of type dict"),
    ],
    ids=range(5),
)
def test_the_server_names_what_is_wrong_with_a_row(client, body, message):
    response = client.post("/predict", json=body)
    assert response.status_code == 400
    assert message in response.json["error"]


def test_the_page_has_a_field_for_each_column_and_keeps_what_was_typed(client, asked):
    typed = [MARKUP, "broken", MARKUP, "1.250", ""]
    form = {f"column-{number}": cell for number, cell in enumerate(typed, 1)}
    page = Page(client.post("/", data=form).text)
    assert page.text(".//label/span").startswith("titlebodyteam (a category)")
    fields = [*page.body.iter("textarea"), *page.body.iter("input")]
    assert [field.get("value", field.text).strip() for field in fields] == typed
    assert (page.text(".//h2[@id='label']"), page.body.find(".//img")) == ("bug", None)
    assert asked[0] == (MARKUP, "broken", MARKUP, "1250.0", "")
    assert (
        Page(client.post("/", data=form | {"column-4": "x"}).text).text(".//p[@role='alert']").startswith("'price' is")
    )


def test_a_bundle_takes_the_same_rows(folder, model, asked):
    bundle = sentlab.bundle(model, folder / "bundle").folder
    assert {len(cells) for cells in asked} == {5}  # of its check against the model
    assert len({cells[3] for cells in asked}) > 2
    asked.clear()
    assert Bundled(bundle).predict(pd.DataFrame([ROW]))[0].label == Bundled(bundle).predict(ROW).label == "bug"
    assert build_app(Bundled(bundle), "127.0.0.1").test_client().post("/predict", json=ROW).json["label"] == "bug"
    assert asked == [CELLS] * 3
    card = (bundle / "README.md").read_text()
    assert "| opened | a date, with the day first |" in card
    typed = re.search(r"echo '(.*)' \| python", card)[1] + "\n" + json.dumps(ROW | {"price": "cheap"})
    done = subprocess.run([sys.executable, bundle / "predict.py"], input=typed, capture_output=True, text=True)
    ours = map(json.loads, call(folder, "predict", "out", "--json", typed=typed).stdout.splitlines())
    theirs = map(json.loads, done.stdout.splitlines())
    assert [(row["text"], row["label"]) for row in theirs] == [(row["text"], row["label"]) for row in ours]
    assert "warning: 1 row has a cell of 'price'" in done.stderr
    assert "line 1 lacks the columns 'body'" in bundled_run(bundle, text='{"title": "a"}', ok=False)


@pytest.mark.integration
def test_the_page_fits_a_phone_and_cuts_a_long_text(model):
    with served(model.folder) as url, browser_page() as page:
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto(url)
        for number, cell in enumerate((ROW | {"body": "a" * 1_100_000}).values(), 1):
            page.fill(f"[name=column-{number}]", cell)
        page.press("[name=column-5]", "Enter")
        page.wait_for_selector("#answer:has-text('Only the first 50,000 characters')")
        assert page.text_content("#label") == "bug"
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
