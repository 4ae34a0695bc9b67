"""What reaches a real MLflow database, and what is said when something cannot."""

import sqlite3
import tarfile
from contextlib import closing

import pytest
from mlflow import MlflowClient

from sentlab.pipeline.tracking.experiment import LACKS_FILE
from sentlab.pipeline.tracking.names import trial_name, with_corpus
from sentlab.pipeline.workspace import Workspace
from tests.programs import ROOT, call, mlflow_client, mlflow_runs, set_params

KINDS = ("trial", "arm", "report")


def make_workspace(folder, **params):
    (folder / "grids").mkdir(parents=True)
    (folder / "grids" / "small.yaml").write_text("corpora: [films]\nseeds: 1\narms: [nb]\n")
    for name in ("films", "books"):
        # Rows that differed only in a number would be near-copies.
        rows = (f"{word} {name} {letter * 3},{word}\n" for letter in "abcdefghijklmnopqrst" for word in ("good", "bad"))
        (folder / f"{name}.csv").write_text("text,label\n" + "".join(rows))
    corpora = {name: {"path": f"{name}.csv", "folds": 2} for name in ("films", "books")}
    set_params(folder, grid="small", workers=0, corpora=corpora, **params)
    return folder


def tune(workspace, *arguments, **variables):
    return call(workspace, "tune", "--out", "out", *arguments, **variables)


def all_runs(workspace, experiment="small"):
    return [run for kind in KINDS for run in mlflow_runs(workspace, experiment, kind)]


def warnings(done):
    return [line for line in done.stderr.splitlines() if line.startswith("warning:")]


def test_studies_of_two_corpora_that_share_a_grid_name_the_corpus_in_every_run(tmp_path):
    make_workspace(tmp_path)
    for corpus in ("films", "books"):
        tune(tmp_path, "--corpus", corpus)
    forms = ("seed 0 fold 0 (nb on {})", "seed 0 fold 1 (nb on {})", "nb on {} (1 seed)", "report on {}")
    expected = [form.format(corpus) for form in forms for corpus in ("films", "books")]
    assert sorted(run.info.run_name for run in all_runs(tmp_path)) == sorted(expected)


def test_a_trial_and_its_arm_have_one_score_though_test_rows_repeat_training_rows(tmp_path):
    make_workspace(tmp_path)
    new = "".join(f"good {letter * 4},bad\n" for letter in "abcdefghijklmnopqrstuvwxyz") + "bad news,bad\nok,good\n"
    repeated = (tmp_path / "films.csv").read_text().splitlines(keepends=True)[:11]
    (tmp_path / "split").mkdir()
    (tmp_path / "films.csv").rename(tmp_path / "split/train.csv")
    (tmp_path / "split/test.csv").write_text("".join(repeated) + new)
    set_params(tmp_path, grid="small", workers=0, corpora={"films": {"path": "split"}})
    tune(tmp_path)
    (trial,), (arm,) = (mlflow_runs(tmp_path, "small", kind) for kind in ("trial", "arm"))
    assert trial.data.metrics["test_accuracy"] == pytest.approx(arm.data.metrics["test_accuracy"], abs=1e-4)
    assert trial.data.metrics["test_accuracy"] <= 2 / 28


def test_a_title_that_names_its_corpus_does_not_get_it_twice():
    assert with_corpus("nb on mr alpha=2 seed 0", "nb", "mr") == "nb on mr alpha=2 seed 0"
    assert trial_name("nb on mr alpha=2 seed 0", "nb", "mr") == "seed 0 alpha=2 (nb on mr)"


def test_a_trials_name_begins_with_what_tells_it_from_the_others_of_its_arm(tmp_path):
    make_workspace(tmp_path)
    arm = "{model: nb, settings: {longest: 50}, tune: {alpha: [1.0, 2.0]}}"
    (tmp_path / "grids/small.yaml").write_text(f"corpora: [films]\nseeds: 1\narms: [{arm}]\n")
    tune(tmp_path)
    assert {run.info.run_name for run in mlflow_runs(tmp_path, "small", "trial")} == {
        f"seed 0 fold {fold} alpha={alpha} longest=50 (nb on films)" for fold in (0, 1) for alpha in (1.0, 2.0)
    }


def test_training_rows_never_counts_phrases(tmp_path):
    make_workspace(tmp_path)
    whole = "{name: whole, model: nb, settings: {unit: sentences}}"
    trees = "{model: tree-rnn, settings: {epochs: 1, dim: 4}}"
    (tmp_path / "grids/small.yaml").write_text(f"corpora: [synthetic]\nseeds: 1\narms: [nb, {whole}, {trees}]\n")
    tune(tmp_path)
    for kind in ("trial", "arm"):
        logged = {run.data.params["arm"]: run.data.metrics for run in mlflow_runs(tmp_path, "small", kind)}
        sentences = logged["whole"]["training_rows"]
        assert logged["whole"]["training_labels"] == sentences
        assert logged["tree-rnn"]["training_rows"] == 2000  # with the neutral sentences, whose phrases have labels
        assert "training_rows" not in logged["nb"]
        assert logged["tree-rnn"]["training_labels"] > logged["nb"]["training_labels"] > sentences


