"""sentlab installed as a user installs it, into a new environment that cannot see this clone."""

import csv
import json
import os
import subprocess
import sys
import venv
from itertools import product

import pytest

from tests.programs import ROOT, rows_by_arm

pytestmark = pytest.mark.install


def from_wheel(folder):
    """Built from the source archive, so that a file which either one lacks is missed."""
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def from_git(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [from_wheel, from_git])
def test_every_way_in_works(package, tmp_path):
    venv.create(tmp_path / "my env", with_pip=True)
    home = tmp_path / "my work"
    home.mkdir()
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "SENTLAB_MIRROR")}
    environment["PATH"] = f"{tmp_path / 'my env/bin'}{os.pathsep}{os.defpath}"

    def run(*command, cwd=home, **options):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("python", "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", package(tmp_path / "dist"))
    assert run("python", "-c", "import sentlab; print(sentlab.__file__)").startswith(str(tmp_path / "my env"))

    run("sentlab", "demo", "--out", "demo")
    scores = {arm: row["metrics"]["accuracy"] for arm, row in rows_by_arm(home / "demo").items()}
    assert scores["rntn"]["low"] > scores["nb"]["high"]
    assert "<svg" in (home / "demo/report.html").read_text()

    run("sentlab", "init", "study")
    params = home / "study/params.yaml"
    params.write_text(params.read_text().replace("grid: sst2", "grid: demo"))
    run("dvc", "repro", cwd=params.parent)
    assert {arm: row["metrics"]["accuracy"] for arm, row in rows_by_arm(home / "study/results/demo").items()} == scores
    assert "errors" not in json.loads(run("dvc", "plots", "show", "--json", cwd=params.parent))

    words = [("lovely", "good"), ("superb", "good"), ("dreary", "bad"), ("awful", "bad")]
    things = product(["plot", "cast", "music", "ending", "script"], ["is", "was", "seems", "felt"], words)
    rows = [(f"the {thing} {verb} {word}", label) for thing, verb, (word, label) in things]
    with (home / "reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    run("sentlab", "fit", "reviews.csv", "--out", "reviews", "--folds", "2", "--seeds", "1")
    answers = run("sentlab", "predict", "reviews/model", "--json", input="a superb film\nan awful film\n")
    assert [json.loads(line)["label"] for line in answers.splitlines()] == ["good", "bad"]
