"""How often the threshold of `fit --precision` gives that precision on new rows, on simulated answers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sentlab.pipeline.metrics.precision import Evidence

PRECISION = 0.95
_RUNS, _NEW_ROWS = 1000, 1_000_000
# Given a number of rows, it returns each answer's confidence, and its chance of being right.
Population = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]


def calibrated(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    confidence = random.beta(3, 0.5, rows)
    return confidence, confidence


def with_out_of_scope(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    confidence, is_out = calibrated(random, rows)[0], random.random(rows) < 0.4
    return np.where(is_out, random.beta(2, 2.5, rows), confidence), np.where(is_out, 0, confidence)


def wrong_when_surest(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    confidence = random.random(rows)
    return confidence, np.where(confidence > 0.9, 0.85, np.where(confidence > 0.3, 0.99, 0.6))


def flat(precision: float) -> Population:
    return lambda random, rows: (random.random(rows), np.full(rows, precision))


class Case(NamedTuple):
    population: Population
    rows: int
    group_size: int = 1
    together: float = 0  # the share of a group's rows that have one draw of luck between them


CASES = {
    "Calibrated, 100 rows": Case(calibrated, 100),
    "Calibrated, 300 rows": Case(calibrated, 300),
    "Calibrated, 1,000 rows": Case(calibrated, 1000),
    "Calibrated, 10,000 rows": Case(calibrated, 10_000),
    "40% out of scope, 1,000 rows": Case(with_out_of_scope, 1000),
    "Often wrong when surest, 1,000 rows": Case(wrong_when_surest, 1000),
    "98% right at any confidence, 1,000 rows": Case(flat(0.98), 1000),
    "94.9% right at any confidence, 50 rows": Case(flat(0.949), 50),
    "94.9% right at any confidence, 1,000 rows": Case(flat(0.949), 1000),
    "94.9% right, 100 groups of 10 that are right or wrong as one": Case(flat(0.949), 1000, 10, 1),
    "94.9% right, 20 groups of 50 that are right or wrong as one": Case(flat(0.949), 1000, 50, 1),
    "Calibrated, 200 groups of 5 that share half their luck": Case(calibrated, 1000, 5, 0.5),
}


class Outcome(NamedTuple):
    """Shares of the runs, but for the last two, which are shares of new rows."""

    kept: float  # it saved no threshold that falls short
    kept_with_no_margin: float
    saved: float
    answered: float  # on average, where a threshold was saved
    most_answered: float  # by the best threshold, which no sample can know


def simulate(case: Case, runs: int = _RUNS, new_rows: int = _NEW_ROWS) -> Outcome:
    random = np.random.default_rng(0)
    confidence, chances = case.population(random, new_rows)
    order = np.argsort(-confidence)
    falling, true_precision = -confidence[order], np.cumsum(chances[order]) / np.arange(1, new_rows + 1)

    def answered(threshold: float) -> int:
        return max(1, int(np.searchsorted(falling, -threshold, side="right")))

    def falls_short(threshold: float | None) -> bool:
        return threshold is not None and bool(true_precision[answered(threshold) - 1] < PRECISION)

    samples = [_evidence(case, random) for _ in range(runs)]
    thresholds = [sample.threshold_for(PRECISION) for sample in samples]
    with_no_margin = [min(sample.thresholds[sample.right >= PRECISION], default=None) for sample in samples]
    saved = [answered(threshold) / new_rows for threshold in thresholds if threshold is not None]
    return Outcome(
        1 - sum(map(falls_short, thresholds)) / runs,
        1 - sum(map(falls_short, with_no_margin)) / runs,
        len(saved) / runs,
        float(np.mean(saved)) if saved else 0.0,
        (np.flatnonzero(true_precision >= PRECISION).max(initial=-1) + 1) / new_rows,
    )


def _evidence(case: Case, random: np.random.Generator) -> Evidence:
    (confidence, chances), groups = case.population(random, case.rows), np.arange(case.rows) // case.group_size
    own, of_group, choice = random.random((3, case.rows))
    luck = np.where(choice < case.together, of_group[groups], own)
    return Evidence.of(confidence, luck < chances, groups)


def measure() -> Iterator[str]:
    yield f"A precision of {PRECISION:.0%} is asked for, in {_RUNS:,} runs of each case. All figures are in %.\n"
    yield "| Answers | Promise kept | With no margin | Threshold saved | Rows then answered | Most possible |"
    yield "|---|--:|--:|--:|--:|--:|"
    for name, case in CASES.items():
        found = simulate(case)
        cells = [f"{100 * share:.1f}" for share in found[:3]]
        cells += [f"{100 * found.answered:.0f}" if found.saved else "", f"{100 * found.most_answered:.0f}"]
        yield f"| {name} | {' | '.join(cells)} |"
