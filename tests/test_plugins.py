import json
import shutil

import pytest

from tests.programs import ROOT, rows_by_arm, run, set_params

GRID = "corpora: [synthetic]\nvectors: [{source: corpus, dim: 8, epochs: 1}]\nseeds: 1\narms: [nb, attention-pool]\n"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "grids").mkdir()
    (tmp_path / "grids" / "mine.yaml").write_text(GRID + "defaults: {epochs: 1}\n")
    set_params(tmp_path, grid="mine", plugins=["my model.py"])
    shutil.copy(ROOT / "examples" / "attention_pool.py", tmp_path / "my model.py")
    return tmp_path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_plugin_trains_on_workers_and_editing_it_retrains_only_its_trials(workspace):
    shutil.copytree(ROOT / "stages/template", workspace, dirs_exist_ok=True, ignore=shutil.ignore_patterns("params.*"))
    (workspace / ".dvc").mkdir()
    (workspace / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    run(workspace, "dvc", "repro")
    assert rows_by_arm(workspace / "results/mine")["attention-pool"]["metrics"]["accuracy"]["mean"] > 0.55
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}
    edit(workspace / "my model.py", "(weights * vectors)", "(2 * weights * vectors)")
    again = run(workspace, "dvc", "repro")
    assert "2 trials, 1 done before, 1 to train" in again.stderr
    assert "Running stage 'embed'" not in again.stdout


def test_verify_passes_the_example_and_catches_padding_that_leaks(workspace):
    assert run(workspace, "sentlab", "verify", "attention-pool").stdout.count("ok  ") == 9
    edit(workspace / "my model.py", ".masked_fill(padding[..., None], -torch.inf)", "")
    assert (
        "FAILED  scores a sentence the same alone"
        in run(workspace, "sentlab", "verify", "attention-pool", ok=False).stdout
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import sentlab\n\n1 / 0\n", "my model.py, line 3: ZeroDivisionError"),
        ("import sentlab\n", "registers no model"),
        (
            "import sentlab\n@sentlab.register('x', '')\nclass X(sentlab.Model): Settings = sentlab.Settings",
            "no traits",
        ),
        ("import sentlab, pipeline.models.svm as m\nsentlab.register('svm', '')(m.Svm)", "already registered"),
        ("import sentlab, pipeline.models.svm as m\nsentlab.register('x', '')(m.Svm)\nif 0: import helper", "one file"),
    ],
)
def test_a_faulty_plugin_is_refused_with_the_cause(source, message, tmp_path, monkeypatch):
    from sentlab.pipeline.errors import SentlabError
    from sentlab.pipeline.models import plugins, registry

    monkeypatch.setattr(plugins, "LOADED", {})
    before = dict(registry.models())
    (tmp_path / "my model.py").write_text(source)
    (tmp_path / "helper.py").touch()
    with pytest.raises(SentlabError, match=message):
        plugins.load_plugins([tmp_path / "my model.py"])
    registry.models().clear()
    registry.models().update(before)
