"""`sentlab upgrade` on what versions 0.1.0 and 0.2.0 stored, and what works without it."""

import json
import shutil
import zipfile

import pytest

import sentlab
from sentlab.api.upgrading import upgrade
from sentlab.pipeline.storage import read_files, write_files
from sentlab.pipeline.user_folders.manifest import MANIFEST, verify
from tests import test_format_1, test_format_3
from tests.programs import call, run, run_python
from tests.steps import at_step, kill, last_of_each_kind, steps_of

WHEEL = "wheels/sentlab-0.2.0-py3-none-any.whl"
UNPACK = {"0.1.0": test_format_1.unpack, "0.2.0": test_format_3.unpack}


@pytest.fixture
def workspace(version, tmp_path):
    return UNPACK[version]("workspace", tmp_path / "my study")


@pytest.fixture
def model(tmp_path):
    """A model from 0.2.0, alone in its folder."""
    return shutil.copytree(UNPACK["0.2.0"]("workspace", tmp_path) / "fitted/model", tmp_path / "alone/saved")


@pytest.mark.parametrize("version", UNPACK)
def test_only_the_stored_names_change_and_only_once(workspace, version):
    with (workspace / "dvc.yaml").open("a") as file:
        file.write("\n  # My own.\n  mine:\n    cmd: python -m stages.train_more\n")
    (workspace / "dvc.yaml").chmod(0o640)
    before, answer = read_files(workspace), sentlab.load(workspace / "fitted").predict("superb")
    said = call(workspace, "upgrade", ".").stdout
    after = read_files(workspace)
    rewritten = {"dvc.yaml", "dvc.lock", "fitted/model/MLmodel"} | ({f"fitted/model/{WHEEL}"} & before.keys())
    assert set(said.splitlines()) == {f"Rewrote {name}" for name in rewritten}
    assert after.keys() == before.keys()
    assert {name for name in after if after[name] != before[name]} - {f"fitted/model/{MANIFEST}"} == rewritten
    old = b"python -m stages." if version == "0.1.0" else b"python -m sentlab.stages."
    for name in ("dvc.yaml", "dvc.lock"):
        assert after[name].replace(b"sentlab stage ", old) == before[name]
        assert after[name].count(b"python -m") == (name == "dvc.yaml")
    assert (workspace / "dvc.yaml").stat().st_mode & 0o777 == 0o640
    assert b"loader_module: sentlab.pyfunc\n" in after["fitted/model/MLmodel"]
    verify(workspace / "fitted/model")
    assert sentlab.load(workspace / "fitted").predict("superb") == answer
    assert call(workspace, "upgrade", ".").stdout == "Nothing in . needs upgrading.\n"
    assert read_files(workspace) == after


def test_mlflow_loads_a_model_of_the_first_release_once_it_is_upgraded(tmp_path):
    import mlflow.pyfunc

    model, answers = shutil.copytree(test_format_1.STORED / "models/nbsvm", tmp_path / "old"), test_format_1.ANSWERS
    assert upgrade(tmp_path) == [model / "MLmodel"]
    found = mlflow.pyfunc.load_model(str(model)).predict(list(answers["nbsvm"]))
    assert found["probabilities"].tolist() == list(map(pytest.approx, answers["nbsvm"].values()))


@pytest.mark.integration
def test_mlflow_loads_an_upgraded_model_with_the_models_own_copy_of_sentlab(model, tmp_path):
    upgrade(model)
    with zipfile.ZipFile(model / WHEEL) as wheel:
        assert b"sentlab/pyfunc.py,sha256=" in wheel.read("sentlab-0.2.0.dist-info/RECORD")
        wheel.extractall(tmp_path / "installed")
    script = f"""
import mlflow.pyfunc, sentlab
print(mlflow.pyfunc.load_model({str(model)!r}).predict(["superb"]).label[0], sentlab.__file__)
"""
    label = sentlab.load(model).predict("superb").label
    assert run_python(tmp_path / "installed", script).stdout == f"{label} {tmp_path}/installed/sentlab/__init__.py\n"


@pytest.mark.integration
@pytest.mark.parametrize("version", UNPACK)
def test_finished_stages_stay_up_to_date_and_run_again_when_forced(workspace, version):
    if version == "0.1.0":  # the archive has no DVC cache
        run(workspace, "dvc", "commit", "--force")
    upgrade(workspace)
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}
    shown = run(workspace, "dvc", "repro", "--force", "--single-item", "corpus@reviews", "evaluate").stdout
    assert "sentlab stage fingerprint" in shown and "sentlab stage evaluate" in shown
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}


@pytest.mark.integration
@pytest.mark.parametrize("version", ["0.2.0"])
def test_a_workspace_of_the_second_release_runs_without_it(workspace):
    shown = run(workspace, "dvc", "repro", "--force", "--single-item", "corpus@reviews", "evaluate").stdout
    assert "python -m sentlab.stages.fingerprint" in shown and "python -m sentlab.stages.evaluate" in shown
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}


def test_a_kill_leaves_a_model_all_old_or_all_new(model, tmp_path):
    out, seen = tmp_path / "out", set()

    def start():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(model.parent, out)

    start()
    for step in last_of_each_kind(steps_of(lambda: upgrade(out)))[::3]:
        start()
        at_step(step, kill, lambda: upgrade(out))
        verify(out / "saved")
        seen.add(len(upgrade(out)))
    assert seen == {0, 2}


def test_a_users_edit_of_mlmodel_stays(model):
    (model / "MLmodel").write_text((model / "MLmodel").read_text() + "metadata: {owner: me}  # mine\n")
    upgrade(model.parent)
    assert (model / "MLmodel").read_text().endswith("# mine\n")
    assert upgrade(model.parent) == []


def test_a_damaged_model_and_a_missing_folder_are_refused(model):
    (model / WHEEL).write_bytes(b"half")
    before = read_files(model)
    assert f"{WHEEL} is damaged" in call(model, "upgrade", ".", ok=False).stderr
    assert read_files(model) == before
    assert "there is no folder nowhere" in call(model, "upgrade", "nowhere", ok=False).stderr


def test_a_users_own_stages_and_mlflow_models_are_left_alone(tmp_path):
    stage = b"stages: {train: {cmd: python -m stages.train}}"
    files = {
        "params.yaml": b"",
        "grids/a.yaml": b"",
        "stages/train.py": b"",
        "dvc.yaml": stage,
        "other/dvc.yaml": stage,
    }
    write_files(tmp_path, files | {"theirs/MLmodel": b"loader_module: pipeline.serving.pyfunc\n"})
    assert upgrade(tmp_path) == []
