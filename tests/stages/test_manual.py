"""What the manual says of DVC experiments, and of the paths in params.yaml."""

import re
import subprocess

import pytest

from tests.programs import ROOT, call, environment, set_params

GRID = "corpora: [reviews]\nvectors: [{source: corpus, dim: 4, epochs: 1}]\nseeds: 1\narms: [majority]\n"


@pytest.mark.integration
def test_the_manuals_commands_run_an_experiment_on_an_ignored_corpus_where_git_came_after_init(tmp_path):
    section = (ROOT / "docs/guide/workspace.md").read_text().partition("## DVC experiments")[2].partition("\n## ")[0]
    start_git, _, run_in_a_copy = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    call(tmp_path, "init", ".")
    (tmp_path / "grids" / "mine.yaml").write_text(GRID)
    (tmp_path / "my").mkdir()
    (tmp_path / "my" / ".gitignore").write_text("*.csv\n")
    rows = (f"{word} film {n},{word}\n" for n in range(20) for word in ("good", "bad"))
    (tmp_path / "my" / "reviews.csv").write_text("text,label\n" + "".join(rows))
    set_params(tmp_path, grid="mine", workers=0, corpora={"reviews": {"path": "my/reviews.csv", "folds": 2}})
    author = {f"GIT_{role}_{part}": "t" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}

    def shell(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment(**author), capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    shell(start_git)
    assert shell("git ls-files .dvc").stdout.split() == [".dvc/.gitignore", ".dvc/config"]
    # Only the stage that needs the ignored file, to save time.
    assert "Running stage 'corpus@reviews'" in shell(f"{run_in_a_copy.strip()} corpus").stdout
    assert (tmp_path / "grids" / "mine.yaml").read_text() == GRID


@pytest.mark.parametrize("params", [{"corpora": {"r": {"path": "~/r"}}}, {"files": ["~/r"]}, {"plugins": ["~/r"]}])
def test_tune_refuses_a_path_that_dvc_would_not_find(params, tmp_path):
    (tmp_path / "grids").mkdir()
    set_params(tmp_path, grid="demo", workers=0, **params)
    said = call(tmp_path, "tune", "--dry-run", ok=False, HOME=str(tmp_path)).stderr
    assert f"DVC does not expand the ~ in ~/r; write {tmp_path}/r" in said
