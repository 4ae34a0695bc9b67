"""A saved model, ready to label new text. It needs neither Ray, DVC, MLflow nor the data."""

import logging
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from safetensors import SafetensorError

from ..corpora.trees import Tree
from ..forms.base import LABEL, LM, MULTI_LABEL, SEQ2SEQ, TAGS, Form, Scoring
from ..forms.known import form_named
from ..forms.names import TASK_NAMES
from ..messages import SentlabError
from ..models.base import Model
from ..models.examples import Examples
from ..models.plugins import saved_plugins_model
from ..models.registry import built_in, entry_for, users_model
from ..parsing.shapes import BY_RULE, GOLD, make_trees
from ..portable.answers import Narrowing, predictions, unless_blank
from ..portable.answers import Prediction as Prediction
from ..portable.explanations import Rivals, explain_by_omission
from ..portable.inputs import as_checked_text, check_pair, in_batches
from ..portable.pooling import together
from ..portable.text.tokens import TOKENISERS
from ..storage import DamagedFile, Json, read_files, read_json, write_files
from ..training.machine import keeping_random_state, one_core
from ..training.reading import Reader
from ..training.saving import load_model, save_model
from ..user_files.records import Record
from ..user_folders.manifest import verify
from ..user_folders.moving import holding
from ..user_folders.writing import rewriting
from .explanations import explain_tree, explain_words, set_aside
from .folder import (
    FOR_MLFLOW,
    PARSER,
    PLUGIN,
    SAVED_MODEL,
    encoder_folders,
    find_model,
    member_folder,
    read_description,
    write_description,
)
from .inputs import pairs_in, texts_in
from .mlflow_files import write_mlflow_files
from .streaming import LabelStream, TextStream, require_causal

if TYPE_CHECKING:  # the parser imports torch
    from ..parsing.parser import Parser

log = logging.getLogger(__name__)

ENSEMBLE = "ensemble"