def test_the_logged_report_has_the_words_of_its_links_and_no_links(tmp_path):
    tune(make_workspace(tmp_path), "--corpus", "films", "--corpus", "books")
    (logged,) = tmp_path.glob(".sentlab/artifacts/small/*/artifacts/report.html")
    assert '<li><a href="#corpus-1">films</a>: ' in (tmp_path / "out/report.html").read_text()
    assert "<li>films: " in logged.read_text()
    assert "<a " not in logged.read_text()


def test_the_first_versions_runs_are_renamed_and_not_repeated(tmp_path):
    with tarfile.open(ROOT / "tests/format_1/workspace.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    mine, *others = mlflow_runs(tmp_path, "small", "arm")
    mlflow_client(tmp_path).update_run(mine.info.run_id, name="my favourite")
    before = {run.info.run_id for run in all_runs(tmp_path)}
    call(tmp_path, "log", "results/small")
    names = {run.info.run_id: run.info.run_name for run in all_runs(tmp_path)}
    assert set(names) == before
    assert names[mine.info.run_id] == "my favourite"
    assert others and all(" on reviews " in names[run.info.run_id] for run in others)
    assert "report on reviews" in names.values()
    assert all(run.info.run_name.startswith("seed ") for run in mlflow_runs(tmp_path, "small", "trial"))


def test_failed_uploads_cost_one_warning_and_no_scores_and_are_tried_again(tmp_path):
    in_the_way = make_workspace(tmp_path) / ".sentlab" / "artifacts" / "small"
    in_the_way.parent.mkdir(parents=True)
    in_the_way.touch()
    (warning,) = warnings(tune(tmp_path))
    assert "cannot upload predictions.arrow" in warning
    runs = all_runs(tmp_path)
    assert [(run.info.status, "test_accuracy" in run.data.metrics) for run in runs] == [
        *[("FINISHED", True)] * 3,
        ("FINISHED", False),
    ]
    assert "but for some files" in call(tmp_path, "log", "out").stdout
    in_the_way.unlink()
    assert "up to date;" in call(tmp_path, "log", "out").stdout
    files = [file.path for run in runs for file in mlflow_client(tmp_path).list_artifacts(run.info.run_id)]
    assert files == ["predictions.arrow", "predictions.arrow", "report.html"]
    assert not any(LACKS_FILE in run.data.tags for run in all_runs(tmp_path))


def test_a_prefix_names_the_experiment_and_leaves_its_files_in_the_workspace(tmp_path):
    prefix = f"{tmp_path}/Users/me/"
    workspace = make_workspace(tmp_path / "workspace", experiment_prefix=prefix)
    tune(workspace)
    assert len(all_runs(workspace, f"{prefix}small")) == 4
    assert list(tmp_path.iterdir()) == [workspace]
    tune(workspace, SENTLAB_EXPERIMENT_PREFIX="team-")
    assert len(all_runs(workspace, "team-small")) == 4


@pytest.mark.parametrize("name", ["a%20b", "a?b#c"])
def test_a_workspaces_path_may_look_like_part_of_a_url(name, tmp_path, monkeypatch):
    if "%" in name:  # the database is then made in place, and not copied from the cache
        monkeypatch.setenv("SENTLAB_CACHE", str(tmp_path / name / "cache"))
    workspace = make_workspace(tmp_path / name)
    assert not warnings(tune(workspace))
    assert list(tmp_path.iterdir()) == [workspace]
    with closing(sqlite3.connect(workspace / ".sentlab" / "mlflow.db")) as database:
        (run,) = database.execute("SELECT run_uuid FROM runs WHERE name = 'report on films'").fetchone()
    assert (workspace / ".sentlab/artifacts/small" / run / "artifacts/report.html").exists()
    assert MlflowClient(Workspace(workspace).tracking_uri).list_artifacts(run)[0].path == "report.html"


@pytest.mark.parametrize(
    ("uri", "cause", "cure"),
    [
        ("file:runs", "no longer keeps runs in a folder", "unset `tracking_uri` in params.yaml"),
        ("./runs", "no longer keeps runs in a folder", "sqlite:///FILE"),
        ("sqlight:///runs.db", "no such kind of address", "sqlite:///FILE"),
        ("databricks", "no absolute path", "set `experiment_prefix`"),
    ],
)
def test_a_uri_that_cannot_work_is_met_with_its_cure(uri, cause, cure, tmp_path):
    (warning,) = warnings(tune(make_workspace(tmp_path, tracking_uri=uri)))
    for said in (warning, call(tmp_path, "log", ok=False).stderr):
        assert cause in said and cure in said
    call(tmp_path, "log", MLFLOW_TRACKING_URI=Workspace(tmp_path).own_tracking_uri)
    assert len(all_runs(tmp_path)) == 4


def test_a_folder_still_serves_where_mlflow_is_told_to_allow_it(tmp_path):
    workspace = make_workspace(tmp_path, tracking_uri=(tmp_path / "runs").as_uri())
    assert not warnings(tune(workspace, MLFLOW_ALLOW_FILE_STORE="true"))
    assert len(list(tmp_path.glob("runs/*/*/metrics/test_accuracy"))) == 3
