"""What each command does to a folder that already holds results, a model, or a user's files."""

import json
import os
import shutil
import tarfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from safetensors import SafetensorError

import sentlab
from sentlab.api.fitting import FITTED
from sentlab.pipeline.saved_models.folder import FOR_MLFLOW
from sentlab.pipeline.saved_models.packing import ensemble_of
from sentlab.pipeline.storage import read_files, write_files
from sentlab.pipeline.studies.listener import Listener
from sentlab.pipeline.studies.preparing.preparation import prepare
from sentlab.pipeline.user_folders.manifest import MANIFEST, verify
from sentlab.pipeline.workspace import Workspace
from sentlab.stages import evaluate, train
from sentlab.stages.context import Context, checked_design
from tests.builders import plugin_source, reviews
from tests.programs import ROOT, call
from tests.steps import at_step, fill_the_disk, kill, last_of_each_kind, steps_of

STORED = ROOT / "tests/format_1"
QUICK = ("--seeds", 1, "--folds", 2, "--workers", 0)
TUNE = ("tune", "--corpus", "synthetic", "--seeds", 1, "--workers", 0)
NOTES = {"notes.txt": b"mine", "trials/notes.txt": b"mine", "model/notes.txt": b"mine"}


@pytest.fixture(autouse=True, scope="module")
def _without_the_slow_parts():
    def write_page(results, summary, out):
        (out / "report.html").write_text(" ".join(row.arm for row in summary.rows))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENTLAB_MIRROR", "")
        patch.setattr("sentlab.pipeline.report.page.write_page", write_page)
        patch.setattr("sentlab.pipeline.tracking.trial_runs.TrialRuns.follow", lambda *_: nullcontext(Listener()))
        for module in ("pipeline.fitting.running", "api.tuning", "stages.evaluate"):
            patch.setattr(f"sentlab.{module}.log_study", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with data, a fit in R, a model in M and a study in S. The stores have the other arms' trials too."""
    folder = tmp_path_factory.mktemp("original")
    pd.DataFrame(reviews(), columns=["text", "label"]).to_csv(folder / "a.csv", index=False)
    for model in ("majority", "nb"):
        call(folder, "fit", folder / "a.csv", "--out", "R", "--model", model, *QUICK)
        call(folder, *TUNE, "--model", model, "--out", "S")
    shutil.rmtree(folder / "R/earlier")
    call(folder, "export", "R", "nb", "--out", "M")
    write_files(folder / "R", NOTES)
    return folder


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original, tmp_path / "home")


def shown(folder):
    return {name: content for name, content in read_files(folder).items() if not name.startswith((".", "earlier/"))}


def refit(home, out="R", model="majority", **keywords):
    return call(home, "fit", "a.csv", "--out", out, "--model", model, *QUICK, **keywords)


def arms_in(folder):
    """Return the arm that each part of a folder speaks of."""
    arms = set()
    if folder.name in "RM":
        arms.add(sentlab.load(folder).about["provenance"]["arm"])
    if folder.name in "RS":
        arms |= {sentlab.results(folder).summary.rows[0].arm, sentlab.Summary.load(folder).rows[0].arm}
        arms.add((folder / "report.html").read_text())
    verify(folder)
    return arms


@pytest.mark.parametrize(
    ("name", "out", "fault"),
    [("R", "R", kill), ("S", "S", fill_the_disk), ("M", ".", kill)],
)
@pytest.mark.slow
def test_a_command_that_is_killed_or_fails_leaves_all_old_or_all_new(original, tmp_path, name, out, fault):
    home, seen = tmp_path / "home", set()
    if name == "M":
        call(tmp_path, *TUNE, "--model", "majority", "--out", "other")
    arguments = {
        "R": ("fit", original / "a.csv", "--model", "majority", *QUICK),
        "S": (*TUNE, "--model", "majority"),
        "M": ("export", tmp_path / "other", "majority"),
    }[name]

    def start():
        shutil.rmtree(home, ignore_errors=True)
        for part in (name, ".sentlab") if name == "S" else (name,):
            shutil.copytree(original / part, home / part)

    def command():
        return call(home / name if out == "." else home, *arguments, "--out", out, ok=None)

    start()
    for step in last_of_each_kind(steps_of(command)):
        start()
        done = at_step(step, fault, command)
        (arm,) = arms_in(home / name)
        seen.add(arm)
        if arm == "nb":
            assert shown(home / name) == shown(original / name)
        elif name != "S":
            assert sentlab.load(home / ("M.earlier/1" if name == "M" else "R/earlier/1")).title.startswith("nb")
        assert name != "R" or NOTES.items() <= shown(home / name).items()
        if done and done.returncode:
            assert done.stderr.splitlines()[-1].startswith("error: No space left on device")
        elif done:
            assert arm == "majority"
    assert seen == {"nb", "majority"}


