import json
import pickle
import shutil

import pandas as pd
import pytest

import sentlab
from sentlab.pipeline.migrations import with_current_imports
from sentlab.pipeline.models.plugins import load_plugins
from tests.builders import plugin_source, reviews
from tests.programs import ROOT, call, rows_by_arm, run, set_params
from tests.test_format_1 import unpack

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


@pytest.mark.integration
def test_a_plugin_trains_on_workers_and_editing_it_retrains_only_its_trials(workspace):
    shutil.copytree(ROOT / "stages/template", workspace, dirs_exist_ok=True, ignore=shutil.ignore_patterns("params.*"))
    (workspace / ".dvc").mkdir()
    (workspace / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    run(workspace, "dvc", "repro")
    assert rows_by_arm(workspace / "results/mine")["attention-pool"]["metrics"]["accuracy"]["mean"] > 0.55
    assert json.loads(run(workspace, "dvc", "status", "--json").stdout) == {}
    edit(workspace / "my model.py", "(weights * vectors)", "(2 * weights * vectors)")
    set_params(workspace, grid="mine", plugins=["my model.py"], workers=0)
    again = run(workspace, "dvc", "repro")
    assert "2 trials, 1 done before, 1 to train" in again.stderr
    assert "Running stage 'embed'" not in again.stdout


def test_verify_passes_the_example_and_catches_padding_that_leaks(workspace):
    assert call(workspace, "verify", "attention-pool").stdout.count("ok  ") == 10
    edit(workspace / "my model.py", ".masked_fill(padding[..., None], -torch.inf)", "")
    assert "FAILED  scores a sentence the same alone" in call(workspace, "verify", "attention-pool", ok=False).stdout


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
        ("from pipeline.models.base import (\n  Model,\n  Task,\n)\n1 / 0", "line 5: ZeroDivisionError"),
        ("\nfrom sentlab.pipeline.models.base import Modle", "line 2: ImportError: cannot import name 'Modle'"),
        ("import sentlab\ndef (", r"SyntaxError: .*my model.py, line 2"),
    ],
)
def test_a_faulty_plugin_is_refused_with_the_cause(source, message, tmp_path):
    (tmp_path / "my model.py").write_text(source)
    (tmp_path / "helper.py").touch()
    with pytest.raises(sentlab.SentlabError, match=message):
        load_plugins([tmp_path / "my model.py"])


