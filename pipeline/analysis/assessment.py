"""What `fit` found out about the model that it saved, as winner.json holds it."""

from typing import Literal

from pydantic import Field

from ..metrics.metric import METRICS
from ..migrations import current_winner
from ..storage import Json, digest, read_json, write_json
from ..studies.stored.results import Results
from .typed import Interval, TypedResult

WINNER, ERRORS, SUSPECTS = "winner.json", "errors.csv", "suspect-labels.csv"


# On a test file the saved model itself is scored, and under cross-validation the whole procedure, choosing included.
# Dev rows stand in for a test file that only repeats training rows, and folds of the training rows for dev rows that do
# too. The latest rows lead if they score lower.
TestedOn = Literal["test file", "cross-validation", "held-out rows", "dev rows", "training rows", "latest rows"]
# Where `suggest` picked rows: whether the score is from the others, or those were so few that all had to count.
Sample = Literal["random", "biased"]
OutOfScopeTested = Literal["yes", "only on test rows", "never"]


class Reading(TypedResult):
    """What `fit` read of the user's files, and what it left out."""

    roles: dict[str, list[str]]  # the columns that gave the text, the label, the groups and so on
    columns_left_out: list[str]
    rows: int
    unlabelled_rows: int = Field(0, exclude_if=lambda rows: not rows)  # that were kept
    picked_rows: int = Field(0, exclude_if=lambda rows: not rows)  # of `rows`, those that are no fair sample
    rows_left_out: dict[str, int]  # by the reason
    merged_labels: dict[str, str]  # the class that each spelling became
    templates: int = 0  # if the rows are near-copies of too few texts to hold any out, that number


class LatestRows(TypedResult):
    """The score on the latest rows, of the winner trained on earlier ones, beside its score when dates are ignored."""

    column: str
    since: str
    rows: int
    score: Interval
    whatever_the_date: Interval


class OtherGrouping(TypedResult):
    """The score if a doubtful column were taken the other way: to group the rows, or not to."""

    column: str
    groups_rows: bool
    score: Interval


class Threshold(TypedResult):
    """What a least confidence would do: the share of rows that are answered, and the share of those that are right."""

    confidence: float
    answered: float
    right: float | None  # None if no row is answered
    out_of_scope_declined: float | None = None  # None if no row is out of scope


class Declines(TypedResult):
    """What a model does on some rows, if it declines texts that seem out of scope or are under `min_confidence`."""

    min_confidence: float
    rows: int
    answered: float
    precision: Interval | None  # the share of the answers that are right; None if there are none
    out_of_scope_rows: int
    out_of_scope_declined: float | None  # None if there are no such rows, and likewise below
    in_scope_declined: float | None


class Declining(TypedResult):
    """What the saved model declines, where `fit` was given an out-of-scope label or a precision."""

    other: str | None
    precision: float | None  # that was asked for
    min_confidence: float | None  # that was saved; None unless the precision can be met
    checked_on: Literal["dev rows", "held-out rows"]  # the rows that choose the threshold
    checked: Declines  # on those rows, as it was saved
    # Whether the models that answered those had no out-of-scope row to learn from, though the saved one has.
    checked_by_unaware_models: bool
    reachable_precision: float | None  # the highest that can be met, if the one asked for cannot
    reachable: Declines | None  # on the same rows, for that precision
    on_test_file: Declines | None  # as it was saved


class ClassScore(TypedResult):
    """How one class fares, and which other class its rows are most often taken for."""

    label: str
    rows: int
    recall: float
    precision: float | None  # None if it is never predicted
    f1: float
    wrongly_given: int | None = None  # how often; None in results that are older than this field
    taken_for: str | None
    taken_for_rows: int


class Mistake(TypedResult):
    """A row whose label is not the model's answer. `confidence` is the probability of that answer.

    Where a row has no one class, it is whatever figure the task's `Reviewer` ranks rows by.
    """

    file: str
    line: int
    text: str
    label: str
    prediction: str
    confidence: float | None  # None if the rows are not ranked
    pair: str | None = None  # the second text
    findings: Json = Field({}, exclude_if=lambda findings: not findings)  # what only its task has


class ColumnGain(TypedResult):
    """How much better the held-out score is with a column than without, on so many training rows."""

    column: str
    kind: str
    gain: float
    low: float
    high: float
    rows: int


