import compileall
import json
import re
import shutil

import pytest

from sentlab.pipeline.forms.base import Form
from sentlab.pipeline.identity import code_hash as code
from sentlab.pipeline.identity.bare_syntax import BareSyntax
from sentlab.pipeline.identity.code_hash import module_file, modules_under
from sentlab.pipeline.metrics.metric import TaskMetrics
from sentlab.pipeline.models.plugins import SOURCES, load_plugins
from sentlab.pipeline.models.registry import entry_for, models
from sentlab.pipeline.portable import tasks as seam
from sentlab.pipeline.portable.tasks import all_tasks
from sentlab.pipeline.storage import digest
from tests.builders import plugin_source, spec_for


def test_the_id_follows_settings_seed_fold_and_content():
    specs = [spec_for("nb"), spec_for("binb"), spec_for("nb", seed=1), spec_for("nb", fold=1), spec_for("nb", alpha=2)]
    specs.append(spec_for("nb").model_copy(update={"hashes": {"corpus": "edited"}}))
    assert len({spec.id for spec in specs}) == len(specs)


def test_the_id_ignores_names_and_paths():
    assert spec_for("binb").id == spec_for("nb", ngrams=2).id
    assert spec_for("cnn-static", vectors="a/mine.txt").id == spec_for("cnn", frozen=True, vectors="b/mine.txt").id


def test_a_models_code_includes_its_kernels_and_the_trial_loop_and_no_other_model_or_report():
    modules = modules_under("sentlab.pipeline.training.trial", "sentlab.pipeline.models.recursive.rntn")
    names = {module.rpartition(".")[2] for module in modules}
    assert {"rntn_kernels", "levels", "compiled", "splits", "dataset", "randomness", "snapshots", "scores"} <= names
    assert not names & {"textcnn", "svm", "intervals", "terminal", "ray_tune"}


@pytest.fixture
def changed_by(monkeypatch):
    """Return a function that edits a module, and names the tasks on which a model's trials get new ids."""

    def hashes(entry):
        code._read.cache_clear()
        code.code_hash.cache_clear()
        of_model = code.training_code_hash(entry)
        return {task.name: (of_model, code.task_code_hash(entry.model, task.name)) for task in all_tasks()}

    def changed(model, module, old, new):
        module, before = f"sentlab.pipeline.{module}", hashes(entry_for(model))
        source = module_file(module).read_text("utf-8")
        assert old in source
        monkeypatch.setitem(SOURCES, module, source.replace(old, new).encode())
        return {task for task, after in hashes(entry_for(model)).items() if after != before[task]}

    yield changed
    code._read.cache_clear()
    code.code_hash.cache_clear()


@pytest.mark.parametrize(
    ("model", "module", "old", "new", "tasks"),
    [
        ("majority", "tasks.label.form", "1 / len", "2 / len", {"label"}),
        ("lstm", "tasks.tags.form", "== 0", "== 1", {"tags"}),
        ("majority", "tasks.lm.metrics", "=False", "=True", {"lm"}),
        ("majority", "tasks.seq2seq.metrics", '"exact match"', '"whole match", decimals=2', set()),
        ("majority", "forms.base", "cannot be trained or scored", "is of no use", set()),
        ("majority", "models.heads.flags_head", "axis=0", "axis=1", {"multi-label"}),
        ("lstm", "models.roles.tag_role", "0.1", "0.2", {"tags"}),
        ("majority", "models.roles.tag_role", "0.1", "0.2", set()),
    ],
)
def test_an_edit_changes_the_ids_of_only_the_tasks_that_run_it(changed_by, model, module, old, new, tasks):
    assert changed_by(model, module, old, new) == tasks


FORM_OF_A_PLUGIN = """
from sentlab.pipeline.forms.one_class import OneClass
from sentlab.pipeline.portable.tasks import Emits, register_task

register_task("verdict", title="verdicts", model="a judge", emits=Emits.CLASSES)

class Verdict(OneClass, task="verdict"):
    metrics = ({metric!r},)
"""


