"""One package, `sentlab`, that gets along with a user's own modules."""

import shutil
import subprocess
import sys

import pytest

import sentlab
from sentlab.pipeline.portable.tasks import all_tasks
from tests.programs import ROOT, run_python

OLD_PLUGIN = """
import pipeline.models.majority
from pipeline.models.registry import register

@register("old", "")
class Old(pipeline.models.majority.Majority):
    pass
"""


def test_every_public_name_is_there_and_documented():
    assert {"load", "register", "Classifier", "fit", "tune", "results", "check", "TextClassifier"} <= set(dir(sentlab))
    assert [name for name in sentlab.__all__ if not getattr(sentlab, name).__doc__] == []
    with pytest.raises(AttributeError, match="no attribute 'fti'"):
        sentlab.fti  # noqa: B018


def test_importing_it_and_asking_for_help_load_nothing_heavy(tmp_path):
    script = """
import sys, sentlab, sentlab.cli
sentlab.cli.app(["fit", "--help"], standalone_mode=False)
print(set(sys.modules) & {"numpy", "torch", "ray", "sklearn"})
"""
    printed = run_python(tmp_path, script).stdout
    assert printed.endswith("\nset()\n")
    assert f"--task <{'|'.join(task.name for task in all_tasks())}>" in printed


def test_a_users_own_pipeline_and_stages_stay_theirs_and_an_old_plugin_loads_beside_them(tmp_path):
    for name in ("pipeline", "stages", "cli", "grids"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'\n")
    (tmp_path / "old.py").write_text(OLD_PLUGIN)
    script = """
import pipeline, sentlab, stages
model = sentlab.TextClassifier("old", plugins="old.py").fit(["so good", "good", "so bad"], [1, 1, 0])
print(model.predict(["good"]), pipeline.OWNER, stages.OWNER)
"""
    assert run_python(tmp_path, script).stdout == "[1] user user\n"


@pytest.mark.integration
def test_a_checkout_without_links_is_not_built(tmp_path):
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sentlab").mkdir()
    (tmp_path / "sentlab/pipeline").write_text("../pipeline")  # what git writes in place of a link
    done = subprocess.run([sys.executable, "-m", "build", "--wheel", tmp_path], capture_output=True, text=True)
    assert done.returncode
    assert "core.symlinks=true" in done.stdout + done.stderr