class GrowthPoint(TypedResult):
    rows: int
    score: float


class Growth(TypedResult):
    """The held-out score against the number of training rows, and a range for the gain from twice the saved model's."""

    arm: str  # that was measured: the winner, or a quicker arm in its place
    points: list[GrowthPoint]
    low: float
    high: float


class Assessment(TypedResult):
    """How good the saved model is, where it fails, and what would improve it. Percentages are given as fractions."""

    trials: str  # a hash, which tells whether the folder still holds the study that this describes
    corpus: str
    task: str
    arm: str
    members: dict[str, float]  # an ensemble's arms, with their shares; empty for any other winner
    blocks: dict[str, float] = {}  # for kernel ridge regression: the shares of tf-idf, the encoders and so on
    column_gains: list[ColumnGain] = []  # if it reads several columns
    is_its_trial: bool = False  # whether the saved model is the very one of the table of models
    trained_rows: int
    tested_on: TestedOn
    tested_rows: int
    sample: Sample | None = Field(None, exclude_if=lambda sample: sample is None)
    # Tested rows that were their class's only one, with no name to go by, and so could not be answered rightly.
    lone_rows: int = Field(0, exclude_if=lambda rows: not rows)
    has_score: bool = Field(True, exclude_if=bool)  # if those are half of the rows, `score` means nothing
    metric: str
    score: Interval  # by the metric, on new texts from new groups
    repeats: float = 0  # the share of rows that repeat another
    with_repeats: Interval | None = None  # if texts go on repeating so; None if under 2% do
    on_every_test_row: Interval | None = None  # if `score` leaves out some of the user's test rows
    latest: LatestRows | None = None
    other_grouping: OtherGrouping | None = None
    reading: Reading | None = None
    accuracy: Interval | None  # the share of rows whose whole answer is right; None for a language model
    # By the same metric, on the same rows: giving the commonest label, knowing how common words are, or copying.
    baseline: float | None
    baseline_model: str | None = None  # the model in the study's table whose score that is, if any
    chance: float | None = None  # the score of guessing at random, where that is above the baseline
    rivals: dict[str, float] = {}  # for a model that writes, the scores of the study's simple models
    unknown_share: float | None = None  # of the test words, for a language model
    samples: list[str] = []  # that a language model wrote
    calibration_error: float | None  # None unless a row has one label
    thresholds: list[Threshold]
    thresholds_are_of_dev: bool = False  # whether they are of the user's dev rows, and not of the tested ones
    declining: Declining | None = None
    classes: list[ClassScore]  # all that were tested: those that cost most first, and the tiny ones last
    tiny_classes: dict[str, int] = {}  # those with too few training rows to learn from, and how many
    errors: int  # rows of errors.csv
    first_errors: list[Mistake]
    suspects: int  # rows of suspect-labels.csv that are likely enough to be worth a look
    first_suspects: list[Mistake]
    growth: Growth | None
    notes: list[str]  # sentences on what was left out, and what that costs
    findings: Json = Field({}, exclude_if=lambda findings: not findings)  # what only its task has

    @property
    def beats_guessing(self) -> bool:
        """Whether the whole interval of its score is better than what can be had without learning."""
        metric = METRICS[self.metric]
        guess = metric.best(score for score in (self.baseline, self.chance) if score is not None)
        return min(map(metric.merit, (self.score.low, self.score.high))) > metric.merit(guess) or self.baseline is None

    @property
    def out_of_scope_tested(self) -> OutOfScopeTested:
        """Whether such rows are among those that a precision was checked on or, without one, that were scored."""
        if not (found := self.declining):
            return "never"
        if found.checked.out_of_scope_rows:
            return "yes"
        if found.on_test_file and found.on_test_file.out_of_scope_rows:
            return "yes" if found.precision is None else "only on test rows"
        return "never"

    def save(self, results: Results) -> None:
        write_json(results.folder / WINNER, self.as_json())

    @staticmethod
    def of(results: Results) -> "Assessment | None":
        """Return the folder's assessment, or None unless `fit` wrote the study that it now holds."""
        if not (results.folder / WINNER).exists():
            return None
        found = Assessment(**current_winner(read_json(results.folder / WINNER)))
        return found if found.trials == trials_hash(results) else None


def trials_hash(results: Results) -> str:
    return digest(results.study.trial_ids())