OLD_IMPORTS = """\
import pipeline.models.svm, os
import pipeline.models.sequence as sequence
from pipeline.models import ngrams, recursive
import sentlab.pipeline.corpora.published.catalog
note = "é"; from sentlab.pipeline.errors import (
    SentlabError as Error,  # why
    unknown,
); from sentlab.pipeline.plurals import counted
def later():
    from pipeline.corpora.tokens import cased_tokens
    return cased_tokens
from sentlab.pipeline.serving.classifier import Classifier, load
from sentlab.pipeline.models.linear.encoder import Encoder
assert issubclass(Encoder, sentlab.Model)
assert issubclass(pipeline.models.svm.Svm, ngrams.NgramModel) and recursive.TreeModel and later() and note == "é"
assert (sequence.SequenceModel, Error, load) == (sentlab.SequenceModel, sentlab.SentlabError, sentlab.load)
assert Classifier is sentlab.Classifier and sentlab.pipeline.corpora.published.catalog.recipe_for
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_the_imports_of_both_releases_lead_to_todays_names_on_the_same_lines(encoding, newline):
    old = f"# coding: {encoding.removesuffix('-sig')}\n{OLD_IMPORTS}".replace("\n", newline).encode(encoding)
    new = with_current_imports(old)
    exec(new, {})
    assert new.count(b"\n") == old.count(b"\n")
    assert with_current_imports(new) == new


def test_a_saved_plugin_with_old_imports_is_read_only_when_trusted_and_stays_as_it_is(tmp_path):
    model = unpack("every_model", tmp_path) / "models/complement-nb"
    before = (model / "plugin.py").read_bytes()
    with pytest.raises(sentlab.SentlabError, match="if you trust it"):
        sentlab.load(model)
    load_plugins([shutil.copy(model / "plugin.py", tmp_path / "mine.py")])
    assert sentlab.load(model).predict("superb").label
    assert (model / "plugin.py").read_bytes() == before


def test_a_plugin_may_hold_only_a_task_whose_name_the_commands_then_take(workspace):
    (workspace / "a.csv").write_text("text,label\nso good,a\nso bad,b\n")
    (workspace / "my model.py").write_text(
        "from sentlab.pipeline.portable.tasks import Emits, register_task\n"
        "register_task('mood', title='moods', model='a model of moods', emits=Emits.CLASSES)\n"
    )
    said = call(workspace, "check", "a.csv", "--task", "moood", ok=False).stderr
    assert "no task 'moood'" in said and ", mood," in said


def fitted_with(plugin, **keywords):
    frame = pd.DataFrame(reviews(), columns=["text", "label"])
    return sentlab.fit(frame, model="mine", plugins=plugin, seeds=1, folds=2, **keywords)


def test_two_plugins_of_one_name_each_run_their_own_code(here):
    for says in (0, 1):
        (here / "mine.py").write_text(plugin_source(says=says))
        assert fitted_with("mine.py", out=f"says-{says}").model.predict("x").label == ["bad", "good"][says]
    first, second = (sentlab.load(f"says-{says}", trust_plugin=True) for says in (0, 1))
    assert [model.predict("x").label for model in (first, second, first)] == ["bad", "good", "bad"]
    # Code that the program has loaded itself needs no trust, but other code of the same name does.
    assert sentlab.load("says-1").predict("x").label == "good"
    with pytest.raises(sentlab.SentlabError, match="if you trust it"):
        sentlab.load("says-0")
    assert pickle.loads(pickle.dumps(first)).predict("x").label == "bad"


def test_a_saved_plugin_keeps_its_code_when_a_built_in_model_has_its_name(here):
    (here / "mine.py").write_text(plugin_source(says=1))
    fitted_with("mine.py", out="out")
    edit(here / "out/model/plugin.py", "'mine'", "'svm'")
    edit(here / "out/model/model.json", '"mine"', '"svm"')
    (here / "out/model/sentlab-files.json").unlink()  # as version 0.1.0 saved it, when this name was free
    assert sentlab.load("out", trust_plugin=True).predict("awful").label == "good"


def test_a_model_from_a_notebook_cell_trains_anew_each_time_and_is_refused_by_ray(here, caplog):
    for says in (0, 1):
        exec(plugin_source(says=says), {"__name__": "__main__"})
        fitted = fitted_with(None)
        assert (
            set(fitted.predictions("mine")["prediction"])
            == {fitted.model.predict("x").label}
            == {["bad", "good"][says]}
        )
    assert "loads only where it is defined again" in caplog.text
    with pytest.raises(sentlab.SentlabError, match="defined in your program"):
        fitted_with(None, workers=2)


def test_export_records_the_code_of_the_study_and_that_of_its_own_training(here, caplog):
    (here / "mine.py").write_text(plugin_source())
    fitted = fitted_with("mine.py")
    before = fitted.model.about["provenance"]
    assert before["hashes"]["code"] == before["training"]["code"]
    assert "changed" not in caplog.text
    (here / "mine.py").write_text(plugin_source(says=1))
    after = fitted.export("mine", "again", all_data=True).about["provenance"]
    assert before["hashes"]["code"] == after["hashes"]["code"] != after["training"]["code"]
    assert "the code of mine changed after this study" in caplog.text


def test_export_of_stored_weights_warns_if_the_plugin_or_the_notebooks_class_has_changed(here, caplog):
    (here / "mine.py").write_text(plugin_source())
    from_plugin = fitted_with("mine.py")
    (here / "mine.py").write_text(plugin_source(says=1))
    from_plugin.export("mine", "first")
    exec(plugin_source(), {"__name__": "__main__"})
    from_cell = fitted_with(None)
    from_cell.export("mine", "second")
    assert caplog.text.count("the code of mine changed") == 1
    exec(plugin_source(says=1), {"__name__": "__main__"})
    from_cell.export("mine", "third")
    assert caplog.text.count("the code of mine changed") == 2


def test_a_notebooks_class_wins_over_a_plugin_of_its_name_and_says_so(here, caplog):
    (here / "mine.py").write_text(plugin_source(says=0))
    exec(plugin_source(says=1), {"__name__": "__main__"})
    assert fitted_with("mine.py").model.predict("x").label == "good"
    assert "your program's is used" in caplog.text


def test_a_plugin_may_take_its_model_from_an_installed_package(here, tmp_path, monkeypatch):
    (tmp_path / "team_models.py").write_text(plugin_source())
    monkeypatch.syspath_prepend(tmp_path)
    (here / "mine.py").write_text("import team_models\n")
    first, second = (fitted_with("mine.py").winner.trials for _ in range(2))
    assert first == second
