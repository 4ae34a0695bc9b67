"""sentlab installed as the manual says, into a new environment that cannot see this clone.

pip gets no flag that a user would not give. So it writes bytecode, and takes the newest version of each dependency.
"""

import csv
import json
import os
import re
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests import test_format_1, test_format_3
from tests.builders import reviews
from tests.programs import ROOT, rows_by_arm

pytestmark = [pytest.mark.install, pytest.mark.integration]

TEXTS = "a superb film\nan awful film\n"
SCRIPT = """
import pandas, pipeline, sentlab
frame = pandas.read_csv("reviews.csv")
fitted = sentlab.fit(frame.assign(text=pipeline.clean(frame["text"])), seeds=1, folds=2)
print(fitted.model.predict("a superb film").label)
"""


@dataclass
class User:
    """One who has activated `environment`, and works in `home`."""

    environment: Path
    home: Path

    def run(self, *command, cwd=".", **options):
        left_out = ("PYTHONPATH", "SENTLAB_MIRROR", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
        variables = {name: value for name, value in os.environ.items() if name not in left_out}
        variables["PATH"] = f"{self.environment / 'bin'}{os.pathsep}{os.defpath}"
        done = subprocess.run(command, cwd=self.home / cwd, env=variables, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, package):
        """Put this sentlab in place of any other, and return the names of its files."""
        self.run("pip", "uninstall", "--yes", "sentlab")
        self.run("pip", "install", package)
        assert self.run("python", "-c", "import sentlab; print(sentlab.__file__)").startswith(str(self.environment))
        files = set(self.run("pip", "show", "--files", "sentlab").partition("Files:")[2].split())
        tops = {name.partition("/")[0] for name in files if "dist-info" not in name}
        assert tops == {"..", "sentlab"}  # the first is the command's folder
        assert any(name.endswith(".pyc") for name in files)
        return files


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The tests share it, since the dependencies take minutes to install."""
    folder = tmp_path_factory.mktemp("installed") / "my env"
    venv.create(folder, with_pip=True)
    torch = re.search(r"pip install (torch==[\d.]+)", (ROOT / "docs/README.md").read_text("utf-8"))[1]
    User(folder, folder.parent).run("pip", "install", torch)
    return folder


@pytest.fixture
def user(environment, tmp_path):
    (home := tmp_path / "my work").mkdir()
    with (home / "reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *reviews()])
    return User(environment, home)


def test_every_way_in_works_from_wheel(user, tmp_path):
    # Built from the source archive, so that a file which either one lacks is missed.
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT], check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert files_of_the_package() - user.install(wheel) == set()
    run_each_command_twice(user)
    bundle_an_encoder(user)
    run_the_demo_and_repeat_it_by_dvc(user)
    run_a_workspace_of_version_0_1(user)
    run_a_workspace_of_version_0_2(user)
    run_a_script_beside_its_own_pipeline(user)


def test_the_commands_work_from_git(user, tmp_path):
    user.install(f"git+{committed_anew(tmp_path / 'sentlab.git').as_uri()}")
    run_each_command_twice(user, "--encoder", "none")


def committed_anew(repository):
    """Return a new repository of this clone's files as they are now.

    pip would see only the clone's last commit. And on a shallow clone without a branch, as CI's may be, its
    `git clone --filter` was seen to start processes without end.
    """
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test"]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "-m", "All"], cwd=ROOT, check=True)
    return repository


def files_of_the_package():
    found = (Path(folder, name) for folder, _, names in os.walk(ROOT / "sentlab", followlinks=True) for name in names)
    names = (path.relative_to(ROOT) for path in found if "__pycache__" not in path.parts and path.name[0] != ".")
    return {name.as_posix() for name in names}


def labels_in(printed):
    return [json.loads(line)["label"] for line in printed.splitlines()]


def accuracies(results):
    return {arm: row["metrics"]["accuracy"] for arm, row in rows_by_arm(results).items()}


def run_each_command_twice(user, *options_of_fit):
    """The second time, each meets what the first left: bytecode, compiled kernels, caches, trials and results."""
    study = ["--corpus", "synthetic", "--model", "nb", "--model", "cnn-rand", "--seeds", "1", "--set", "epochs=1"]
    rounds = []
    for _ in range(2):
        user.run("sentlab", "tune", *study, "--out", "tuned")
        user.run("sentlab", "fit", "reviews.csv", "--out", "reviews", "--folds", "2", "--seeds", "1", *options_of_fit)
        answers = user.run("sentlab", "predict", "reviews/model", "--json", input=TEXTS)
        user.run("sentlab", "bundle", "reviews/model", "--out", "bundle")
        assert labels_in(answers) == labels_in(user.run("python", "bundle/predict.py", input=TEXTS)) == ["good", "bad"]
        trials = {path: path.stat().st_mtime_ns for path in user.home.glob("**/.sentlab/trials/*/trial.json")}
        assert trials
        rounds.append((accuracies(user.home / "tuned"), answers, trials))
    assert rounds[0] == rounds[1]


def bundle_an_encoder(user):
    user.run("sentlab", "export", "reviews", "few-shot", "--out", "ridge")
    user.run("sentlab", "bundle", "ridge", "--out", "ridge-bundle")
    assert labels_in(user.run("python", "ridge-bundle/predict.py", input=TEXTS)) == ["good", "bad"]


def run_the_demo_and_repeat_it_by_dvc(user):
    shown, scores = user.run("sentlab", "demo", "--out", "demo"), accuracies(user.home / "demo")
    assert scores["rntn"]["low"] > scores["nb"]["high"]
    assert re.search(r"^nb +counts of words .* clearly behind", shown, re.MULTILINE)
    assert "<svg" in (user.home / "demo/report.html").read_text()

    user.run("sentlab", "init", "study")
    params, grid = user.home / "study/params.yaml", user.home / "study/grids/demo.yaml"
    params.write_text(params.read_text().replace("grid: sst2", "grid: demo"))
    grid.write_text(grid.read_text().replace("seeds: auto\nmost_seeds: 9", "seeds: 1"))
    user.run("dvc", "repro", cwd="study")
    again = accuracies(user.home / "study/results/demo")
    assert {arm: again[arm]["by_seed"] for arm in again} == {arm: scores[arm]["by_seed"][:1] for arm in scores}
    assert "errors" not in json.loads(user.run("dvc", "plots", "show", "--json", cwd="study"))


def run_a_workspace_of_version_0_1(user):
    old = test_format_1.unpack("workspace", user.home / "old")
    before = accuracies(old / "results/small")["complement-nb"]["by_seed"]
    user.run("sentlab", "upgrade", "old")
    assert "sentlab stage train" in user.run("dvc", "repro", "--force", cwd=old)
    assert accuracies(old / "results/small")["complement-nb"]["by_seed"] == before
    script = "import mlflow.pyfunc; print(mlflow.pyfunc.load_model('old/fitted/model').predict(['superb']).label[0])"
    assert user.run("python", "-c", script) == "positive\n"


def run_a_workspace_of_version_0_2(user):
    old = test_format_3.unpack("workspace", user.home)
    grid, before = old / "grids/small.yaml", accuracies(old / "results/small")
    # DVC does not know that sentlab has changed. So at first, new code trains on the data that the old prepared.
    grid.write_text(grid.read_text().replace("seeds: 2", "seeds: 1"))
    for options, parses in (((), False), (("--force",), True)):
        shown, now = user.run("dvc", "repro", *options, cwd=old), accuracies(old / "results/small")
        assert "python -m sentlab.stages.train" in shown
        assert ("python -m sentlab.stages.parse" in shown) == parses
        assert list(now) == list(before)
        # A later release may keep other rows together, and so draw other folds.
        assert now["complement-nb"]["by_seed"] == pytest.approx(before["complement-nb"]["by_seed"][:1], abs=0.05)


def run_a_script_beside_its_own_pipeline(user):
    (user.home / "pipeline.py").write_text("def clean(texts):\n    return texts.str.strip()\n")
    (user.home / "script.py").write_text(SCRIPT)
    assert user.run("python", "script.py") == "good\n"
