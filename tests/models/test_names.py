"""A user's model or corpus that has the name of a built-in one."""

import logging

import pytest

from sentlab.pipeline.catalog.recipes import add_corpus, forget_own_corpora, recipe_for
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models import registry
from sentlab.pipeline.models.counting.svm import Svm
from sentlab.pipeline.models.plugins import use_plugins
from sentlab.pipeline.models.registry import built_in, entry_for
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import remembered_design
from sentlab.pipeline.studies.grid import Grid
from sentlab.pipeline.user_files.files import OwnFiles
from tests.builders import plugin_source, reviews

RELEASE = {"__name__": "sentlab.pipeline.models.later", "registry": registry, "Svm": Svm}


@pytest.fixture
def later_release():
    """Add a built-in model named `later`, and yield a function that adds a preset of it."""
    exec("registry.register('later', '')(Svm)", dict(RELEASE))
    yield lambda: exec("registry.preset('later-2', '', 'later', {'ngrams': 2})", dict(RELEASE))
    for name in ("later", "later-2"):
        registry._BUILT_IN.pop(name, None)


def from_plugin(name):
    use_plugins({"mine.py": plugin_source(name).encode()})


def from_program(name):
    exec(plugin_source(name), {"__name__": "__main__"})


@pytest.mark.parametrize("define", [from_plugin, from_program])
def test_a_users_model_wins_over_a_later_built_in_one_and_says_so_once(define, later_release, caplog):
    caplog.set_level(logging.INFO, "sentlab")
    define("later")
    define("later")
    assert entry_for("later").model.__name__ == registry.models()["later"].model.__name__ == "Mine"
    assert built_in("later").model is Svm
    assert caplog.text.count("later means your model here") == 1


def test_a_built_in_preset_and_its_trials_keep_the_built_in_family(later_release):
    from_plugin("later")
    later_release()
    entry = entry_for("later-2")
    assert entry.model is entry_for(entry.family).model is built_in(entry.family).model is Svm
    use_plugins({})
    assert entry_for("later-2").family == "later"


@pytest.mark.parametrize("define", [from_plugin, from_program])
def test_the_models_of_the_first_release_keep_their_names(define):
    with pytest.raises(SentlabError, match="already registered"):
        define("majority")


def test_a_users_model_is_never_given_as_a_built_in_one():
    from_plugin("mine")
    with pytest.raises(SentlabError, match="a model of your own"):
        built_in("mine")


def test_a_users_corpus_wins_over_a_later_built_in_one_only(tmp_path, caplog):
    caplog.set_level(logging.INFO, "sentlab")
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews()))
    add_corpus("banking77", files := OwnFiles(path=tmp_path / "a.csv"))
    mine = recipe_for("banking77")
    assert (mine.info.classes, mine.info.own, mine.sources) == (("bad", "good"), True, ())
    assert "banking77 means your corpus here" in caplog.text
    forget_own_corpora()
    assert len(recipe_for("banking77").info.classes) == 77
    assert recipe_for("banking77").fingerprint != mine.fingerprint
    with pytest.raises(SentlabError, match="cannot name your corpus"):
        add_corpus("sst1", files)


def test_a_users_corpus_does_not_get_the_design_remembered_for_the_built_in_one(tmp_path):
    grid = Grid(name="g", corpora=["banking77"], arms=["nb"])
    assert remembered_design(grid, Overrides(), tmp_path).rows[0].folds == 1
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews()))
    add_corpus("banking77", OwnFiles(path=tmp_path / "a.csv"))
    assert remembered_design(grid, Overrides(), tmp_path).rows[0].folds == 5
