"""A saved model, ready to label new text. It needs neither Ray, DVC, MLflow nor the data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from sentlab.pipeline.corpora.own.text_files import checked_text
from sentlab.pipeline.corpora.tokens import TOKENISERS
from sentlab.pipeline.corpora.trees import Tree
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.plugins import saved_plugins_model
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.parsing.shapes import BY_RULE, GOLD, make_trees
from sentlab.pipeline.serving.explanations import explain_tree, explain_words
from sentlab.pipeline.storage import Json, atomic_folder, read_files, read_json, write_files, write_json, write_text
from sentlab.pipeline.training.machine import keeping_random_state, one_core
from sentlab.pipeline.training.reading import Reader
from sentlab.pipeline.training.saving import load_model, save_model

if TYPE_CHECKING:  # the parser imports torch
    from sentlab.pipeline.parsing.parser import Parser

DESCRIPTION, PARSER, PLUGIN = "classifier.json", "parser", "plugin.py"
_CONTENTS = {DESCRIPTION, PARSER, PLUGIN, "MLmodel", "model.json", "weights.safetensors", "words.arrow"}
_MLMODEL = "flavors:\n  python_function:\n    loader_module: sentlab.pipeline.serving.pyfunc\n"
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 400_000


class Prediction(NamedTuple):
    """The likeliest label, and the probability of every label."""

    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Classifier:
    """A trained model. `labels` are as they were written in the training data, and `about` holds the provenance."""

    labels: list[str]
    about: Json
    model: Any
    parser: "Parser | None"
    family: str = ""  # the model's registered name
    plugin: bytes | None = None  # the source of the plugin that defines it

    def __repr__(self) -> str:
        return f"<sentlab classifier: {self.title}>"

    @property
    def title(self) -> str:
        title = "{arm}, trained on {corpus}".format(**self.about["provenance"])
        return f"{title} (synthetic text)" if self.about["synthetic"] else title

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `sentlab.load` and the commands open. It may be new, empty or an earlier model."""
        check_model_folder(out := Path(folder).expanduser())
        with atomic_folder(out.resolve()) as scratch:
            save_model(scratch, self.family, self.model, tuple(self.labels))
            write_json(scratch / DESCRIPTION, self.about)
            write_text(scratch / "MLmodel", _MLMODEL)
            if self.parser:
                self.parser.save(scratch / PARSER)
            if self.plugin:
                (scratch / PLUGIN).write_bytes(self.plugin)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as its saved files when scikit-learn or joblib pickles it, since a plugin's class cannot."""
        with TemporaryDirectory() as scratch:
            self.save(Path(scratch, "model"))
            return _from_files, (read_files(Path(scratch, "model")),)

    @overload
    def predict(self, texts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str]) -> list[Prediction]: ...

    def predict(self, texts: str | Iterable[str]) -> Prediction | list[Prediction]:
        """Return a prediction for one text, or a list of them for several."""
        if isinstance(texts, str):
            return self.predict([texts])[0]
        if hasattr(texts, "columns"):  # a DataFrame would give its column names
            texts = _only_column(texts)
        checked = (_checked(text, number) for number, text in enumerate(texts, 1))
        return [found for batch in in_batches(checked, len) for found in self.predict_batch(batch)]

    def predict_batch(self, texts: Sequence[str], trees: Sequence[Tree | None] = ()) -> list[Prediction]:
        """Predict all the texts at once. A text's tree, if it comes with one, spares parsing it."""
        with one_core(type(self.model)):
            rows = self.model.predict(self._examples(texts, trees))
        return [
            Prediction(self.labels[row.argmax()], dict(zip(self.labels, row.tolist(), strict=True))) for row in rows
        ]

    def explain(self, text: str, tree: Tree | None = None) -> Json:
        """Return the prediction, with a `tree` of labelled nodes or the `phrases` that carried it."""
        prediction = self.predict_batch([_checked(text, 1)], [tree])[0]
        with one_core(type(self.model)):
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
        """Return each text's tree. A model that learnt from trees of our making gets such trees, whatever is given."""
        kind = self.model.settings.trees
        given = given if given and kind == GOLD else [None] * len(texts)
        lacking = [self._reader.tokenise(text) for text, tree in zip(texts, given, strict=True) if not tree]
        made = iter(make_trees(lacking, kind, self.parser))
        return [replace(tree, leaves=list(map(str.lower, tree.leaves))) if tree else next(made) for tree in given]


def _only_column(frame: Any) -> Any:
    if len(frame.columns) != 1:
        raise SentlabError(f"give one column of texts, not a table with the columns {list(frame.columns)}")
    return frame[frame.columns[0]]


def _checked(text: object, number: int) -> str:
    if not isinstance(text, str):
        raise SentlabError(f"text {number} is of type {type(text).__name__}; give strings")
    return checked_text(text, f"text {number}").encode(errors="replace").decode()


def in_batches(items: Iterable[Any], size_of: Any, most: int = _ROWS_AT_ONCE) -> Iterator[list[Any]]:
    """Yield the items in lists of bounded size. If reading fails, what was read before is still handed over."""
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


def check_model_folder(folder: Path) -> None:
    if folder.is_file() or (folder.exists() and any(path.name not in _CONTENTS for path in folder.iterdir())):
        raise SentlabError(f"{folder} holds something other than a saved model; name a new or empty folder")


def load(folder: str | PathLike[str], trust_plugin: bool = False) -> Classifier:
    """Open a folder that `sentlab fit` or `sentlab export` wrote.

    A plugin's model holds the plugin's code, which is run only if `trust_plugin` says so.
    """
    folder = Path(folder).expanduser()
    folder = folder / "model" if (folder / "model" / DESCRIPTION).is_file() else folder
    if not (folder / DESCRIPTION).is_file():
        raise SentlabError(f"{folder} is not a saved model; name a folder that `sentlab fit` or `sentlab export` wrote")
    about, saved = read_json(folder / DESCRIPTION), read_json(folder / "model.json")
    family, plugin = saved["model"], (folder / PLUGIN).read_bytes() if (folder / PLUGIN).exists() else None
    kind = saved_plugins_model(folder / PLUGIN, family, trust_plugin) if plugin else entry_for(family).model
    with one_core(kind), keeping_random_state(kind):
        model, parser = load_model(folder, kind=kind), None
        if saved["settings"].get("trees") not in (None, *BY_RULE):
            from sentlab.pipeline.parsing.parser import Parser

            parser = Parser.load(folder / PARSER)
    return Classifier(saved["classes"], about, model, parser, family, plugin)


def _from_files(files: dict[str, bytes]) -> Classifier:
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        return load(folder, trust_plugin=True)  # whoever unpickles it trusts it already
