"""From a user's file to a served model, as a user goes: in a bare folder, with no mirror."""

import csv
import io
import json
import shutil
import socket
import subprocess
from itertools import product

import pytest
import requests

import sentlab
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import call, command, environment, mlflow_runs, rows_by_arm, run, set_params, wait_for

GOOD, BAD = "=好 <i>", "差"
THINGS, DEGREES = ["电影", "故事", "音乐", "演员", "画面", "结局"], ["很", "非常", "真的", "有点", "特别"]
ROWS = [
    (f"{thing}{degree}{word}", label, thing + degree)
    for thing, degree, (word, label) in product(
        THINGS, DEGREES, [("棒", GOOD), ("糟", BAD), ("无聊", BAD), ("难看", BAD), ("烂", BAD)]
    )
]


def write(path, rows=ROWS):
    with path.open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([("Review", "Sentiment", "Author"), *rows])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "my data"
    folder.mkdir()
    write(folder / "评论.csv")
    flags = [
        "--group",
        "author",
        "--folds",
        2,
        "--seeds",
        2,
        "--set",
        "epochs=3",
        "--set",
        "maps=10",
        "--encoder",
        "none",
    ]
    done = call(folder, "fit", "评论.csv", "--out", "out", *flags, SENTLAB_MIRROR="")
    assert "starting Ray" not in done.stderr
    (folder.parent / "printed.txt").write_text(done.stdout)
    return folder


def test_check(folder):
    found = json.loads(call(folder, "check", "评论.csv", "--json").stdout)
    assert (found["rows"], found["labels"]) == (150, {GOOD: 30, BAD: 120})
    printed = call(folder, "check", "评论.csv").stdout
    assert "电 · 影 · 很 · 棒" in printed
    assert "imbalanced" in printed


def test_fit_judges_imbalanced_data_by_macro_f1_and_trains_the_winner_on_all_of_it(folder):
    rows, classifier = rows_by_arm(folder / "out"), sentlab.load(folder / "out" / "model")
    assert list(rows) == ["majority", "nbsvm", "tfidf", "cnn-rand", "ensemble"]
    assert rows["majority"]["metrics"]["macro_f1"]["mean"] == pytest.approx(4 / 9)
    assert rows["nbsvm"]["metrics"]["macro_f1"]["mean"] == 1
    assert "Expect a macro-F1 of about 100%" in (folder.parent / "printed.txt").read_text()
    assert classifier.about["provenance"]["training"]["rows"] == 150
    assert classifier.predict("这个很棒").label == GOOD
    assert "<i>" not in (folder / "out" / "report.html").read_text()
    call(folder / "out", "log")
    assert len(mlflow_runs(folder / "out", "fit-评论.csv", "arm")) == 5
    assert sorted(path.name for path in folder.iterdir()) == ["out", "评论.csv"]


def test_diagnostics_count_a_group_as_one_draw(folder):
    found = diagnose(find_arm(Results(folder / "out"), "评论.csv", "majority"))
    # It gets four of each author's five rows right, which leaves only the margin for 30 draws with no spread.
    margin = 1.959964**2 / 30
    rates = [found["intact"], found["shuffled"], found["unseen"], found["classes"][1]["precision"]]
    for rate in rates:
        assert (rate["cases"], rate["low"], rate["high"]) == pytest.approx((150, 0.8 - margin, 0.8 + margin))
    overconfidence = found["calibration"]["overconfidence"]
    assert overconfidence["high"] - overconfidence["mean"] == pytest.approx(margin)


def test_predict_gives_a_row_for_each_row_and_no_formula(folder, tmp_path):
    (tmp_path / "new.csv").write_text('id,text\n1,很棒\n2,\n3,"=1+1\n糟"\n')
    printed = call(folder, "predict", "out/model", tmp_path / "new.csv").stdout
    header, first, empty, last = csv.reader(io.StringIO(printed))
    assert header == ["id", "text", "prediction", "probability"]
    assert (first[:3], empty[:2], last[:3]) == (["1", "很棒", "'" + GOOD], ["2", ""], ["3", "'=1+1\n糟", BAD])


