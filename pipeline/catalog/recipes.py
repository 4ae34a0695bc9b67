"""Corpora by name: those that come with the tasks, and the user's own."""

import logging
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ..messages import SentlabError, unknown
from ..migrations import RESERVED_CORPORA
from ..portable.tasks import all_tasks
from ..user_files.files import OwnFiles
from .recipe import Corpora, Recipe

if TYPE_CHECKING:
    from ..user_files.reading import OwnCorpus

log = logging.getLogger(__name__)


_OWN_FILES: dict[str, OwnFiles] = {}
_OWN_RECIPES: dict[str, Recipe] = {}


def built_in_corpora() -> dict[str, Recipe]:
    """Ask the tasks each time, since a plugin may have added one."""
    parts = filter(None, (Corpora.find(task.name) for task in all_tasks()))
    return {recipe.info.name: recipe for part in parts for recipe in part.recipes}


def add_corpus(name: str, files: OwnFiles) -> None:
    """Make a user's corpus known by name. Its files are read when its recipe is next asked for.

    It wins over a built-in corpus of its name, so that a new release breaks no workspace.
    """
    if name in RESERVED_CORPORA or not re.fullmatch(r"\w[\w.-]*", name):
        raise SentlabError(f"{name!r} cannot name your corpus; use letters, digits, . - and _, and no built-in name")
    _OWN_FILES[name], earlier = files, _OWN_RECIPES.pop(name, None)
    if earlier and earlier.own and (own := earlier.own.split_as(files)):
        _OWN_RECIPES[name] = _own_recipe(name, own)


def forget_own_corpora() -> None:
    _OWN_FILES.clear()
    _OWN_RECIPES.clear()


def recipe_for(name: str) -> Recipe:
    if name in _OWN_FILES:
        if name not in _OWN_RECIPES:
            from ..user_files.reading import read_own  # its readers are seldom needed

            if name in built_in_corpora():
                log.info("%s means your corpus here; rename yours to use the built-in one of that name", name)
            _OWN_RECIPES[name] = _own_recipe(name, read_own(_OWN_FILES[name]))
        return _OWN_RECIPES[name]
    if name not in (built_in := built_in_corpora()):
        raise unknown("corpus", name, {*built_in, *_OWN_FILES})
    return built_in[name]


def _own_recipe(name: str, own: "OwnCorpus") -> Recipe:
    info = own.corpus.info.model_copy(update={"name": name})
    return Recipe(info, (), lambda *_: replace(own.corpus, info=info), own)