@pytest.mark.slow
def test_a_report_that_is_killed_leaves_all_old_or_all_new(tmp_path):
    out, seen = tmp_path / "out", set()
    old = dict.fromkeys(["report.html", "table.md", "summary.json", "plots/curves.json"], b"old")

    def start():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(STORED / "results/trials", out / "trials")
        write_files(out, old)

    def report():
        return call(out, "report", ".", ok=None)

    start()
    for step in last_of_each_kind(steps_of(report)):
        start()
        at_step(step, kill, report)
        sentlab.results(out)
        seen.add(sum((out / name).read_bytes() == b"old" for name in old))
    assert seen == {0, len(old)}


def test_a_refit_keeps_each_earlier_model_and_report_and_the_users_files(home):
    write_files(home / "R", {"errors.csv": b"checked by hand"})
    before = shown(home / "R")
    assert "kept in R/earlier/1" in refit(home).stderr
    assert "kept in R/earlier/2" in refit(home, model="nb").stderr
    assert shown(home / "R/earlier/1") | NOTES == before
    assert sentlab.load(home / "R/earlier/2").title.startswith("majority")
    assert NOTES.items() <= shown(home / "R").items()


def test_a_fit_writes_only_names_that_its_layout_foresees(original):
    foreseen = {path for pattern in FITTED.patterns() for path in (original / "R").glob(pattern)}
    others = {name for name in shown(original / "R") if original / "R" / name not in foreseen}
    assert others == {*NOTES, MANIFEST, f"model/{MANIFEST}"}


def test_a_rerun_in_which_an_arm_fails_changes_nothing(home, monkeypatch):
    monkeypatch.chdir(home)
    (home / "broken.py").write_text(plugin_source(train="raise ValueError('no')"))
    keywords = {"models": ["majority", "mine"], "plugins": "broken.py", "seeds": 1}
    before = shown(home / "R"), shown(home / "S")
    with pytest.raises(sentlab.SentlabError, match="R is left as it was"):
        sentlab.fit("a.csv", out="R", folds=2, **keywords)
    with pytest.raises(sentlab.SentlabError, match="S is left as it was"):
        sentlab.tune(corpora="synthetic", out="S", **keywords)
    assert (shown(home / "R"), shown(home / "S")) == before


def test_a_study_in_a_fits_folder_leaves_the_model_and_keeps_its_report_once(home):
    for _ in range(2):
        call(home, *TUNE, "--model", "majority", "--out", "R")
    assert [path.read_text() for path in home.glob("R/earlier/*/report.html")] == ["nb"]
    assert sentlab.load(home / "R").title.startswith("nb")
    refit(home)


def test_a_model_exported_into_a_fits_folder_can_be_replaced_by_the_next_fit(home):
    call(home, "export", "S", "nb", "--out", "R/model")
    refit(home)
    assert sentlab.load(home / "R/earlier/1").title == "nb, trained on synthetic (synthetic text)"
    assert sentlab.load(home / "R/model.earlier/1").title == "nb, trained on a.csv"


@pytest.mark.parametrize("name", ["model.json", "classifier.json", "plugin.py", "parser/mine.py", MANIFEST])
def test_a_folder_with_only_a_users_file_is_refused(home, name):
    write_files(home / "mine", {name: b"{}"})
    assert "something other than a saved model" in call(home, "export", "R", "nb", "--out", "mine", ok=False).stderr
    assert read_files(home / "mine") == {name: b"{}"}


@pytest.mark.parametrize(("out", "name"), [("R", "model/plugin.py"), ("S", "errors.csv"), ("S", "model/mine.pt")])
def test_a_users_file_in_the_way_is_refused_before_training(home, out, name):
    write_files(home / out, {name: b"mine"})
    before = read_files(home)
    assert Path(name).name in refit(home, out, "svm", ok=False).stderr
    assert read_files(home) == before


def test_a_model_and_results_do_not_replace_each_other(home):
    assert "something other than results" in refit(home, "M", ok=False).stderr
    assert "something other than a saved model" in call(home, "export", "R", "nb", "--out", "S", ok=False).stderr


