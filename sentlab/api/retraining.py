"""Train one model outside any study, to keep it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sentlab.pipeline.corpora.corpus import DEV, POOL, TRAIN, Corpus
from sentlab.pipeline.corpora.splits import Split, split_rows
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.design import Design
from sentlab.pipeline.studies.plan import Job, plan_study
from sentlab.pipeline.studies.preparation import prepare
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import describe_machine, device_for, keeping_random_state, one_core
from sentlab.pipeline.vectors.matrix import WordVectors
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

_NO_ROWS = np.array([], np.int64)


def first_job(design: Design, workspace: Workspace) -> Job:
    return next(iter(plan_study(design, prepare(design, workspace), None).jobs.values()))


def train_for(epochs: int, job: Job, workspace: Workspace, all_data: bool) -> tuple[Model, Json]:
    """Train on the job's own training rows, or on all but a test split. Return the model, and how it was trained."""
    split = Split(Corpus.load(job.corpus).rows(TRAIN, POOL, DEV), _NO_ROWS, _NO_ROWS) if all_data else None
    log.info("training %s %s", job.arm, f"on all {len(split.train):,} rows that it may use" if split else "again")
    with _fitting(job, workspace, split) as fit:
        for epoch in range(1, epochs + 1):
            fit.model.train_epoch(fit.weighted, epoch)
    if any(np.isnan(array).any() for array in fit.model.weights().values()):
        raise SentlabError(f"training {job.arm} diverged; lower its learning rate")
    facts = {"trial": None, "epochs": epochs, "unit": job.spec.settings["unit"], **fit.model.supervision(fit.train)}
    return fit.model, facts | describe_machine(fit.model.task.device) | {"code": job.spec.hashes["code"]}


def best_epoch(job: Job, workspace: Workspace) -> int:
    """Return the epoch that is best on one fold of a cross-validated corpus, when training on the other folds."""
    if job.spec.settings.get("epochs", 1) == 1:
        return 1
    train, dev, fold = split_rows(Corpus.load(job.corpus), job.spec.seed, job.spec.fold)
    with _fitting(job, workspace, Split(np.union1d(train, dev), fold, _NO_ROWS)) as fit:
        list(fit.epochs())
    return fit.best_epoch


@contextmanager
def _fitting(job: Job, workspace: Workspace, split: Split | None) -> Iterator[Fit]:
    kind, dataset = entry_for(job.spec.model).model, Dataset.load(job.corpus, job.vocabulary, job.trees)
    vectors, device = (
        WordVectors.load(job.vectors) if job.vectors else None,
        device_for(kind, workspace.params.gpu_share),
    )
    with one_core(kind), keeping_random_state(kind):
        yield Fit(job.spec, dataset, vectors, device, split)
