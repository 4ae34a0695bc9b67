"""Where an arm that gives a number goes wrong: on which true values, on which rows, and how often its ranges hold."""

from typing import Any

import numpy as np

from ...analysis.arms import OwnArm, ScoredArm
from ...analysis.diagnosing.rates import ERRORS_SHOWN
from ...analysis.diagnostics import Diagnostics
from ...analysis.intervals import Estimate
from ...forms.predictions import Predictions
from ...messages import SentlabError
from ...portable.written_numbers import LARGEST, UnclearMark, numbers_in
from ...randomness import stream
from ...storage import Json
from .answer import in_digits
from .form import bands
from .ranges import ranges
from .scores import mae

_BANDS, _MOST_POINTS = 5, 1000


class NumberDiagnostics(Diagnostics, task="number"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        found = {"by_value": _by_value(seeds), "errors": _largest_errors(arm)}
        return found | self._of_ranges(arm) if isinstance(arm, OwnArm) else found

    def columns(self, arm: ScoredArm, found: Predictions) -> dict[str, list]:
        return {"label": found.labels.tolist(), "prediction": found.predicted.tolist()}

    def read_answer(self, cell: str, tokens: int, place: str) -> Any:
        try:
            value = numbers_in([cell])[cell]
        except UnclearMark as unclear:
            raise SentlabError(f"{place}: {unclear}") from None
        if not abs(value) < LARGEST:
            raise SentlabError(f"{place}: the prediction {cell[:40]!r} is not a finite number; give one for every row")
        return value

    def _of_ranges(self, arm: OwnArm) -> Json:
        """Give each trial's test rows the ranges that its dev rows gave."""
        inside, widths = [], []
        for dev, test in zip(arm.held_out.dev, arm.held_out.test, strict=True):
            low, high = ranges(test.predicted, self.form.fit_rule(dev.probabilities, dev.labels, arm.metric))
            inside.append((low <= test.labels) & (test.labels <= high))
            widths.append(high - low)
        return {"in_range": float(np.concatenate(inside).mean()), "width": float(np.concatenate(widths).mean())}


def points(found: Predictions) -> list[list[float]]:
    """Return the true values and the predicted ones, of as many rows as a plot can show."""
    shown = found.take(stream(0, "points").permutation(len(found.rows))[:_MOST_POINTS])
    return [[float(f"{number:.6g}") for number in side] for side in (shown.labels, shown.predicted)]


def _by_value(seeds: list[Predictions]) -> list[Json]:
    truth = seeds[0].labels
    band, found = bands(truth, _BANDS), []
    for inside in (band == number for number in np.unique(band)):
        scores = [mae(truth[inside], seed.predicted[inside]).by_group(seed.rows[inside]) for seed in seeds]
        ends = {"from": float(truth[inside].min()), "to": float(truth[inside].max())}
        found.append(Estimate.of(scores).as_score("mae") | ends | {"cases": int(inside.sum())})
    return found


def _largest_errors(arm: ScoredArm) -> list[Json]:
    """Values are averaged over seeds, so that one seed's accident is not shown as the model's habit."""
    values, truth = np.mean([seed.predicted for seed in arm.predictions], axis=0), arm.predictions[0].labels
    tested = arm.results.test_rows(arm.corpus)
    return [
        {name: tested[name][row].as_py() for name in ("text", "pair") if name in tested.column_names}
        | {"label": in_digits(truth[row]), "predicted": in_digits(values[row], 3)}
        for row in np.argsort(-np.abs(values - truth), kind="stable")[:ERRORS_SHOWN]
    ]