def test_predict_answers_while_its_input_is_still_open_and_imports_no_orchestration(folder, tmp_path):
    with (
        (tmp_path / "imports").open("w") as imports,
        subprocess.Popen(
            command("sentlab", "predict", folder / "out" / "model", "--json"),
            env=environment(PYTHONPROFILEIMPORTTIME="1"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=imports,
            text=True,
        ) as process,
    ):
        process.stdin.write("棒\n\n糟\n烂\n" * 500)
        process.stdin.flush()
        answers = [json.loads(process.stdout.readline()) for _ in range(2000)]
    assert [answer["text"] for answer in answers] == ["棒", "", "糟", "烂"] * 500
    assert [answer["label"] for answer in answers[::2]] == [GOOD, BAD] * 500
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert "numpy" in imported
    assert not imported & {"ray", "dvc", "mlflow"}


def test_score(folder, tmp_path):
    write(tmp_path / "new.csv", [("很棒", GOOD), ("很糟", BAD), ("很烂", BAD), ("很烂", GOOD)])
    found = json.loads(call(folder, "score", "out/model", tmp_path / "new.csv", "--json").stdout)
    assert found["metrics"]["accuracy"]["mean"] == 0.75
    assert found["metrics"]["macro_f1"]["mean"] == pytest.approx((2 / 3 + 4 / 5) / 2)
    write(tmp_path / "new.csv", [("很棒", "?")])
    assert "line 2" in call(folder, "score", "out/model", tmp_path / "new.csv", ok=False).stderr


def test_export_saves_another_arm_and_overwrites_nothing_else(folder, tmp_path):
    call(folder, "export", "out", "cnn-rand", "--out", tmp_path / "cnn")
    assert sentlab.load(tmp_path / "cnn").explain("很棒")["method"] == "filters"
    assert "other than a saved model" in call(folder, "export", "out", "nbsvm", "--out", ".", ok=False).stderr


@pytest.mark.integration
def test_mlflow_serves_the_folder(folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["-m", folder / "out" / "model", "--env-manager", "local", "--port", port]
    with subprocess.Popen(command("mlflow", "models", "serve", *flags), cwd=tmp_path, env=environment()) as process:

        def answer():
            assert process.poll() is None
            try:
                return requests.post(f"http://127.0.0.1:{port}/invocations", json={"inputs": ["很棒", "很糟"]}).json()
            except requests.ConnectionError:
                return None

        try:
            assert [row["label"] for row in wait_for(answer)["predictions"]] == [GOOD, BAD]
        finally:
            process.terminate()


@pytest.mark.integration
def test_dvc_versions_a_corpus_of_params_yaml_and_a_tree_model_runs_on_it(folder, tmp_path):
    call(tmp_path, "init", "study")
    workspace = tmp_path / "study"
    shutil.copy(folder / "评论.csv", workspace / "my reviews.csv")
    set_params(workspace, grid="own", corpora={"reviews": {"path": "my reviews.csv", "folds": 2}}, workers=0)
    (workspace / "grids" / "own.yaml").write_text(
        "corpora: [reviews]\nvectors: [{source: corpus, dim: 4, epochs: 1}]\nseeds: 1\n"
        "arms: [{model: rntn, settings: {trees: balanced, epochs: 2}}]\n"
    )
    run(workspace, "dvc", "repro")
    assert rows_by_arm(workspace / "results" / "own")["rntn"]["settings"]["unit"] == "sentences"
    call(workspace, "export", "results/own", "rntn", "--out", "tree", "--all-data")
    assert len(sentlab.load(workspace / "tree").explain("音乐很棒")["tree"]) == 7
    write(workspace / "my reviews.csv", ROWS[:-1])
    assert list(json.loads(run(workspace, "dvc", "status", "--json").stdout)) == ["corpus@reviews"]
    again = call(workspace, "export", "results/own", "rntn", "--out", "tree", "--all-data", ok=False)
    assert "the corpus changed after this study" in again.stderr