def test_folders_of_the_first_release_are_replaced_and_kept(home):
    with tarfile.open(STORED / "workspace.tar.xz") as archive:
        archive.extractall(home, [m for m in archive if m.name.startswith("./fitted/")], filter="data")
    shutil.copytree(STORED / "models/rntn", home / "rntn")
    before = shown(home / "fitted")
    write_files(home / "fitted", NOTES)
    refit(home, "fitted")
    sentlab.load(home / "M").save(home / "rntn")
    assert shown(home / "fitted/earlier/1") == before
    assert NOTES.items() <= shown(home / "fitted").items()
    assert shown(home / "rntn.earlier/1") == shown(STORED / "models/rntn")
    assert not (home / "rntn/parser").exists()


def test_a_full_disk_in_safetensors_is_one_line(home, monkeypatch):
    def save_file(*_):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr("sentlab.pipeline.training.saving.save_file", save_file)
    (line,) = call(home, "export", "R", "nb", "--out", "new", ok=False).stderr.splitlines()
    assert line.startswith("error: No space left on device: new")
    assert not (home / "new").exists()


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 9 // 10] ^= 1
    path.write_bytes(content)


def test_every_saved_file_has_the_umasks_mode_and_is_named_if_damaged(tmp_path):
    tree, plain = (sentlab.load(STORED / "models" / name) for name in ("rntn", "nbsvm"))
    model = ensemble_of([tree, replace(plain, plugin=b"# never run")], [1, 1], plain.about["provenance"])
    umask = os.umask(0o027)
    try:
        model.save(out := tmp_path / "model")
    finally:
        os.umask(umask)
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in out.rglob("*")} == {(True, 0o750), (False, 0o640)}
    files = {name: content for name, content in read_files(out).items() if name not in (*FOR_MLFLOW, MANIFEST)}
    assert {"members/1/parser/weights.safetensors", "members/2/plugin.py"} < files.keys()
    for name, content in files.items():
        for harm in (damage, Path.unlink):
            harm(out / name)
            with pytest.raises(sentlab.SentlabError, match=name):
                sentlab.load(out)
        (out / name).write_bytes(content)


@pytest.mark.parametrize("name", ["model/weights.safetensors", f"model/{MANIFEST}", MANIFEST, "trials/study.json"])
def test_a_damaged_folder_is_mended_by_running_the_command_again(home, name):
    os.truncate(home / "R" / name, 20)
    refit(home)
    assert arms_in(home / "R") == {"majority"}


def test_damaged_weights_in_the_store_are_not_exported(home):
    for path in home.glob("R/.sentlab/trials/*/model/weights.safetensors"):
        damage(path)
    call(home, "export", "R", "nb", "--out", "again")
    assert (home / "again/weights.safetensors").read_bytes() == (home / "M/weights.safetensors").read_bytes()


def test_the_stages_write_the_same_files_each_time_and_no_others(home, monkeypatch):
    monkeypatch.chdir(home)
    grid = json.dumps({"corpora": ["synthetic"], "seeds": 1, "arms": ["nb"]})
    write_files(home, {"params.yaml": b"{grid: small, workers: 0}", "grids/small.yaml": grid.encode()})
    context, found = Context(Workspace(home)), []
    monkeypatch.setattr(Context, "data", prepare(checked_design(context), context.workspace))
    for _ in range(2):
        train.main(context)
        evaluate.main(context)
        found.append(read_files(context.results))
    assert found[0] == found[1]
    outputs = {"trials", "plots", "report.html", "summary.json", "metrics.json", "table.md", "table.csv", "table.tex"}
    assert {path.name for path in context.results.iterdir()} == outputs


def test_prune_deletes_frames_that_no_fit_read_and_the_encoded_texts(here):
    for rows in (80, 60, 40):
        sentlab.fit(pd.DataFrame(reviews()[:rows], columns=["text", "label"]), model="nb", seeds=1, folds=2, out="R")
    write_files(here / "R", {".sentlab/encoded/one/part.arrow": b"vectors"})
    said = call(here / "R", "prune").stdout
    assert "4 trials and 2 DataFrames that" in said and "earlier keeps" in said
    assert len(list(here.rglob("*.parquet"))) == 3
    call(here / "R", "prune", "--yes")
    assert sorted(len(pd.read_parquet(path)) for path in here.rglob("*.parquet")) == [40]
    assert list(here.glob("R/.sentlab/encoded/*")) == []
    exported = sentlab.results("R").export("nb", "again", all_data=True)
    assert exported.about["provenance"]["training"]["rows"] == 40
