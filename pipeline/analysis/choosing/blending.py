"""Weigh arms on their dev predictions: several for an ensemble, or one to calibrate it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...corpora.splits import NO_ROWS
from ...forms.base import Form
from ...forms.predictions import Predictions
from ...randomness import stream
from ...storage import Json
from .held_out import HeldOut

# A member with less of a say is not worth its time and size in a saved model.
_SMALLEST_SHARE = 0.05
_DEV_PARTS = 5


@dataclass(frozen=True)
class Blend:
    """Arms whose outputs are pooled with weights."""

    members: Sequence[HeldOut]
    metric: str  # that a rule is fitted for, if the form has one

    @property
    def form(self) -> Form:
        return self.members[0].form

    @cached_property
    def rule(self) -> Json:
        """The rule of a saved model, from all held-out rows that it trains on. None is a test split's."""
        if self.form.rule_takes_every_row and all(member.like_saved for member in self.members):
            return self._rule([member.every_row() for member in self.members], self.weights)
        return self.rule_of_dev

    @cached_property
    def rule_of_dev(self) -> Json:
        """The rule that the chosen trials' dev rows give."""
        return self._rule(self._dev, self.weights)

    def rule_of(self, held: Predictions) -> Json:
        """Return the rule that these outputs give."""
        return self.form.fit_rule(held.probabilities, held.labels, self._rule_metric)

    def _rule(self, held: Sequence[Predictions], weights: Sequence[float]) -> Json:
        return self.rule_of(replace(held[0], probabilities=self.form.pool([of.probabilities for of in held], weights)))

    @cached_property
    def _rule_metric(self) -> str:
        """Trials from before offsets gave the likeliest class, as under accuracy. What is made of them does too."""
        has_rules = any(member.dev[0].decided is not None for member in self.members)
        return self.metric if has_rules else "accuracy"

    @cached_property
    def weights(self) -> list[float]:
        """The weights that all dev rows give, which a saved model has."""
        return self._weights(NO_ROWS)

    @cached_property
    def shares(self) -> list[float]:
        """Each member's part in the lead of an answer over its runner-up. Weights alone have different scales."""
        return self._shares(self.weights).tolist()

    @cached_property
    def held_out(self) -> HeldOut:
        """The blend's own predictions. No row is answered with weights that it helped to fit."""
        first = self.members[0]
        flattery = float(np.dot(self.shares, [member.flattery for member in self.members]))
        dev_rows = np.unique(self._dev[0].rows)
        parts = np.array_split(stream(0, "dev parts").permutation(dev_rows), _DEV_PARTS)
        by_part = [(part, self._weights(part)) for part in parts]
        dev, test = [], []
        for trials in zip(*(member.dev for member in self.members), strict=True):
            # A seed that has no say may have dev rows that are in no part.
            pooled = self.form.pool([trial.probabilities for trial in trials], self.weights)
            probabilities = pooled.astype(trials[0].probabilities.dtype)
            for part, weights in by_part:
                places = np.isin(trials[0].rows, part)
                probabilities[places] = self.form.pool([trial.probabilities[places] for trial in trials], weights)
            dev.append(self.form.held_out_answers(trials[0].rows, trials[0].labels, probabilities, self._rule_metric))
        for number, trials in enumerate(zip(*(member.test for member in self.members), strict=True)):
            # Under cross-validation, a fold's test rows are other folds' dev rows.
            weights = self._weights(trials[0].rows) if first.folds > 1 else self.weights
            pooled = self.form.pool([trial.probabilities for trial in trials], weights)
            probabilities = pooled.astype(self.form.output_type)
            rule = self._rule([member.dev[number] for member in self.members], weights)
            test.append(self.form.answers(trials[0].rows, trials[0].labels, probabilities, rule))
        return HeldOut(dev, test, first.folds, self.form, flattery, first.voters)

    @cached_property
    def _dev(self) -> list[Predictions]:
        return [Predictions.joined(member.dev[: member.voters]) for member in self.members]

    @cached_property
    def _leads(self) -> np.ndarray:
        return np.array([self.form.strength(member.probabilities) for member in self._dev])

    def _shares(self, weights: Sequence[float]) -> np.ndarray:
        return self._leads * weights / np.dot(self._leads, weights)

    def _weights(self, without: np.ndarray) -> list[float]:
        places = np.flatnonzero(~np.isin(self._dev[0].rows, without))
        places = stream(0, "rows for weights").permutation(places)[: self.form.rows_to_fit_on]
        outputs = [member.probabilities[places] for member in self._dev]
        weights = self.form.fit_weights(outputs, self._dev[0].labels[places])
        shares = self._shares(weights)
        kept = shares >= min(_SMALLEST_SHARE, shares.max())
        return (kept * weights / shares[kept].sum()).tolist()
