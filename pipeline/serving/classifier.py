"""A saved model, ready to label new text. It needs neither Ray, DVC, MLflow nor the data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from sentlab.pipeline.corpora.own.text_files import checked_text
from sentlab.pipeline.corpora.tokens import TOKENISERS
from sentlab.pipeline.corpora.trees import Tree
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.plugins import load_plugin
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.parsing.parser import Parser
from sentlab.pipeline.parsing.shapes import BY_RULE, GOLD, make_trees
from sentlab.pipeline.serving.explanations import explain_tree, explain_words
from sentlab.pipeline.storage import Json, read_json
from sentlab.pipeline.training.machine import one_core
from sentlab.pipeline.training.reading import Reader
from sentlab.pipeline.training.saving import load_model

DESCRIPTION, PARSER, PLUGIN = "classifier.json", "parser", "plugin.py"
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 400_000


class Prediction(NamedTuple):
    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Classifier:
    """`labels` are as they were written in the training data. `about` holds the provenance."""

    labels: list[str]
    about: Json
    model: Any
    parser: Parser | None

    def __repr__(self) -> str:
        return f"<sentlab classifier: {self.title}>"

    @property
    def title(self) -> str:
        provenance, synthetic = self.about["provenance"], " (synthetic text)" * self.about["synthetic"]
        return f"{provenance['arm']}, trained on {provenance['corpus']}{synthetic}"

    @overload
    def predict(self, texts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str]) -> list[Prediction]: ...

    def predict(self, texts: str | Iterable[str]) -> Prediction | list[Prediction]:
        """A prediction for one text, or a list of them for several."""
        if isinstance(texts, str):
            return self.predict([texts])[0]
        checked = (_checked(text, number) for number, text in enumerate(texts, 1))
        return [found for batch in in_batches(checked, len) for found in self.predict_batch(batch)]

    def predict_batch(self, texts: Sequence[str], trees: Sequence[Tree | None] = ()) -> list[Prediction]:
        """A text's tree, if it comes with one, spares parsing it."""
        with one_core():
            rows = self.model.predict(self._examples(texts, trees))
        return [
            Prediction(self.labels[row.argmax()], dict(zip(self.labels, row.tolist(), strict=True))) for row in rows
        ]

    def explain(self, text: str, tree: Tree | None = None) -> Json:
        """The prediction, with a `tree` of labelled nodes or the `phrases` that carried it."""
        prediction = self.predict_batch([_checked(text, 1)], [tree])[0]
        with one_core():
            if self.model.reads == "trees":
                tree = self._trees([text], [tree])[0]
                why = explain_tree(self._reader, tree, self.about["node_classes"])
            else:
                why = explain_words(self._reader, text, self.labels, np.array([*prediction.probabilities.values()]))
        return prediction._asdict() | why

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.model, TOKENISERS[self.about["tokeniser"]])

    def _examples(self, texts: Sequence[str], trees: Sequence[Tree | None]) -> Examples:
        if self.model.reads != "trees":
            return self._reader.from_texts(texts)
        return self._reader.from_parses(self._trees(texts, trees))

    def _trees(self, texts: Sequence[str], given: Sequence[Tree | None]) -> list[Tree]:
        """A model that learnt from trees of our making gets such trees, whatever is given."""
        kind = self.model.settings.trees
        given = given if given and kind == GOLD else [None] * len(texts)
        lacking = [self._reader.tokenise(text) for text, tree in zip(texts, given, strict=True) if not tree]
        made = iter(make_trees(lacking, kind, self.parser))
        return [replace(tree, leaves=list(map(str.lower, tree.leaves))) if tree else next(made) for tree in given]


def _checked(text: object, number: int) -> str:
    if not isinstance(text, str):
        raise SentlabError(f"text {number} is of type {type(text).__name__}; give strings")
    return checked_text(text, f"text {number}").encode(errors="replace").decode()


def in_batches(items: Iterable[Any], size_of: Any, most: int = _ROWS_AT_ONCE) -> Iterator[list[Any]]:
    """If reading fails, what was read before is still handed over."""
    batch, size = [], 0
    try:
        for item in items:
            batch.append(item)
            size += size_of(item)
            if len(batch) >= most or size >= _CHARACTERS_AT_ONCE:
                yield batch
                batch, size = [], 0
    except SentlabError:
        yield from filter(None, [batch])
        raise
    yield from filter(None, [batch])


def load(folder: str | PathLike[str], trust_plugin: bool = False) -> Classifier:
    """Open a folder that `sentlab fit` or `sentlab export` wrote.

    A plugin's model holds the plugin's code, which is run only if `trust_plugin` says so.
    """
    folder = Path(folder)
    folder = folder / "model" if (folder / "model" / DESCRIPTION).is_file() else folder
    if not (folder / DESCRIPTION).is_file():
        raise SentlabError(f"{folder} is not a saved model; name a folder that `sentlab fit` or `sentlab export` wrote")
    about, saved = read_json(folder / DESCRIPTION), read_json(folder / "model.json")
    if (folder / PLUGIN).exists() and saved["model"] not in models():
        if not trust_plugin:
            raise SentlabError(
                f"this model runs the code in {folder / PLUGIN}; if you trust it, "
                "give --trust-plugin, or trust_plugin=True, or set SENTLAB_TRUST_PLUGIN=1 for MLflow"
            )
        load_plugin(str(folder / PLUGIN), (folder / PLUGIN).read_bytes())
    parses = saved["settings"].get("trees") not in (None, *BY_RULE)
    return Classifier(saved["classes"], about, load_model(folder), Parser.load(folder / PARSER) if parses else None)
