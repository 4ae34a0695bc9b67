"""One package, `sentlab`, that gets along with a user's own modules and still answers to the names of 0.1.0."""

import shutil
import subprocess
import sys

import pytest

import sentlab
from tests.programs import ROOT, run_python

OLD_PLUGIN = """
import pipeline.models.svm
import pipeline.models.sequence as sequence
from pipeline.models import ngrams
from pipeline.models.registry import register

assert sequence.SequenceModel and issubclass(pipeline.models.svm.Svm, ngrams.NgramModel)

@register("old", "")
class Old(pipeline.models.svm.Svm):
    pass
"""


def test_every_public_name_is_there_and_documented():
    assert {"load", "register", "Classifier", "fit", "tune", "results", "check", "TextClassifier"} <= set(dir(sentlab))
    assert [name for name in sentlab.__all__ if not getattr(sentlab, name).__doc__] == []
    with pytest.raises(AttributeError, match="no attribute 'fti'"):
        sentlab.fti  # noqa: B018


def test_importing_it_and_asking_for_help_load_nothing_heavy(tmp_path):
    script = "import sys, sentlab, sentlab.cli\nprint(set(sys.modules) & {'numpy', 'torch', 'ray', 'sklearn'})"
    assert run_python(tmp_path, script).stdout == "set()\n"


def test_a_users_own_pipeline_and_stages_stay_theirs_and_an_old_plugin_loads_beside_them(tmp_path):
    for name in ("pipeline", "stages", "cli", "grids"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'\n")
    (tmp_path / "old.py").write_text(OLD_PLUGIN)
    script = """
import pipeline, sentlab, stages
model = sentlab.TextClassifier("old", plugins="old.py").fit(["so good", "so bad"], [1, 0])
print(model.predict(["good"]), pipeline.OWNER, stages.OWNER)
"""
    assert run_python(tmp_path, script).stdout == "[1] user user\n"


@pytest.mark.parametrize("found_in", [ROOT, ROOT / "sentlab/legacy"], ids=["a clone", "an install"])
def test_the_old_module_paths_give_todays_modules_and_no_copies(found_in, tmp_path):
    script = f"""
import sys
sys.path.insert(0, {str(found_in)!r})
import pipeline.errors, pipeline.sweep.results, sentlab
from pipeline.models.ngrams import NgramModel
from sentlab.pipeline.models.counting import ngrams
assert pipeline.__file__.startswith({str(found_in / "pipeline")!r})
assert NgramModel is ngrams.NgramModel and pipeline.errors.SentlabError is sentlab.SentlabError
print(pipeline.sweep.results.__name__, ngrams.__spec__.name)
"""
    names = run_python(tmp_path, script).stdout.split()
    assert names == ["sentlab.pipeline.studies.stored.results", "sentlab.pipeline.models.counting.ngrams"]


def test_a_users_folders_without_init_files_are_not_hidden_by_the_old_names(tmp_path):
    for name in ("pipeline/messages.py", "stages/train.py"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("OWNER = 'user'\n")
    script = f"""
import sys
sys.path.insert(1, {str(ROOT / "sentlab/legacy")!r})
import pipeline.errors, stages.train
print(pipeline.errors.OWNER, stages.train.OWNER)
"""
    assert run_python(tmp_path, script).stdout == "user user\n"


@pytest.mark.integration
def test_a_checkout_without_links_is_not_built(tmp_path):
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "sentlab/legacy", tmp_path / "sentlab/legacy")
    (tmp_path / "sentlab/pipeline").write_text("../pipeline")  # what git writes in place of a link
    done = subprocess.run([sys.executable, "-m", "build", "--wheel", tmp_path], capture_output=True, text=True)
    assert done.returncode
    assert "core.symlinks=true" in done.stdout + done.stderr
