"""The manual's examples, each dropped into a copy of the source that is otherwise untouched."""

import hashlib
import re
import shlex
import shutil
import subprocess

import pytest

from tests.programs import ROOT, mlflow_runs, rows_by_arm, run


@pytest.fixture
def source(tmp_path):
    for folder in ("pipeline", "stages", "grids", "sentlab"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    shutil.copy(ROOT / "cli.py", tmp_path)
    return tmp_path


def blocks_under(heading):
    section = (ROOT / "docs/architecture.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@pytest.mark.integration
def test_adding_a_model_takes_one_file(source):
    (source / "pipeline/models/counting/complement.py").write_text(blocks_under("Add a model")[0])

    def sentlab(*arguments):
        return run(source, "cli", *arguments, PYTHONPATH=str(source)).stdout

    assert sentlab("verify", "complement-nb").count("ok  ") == 9  # it has no epochs, so no snapshots
    sentlab("tune", "--grid", "demo", "--model", "complement-nb", "--seeds", 1, "--out", "out")
    assert rows_by_arm(source / "out")["complement-nb"]["metrics"]["accuracy"]["low"] > 0.5
    assert [found.data.params["model"] for found in mlflow_runs(source, "demo", "arm")] == ["complement-nb"]
    sentlab("export", "out", "complement-nb", "--out", "saved")
    (source / "new.txt").write_text("the plot is superb\n")
    assert "the plot is superb,positive" in sentlab("predict", "saved", "new.txt")


@pytest.mark.integration
def test_adding_a_corpus_takes_one_recipe(source):
    recipe, making_the_file, study = blocks_under("Add a corpus")
    catalog, start = source / "pipeline/tasks/label/corpora.py", "\nclass LabelCorpora("
    with_recipe = catalog.read_text().replace(start, f"\n{recipe}{start}")
    catalog.write_text(with_recipe.replace("    recipes = (\n", "    recipes = (\n        _TINY_REVIEWS,\n"))
    subprocess.run(["sh", "-ec", making_the_file], cwd=source, check=True)
    variable, _, *arguments = shlex.split(study)
    name, mirror = variable.split("=")
    # Checked first, since a file that does not match its pin would be downloaded.
    assert hashlib.sha256((source / mirror / "tiny-reviews.tsv").read_bytes()).hexdigest() in recipe

    printed = run(source, "cli", *arguments, "--out", "out", PYTHONPATH=str(source), **{name: mirror}).stdout
    assert "5-fold, 100 rows" in printed
    scores = {arm: row["metrics"]["accuracy"]["mean"] for arm, row in rows_by_arm(source / "out").items()}
    assert scores == {"nb": 1, "majority": 0.5}
