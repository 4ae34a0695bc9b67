"""What version 0.2.0 stored must open whole in every release. Never write tests/format_3/ again; migrate instead.

All of it was written by version 0.2.0 in /tmp/study, from synthetic rows and a tiny random encoder:
- `work.tar.xz`: a user's files, and what was made of them. `fits/` has a folder from `fit` for each task, each with
  its trial store. In `imbalanced`, macro-F1 chose. The file of `retweets` has near-copies and an unused column of
  authors. `tuned/` is from `tune`, `models/` from `export` and `bundles/` from `bundle`.
- `workspace.tar.xz`: a workspace from `init` with two plugins, after `dvc repro`, `tune` and `fit`.
  test_upgrade.py and test_install.py run DVC in it.
- `answers.json`: what each model and bundle answered, and each arm's mean scores. Intervals are free to improve.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import sentlab
from sentlab.api.comparing import compare
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.server.app import build_app
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from tests.programs import call, mlflow_runs, rows_by_arm

STORED = Path(__file__).with_name("format_3")
ANSWERS = json.loads((STORED / "answers.json").read_text("utf-8"))
MODELS, BUNDLES, RESULTS = ANSWERS["models"], ANSWERS["bundles"], ANSWERS["results"]
# After 0.2.0, a saved model gives a blank text no label. Its probabilities are as they were.
for of_a_model in MODELS.values():
    for text, answer in zip(of_a_model["texts"], of_a_model["answers"], strict=True):
        if not text.strip():
            answer.update({key: none for key, none in (("label", None), ("labels", [])) if key in answer})


def unpack(name, folder):
    """Return the archive's one folder. `fit` noted where its file was, so that note moves with the file."""
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    for note in (folder / name).rglob("fit.json"):
        note.write_text(note.read_text().replace("/tmp/study", str(folder)))
    return folder / name