def test_a_plugins_form_is_in_the_ids_of_its_task_alone(tmp_path, monkeypatch):
    def hashes(metric):
        (tmp_path / "mine.py").write_text(plugin_source() + FORM_OF_A_PLUGIN.format(metric=metric))
        load_plugins([tmp_path / "mine.py"])
        return [code.task_code_hash(entry_for("nb").model, task) for task in ("verdict", "label")]

    all_tasks()
    monkeypatch.setattr(seam, "_TASKS", dict(seam._TASKS))
    assert [one == other for one, other in zip(hashes("accuracy"), hashes("macro_f1"), strict=True)] == [False, True]
    assert entry_for("mine").model.can_serve("verdict")


SOURCE = """
from pydantic import Field
from sentlab.pipeline.models.registry import Published, preset, register

@register("mine", "a model", Published("A paper", {"mr": 80.1}))
class Mine:
    rate: float = Field(1, description="how fast")

    def step(self, width, *more, **named):
        log.info("step %d", self.count())
        if not width:
            raise ValueError(f"{width} is too few")
        return f"{width!r:>{width}} 'é' {more[0]:.2f}{{}}", lambda x=b"a": {**named, 1.5: x[1:, ...]}

preset("quick", "a preset", "mine", {"rate": 2})
"""


def hash_of(source):
    return digest(BareSyntax.of(source.encode()).tree)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("class Mine:", 'class  Mine :  # why\n    """Words."""', True),
        ("how fast", "the learning rate", True),
        ("a model", "a fine model", True),
        ("80.1", "81.0", True),
        ("{width} is too few", "give more than {width}, {self}", True),
        ("step %d", "now at step %d", True),
        ("a preset", "the same, but quicker", True),
        ('register("mine"', 'register("other"', False),
        ("Field(1,", "Field(2,", False),
        ("Field(1,", "Field(1.0,", False),
        ("not width", "width", False),
        ("self.count()", "self.train()", False),
        ("ValueError", "StopIteration", False),
        (".2f", ".3f", False),
        ("more[0]", "more[False]", False),
        ("{**named,", "{'named': named,", False),
    ],
)
def test_only_edits_that_could_change_a_result_change_the_hash(old, new, same):
    assert old in SOURCE
    assert (hash_of(SOURCE.replace(old, new)) == hash_of(SOURCE)) == same


def test_a_call_of_the_users_own_function_named_like_ours_counts():
    assert hash_of("preset(1)\nregister(1)") not in (
        hash_of("preset(2)\nregister(1)"),
        hash_of("preset(1)\nregister(2)"),
    )


def test_every_version_of_python_gives_one_hash():
    # Python 3.11, 3.12 and 3.13 each gave this. If it changes, every stored trial is trained again.
    assert hash_of(SOURCE) == "26dedc8c84ef6ff2"


def test_a_plugin_with_the_old_module_paths_is_hashed_with_what_it_imports(tmp_path):
    (tmp_path / "mine.py").write_text("import pipeline.models.rntn_kernels\n" + plugin_source())
    load_plugins([tmp_path / "mine.py"])
    assert "sentlab.pipeline.models.kernels.lanes" in modules_under(entry_for("mine").module)


def test_no_sentence_is_left_in_the_code_that_ids_cover():
    classes = (entry.model for entry in models().values())
    tasks = [task.name for task in all_tasks()]
    of_tasks = [part.__module__ for task in tasks for part in (Form.of(task), TaskMetrics.find(task)) if part]
    of_tasks += [module for task in tasks for module in entry_for("lstm").model.modules_for(task)]
    modules = modules_under("sentlab.pipeline.training.trial", *of_tasks, *(kind.__module__ for kind in classes))
    for module in modules:
        tree = BareSyntax.of(module_file(module).read_bytes(), module.rpartition(".")[0]).tree
        texts = re.findall(r"""\["\\?['"](.*?)\\?['"]"\]""", json.dumps(tree))
        assert [text for text in texts if re.search(r"(\b[a-z]+ ){3}", text)] == [], module


def test_the_bytecode_that_pip_writes_is_no_part_of_the_sources_hash(tmp_path, monkeypatch):
    as_checked_out = code.source_hash()
    shutil.copytree(code.PACKAGE / "pipeline", tmp_path / "pipeline")
    compileall.compile_dir(tmp_path / "pipeline/bundling", quiet=1)
    assert list(tmp_path.rglob("templates/__pycache__"))
    monkeypatch.setattr(code, "PACKAGE", tmp_path)
    assert code.source_hash() == as_checked_out
