"""sentlab installed as a user installs it, into a new environment that cannot see this clone."""

import csv
import json
import os
import re
import subprocess
import sys
import venv

import pytest

from tests.builders import reviews
from tests.programs import ROOT, rows_by_arm
from tests.test_format_1 import unpack

pytestmark = pytest.mark.install

SCRIPT = """
import pandas, pipeline, sentlab
frame = pandas.read_csv("reviews.csv")
fitted = sentlab.fit(frame.assign(text=pipeline.clean(frame["text"])), seeds=1, folds=2)
print(fitted.model.predict("a superb film").label)
"""


def from_wheel(folder):
    """Built from the source archive, so that a file which either one lacks is missed."""
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def from_git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [pytest.param(from_wheel, marks=pytest.mark.integration), from_git])
def test_every_way_in_works(package, tmp_path):
    venv.create(tmp_path / "my env", with_pip=True)
    home = tmp_path / "my work"
    home.mkdir()
    left_out = ("PYTHONPATH", "SENTLAB_MIRROR", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in left_out}
    environment["PATH"] = f"{tmp_path / 'my env/bin'}{os.pathsep}{os.defpath}"

    def run(*command, cwd=home, **options):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # Compiling every module of every dependency would take as long again, so each is compiled when first used.
    install = ["python", "-m", "pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt"]
    run(*install, package(tmp_path / "dist"))
    listed = run("python", "-m", "pip", "show", "--files", "sentlab").partition("Files:")[2].split()
    names = {name.partition("/")[0] for name in listed if "dist-info" not in name}
    assert names == {"..", "sentlab", "sentlab-legacy.pth"}  # the first is the command's folder
    assert run("python", "-c", "import sentlab; print(sentlab.__file__)").startswith(str(tmp_path / "my env"))

    shown = run("sentlab", "demo", "--out", "demo")
    scores = {arm: row["metrics"]["accuracy"] for arm, row in rows_by_arm(home / "demo").items()}
    assert scores["rntn"]["low"] > scores["nb"]["high"]
    assert re.search(r"^nb +counts of words .* clearly behind", shown, re.MULTILINE)
    assert "<svg" in (home / "demo/report.html").read_text()

    run("sentlab", "init", "study")
    params = home / "study/params.yaml"
    params.write_text(params.read_text().replace("grid: sst2", "grid: demo"))
    grid = home / "study/grids/demo.yaml"
    grid.write_text(grid.read_text().replace("seeds: auto\nmost_seeds: 9", "seeds: 1"))
    run("dvc", "repro", cwd=params.parent)
    again = {arm: row["metrics"]["accuracy"] for arm, row in rows_by_arm(home / "study/results/demo").items()}
    assert {arm: again[arm]["by_seed"] for arm in again} == {arm: scores[arm]["by_seed"][:1] for arm in scores}
    assert "errors" not in json.loads(run("dvc", "plots", "show", "--json", cwd=params.parent))

    with (home / "reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *reviews()])
    run("sentlab", "fit", "reviews.csv", "--out", "reviews", "--folds", "2", "--seeds", "1")
    answers = run("sentlab", "predict", "reviews/model", "--json", input="a superb film\nan awful film\n")
    assert [json.loads(line)["label"] for line in answers.splitlines()] == ["good", "bad"]

    old = unpack("workspace", home / "old")
    before = rows_by_arm(old / "results/small")["complement-nb"]["metrics"]["accuracy"]["by_seed"]
    assert "python -m stages.train" in run("dvc", "repro", "--force", cwd=old)
    assert rows_by_arm(old / "results/small")["complement-nb"]["metrics"]["accuracy"]["by_seed"] == before
    script = "import mlflow.pyfunc; print(mlflow.pyfunc.load_model('old/fitted/model').predict(['superb']).label[0])"
    assert run("python", "-c", script) == "positive\n"

    (home / "pipeline.py").write_text("def clean(texts):\n    return texts.str.strip()\n")
    (home / "script.py").write_text(SCRIPT)
    assert run("python", "script.py") == "good\n"
