"""`fit` with no labelled row: a model from the classes' names, and any unlabelled texts."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from sentlab.api.speed import texts_per_second
from sentlab.pipeline.corpora.splittable import CorpusRules
from sentlab.pipeline.fitting.from_names import corpus_of_names, fit_from_names
from sentlab.pipeline.fitting.plans.few_labels import FEW_SHOT
from sentlab.pipeline.fitting.plans.planning import Choices
from sentlab.pipeline.messages import SentlabError, option
from sentlab.pipeline.migrations import FIRST_TASK
from sentlab.pipeline.portable.tasks import task_named
from sentlab.pipeline.report.fitted.unscored import Unscored
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.columns import NoLabels
from sentlab.pipeline.user_files.few_labels.alone import classes_alone, unlabelled_alone
from sentlab.pipeline.user_files.records import Record
from sentlab.pipeline.user_folders.manifest import MODEL
from sentlab.pipeline.user_folders.privacy import as_private_as
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

_NEED_LABELS = ("feature", "label", "pair", "target", "order", "other", "group", "time", "tree", "dev", "test", "folds")
_NO_FIGURES = (
    *("metric", "expected", "with_repeats", "on_every_test_row", "latest", "other_grouping", "baseline"),
    *("beats_baseline", "declining", "tested_on", "sample"),
)


@dataclass(frozen=True, repr=False)
class UnscoredFit:
    """What `fit` returns when no row has a label. There is no study, so it has no scores and no arms.

    Attributes:
        folder: Where the model and the report are.
        model: The `Classifier`. Its probabilities are not calibrated.
    """

    folder: Path
    model: Classifier
    found: Unscored
    _left_out: Sequence[str] = field(compare=False)
    _sample: Sequence[Record] = field(compare=False)

    def as_json(self) -> Json:
        """Return what `sentlab fit --json` prints. `expected` and the other figures are None."""
        model, one = self.model, self.model.columns.get("text")
        used = [column.name for column in model.inputs] or ([one] if one else [])
        columns = {"used": used, "left_out": list(self._left_out), "roles": {"text": used} if used else {}, "gains": {}}
        read = {
            "rows": 0,
            "tested_rows": 0,
            "rows_left_out": {},
            "merged_labels": {},
            "unlabelled_rows": self.found.kept,
        }
        saved = {"task": self.found.task, "arm": FEW_SHOT, "model": str(self.folder / MODEL)}
        return (
            dict.fromkeys(_NO_FIGURES) | read | saved | {"columns": columns, "texts_per_second": self.texts_per_second}
        )

    @cached_property
    def texts_per_second(self) -> float:
        """How many texts like yours the saved model answers in a second, here. It is measured when first asked for."""
        return texts_per_second(self.model, self._sample)

    def __repr__(self) -> str:
        return "\n".join([*self.found.headline(), "", *(f"- {step}" for step in self.found.next_steps())])

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a fit with no labels has no {name!r}, since nothing was scored; it has a `model`")


def fit_without_labels(reading: Json, choices: Choices, workspace: Workspace, folder: Path) -> UnscoredFit:
    """`reading` has those of `fit`'s keywords that say what to read, and how."""
    task, (classes, unlabelled) = reading.get("task") or FIRST_TASK, map(reading.get, ("classes", "unlabelled"))
    _check(reading, choices, task)
    encoding, header = reading.get("encoding"), reading.get("header")
    named = classes_alone(classes, encoding, header)
    sampled = None if unlabelled is None else unlabelled_alone(unlabelled, task, reading.get("text"), encoding, header)
    for problem in (*named.problems(), *(sampled.problems() if sampled else ())):
        log.warning("%s %s", problem.what, problem.cure)
    files = [Path(given).expanduser() for given in (unlabelled, classes) if isinstance(given, str | PathLike)]
    info = corpus_of_names(files[0].name if files else "your texts", named.descriptions, task)
    texts, columns, left_out = (sampled.texts, sampled.columns, sampled.unread_columns) if sampled else ([], {}, [])
    with as_private_as(files, workspace.state):
        model, found = fit_from_names(info, texts, columns, choices, workspace, folder)
    blank = ("",) * (len(model.inputs) - 1)  # several columns are read as one text
    sample = [Record("", text, inputs=(text, *blank) if blank else ()) for text in texts or info.classes]
    return UnscoredFit(folder.absolute(), model, found, left_out, sample)


def as_unlabelled(data: Any, reading: Json, error: NoLabels) -> Json:
    """Return how to read data in which no label was found, if the classes are named. If not, raise that error."""
    reading = reading | {"label": None}  # which may name an empty column
    if reading.get("classes") is None or any(reading.get(name) is not None for name in ("unlabelled", *_NEED_LABELS)):
        raise error
    log.warning("no row has a label, so the model is made from the classes' names")
    return reading | {"unlabelled": data}


def _check(reading: Json, choices: Choices, task: str) -> None:
    if reading.get("classes") is None:
        raise SentlabError(f"there is nothing to learn from; name a file of labelled rows, or give {option('classes')}")
    if not CorpusRules.of(task).learns_from_few:
        raise SentlabError(f"{task_named(task).title} cannot be learnt from names alone; name a file of labelled rows")
    overrides = choices.overrides
    given = {name: reading.get(name) for name in (*_NEED_LABELS, "like")}
    given |= {name: getattr(choices, name) for name in ("metric", "class_weights", "minutes", "precision")}
    given |= {"model": {*overrides.models} - {FEW_SHOT} or None, "vectors": overrides.vectors, "seeds": overrides.seeds}
    for name in (name for name, value in given.items() if value is not None):
        cure = "and then run `sentlab score` on that file" if name in ("dev", "test") else "or name a file of those"
        raise SentlabError(f"{option(name)} needs labelled rows to train on; leave it out, {cure}")
