"""A saved model, ready for new text. It needs neither Ray, DVC, MLflow nor the data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, ClassVar

from ..features.opening import open_encoder
from ..forms.base import Form, Scoring
from ..messages import SentlabError
from ..models.plugins import SOURCES, use_saved_task
from ..models.registry import users_model
from ..portable.answers import Answerer
from ..portable.columns import InputColumn
from ..portable.predictor import Predictor
from ..portable.tasks import TaskPart, task_named
from ..storage import Json, read_files, write_files
from ..training.saving import save_model
from ..user_files.columns import inputs_among
from ..user_folders.manifest import verify
from ..user_folders.moving import holding
from ..user_folders.writing import rewriting
from .contents import SPELT
from .folder import (
    FOR_MLFLOW,
    PARSER,
    PLUGIN,
    SAVED_MODEL,
    TASK_PLUGIN,
    encoder_folders,
    find_model,
    member_folder,
    read_description,
    write_description,
)
from .inputs import cells_in, pairs_in
from .mlflow_files import write_mlflow_files
from .streaming import AnswerStream, TextStream, require_causal
from .trained import TrainedPart, read_trained

if TYPE_CHECKING:  # the parser imports torch
    from ..parsing.parser import Parser

ENSEMBLE = "ensemble"


@dataclass(frozen=True)
class Classifier(Predictor, TaskPart):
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

    file = "saved"
    lacking = "cannot be saved or loaded, since its task has no `Classifier`"
    spelt_words: ClassVar[str] = SPELT  # what it gives away, if its words cannot be hashed

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", [label for label in self.labels if label != self.other])

    @property
    def other(self) -> str | None:
        """The label that meant "none of these" in training, if any. The model declines such texts."""
        return self.about.get("other")

    @property
    def classes(self) -> list[str]:
        """What its outputs are for: its `labels`, and then any `other`."""
        return self.labels if self.other is None else [*self.labels, self.other]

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
    def inputs(self) -> Sequence[InputColumn]:
        """The `name` and `kind` of each column that it reads, if it reads more than one text or pair."""
        return inputs_among(self.columns) or [InputColumn(*column) for column in self.about.get("inputs", ())]

    @cached_property
    def form(self) -> Form:
        scoring = Scoring(**self.about["scoring"]) if "scoring" in self.about else None
        return Form.of(self.task_info)(tuple(self.classes), scoring, self.other)

    @cached_property
    def description(self) -> Json:  # type: ignore[override]
        """What it does, how well, and on what data, as the server's `/model` gives it."""
        from .description import describe  # which imports the reports, unlike predicting

        return describe(self)

    @property
    def paired(self) -> bool:
        """Whether it labels pairs of texts."""
        return self.about.get("paired", False)

    def details(self) -> Json:
        """Return what its task adds to its `description`."""
        return {}

    @property
    def rule(self) -> Json:
        """What calibrates each label and decides which are given, such as `offsets` or `thresholds`, if any."""
        return self.about.get("rule", {})

    @property
    def parts(self) -> tuple["Classifier", ...]:
        """Return the classifiers that each hold one trained model: an ensemble's members, or itself."""
        return self.members or (self,)

    @cached_property
    def trained(self) -> TrainedPart:
        return TrainedPart(self.model, self.about["tokeniser"], self.parser)

    @cached_property
    def answerer(self) -> Answerer:  # type: ignore[override]
        declining: Json = {"min_confidence": self.about.get("min_confidence"), "has_other": self.other is not None}
        parts = [part.trained for part in self.parts]
        return Answerer.of(self.task_info)(parts, self.labels, self.weights, self.rule, **declining)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `sentlab.load` and the commands open.

        It may be new, empty or an earlier model, which is then kept beside it, in `FOLDER.earlier/`.
        """
        with rewriting(Path(folder).expanduser(), SAVED_MODEL, keep_earlier=True) as draft:
            self.write_into(draft.folder)

    def write_into(self, draft: Path) -> None:
        """Write its files into a new folder, for a caller that puts them in place itself."""
        self._write(draft)
        if plugin := SOURCES.get(type(self).__module__):
            (draft / TASK_PLUGIN).write_bytes(plugin)
        write_mlflow_files(draft, type(self.answerer), self.paired, self.inputs, self.answerer.min_confidence)
        for place, (source, models) in encoder_folders(draft, [part.model for part in self.parts]).items():
            models[0].encoder(source).save(place)

    def _write(self, folder: Path) -> None:
        for number, member in enumerate(self.members):
            member._write(member_folder(folder, number))
        if not self.members:
            save_model(folder, self.family, self.model, tuple(self.classes), to_ship=True)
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

    def _sides(self, texts: Any, column: Hashable, pair: Any) -> tuple[Any, Any]:
        if self.paired:
            return pairs_in(texts, column, pair, self.columns)
        return cells_in(texts, column, self.columns.get("text")), pair

    def stream(self) -> TextStream:
        """Return a reader that takes one word at a time, through `push`. The model must be causal."""
        require_causal(self)
        return AnswerStream([part.trained.reader for part in self.parts], self.answerer)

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
            f"only a language model can generate, and this one is for {task_named(self.task).title}; use `predict`"
        )


def load(folder: str | PathLike[str], trust_plugin: bool = False) -> Classifier:
    """Open a folder that `sentlab fit` or `sentlab export` wrote.

    A model from a plugin, or of a plugin's task, holds the plugin's code, which is run only if `trust_plugin` says so.
    """
    return load_with(folder, trust_plugin, {})


def load_with(folder: str | PathLike[str], trust_plugin: bool, opened: Mapping[tuple[str, ...], Any]) -> Classifier:
    """Open a saved model, whose encoders may be among those that are `opened` already."""
    folder = find_model(folder)
    with holding(folder):
        about, _ = read_description(folder)  # first, since a newer format is no damage
        verify(folder, but=FOR_MLFLOW)  # only MLflow reads those, and its users edit them
        if (folder / TASK_PLUGIN).exists():
            use_saved_task(folder / TASK_PLUGIN, about["form"], trust_plugin)
        classifier = _read(folder, trust_plugin)
        for place, (source, models) in encoder_folders(folder, [part.model for part in classifier.parts]).items():
            if not place.is_dir():
                raise SentlabError(f"{place} is missing, and the model needs it to read text; copy the whole folder")
            for model in models:
                model.opened[source] = opened.get(source) or open_encoder(place)
    return replace(classifier, folder=folder.absolute())


def _read(folder: Path, trust_plugin: bool) -> Classifier:
    about, weights = read_description(folder)
    is_built_in = about.pop("built_in")
    if "members" in about:
        members = tuple(_read(member_folder(folder, number), trust_plugin) for number in range(len(weights)))
        return type(members[0])(members[0].labels, about, None, None, ENSEMBLE, None, weights, members)
    return Classifier.of(about["form"])(about=about, weights=weights, **read_trained(folder, is_built_in, trust_plugin))


def _from_files(files: dict[str, bytes]) -> Classifier:
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        return load(folder, trust_plugin=True)  # whoever unpickles it trusts it already