@dataclass(frozen=True)
class Classifier:
    """A saved model of any task form, ready for new text. `load` and `fit` return one.

    Attributes:
        labels: Its classes or tags, as they were written in the training data.
        about: Where it came from: its arm, data, scores and library versions.
    """

    labels: list[str]
    about: Json
    model: Any  # None in an ensemble
    parser: "Parser | None"
    family: str = ""  # the model's registered name, or "ensemble"
    plugin: bytes | None = None  # the source of the plugin that defines it
    weights: tuple[float, ...] = ()  # that calibrate it: one for its model, or one for each member
    members: tuple["Classifier", ...] = ()  # of an ensemble
    folder: Path | None = field(default=None, compare=False)  # that it was loaded from
    _warned: bool = field(default=False, init=False, compare=False)

    def __repr__(self) -> str:
        return f"<sentlab classifier: {self.title}>"

    @property
    def title(self) -> str:
        title = "{arm}, trained on {corpus}".format(**self.about["provenance"])
        return f"{title} (synthetic text)" if self.about["synthetic"] else title

    @property
    def columns(self) -> dict[str, str]:
        """The columns of the table that it was trained on, by their role, such as "text"."""
        return dict(self.about["provenance"].get("columns", {}))

    @cached_property
    def form(self) -> Form:
        scoring = Scoring(**self.about["scoring"]) if "scoring" in self.about else None
        return form_named(self.about.get("form", LABEL), self.labels, scoring)

    @cached_property
    def description(self) -> Json:
        """What it does, how well, and on what data, as the server's `/model` gives it."""
        from .description import describe  # which imports the reports, unlike predicting

        return describe(self)

    @property
    def paired(self) -> bool:
        """Whether it labels pairs of texts."""
        return self.about.get("paired", False)

    @property
    def is_calibrated(self) -> bool:
        """Whether its probabilities were fitted to held-out rows, so that they can guide a threshold."""
        return bool(self.weights) and self.form.pools

    @property
    def rule(self) -> Json:
        """What calibrates each label and decides which are given, such as `offsets` or `thresholds`, if any."""
        return self.about.get("rule", {})

    @property
    def parts(self) -> tuple["Classifier", ...]:
        """Return the classifiers that each hold one trained model: an ensemble's members, or itself."""
        return self.members or (self,)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `sentlab.load` and the commands open.

        It may be new, empty or an earlier model, which is then kept beside it, in `FOLDER.earlier/`.
        """
        with rewriting(Path(folder).expanduser(), SAVED_MODEL, keep_earlier=True) as draft:
            self.write_into(draft.folder)

    def write_into(self, draft: Path) -> None:
        """Write its files into a new folder, for a caller that puts them in place itself."""
        self._write(draft)
        write_mlflow_files(draft, self.form.name)
        for place, models in encoder_folders(draft, [part.model for part in self.parts]).items():
            models[0].save_encoder(place)

    def _write(self, folder: Path) -> None:
        for number, member in enumerate(self.members):
            member._write(member_folder(folder, number))
        if not self.members:
            save_model(folder, self.family, self.model, tuple(self.labels), to_ship=True)
        write_description(folder, self.about | {"built_in": self._is_built_in()}, self.weights)
        if self.parser:
            self.parser.save(folder / PARSER)
        if self.plugin:
            (folder / PLUGIN).write_bytes(self.plugin)

    def _is_built_in(self) -> bool:
        kind, own = type(self.model), users_model(self.family)
        return bool(self.members) or (kind.__module__.startswith("sentlab.") and not (own and own.model is kind))

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as its saved files when scikit-learn or joblib pickles it, since a plugin's class cannot."""
        with TemporaryDirectory() as scratch:
            self.save(Path(scratch, "model"))
            return _from_files, (read_files(Path(scratch, "model")),)

    @overload
    def predict(
        self, texts: str, *, pair: str | None = None, min_confidence: float | None = None, top: int | None = None
    ) -> Any: ...
    @overload
    def predict(
        self,
        texts: Iterable[Any],
        *,
        text: Hashable = None,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> list[Any]: ...

    def predict(
        self,
        texts: str | Iterable[Any],
        *,
        text: Hashable = None,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Any:
        """Return an answer for one text, or a list of them for several.

        An answer is a `Prediction`, or a `Labelling` from a model of several labels, a `Tagging` from a tagger, a
        `Likelihood` from a language model, or a `Translation` from sequence-to-sequence.

        Args:
            texts: A text, an iterable of them, a Series or a DataFrame. A missing cell is an empty text,
                and an empty text gets no label. A tagger also takes lists of words in place of texts.
            text: A DataFrame's column of texts. Default: the one that it was trained on.
            pair: For a model of pairs: the second text, an iterable of them, or a DataFrame's column of them.
            min_confidence: Decline an answer whose probability is lower than this. Its `label` is then None.
            top: Keep only so many of the `probabilities`, the answer's and then the likeliest.
        """
        if isinstance(texts, str):
            return self.predict([texts], pair=None if pair is None else [pair], min_confidence=min_confidence, top=top)[
                0
            ]
        narrow = self.narrowing(min_confidence, top).apply
        batches = in_batches(self._records_in(texts, text, pair), size_of_record)
        return [narrow(found) for batch in batches for found in self.answers_to(batch)]

    def _records_in(self, texts: Any, text: Hashable, pair: Any) -> Iterator[Record]:
        if self.paired:
            return (Record("", first, pair=second) for first, second in pairs_in(texts, text, pair, self.columns))
        check_pair(pair, self.paired)
        return (Record("", checked) for checked in texts_in(texts, text, self.columns.get("text")))

    def narrowing(self, min_confidence: float | None, top: int | None) -> Narrowing:
        """Check these options, and warn once if its probabilities are no guide to a threshold."""
        narrowing = Narrowing(min_confidence, top)
        if min_confidence and not self.is_calibrated and not self._warned:
            object.__setattr__(self, "_warned", True)
            log.warning(
                "this model's probabilities are not calibrated, so a minimum confidence may decline far too many "
                "answers or too few; run `sentlab fit` again for a model whose probabilities are"
            )
        return narrowing

    def answers_to(self, rows: Sequence[Record]) -> list[Any]:
        """Answer all these rows of a file at once."""
        pairs = [row.pair for row in rows] if self.paired else None
        return self.predict_batch([row.text for row in rows], [row.tree for row in rows], pairs)

    def predict_batch(
        self, texts: Sequence[str], trees: Sequence[Tree | None] = (), pairs: Sequence[str] | None = None
    ) -> list[Any]:
        """Predict all the texts at once. A text's tree, if it comes with one, spares parsing it."""
        return unless_blank(self._answers(self.probabilities(texts, trees, pairs)), texts, pairs)

    def _answers(self, rows: np.ndarray) -> list[Any]:
        return predictions(rows, self.labels, self.rule)

    def probabilities(
        self, texts: Sequence[str], trees: Sequence[Tree | None] = (), pairs: Sequence[str] | None = None
    ) -> np.ndarray:
        """Return a row for each text, and a column for each of `labels`."""
        check_pair(pairs, self.paired)
        return self._calibrated([part._uncalibrated(texts, trees, pairs) for part in self.parts])

    def _calibrated(self, outputs: list[np.ndarray]) -> np.ndarray:
        weighted = together(outputs, self.weights if self.form.pools else (), self.form.name)
        return self.form.calibrated(weighted, self.rule)

    def stream(self) -> TextStream:
        """Return a reader that takes one word at a time, through `push`. The model must be causal."""
        require_causal(self.parts, self.paired)
        readers = [part._reader for part in self.parts]
        return LabelStream(readers, lambda rows: self._answers(self._calibrated(rows))[0])

    def generate(self, prompt: str = "", *, tokens: int = 50, temperature: float = 1.0, seed: int | None = None) -> str:
        """Return the prompt and the words that a language model draws after it, up to the end of the sentence.

        Args:
            prompt: The start of a sentence.
            tokens: The most words to add.
            temperature: Under 1 favours likely words, and 0 always takes the likeliest. Over 1 is wilder.
            seed: The same one gives the same text. Default: a new one each time.
        """
        return self.generation(prompt, tokens=tokens, temperature=temperature, seed=seed)["text"]

    def generation(self, prompt: str = "", **options: Any) -> Json:
        """Return `generate`'s `text`, with the `tokens` that were added, the `seed`, and whether it `ended`."""
        raise SentlabError(
            f"only a language model can generate, and this one is for {TASK_NAMES[self.form.name]}; use `predict`"
        )

    def explain(
        self,
        text: str,
        tree: Tree | None = None,
        *,
        pair: str | None = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Json:
        """Return what `predict` does, as a dict, with the reasons for the answer.

        A classifier adds the `phrases` that carried it, or a `tree` of labelled nodes. A language model adds the
        likeliest `next_words`. Sequence-to-sequence adds its `attention`: the pieces of the `source` and of the
        `output`, and a row of `weights` for each of the latter.
        """
        narrow = self.narrowing(min_confidence, top).apply
        pairs = None if pair is None else [as_checked_text(pair, 2)]
        prediction = self.predict_batch([checked := as_checked_text(text, 1)], [tree], pairs)[0]
        rivals = Rivals.among(prediction.probabilities, self.rule)
        if pairs or self.members or self.model.reads == "text":
            both = [checked, *(pairs or ())]
            why = explain_by_omission(lambda a, b=None: self.probabilities(a, (), b), both, rivals)
            return narrow(prediction)._asdict() | why
        (weight,) = self.weights or (1.0,)
        with one_core(type(self.model)):
            if self.model.reads == "trees":
                classes = self.about["node_classes"]
                rule = self.rule if classes == self.labels else {}
                why = explain_tree(self._reader, self._trees([checked], [tree])[0], classes, weight, rule)
                why["set_aside"] = set_aside(self.model.task.class_of_node_label, classes, self.labels)
            else:
                why = explain_words(self._reader, checked, rivals, weight, self.rule)
        return narrow(prediction)._asdict() | why

    def _uncalibrated(
        self, texts: Sequence[str], trees: Sequence[Tree | None], pairs: Sequence[str] | None
    ) -> np.ndarray:
        with one_core(type(self.model)):
            examples = self._examples(texts, trees) if pairs is None else self._reader.from_pairs(texts, pairs)
            rows: np.ndarray = self.model.predict(examples)
        return rows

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


def class_for(about: Json) -> type[Classifier]:
    """Return the kind of classifier that a description is of."""
    from .other_forms import Labeller, Tagger  # they import this module
    from .writers import LanguageModel, Translator

    kinds = {MULTI_LABEL: Labeller, TAGS: Tagger, LM: LanguageModel, SEQ2SEQ: Translator}
    return kinds.get(about.get("form", LABEL), Classifier)


def size_of_record(record: Record) -> int:
    return len(record.text) + len(record.pair)


def load(folder: str | PathLike[str], trust_plugin: bool = False) -> Classifier:
    """Open a folder that `sentlab fit` or `sentlab export` wrote.

    A plugin's model holds the plugin's code, which is run only if `trust_plugin` says so.
    """
    folder = find_model(folder)
    with holding(folder):
        read_description(folder)  # first, since a newer format is no damage
        verify(folder, but=FOR_MLFLOW)  # only MLflow reads those, and its users edit them
        classifier = _read(folder, trust_plugin)
        for place, models in encoder_folders(folder, [part.model for part in classifier.parts]).items():
            if not place.is_dir():
                raise SentlabError(f"{place} is missing, and the model needs it to read text; copy the whole folder")
            for model in models:
                with keeping_random_state(type(model)):
                    model.load_encoder(place)
    return replace(classifier, folder=folder.absolute())


def _read(folder: Path, trust_plugin: bool) -> Classifier:
    about, weights = read_description(folder)
    is_built_in = about.pop("built_in", None)  # 0.1.0 did not record it
    if "members" in about:
        members = tuple(_read(member_folder(folder, number), trust_plugin) for number in range(len(weights)))
        return class_for(about)(members[0].labels, about, None, None, ENSEMBLE, None, weights, members)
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
    return class_for(about)(saved["classes"], about, model, parser, family, plugin, weights)


def _model_named(family: str, is_built_in: bool | None) -> type[Model]:
    """Return the class of a saved model that holds no code, though a user's model and ours may share its name."""
    entry = built_in(family) if is_built_in else entry_for(family)
    if is_built_in is False and entry.is_built_in:
        raise SentlabError(f"this is your own model {family!r}, not sentlab's; run the code that defines it first")
    return entry.model


def _from_files(files: dict[str, bytes]) -> Classifier:
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        return load(folder, trust_plugin=True)  # whoever unpickles it trusts it already
