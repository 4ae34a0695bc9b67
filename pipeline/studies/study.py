"""A study's rows, as a results folder stores them, and how each row's settings are chosen on dev."""

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from ..identity.spec import TrialSpec
from ..metrics.metric import METRICS
from ..storage import Json
from ..vectors.sources import VectorSource
from .space import Point, Search

ROWS_PER_CLASS = "rows_per_class"  # the setting that a learning curve varies


class Candidate(BaseModel):
    """One combination of the tuned values. `trials` holds an id for each seed and, within it, each fold."""

    settings: Json
    trials: list[str] = []


class Entrant(NamedTuple):
    candidate: Candidate
    trials: list[str]
    choosing_seeds: int | None = None


class StudyRow(BaseModel):
    """One arm on one corpus."""

    corpus: str
    arm: str
    group: str
    model: str
    folds: int
    levels: dict[str, str]
    crossed: int = 1  # how many arms its entry's factors make
    changed: Json  # fixed settings that differ from the model's defaults
    tuned: list[str]
    published: Json | None
    candidates: list[Candidate]
    search: Search | None = None
    points: list[Point] = []  # that the search tried
    metric: str = ""  # that dev chooses by
    seeds: int | None = Field(None, exclude_if=lambda seeds: seeds is None)  # if not the study's
    # Test scores decide how many seeds are added automatically. So only these first ones may have a say in any choice.
    choosing_seeds: int | None = Field(None, exclude_if=lambda seeds: seeds is None)
    seeds_stopped: Literal["precise", "limit"] | None = Field(None, exclude_if=lambda why: why is None)

    @property
    def trials(self) -> list[str]:
        return [trial for candidate in self.candidates for trial in candidate.trials]

    def contests(self) -> Iterator[list[Entrant]]:
        """Yield each set of entrants among which dev picks one winner.

        With a fixed test split, candidates compete once, on their mean over seeds. Under cross-validation one trial's
        dev rows are another's test rows, so each trial chooses alone.
        """
        if self.folds == 1:
            yield [Entrant(candidate, candidate.trials, self.choosing_seeds) for candidate in self.candidates]
            return
        for index in range(len(self.candidates[0].trials)):
            yield [Entrant(candidate, [candidate.trials[index]]) for candidate in self.candidates]


def winner(contest: list[Entrant], dev_score: Callable[[str], float], metric: str = "accuracy") -> Entrant:
    """Return the entrant with the best mean dev score. The first in the grid's order wins a tie."""

    def merit(entrant: Entrant) -> float:
        return METRICS[metric].merit(round(fmean(map(dev_score, entrant.trials[: entrant.choosing_seeds])), 12))

    return max(contest, key=merit)


class Failure(BaseModel):
    """A trial that did not finish, and the arm that is left out for lack of it."""

    corpus: str
    arm: str
    trial: str
    reason: str


class Ensemble(BaseModel):
    """An arm with no trials of its own, which combines the predictions of other arms."""

    corpus: str
    arm: str
    members: list[str]


class Dropped(BaseModel):
    """An arm that was given up after its first trials, since dev showed it to be `gap` behind another."""

    corpus: str
    arm: str
    behind: str
    gap: float


class Study(BaseModel):
    grid: str
    description: str
    seeds: int
    margin: float | None = None  # in points; version 0.1.0 had none
    metric: str = "accuracy"  # of its first corpus; others may have their own
    command: str | None = None
    rows: list[StudyRow]
    corpora: dict[str, Json] = {}
    vectors: dict[str, dict[str, Json]] = {}  # by corpus, then by source
    vector_sources: list[VectorSource] = []
    trees: dict[str, dict[str, Json]] = {}  # by corpus, then by kind
    git_commit: str | None = None
    failures: list[Failure] = []
    ensembles: list[Ensemble] = []
    dropped: list[Dropped] = []
    # The arm that does best on most corpora. It wins unless dev is clearly against it.
    favourite: str | None = Field(None, exclude_if=lambda arm: arm is None)

    def metric_on(self, corpus: str) -> str:
        return next((row.metric for row in self.rows if row.corpus == corpus), self.metric)

    def trial_ids(self) -> list[str]:
        return list(dict.fromkeys(trial for row in self.rows for trial in row.trials))

    def title(self, row: StudyRow, settings: Json | None = None) -> str:
        """Name the arm, with what sets it apart from other runs of that name: corpus, tuned values and changes."""
        words = [row.arm, *([f"on {row.corpus}"] if len({row.corpus for row in self.rows}) > 1 else [])]
        tuned = {key: settings[key] for key in row.tuned} if settings else {}
        fixed = {} if row.levels else {key: value for key, value in row.changed.items() if key not in tuned}
        return " ".join([*words, *assignments(tuned | fixed)])

    def trial_title(self, row: StudyRow, spec: TrialSpec) -> str:
        title = f"{self.title(row, spec.settings)} seed {spec.seed}"
        return f"{title} fold {spec.fold}" if row.folds > 1 else title


def assignments(settings: Json) -> list[str]:
    return [f"{key}={as_text(value)}" for key, value in settings.items()]


def as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    if isinstance(value, float) and len(str(value)) > 12:  # a search's
        return f"{value:.3g}"
    return {True: "true", False: "false", None: "null"}[value] if isinstance(value, bool | None) else str(value)


def as_exact_text(value: Any) -> str:
    return str(value) if isinstance(value, float) else as_text(value)
