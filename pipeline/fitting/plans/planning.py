"""Design the study that `fit` runs on a user's files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic
from typing import Any, ClassVar

import pyarrow.compute as pc

from ...catalog.recipes import add_corpus, built_in_corpora, recipe_for
from ...corpora.corpus import Corpus
from ...features.cache import borrow
from ...messages import SentlabError, option
from ...portable.ridge.features import passages
from ...portable.tasks import TaskPart, task_named
from ...runners.request import Request
from ...storage import Json
from ...studies.arms import Overrides
from ...studies.design import Design, design_study
from ...studies.grid import ArmGroup, Grid
from ...studies.preparing.preparation import warn_of_problems
from ...user_files.files import FRAME, OwnFiles
from ...workspace import Workspace
from ..assessing import Reviewer
from ..declining import check_precision

_IN_PROCESS = Request(use_ray="never")


@dataclass(frozen=True)
class Choices:
    """What the user has decided for `fit`. The data decides whatever is None, or empty in `overrides`."""

    overrides: Overrides
    metric: str | None = None
    class_weights: bool | None = None
    encoder: str | None = None  # a name, a folder or "none"
    minutes: float | None = None
    keep_folds: bool = False  # cross-validate even a file that is large enough for one split
    precision: float | None = None  # the share of its answers that must be right, for which it declines the rest
    repeats_a_recipe: bool = False  # so that nothing is trained but what is saved and its estimate needs
    encoded_before: Path | None = None  # the cache of the fit whose recipe that is

    def __post_init__(self) -> None:
        if self.minutes and self.overrides.most_seeds:
            raise SentlabError(
                "automatic seeds cannot keep to a time; "
                f"give a number of {option('seeds')}, or leave out {option('minutes')}"
            )


@dataclass
class Planner(TaskPart, ABC):
    """What `fit` tries on a corpus of one task. Most tasks start from `Shortlist`."""

    corpus: Corpus
    title: str  # of the user's data
    choices: Choices
    workspace: Workspace
    request: Request = _IN_PROCESS
    started: float = field(default_factory=monotonic)
    holds_rows_out: bool = True  # if not, one model is trained, with no study
    notes: list[str] = field(default_factory=list)  # on what was left out

    file = "fit"
    lacking = "cannot be chosen by `fit`, since its task has no `Planner`"
    reviewer: ClassVar[type[Reviewer]]
    # Whether the winner is trained again, on every row but a test file's. If not, its best trial is saved.
    retrains_on_all_rows: ClassVar[bool] = True
    commands: ClassVar[tuple[str, ...]] = ("predict", "serve", "bundle")  # that `fit` suggests for the saved model

    @abstractmethod
    def other_split(self) -> Json | None:
        """Return changes to the user's `OwnFiles` to read them again with, or None to keep this split."""

    @abstractmethod
    def grid(self) -> Grid: ...

    def check_choices(self) -> None:
        if self.choices.class_weights:
            has = task_named(self.task).title
            raise SentlabError(f"class weights are for one label a row, and {self.title} has {has}; leave them out")

    def design(self, held_out: bool) -> Design:
        return design_study(self.grid(), replace(self.choices.overrides, models=()), held_out)

    def grid_of(self, arms: list[ArmGroup], seeds: int, metric: str | None) -> Grid:
        name, question = self.corpus.info.name, f"Which model is good enough for {self.title}?"
        return Grid(name=f"fit-{name}", description=question, corpora=[name], seeds=seeds, metric=metric, arms=arms)

    @staticmethod
    def record_fields(target: Any) -> Json:
        """Return what a training row's `Record` needs of its named target, for near-copies of it to be told."""
        return {}


@dataclass(frozen=True)
class FitDesign:
    design: Design
    files: OwnFiles  # as the study reads them
    planner: Planner


def design_fit(
    files: OwnFiles, choices: Choices, workspace: Workspace, request: Request = _IN_PROCESS, held_out: bool = True
) -> FitDesign:
    """Read the data, and return a study that suits it. With `held_out`, it must be large enough for every fold."""
    started, (name, title) = monotonic(), _name_and_title(files)

    def read(changes: Json) -> tuple[OwnFiles, Corpus]:
        add_corpus(name, changed := files.model_copy(update=changes))
        return changed, recipe_for(name).read([])

    as_read, corpus = read({"dev_in_turn": files.dev_in_turn or choices.overrides.seeds is None})
    check_precision(choices.precision, corpus)
    planner = Planner.of(corpus.info.form)(corpus, title, choices, workspace, request, started, held_out)
    if (changes := planner.other_split()) is not None:
        as_read, corpus = read(changes)
        planner = replace(planner, corpus=corpus)
    warn_of_problems([name], only_rows_left_out=not held_out)  # the other problems are about folds and scores
    planner.check_choices()
    design = planner.design(held_out)
    if choices.encoded_before:
        borrow(_all_that_is_encoded(corpus), choices.encoded_before, workspace.encoded)
    return FitDesign(design, as_read, planner)


def _all_that_is_encoded(corpus: Corpus) -> Iterator[str]:
    columns = [corpus.sentences[name] for name in ("text", "pair") if name in corpus.sentences.column_names]
    columns += [pc.list_flatten(corpus.sentences["cells"])] if corpus.info.inputs else []
    for text in (text for column in columns for text in column.to_pylist()):
        yield from (text, *passages(text, None))


def _name_and_title(files: OwnFiles) -> tuple[str, str]:
    if files.name == FRAME:
        return "DataFrame", "this DataFrame"
    return f"{files.name}-own" if files.name in built_in_corpora() else files.name, files.path.name
