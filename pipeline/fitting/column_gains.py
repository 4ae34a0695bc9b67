"""What each column adds to a model that reads several."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import ColumnGain
from ..corpora.splits import NO_ROWS, Split, one_of_each_set
from ..identity.spec import TrialSpec
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..models.registry import entry_for
from ..randomness import stream
from ..saved_models.scoring import judge
from ..studies.preparing.datasets import Datasets
from .retraining import can_learn_from, fitting, job_of

_MOST_ROWS = 1500


def can_leave_columns_out(arm: TrainedArm) -> bool:
    kind = entry_for(arm.row.model).model
    return kind.leaves_one_out and "without" in kind.Settings.model_fields


def column_gains(arm: TrainedArm, datasets: Datasets) -> Iterator[ColumnGain]:
    """Train again without each column, and compare the held-out answers to some training rows. No test file is read."""
    job = job_of(arm, datasets)
    corpus, unread = datasets.of(job).corpus, job.spec.settings["without"]
    columns = [column for column in corpus.info.inputs if column.name not in unread]
    rows = np.sort(stream(0, "rows for columns").permutation(one_of_each_set(corpus, corpus.final_rows()))[:_MOST_ROWS])
    if len(columns) < 2 or not can_learn_from(corpus.targets[rows], arm.form):
        return

    def score(*without: str) -> Score:
        settings = job.spec.settings | {"without": [*unread, *without]}
        settings |= {"class_weights": "none"} if "class_weights" in settings else {}
        spec = TrialSpec(**job.spec.model_dump() | {"settings": settings})
        with fitting(replace(job, spec=spec), datasets, Split(rows, NO_ROWS, NO_ROWS)) as fit:
            fit.model.train_epoch(fit.train, 1)
            answers = arm.form.held_out_answers(rows, fit.train.labels, fit.model.held_out(fit.train), arm.metric)
        return arm.form.score(answers, arm.metric)

    with_all, merit = score(), METRICS[arm.metric].merit
    for name, kind in columns:
        gap = judge(("with", "without"), with_all, score(name), arm.metric, corpus.groups[rows])
        low, high = sorted((merit(gap.low), merit(gap.high)))
        yield ColumnGain(column=name, kind=kind, gain=merit(gap.difference), low=low, high=high, rows=len(rows))
