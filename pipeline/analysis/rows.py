"""A summary's rows: what each arm scored on a corpus, and how it was trained."""

from collections import Counter
from statistics import fmean
from typing import Any

from pydantic import ConfigDict

from ..metrics.scores import Score
from ..migrations import FIRST_TASK
from ..storage import Json
from ..studies.stored.results import Choice
from ..training.outcome import Outcome
from .arms import ScoredArm, TrainedArm
from .comparison import Standing
from .intervals import Estimate
from .typed import Interval, TypedResult


class MetricScore(Interval):
    """A test score: its mean over seeds, its 95% interval, and each seed's own score. Percentages are fractions."""

    leading_keys = ("mean", "sd")

    sd: float | None  # over seeds; None with one seed
    by_seed: list[float]


class PublishedScores(TypedResult):
    """The test scores that a paper gives for an arm. Accuracies are fractions."""

    model_config = ConfigDict(extra="allow")  # any other metric

    paper: str
    accuracy: float | None = None
    node_accuracy: float | None = None
    perplexity: float | None = None

    def score(self, metric: str) -> float | None:
        """Return the paper's score by a metric, or None if it gives none."""
        return self.model_dump(exclude={"paper"}).get(metric)


class Tried(TypedResult):
    """One combination of tuned values, with its dev score and the share of the trials that chose it."""

    values: Json
    dev_score: float
    chosen: float


class TrainedOn(TypedResult):
    """What one trial learnt from: the unit (such as sentences), and the numbers of rows, labels and classes."""

    model_config = ConfigDict(extra="allow")  # a plugin may record more

    unit: str
    rows: int
    labels: int
    classes: int
    task: str = FIRST_TASK


class Parameters(TypedResult):
    """A model's numbers of trainable and frozen parameters, and how many of all are in its embedding or pretrained."""

    model_config = ConfigDict(extra="allow")  # a plugin may record more

    trainable: int
    frozen: int
    embedding: int
    pretrained: int


class Epoch(TypedResult):
    """One point of a learning curve, averaged over an arm's trials."""

    epoch: int
    dev_score: float
    train_loss: float | None


class SummaryRow(TypedResult):
    """One arm on one corpus. For an ensemble or imported predictions, the facts about training are None or empty."""

    corpus: str
    arm: str
    seeds: int
    metrics: dict[str, MetricScore]
    model: str
    folds: int | None = None
    levels: dict[str, str]  # by factor, in a crossed design
    changed: Json  # fixed settings that differ from the model's defaults
    published: PublishedScores | None
    settings: Json
    dev_score: float | None = None
    tuning: list[Tried]
    trained_on: TrainedOn | None
    parameters: Parameters | None = None
    seconds: float | None = None  # to train one trial
    curve: list[Epoch]
    trials: list[str] = []
    against_best: Standing | None  # None for the best arm itself
    members: dict[str, float] = {}  # an ensemble's arms, with their shares
    warnings: dict[str, int] = {}  # the number of trials that ended "at_chance", or were "cut_short"
    seeds_stopped: str | None = None  # why automatic seeds ended: the score was "precise", or they met their "limit"

    def published_score(self, metric: str) -> float | None:
        """Return the published score by a metric, or None if there is none."""
        return self.published.score(metric) if self.published else None


def summary_row(arm: ScoredArm, against_best: Standing | None, **facts: Any) -> SummaryRow:
    """Return an arm's row. Any `facts` are fields of it, and take the place of those that the arm gives."""
    training = _training(arm) if isinstance(arm, TrainedArm) else _no_training()
    return SummaryRow(
        corpus=arm.corpus,
        arm=arm.name,
        seeds=len(arm.scores),
        metrics={metric: _metric_score(arm.by_seed(metric), metric) for metric in arm.scores[0]},
        against_best=against_best,
        **(training | facts),
    )


def _metric_score(by_seed: list[Score], metric: str) -> MetricScore:
    return MetricScore(**Estimate.of(by_seed).as_score(metric), by_seed=[score.value for score in by_seed])


def _no_training() -> Json:
    empty: Json = {"settings": {}, "levels": {}, "changed": {}, "tuning": [], "curve": []}
    return {"model": "imported", "trained_on": None, "published": None, **empty}


def _training(arm: TrainedArm) -> Json:
    row, choice = arm.row, arm.choice
    records = [outcome.record for outcome in choice.outcomes]
    wins = Counter(map(row.candidates.index, choice.candidates))
    return {
        **row.model_dump(include={"model", "folds", "levels", "changed", "published"}),
        "settings": choice.commonest_settings,
        "dev_score": choice.dev_score,
        "tuning": [
            Tried(
                values={key: candidate.settings[key] for key in row.tuned},
                dev_score=_dev_score([arm.results.outcomes[trial] for trial in candidate.trials[: len(choice.voters)]]),
                chosen=wins[index] / len(records),
            )
            for index, candidate in enumerate(row.candidates)
            if row.tuned
        ],
        "trained_on": records[0]["trained_on"],
        "parameters": records[0]["parameters"],
        "seconds": _training_seconds(records),
        "curve": _mean_curve(choice),
        "trials": [record["id"] for record in records],
    }


def _training_seconds(records: list[Json]) -> float:
    """Return the seconds that one trial takes to train.

    An epoch counts as the lower quartile of all epochs' times, since a worker's first ones also import and compile.
    """
    epochs = sorted(epoch["seconds"] for record in records for epoch in record["curve"])
    return len(epochs) / len(records) * epochs[len(epochs) // 4]


def _dev_score(outcomes: list[Outcome]) -> float:
    return fmean(outcome.dev_score for outcome in outcomes)


def _mean_curve(choice: Choice) -> list[Epoch]:
    """Return the mean learning curve, as far as the longest trial went.

    A trial that stopped keeps its last scores, or later epochs would average only those that happened to go well.
    """
    curves = [outcome.record["curve"] for outcome in choice.outcomes]
    means = []
    for index, epoch in enumerate(max(curves, key=len)):
        trials = [curve[min(index, len(curve) - 1)] for curve in curves]
        losses = [trial["train_loss"] for trial in trials]
        dev_score, loss = fmean(trial["dev_score"] for trial in trials), None if None in losses else fmean(losses)
        means.append(Epoch(epoch=epoch["epoch"], dev_score=dev_score, train_loss=loss))
    return means
