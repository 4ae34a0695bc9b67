"""A saved model as MLflow sees it."""

import subprocess
import sys

import pandas as pd
import pytest

import sentlab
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
    assert model.metadata.get_output_schema().input_names() == ["label", "probabilities"]
    for given in (TEXTS, {"text": TEXTS}, pd.DataFrame({"id": ["a", "b"], "text": TEXTS}), pd.DataFrame({"x": TEXTS})):
        assert model.predict(given).label.tolist() == labels
    narrowed = model.predict(TEXTS, params={"top": 1, "min_confidence": 1.0})
    assert (narrowed.label.isna().all(), list(map(len, narrowed.probabilities))) == (True, [1, 1])


def test_every_forms_signature_is_one_that_mlflow_reads(tmp_path):
    from mlflow.models import Model

    from sentlab.pipeline.saved_models.mlflow_files import OUTPUTS, write_mlflow_files

    answers = (sentlab.Prediction, sentlab.Labelling, sentlab.Tagging, sentlab.Likelihood, sentlab.Translation)
    for form, answer in zip(OUTPUTS, answers, strict=True):
        write_mlflow_files(tmp_path, form)
        assert tuple(Model.load(str(tmp_path)).get_output_schema().input_names()) == answer._fields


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