def assert_has(found, stored, where=""):
    """Require all that was stored, up to rounding. A later release may add fields."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in found, f"{where} lacks {key}"
            assert_has(found[key], value, f"{where}/{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), where
        for place, value in enumerate(stored):
            assert_has(found[place], value, f"{where}/{place}")
    else:
        assert found == (pytest.approx(stored, rel=1e-4, abs=1e-4) if isinstance(stored, float) else stored), where


def answers_of(model, stored):
    return [answer._asdict() for answer in model.predict(stored["texts"], pair=stored["pairs"])]


def means(rows):
    return {arm: {name: score["mean"] for name, score in row["metrics"].items()} for arm, row in rows.items()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("old")
    for name in ("work", "workspace"):
        unpack(name, home)
    return home


@pytest.fixture
def workspace(tmp_path):
    return unpack("workspace", tmp_path)


@pytest.mark.parametrize("folder", MODELS)
def test_a_saved_model_answers_explains_scores_and_serves_as_it_did(home, folder):
    model, stored = sentlab.load(home / folder, trust_plugin=True), MODELS[folder]
    assert_has(answers_of(model, stored), stored["answers"])
    if "generated" in stored:
        assert model.generate("The", temperature=0) == stored["generated"]

    explained = model.explain(stored["texts"][0], **({"pair": stored["pairs"][0]} if model.paired else {}))
    # Rounding may reorder phrases of equal weight, and attention is given to three places.
    assert explained.keys() >= stored["explanation"].keys()
    assert_has(explained, {key: of for key, of in stored["explanation"].items() if key not in ("phrases", "attention")})
    assert len(explained.get("phrases", ())) == len(stored["explanation"].get("phrases", ()))

    if "file" in stored:
        scored = json.loads(call(home, "score", folder, stored["file"], "--json", "--trust-plugin").stdout)
        assert_has(means({folder: scored})[folder], stored["scores"])

    client = build_app(model, "127.0.0.1", model.narrowing(None, None)).test_client()
    assert client.get("/model").json["scores"]
    asked = {"texts": stored["texts"]} | ({"pairs": stored["pairs"]} if model.paired else {})
    assert_has(client.post("/predict", json=asked).json["predictions"], stored["answers"])


@pytest.mark.parametrize("task", ["label", "multi-label", "pairs", "tags", "lm", "seq2seq"])
def test_predict_and_mlflow_answer_as_they_did(home, task, tmp_path):
    import mlflow.pyfunc

    folder = f"work/fits/{task}/model"
    stored = MODELS[folder]
    columns = {"claim": stored["texts"], "reply": stored["pairs"]} if stored["pairs"] else {"text": stored["texts"]}
    frame, expected = pd.DataFrame(columns)[:3], stored["answers"][:3]
    frame.to_csv(tmp_path / "new.csv", index=False)
    printed = call(home, "predict", folder, tmp_path / "new.csv", "--json").stdout
    assert_has(list(map(json.loads, printed.splitlines())), expected)
    assert_has(mlflow.pyfunc.load_model(str(home / folder)).predict(frame).to_dict("records"), expected)


def test_a_model_that_is_saved_again_answers_as_it_did(home, tmp_path):
    for name in ("label-ensemble", "multi-label-ensemble", "pairs-ensemble", "tags-crf", "tags-lstm", "lm-kn5"):
        sentlab.load(home / "work/models" / name).save(tmp_path / name)
        stored = MODELS[f"work/models/{name}"]
        assert_has(answers_of(sentlab.load(tmp_path / name), stored), stored["answers"], name)


@pytest.mark.parametrize(
    "folder",
    [
        "work/fits/imbalanced/model",
        "work/models/label-ensemble",
        "work/models/multi-label-ensemble",
        "work/models/pairs-hybrid",
        "work/models/tags-commonest-tag",
        "work/models/tags-crf",
        "work/models/tags-lstm",
    ],
)
def test_a_new_bundle_of_an_old_model_answers_as_the_model_did(home, folder, tmp_path):
    made = sentlab.bundle(home / folder, tmp_path / "bundle", eight_bit=False)
    assert_has(answers_of(Bundled(made.folder), MODELS[folder]), MODELS[folder]["answers"])


@pytest.mark.parametrize("folder", BUNDLES)
def test_a_bundle_answers_as_it_did_by_its_own_script(home, folder):
    lines = "\n".join(BUNDLES[folder]["lines"]).encode()
    printed = subprocess.run([sys.executable, home / folder / "predict.py"], input=lines, capture_output=True)
    assert printed.returncode == 0, printed.stderr
    assert_has(list(map(json.loads, printed.stdout.splitlines())), BUNDLES[folder]["answers"])


def test_a_new_bundle_replaces_an_old_one_and_keeps_it(home, tmp_path):
    old = home / "work/bundles/tags-crf"
    sentlab.bundle(home / "work/models/tags-commonest-tag", shutil.copytree(old, tmp_path / "bundle"))
    assert (tmp_path / "bundle.earlier/1/bundle.json").read_bytes() == (old / "bundle.json").read_bytes()


@pytest.mark.parametrize("folder", RESULTS)
@pytest.mark.slow
def test_a_results_folder_reports_and_compares_as_it_did(home, folder):
    stored, metric = RESULTS[folder], Results(home / folder).study.metric
    call(home, "report", folder)
    rows = rows_by_arm(home / folder)
    assert list(rows) == list(stored)
    assert_has(means(rows), stored)
    first, second, *_ = stored
    assert second in (home / folder / "report.html").read_text()
    gap = stored[second][metric] - stored[first][metric]
    assert compare(home / folder, second, first, None, None, None).difference == pytest.approx(gap)


@pytest.mark.parametrize(
    ("folder", "store"),
    [("work/fits/retweets", "work/fits/retweets"), ("work/tuned", "work"), ("workspace/results/small", "workspace")],
)
def test_stored_trials_are_whole_to_the_trial_store(home, folder, store):
    trials = set(Results(home / folder).outcomes)
    assert trials
    assert all(map(TrialStore(home / store / ".sentlab/trials").has, trials))


@pytest.mark.parametrize(
    ("results", "arm", "exported"),
    [
        ("fits/label", "ensemble", "label-ensemble"),
        ("fits/multi-label", "tfidf", "multi-label-tfidf"),
        ("fits/pairs", "lstm", "pairs-lstm"),
        ("fits/tags", "crf", "tags-crf"),
        ("fits/lm", "kn5", "lm-kn5"),
        ("fits/seq2seq", "convs2s", "seq2seq-convs2s"),
        ("tuned", "rntn", "label-rntn"),
    ],
)
def test_export_gives_the_model_that_it_gave(home, results, arm, exported, tmp_path):
    call(home / "work", "export", results, arm, "--out", tmp_path / "model")
    stored = MODELS[f"work/models/{exported}"]
    assert_has(answers_of(sentlab.load(tmp_path / "model"), stored), stored["answers"])


@pytest.mark.parametrize(
    ("results", "arm", "rows"),
    [
        ("work/fits/imbalanced", "nbsvm", 160),
        ("work/fits/retweets", "tfidf", 135),
        ("work/fits/multi-label", "tfidf", 120),
        ("work/fits/pairs", "tfidf", 120),
        ("work/fits/tags", "crf", 120),
        ("workspace/results/small", "tfidf", 120),
    ],
)
def test_export_trains_anew_on_all_the_rows_of_an_old_study(home, results, arm, rows, tmp_path):
    call(home / results.partition("/")[0], "export", home / results, arm, "--all-data", "--out", tmp_path / "model")
    training = sentlab.load(tmp_path / "model").about["provenance"]["training"]
    assert training["trial"] is None
    assert training["rows"] == rows


def test_fit_replaces_an_old_folder_and_its_earlier_copy_still_answers(tmp_path):
    work, stored = unpack("work", tmp_path), MODELS["work/fits/retweets/model"]
    call(work, "fit", "retweets.csv", "--out", "fits/retweets", "--model", "tfidf", "--seeds", 1, "--folds", 2)
    assert sentlab.load(work / "fits/retweets").title.startswith("tfidf")
    assert_has(answers_of(sentlab.load(work / "fits/retweets/earlier/1"), stored), stored["answers"])
    call(work, "score", "fits/retweets", "new-reviews.csv", "--against", "fits/retweets/earlier/1")


def test_an_old_workspaces_store_journal_results_and_runs_still_serve(workspace):
    assert call(workspace, "status").stdout.count("finished") == 3
    assert "There are 0 trials" in call(workspace, "prune").stdout
    assert len(mlflow_runs(workspace, "small", "trial")) == 20
    call(workspace, "export", "results/small", "complement-nb", "--out", "exported")
    stored = MODELS["work/models/plugin-complement-nb"]
    assert_has(answers_of(sentlab.load(workspace / "exported", trust_plugin=True), stored), stored["answers"])
    call(workspace, "tune", "--corpus", "reviews", "--model", "svm", "--seeds", 1, "--out", "studies/counts")
    assert list(rows_by_arm(workspace / "studies/counts")) == ["svm"]
    call(workspace, "fit", "reviews.csv", "--out", "fitted", "--model", "svm", "--seeds", 1, "--folds", 2)
    assert sentlab.load(workspace / "fitted").title.startswith("svm")
