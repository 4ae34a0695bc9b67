"""Train one model outside any study, to keep it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..analysis.arms import OwnArm, TrainedArm
from ..corpora.splits import NO_ROWS, Split, split_rows
from ..forms.base import Form
from ..identity.spec import TrialSpec
from ..messages import SentlabError
from ..models.base import Model
from ..models.registry import entry_for
from ..progress import long_step
from ..storage import Json
from ..studies.arms import Overrides
from ..studies.design import Design, design_study
from ..studies.grid import ArmGroup, Grid
from ..studies.plan import Job, plan_study
from ..studies.preparing.datasets import Datasets
from ..studies.preparing.preparation import prepare
from ..training.fit import Fit
from ..training.machine import describe_machine, device_for, keeping_random_state, one_core
from ..vectors.vocabulary import WordVectors
from ..workspace import Workspace

log = logging.getLogger(__name__)

_ROWS_TO_CALIBRATE, _MOST_FOLDS_TO_CALIBRATE = 300, 5


def can_learn_from(targets: np.ndarray, form: Form) -> bool:
    """Say whether there are rows and, if the corpus has classes, two of those among them."""
    return len(targets) > 0 and (not form.classes or len(np.flatnonzero(form.counts(targets))) > 1)


def is_quick(arm: OwnArm) -> bool:
    """Say whether an arm learns from its texts in one pass, and so costs little to train again."""
    if not isinstance(arm, TrainedArm):
        return False
    kind = entry_for(arm.row.model).model
    settings = kind.Settings(**arm.choice.commonest_settings)
    drops_rows = settings.longest or settings.rows_per_class is not None
    is_slow = hasattr(settings, "epochs") or kind.is_slow_to_refit
    return not is_slow and not drops_rows and kind.traits_with(settings).reads_input


def first_job(design: Design, workspace: Workspace) -> Job:
    return next(iter(plan_study(design, prepare(design, workspace), None).jobs.values()))


def job_of(arm: TrainedArm, datasets: Datasets) -> Job:
    """Return a job that repeats the first of an arm's chosen trials, once its data is known to be unchanged."""
    spec, study = TrialSpec(**arm.choice.commonest[0].record["spec"]), arm.results.study
    if planned := datasets.jobs.get(spec.id):
        return replace(planned, arm=arm.name)
    info = arm.results.info(arm.corpus)
    settings = entry_for(spec.model).model.Settings.completed(spec.settings, info.form, info.paired)
    grid = Grid(name=study.grid, corpora=[arm.corpus], seeds=1, arms=[ArmGroup(model=spec.model, settings=settings)])
    grid = grid.model_copy(update={"vectors": study.vector_sources or grid.vectors})
    job = first_job(design_study(grid, Overrides(), held_out=False), datasets.workspace)
    if changed := [part for part in ("corpus", "vectors") if job.spec.hashes.get(part) != spec.hashes.get(part)]:
        raise SentlabError(f"the {changed[0]} changed after this study, so its scores would not hold; run it again")
    # The job's hashes are today's, and its seed and fold are to be the trial's.
    spec = TrialSpec(**spec.model_dump() | {"settings": settings, "hashes": job.spec.hashes})
    return replace(job, spec=spec, arm=arm.name)


def train_for(epochs: int, job: Job, datasets: Datasets, all_data: bool) -> tuple[Model, Json]:
    """Train on the job's own training rows, or on all but a test split. Return the model, and how it was trained."""
    split = Split(datasets.of(job).corpus.final_rows(), NO_ROWS, NO_ROWS) if all_data else None
    log.info("training %s %s", job.arm, f"on all {len(split.train):,} rows that it may use" if split else "again")
    datasets.of(job)  # encoding has a bar of its own
    with long_step(f"training {job.arm}", job.seconds) as report, fitting(job, datasets, split) as fit:
        for epoch in range(1, epochs + 1):
            fit.model.train_epoch(fit.weighted, epoch)
            report(epoch / epochs)
    if any(np.isnan(array).any() for array in fit.model.weights().values()):
        raise SentlabError(f"training {job.arm} diverged; lower its learning rate")
    facts = {"trial": None, "epochs": epochs, "unit": job.spec.settings["unit"], **fit.model.supervision(fit.train)}
    return fit.model, facts | describe_machine(fit.model.task.device) | {"code": job.spec.hashes["code"]}


def epoch_weight_and_rule(job: Job, datasets: Datasets) -> tuple[int, float, Json]:
    """Return the best epoch, the calibrating weight and the rule, found on held-out folds of a cross-validated corpus.

    A model with epochs is trained on only one split. For others, folds are added until they hold enough rows.
    """
    corpus, epoch = datasets.of(job).corpus, 1
    form, targets, answers, held = corpus.info.task_form, corpus.targets, [], list[int]()
    for fold in range(1 if job.spec.settings.get("epochs", 1) > 1 else _MOST_FOLDS_TO_CALIBRATE):
        train, dev, rows = split_rows(corpus, job.spec.seed, fold)
        train = np.union1d(train, dev)
        if len(rows) and can_learn_from(targets[train], form) and len(held) < _ROWS_TO_CALIBRATE:
            split = Split(train, rows, NO_ROWS)
            with long_step(f"calibrating {job.arm}", job.seconds), fitting(job, datasets, split) as fit:
                list(fit.epochs())
                answers.append(fit.model.predict(fit.sentences.take(rows)))
            epoch, held = fit.best_epoch, [*held, *rows]
    if not held:
        return epoch, 1.0, {}
    outputs = [np.concatenate(answers)]
    weights = form.fit_weights(outputs, targets[held])
    return epoch, weights[0], form.fit_rule(form.pool(outputs, weights), targets[held], job.spec.metric)


@contextmanager
def fitting(job: Job, datasets: Datasets, split: Split | None) -> Iterator[Fit]:
    """Yield a job's untrained model with its data, under the conditions that trials run under."""
    kind, dataset = entry_for(job.spec.model).model, datasets.of(job)
    vectors = WordVectors.load(job.vectors) if job.vectors else None
    device = device_for(kind, datasets.workspace.params.gpu_share)
    with one_core(kind, device), keeping_random_state(kind):
        yield Fit(job.spec, dataset, vectors, device, split)
