"""A saved model as MLflow sees it."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.portable.answers import Answerer
from sentlab.pipeline.portable.tasks import all_tasks
from tests.builders import saved_model

TEXTS = ["the plot is good", "dull"]


@pytest.fixture(scope="module")
def folder(sample, tmp_path_factory):
    saved_model(folder := tmp_path_factory.mktemp("mlflow") / "model", "binb", sample, rows=600)
    return folder


def test_its_signature_has_its_answers_and_options_and_it_takes_any_table(folder):
    import mlflow.pyfunc

    model, labels = (
        mlflow.pyfunc.load_model(str(folder)),
        [found.label for found in sentlab.load(folder).predict(TEXTS)],
    )
    assert model.metadata.get_input_schema().input_names() == ["text"]
    assert model.metadata.get_output_schema().input_names() == ["label", "probabilities"]
    for given in (TEXTS, {"text": TEXTS}, pd.DataFrame({"id": ["a", "b"], "text": TEXTS}), pd.DataFrame({"x": TEXTS})):
        assert model.predict(given).label.tolist() == labels
    narrowed = model.predict(TEXTS, params={"top": 1, "min_confidence": 1.0})
    assert (narrowed.label.isna().all(), list(map(len, narrowed.probabilities))) == (True, [1, 1])


def test_its_server_takes_every_kind_of_request(folder, monkeypatch):
    from mlflow.pyfunc import load_model, scoring_server

    for name in ("parse_csv_input", "_parse_json_data"):  # which loading replaces
        monkeypatch.setattr(scoring_server, name, getattr(scoring_server, name))
    model, texts = load_model(str(folder)), ["007", "N/A"]
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]

    def answers(body, kind="application/json"):
        found = scoring_server.invocations(body, kind, model, model.metadata.get_input_schema())
        return json.loads(found.response)["predictions"]

    expected = [answer._asdict() for answer in sentlab.load(folder).predict(texts)]
    assert answers("text\n007\nN/A\n", "text/csv") == expected
    for body in (
        *({"inputs": inputs} for inputs in (texts, rows, {"text": texts})),
        {"instances": rows},
        {"dataframe_records": rows},
        {"dataframe_split": {"columns": ["id", "text"], "data": list(enumerate(texts))}},
    ):
        assert answers(json.dumps(body)) == expected
    assert len(answers(json.dumps({"inputs": texts, "params": {"top": 1}}))[0]["probabilities"]) == 1


def test_every_tasks_signature_is_one_that_mlflow_reads(tmp_path):
    from mlflow.models import Model

    from sentlab.pipeline.saved_models.mlflow_files import write_mlflow_files

    for task in all_tasks():
        write_mlflow_files(tmp_path, answerer := Answerer.of(task.name), task.reads_pairs)
        signature = Model.load(str(tmp_path)).signature
        assert signature.inputs.input_names() == (["text", "pair"] if task.reads_pairs else ["text"])
        assert tuple(signature.outputs.input_names()) == answerer.answer._fields


@pytest.mark.integration
def test_it_is_registered_and_loaded_by_name(folder, tmp_path):
    script = f"""
import mlflow
mlflow.set_tracking_uri("sqlite:///{tmp_path}/mlflow.db")
with mlflow.start_run() as run:
    mlflow.log_artifacts({str(folder)!r}, "model")
    mlflow.register_model(mlflow.get_artifact_uri("model"), "reviews")
print(mlflow.pyfunc.load_model("models:/reviews/1").predict({TEXTS!r}).label.tolist())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == [str([found.label for found in sentlab.load(folder).predict(TEXTS)])], (
        done.stderr
    )


@pytest.mark.install
def test_it_runs_from_mlflows_environment(folder, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = [tmp_path / "env/bin/python", "-I"]
    subprocess.run([*python, "-m", "pip", "install", "-q", "-r", "requirements.txt"], cwd=folder, check=True)
    script = f"import mlflow.pyfunc; print(mlflow.pyfunc.load_model({str(folder)!r}).predict(['dull']).label[0])"
    printed = subprocess.run([*python, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == sentlab.load(folder).predict("dull").label
