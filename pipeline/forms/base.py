"""What every form of task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from ..messages import SentlabError
from ..metrics.scores import Cases, Score
from ..portable.tasks import TaskPart
from ..storage import Json
from .predictions import Predictions

_PARTS_FOR_RULES = 4


class Scoring(BaseModel):
    """How the texts that a model writes are scored on one corpus."""

    model_config = ConfigDict(frozen=True)

    metric: str = "bleu"  # the default
    words: str = "13a"  # sacrebleu's name for the way that BLEU cuts a text


@dataclass(frozen=True)
class Form(TaskPart, ABC):
    """A form of task, with a corpus's classes if it has any.

    Targets and a model's outputs are arrays with an entry for each row, so that other code can pick and join rows
    without knowing what an entry is.
    """

    classes: tuple[str, ...] = ()
    scoring: Scoring | None = None
    other: str | None = None  # the class that means "none of these"
    only_named: tuple[str, ...] = ()  # the classes that the user listed, and that no training row has

    file = "form"
    lacking = "cannot be trained or scored, since its task has no `Form`"
    column_type: ClassVar[pa.DataType]  # of a corpus's `label`
    # The corpus's columns, beside a row's texts and label, that a results folder keeps of the test rows.
    kept_columns: ClassVar[tuple[str, ...]] = ()
    # Whether an output is a row of numbers, which a trial stores and several models can pool.
    pools: ClassVar[bool] = False
    output_type: ClassVar[type] = np.float32  # in which outputs are stored
    # The most held-out rows that are worth the time when weights and a rule are fitted.
    rows_to_fit_on: ClassVar[int] = 3000
    # Whether a saved model's rule is fitted on every held-out row that the model trains on, and not on dev alone.
    rule_takes_every_row: ClassVar[bool] = False
    # With fewer held-out rows than this, `fit` cross-validates its winner to fit the rule.
    rows_for_a_rule: ClassVar[int] = 0

    @property
    def name(self) -> str:
        return self.task

    @property
    @abstractmethod
    def metrics(self) -> tuple[str, ...]:
        """The metrics that a study may choose by, the default first."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """What the `kinds` of its cases index."""
        return self.classes

    @abstractmethod
    def targets(self, column: pa.ChunkedArray) -> np.ndarray:
        """Return the targets that a corpus's column `label` holds."""

    def column(self, targets: np.ndarray) -> pa.Array:
        """Undo `targets`. This serves targets that are each one number or text."""
        return pa.array(targets, self.column_type)

    def mentions(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and the class of each label that the targets hold."""
        return np.zeros(0, np.int64), np.zeros(0, np.int64)

    def counts(self, targets: np.ndarray) -> np.ndarray:
        return np.bincount(self.mentions(targets)[1], minlength=len(self.classes))

    def strata(self, targets: np.ndarray) -> np.ndarray:
        """Return a number for each row, which folds spread evenly: its rarest class, counted from the rarest."""
        rows, classes = self.mentions(targets)
        rarity = np.argsort(np.argsort(self.counts(targets), kind="stable"))
        strata = np.full(len(targets), len(self.classes))
        np.minimum.at(strata, rows, rarity[classes])
        return strata

    def fit_rule(self, outputs: np.ndarray, targets: np.ndarray, metric: str) -> Json:
        """Return what must be learnt from held-out rows to turn outputs into answers, if anything."""
        return {}

    def rule_without_rows(self) -> Json:
        """Return the rule of a model that has no held-out rows to learn one from."""
        return {}

    def calibrated(self, outputs: np.ndarray, rule: Json) -> np.ndarray:
        """Return the probabilities that a rule makes of these outputs."""
        return outputs

    def answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, rule: Json) -> Predictions:
        """Return the answers that a rule makes of a model's outputs. Here they are the outputs themselves."""
        return self.given(rows, targets, outputs)

    def held_out_answers(self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str) -> Predictions:
        """Return the answers to dev rows, none of them by a rule that it helped to fit."""
        return self.answers(rows, targets, outputs, {})

    def by_rules_of_other_rows(
        self, rows: np.ndarray, targets: np.ndarray, outputs: np.ndarray, metric: str
    ) -> Predictions:
        """Answer each part of the rows by a rule that was fitted on the other parts."""
        decided, part_of = np.empty_like(targets), np.empty(len(rows), np.int64)
        part_of[np.argsort(self.strata(targets), kind="stable")] = np.arange(len(rows)) % _PARTS_FOR_RULES
        for held in (part_of == part for part in range(_PARTS_FOR_RULES)):
            rule = self.fit_rule(outputs[~held], targets[~held], metric)
            decided[held] = self.answers(rows[held], targets[held], outputs[held], rule).predicted
        return Predictions(rows, targets, outputs, decided)

    def given(self, rows: np.ndarray, targets: np.ndarray, answers: np.ndarray) -> Predictions:
        """Return the predictions of a system whose answers, shaped like targets, are all that is known."""
        return Predictions(rows, targets, np.zeros((len(rows), 0), np.float32), answers)

    def cases(self, found: Predictions) -> tuple[Cases, Cases]:
        """Return the classes that were to be found, and those that were given as answers."""
        none = Cases(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool))
        return none, none

    def lacking_rows(self, targets: np.ndarray) -> list[int]:
        """Return the classes that were not meant to have rows, and of which these have none.

        To give such a class is only a miss of the right one, and nothing is learnt of how common it is.
        """
        meant = [number for number, name in enumerate(self.classes) if name in (self.other, *self.only_named)]
        return meant and np.setdiff1d(meant, self.mentions(targets)[1]).tolist()

    def rows_right(self, found: Predictions) -> np.ndarray:
        """Say whether each row's whole answer is right."""
        return found.right

    @abstractmethod
    def scores(self, found: Predictions) -> dict[str, Score]:
        """Return the score by each of its `metrics`."""

    def score(self, found: Predictions, metric: str) -> Score:
        return self.scores(found)[metric]

    @abstractmethod
    def chance(self, targets: np.ndarray, metric: str) -> float:
        """Return the score that can be had on these rows without reading them."""

    def to_table(self, found: Predictions) -> dict[str, Any]:
        """Return the columns of a trial's file of predictions."""
        columns = {"label": self.column(found.labels)}
        if self.pools:
            probabilities: np.ndarray = found.probabilities.astype(self.output_type)
            # Only torch flushes denormals, and the file should not depend on whether it was in use.
            probabilities[np.abs(probabilities) < np.finfo(np.float32).tiny] = 0
            columns["probabilities"] = pa.FixedSizeListArray.from_arrays(probabilities.ravel(), probabilities.shape[1])
        if found.decided is not None:
            columns["predicted"] = self.column(found.decided)
        return columns

    def from_table(self, table: pa.Table) -> Predictions:
        probabilities = np.zeros((len(table), 0), np.float32)
        if self.pools:
            probabilities = (
                pc.list_flatten(table["probabilities"])
                .to_numpy()
                .reshape(len(table), table["probabilities"].type.list_size)
            )
        decided = self.targets(table["predicted"]) if "predicted" in table.column_names else None
        return Predictions(table["row"].to_numpy(), self.targets(table["label"]), probabilities, decided)

    def named(self, targets: np.ndarray) -> list[Any]:
        """Return each row's target as users know it, such as a class's name."""
        return targets.tolist()

    def pool(self, outputs: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
        """Return the outputs of several models together."""
        return outputs[0]

    def fit_weights(self, outputs: Sequence[np.ndarray], targets: np.ndarray) -> list[float]:
        return [1.0]

    def strength(self, outputs: np.ndarray) -> float:
        """Return how much say these outputs have in a pool at weight 1."""
        return 1.0


class ClassLists(Form):
    """A form whose rows each have a list of classes."""

    column_type = pa.list_(pa.int32())

    def named(self, targets: np.ndarray) -> list[Any]:
        return [[self.classes[number] for number in row] for row in self.column(targets).to_pylist()]


def form_named(
    name: str,
    classes: Sequence[str],
    scoring: Scoring | None = None,
    other: str | None = None,
    only_named: Sequence[str] = (),
) -> Form:
    return Form.of(name)(tuple(classes), scoring, other, tuple(only_named))


def checked_metric(form: Form, metric: str | None, corpus: str) -> str:
    """Return the metric that was asked for, if it suits the form, or else the form's default."""
    if metric is not None and metric not in form.metrics:
        raise SentlabError(f"{corpus} cannot be scored by the metric {metric!r}; choose {' or '.join(form.metrics)}")
    return metric or form.metrics[0]


def flat_lists(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Return a column of lists of numbers as the numbers, end to end, and the lists' lengths."""
    numbers, lengths = pc.list_flatten(column), pc.list_value_length(column)
    return numbers.to_numpy().astype(np.int64), lengths.to_numpy().astype(np.int64)


def as_lists(numbers: np.ndarray, lengths: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)).astype(np.int32), numbers.astype(np.int32))
