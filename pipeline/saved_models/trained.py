"""One trained model of a saved model: how it is read from its folder, and how it is run on new texts."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError

from ..corpora.trees import Tree
from ..messages import SentlabError
from ..models.base import Model
from ..models.examples import Examples
from ..models.plugins import saved_plugins_model
from ..models.registry import built_in, entry_for
from ..parsing.shapes import BY_RULE, GOLD, make_trees
from ..portable.inputs import Query
from ..portable.text.tokens import TOKENISERS
from ..storage import DamagedFile, Json, read_json
from ..training.machine import keeping_random_state, one_core
from ..training.reading import Reader
from ..training.saving import load_model
from .folder import PARSER, PLUGIN

if TYPE_CHECKING:  # the parser imports torch
    from ..parsing.parser import Parser


@dataclass(frozen=True)
class TrainedPart:
    model: Any
    tokeniser: str
    parser: "Parser | None"

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.model, TOKENISERS[self.tokeniser])

    @property
    def known(self) -> Container[str]:
        return self.reader.known

    def predict(self, queries: Sequence[Query]) -> np.ndarray:
        with one_core(type(self.model)):
            return self.model.predict(self._examples(queries))

    def predict_words(self, sentences: list[list[str]]) -> Any:
        with one_core(type(self.model)):
            return self.model.predict(self.reader.from_tokens(sentences))

    def _examples(self, queries: Sequence[Query]) -> Examples:
        examples = self._of_texts(queries)
        return (
            replace(examples, cells=np.array([q.cells for q in queries], object))
            if self.model.task.inputs
            else examples
        )

    def _of_texts(self, queries: Sequence[Query]) -> Examples:
        texts, seconds = [query.text for query in queries], [query.pair for query in queries if query.pair is not None]
        if seconds:
            return self.reader.from_pairs(texts, seconds)
        if self.model.reads == "trees":
            return self.reader.from_parses(self.trees(queries))
        return self.reader.from_texts(texts)

    def trees(self, queries: Sequence[Query]) -> list[Tree]:
        """Return each text's tree. A model that learnt from trees of our making gets such trees, whatever is given."""
        kind = self.model.settings.trees
        given = [query.tree if kind == GOLD else None for query in queries]
        lacking = [self.reader.tokenise(query.text) for query, tree in zip(queries, given, strict=True) if not tree]
        made = iter(make_trees(lacking, kind, self.parser))
        return [replace(tree, leaves=list(map(str.lower, tree.leaves))) if tree else next(made) for tree in given]


def read_trained(folder: Path, is_built_in: bool | None, trust_plugin: bool) -> Json:
    """Return the fields that a `Classifier` has from its one trained model."""
    saved = read_json(folder / "model.json")
    family, plugin = saved["model"], (folder / PLUGIN).read_bytes() if (folder / PLUGIN).exists() else None
    kind = saved_plugins_model(folder / PLUGIN, family, trust_plugin) if plugin else _model_named(family, is_built_in)
    with one_core(kind), keeping_random_state(kind):
        model, parser = load_model(folder, kind=kind), None
        if saved["settings"].get("trees") not in (None, *BY_RULE):
            from ..parsing.parser import Parser

            try:
                parser = Parser.load(folder / PARSER)
            except SafetensorError:  # in a model without checksums
                raise DamagedFile(folder / PARSER / "weights.safetensors") from None
    return {"labels": saved["classes"], "model": model, "parser": parser, "family": family, "plugin": plugin}


def _model_named(family: str, is_built_in: bool | None) -> type[Model]:
    """Return the class of a saved model that holds no code, though a user's model and ours may share its name."""
    entry = built_in(family) if is_built_in else entry_for(family)
    if is_built_in is False and entry.is_built_in:
        raise SentlabError(f"this is your own model {family!r}, not sentlab's; run the code that defines it first")
    return entry.model
