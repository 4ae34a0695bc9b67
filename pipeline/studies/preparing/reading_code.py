"""A hash of the code that reads a corpus. A task's parts are loaded by name, so no import leads to them."""

import sys
import uuid
from functools import cache

from ...catalog.recipe import Corpora, Recipe
from ...forms.base import Form
from ...identity.code_hash import code_hash
from ...models.plugins import SOURCES
from ...portable.tasks import TaskPart
from ...storage import digest


def reading_code_hash(recipe: Recipe) -> str:
    reader = type(recipe.own.reader) if recipe.own else Corpora.of(recipe.info.form)
    kinds: list[type] = [kind for part in (reader, Form.of(recipe.info.form)) for kind in part.__mro__]
    parts = [_hash_of(kind) for kind in kinds if TaskPart in kind.__mro__]
    return digest([code_hash("sentlab.pipeline.catalog.recipes"), parts])


@cache
def _hash_of(kind: type) -> str:
    """Nothing tells whether a notebook has changed, so what one of its classes read serves only that class."""
    has_source = kind.__module__ in SOURCES or getattr(sys.modules.get(kind.__module__), "__file__", None)
    return code_hash(kind.__module__) if has_source else uuid.uuid4().hex
