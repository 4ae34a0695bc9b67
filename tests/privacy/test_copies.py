"""The copies of a user's rows on their own machine: out of git, no wider than the file, and gone when it drops them."""

import os
import subprocess

import pytest

import sentlab
from sentlab.pipeline.storage import read_files, write_files
from tests.builders import tiny_sentence_encoder
from tests.privacy.searching import files_with_the_secret, table
from tests.programs import call, set_params

FIT = ("fit", "../rows.csv", "--out", "out", "--seeds", 1, "--folds", 2, "--workers", 0, "--model", "tfidf")


def write_rows(here, copies=1, mode=0o644):
    """Write the file beside the current folder, so that all that is found there is a copy."""
    rows = table("label", copies)
    rows.to_csv(path := here.parent / "rows.csv", index=False)
    path.chmod(mode)


def make_workspace(here):
    write_files(here, {"grids/mine.yaml": b"{corpora: [mine], seeds: 1, arms: [tfidf]}"})
    set_params(here, grid="mine", workers=0, corpora={"mine": {"path": "../rows.csv", "folds": 2}})


@pytest.mark.parametrize("in_a_workspace", [False, True])
@pytest.mark.slow
def test_git_is_offered_no_row_and_a_removed_one_is_gone_after_fit_and_prune(here, tmp_path, in_a_workspace):
    if in_a_workspace:
        make_workspace(here)
    fit = (*FIT, "--model", "hybrid", "--encoder", tiny_sentence_encoder(tmp_path / "encoder"))
    write_rows(here)
    call(here, *fit)
    write_rows(here, copies=0)
    assert "Earlier copies take" in call(here, *fit).stderr
    call(here / "out", "log")
    subprocess.run(["git", "init", "-q"], cwd=here, check=True)
    offered = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=here, text=True).split()
    assert {"out/summary.json", "out/model/classifier.json"} <= set(offered)
    assert not {"out/report.html", "out/errors.csv", "out/winner.json"} & set(offered)
    assert (found := files_with_the_secret(here)) and not set(found) & set(offered)
    write_files(here, {"out/earlier/1/notes.txt": b"mine"})
    assert "1 earlier copy" in call(here, "prune").stdout
    assert files_with_the_secret(here) == found
    call(here, "prune", "--yes")
    assert files_with_the_secret(here) == []
    assert read_files(here / "out/earlier") == {"1/notes.txt": b"mine"}
    assert len(list(here.rglob(".sentlab/data/corpora/*"))) == len(list(here.rglob("artifacts/report.html"))) == 1
    assert sentlab.results("out").export("tfidf", "again").predict("a film").label


@pytest.mark.parametrize("ignored", [b"*.tmp\n", b"*\n"])
def test_prune_leaves_a_users_folder_that_is_named_like_earlier_copies(here, ignored):
    mine = {".gitignore": ignored, "2023/report.html": b"mine", "2023/errors.csv": b"mine"}
    write_files(here / "notes.earlier", mine)
    call(here, "prune", "--yes")
    assert read_files(here / "notes.earlier") == mine


def test_a_users_own_gitignore_is_added_to(here):
    write_rows(here)
    write_files(here, {"out/.gitignore": b"/model"})
    for _ in range(2):
        call(here, *FIT)
    lines = (here / "out/.gitignore").read_text().splitlines()
    assert lines[0] == "/model" and lines.count("/report.html") == 1


@pytest.mark.parametrize("command", [FIT, ("tune", "--out", "out")])
@pytest.mark.parametrize(("mode", "barred"), [(0o600, 0o077), (0o640, 0o007)])
@pytest.mark.slow
def test_no_copy_is_wider_than_the_file(here, command, mode, barred):
    make_workspace(here)
    write_rows(here, mode=mode)
    usual = os.umask(0o022)
    try:
        call(here, *command)
        call(here, "report", "out")
    finally:
        assert os.umask(usual) == 0o022
    names = [*files_with_the_secret(here), "out/report.html", ".sentlab"]
    assert len(names) > 4
    assert {(here / name).stat().st_mode & 0o666 for name in names} == {0o644 & ~barred}


def test_earlier_models_and_bundles_lie_beside_the_folder_that_is_shipped(here):
    first, second = (sentlab.fit(table("label"), model=name, seeds=1, folds=2).model for name in ("majority", "tfidf"))
    first.save("model")
    write_files(here, {"model/earlier/1/words.arrow": b"as an earlier version kept it"})
    second.save("model")
    for model in (first, second):
        sentlab.bundle(model, "bundle")
    assert not list(here.glob("*/earlier"))
    assert (here / "model.earlier/1/words.arrow").exists()
    assert sentlab.load("model.earlier/2").family == "majority"
    assert "majority" in (here / "bundle.earlier/1/bundle.json").read_text()
    call(here, "prune", "model", "--yes")
    assert sorted(path.name for path in here.iterdir()) == ["bundle", "bundle.earlier", "model"]
    call(here, "prune", "--yes")
    assert sorted(path.name for path in here.iterdir()) == ["bundle", "model"]


@pytest.mark.parametrize("model", ["nbsvm", "tfidf"])
def test_a_loaded_model_does_not_change_when_its_files_are_written_over(here, model):
    sentlab.fit(table("label"), model=model, seeds=1, folds=2).model.save("model")
    expected, loaded = sentlab.load("model").predict("a lovely film"), sentlab.load("model")
    for path in here.glob("model/w*.*"):
        path.write_bytes(bytes(path.stat().st_size))
    assert loaded.predict("a lovely film") == expected
