"""Run a trial to its end and write down what came of it."""

import time
from collections.abc import Iterator
from pathlib import Path

from sentlab.pipeline.storage import Json, write_json, write_table
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import describe_machine, one_core
from sentlab.pipeline.training.outcome import MODEL, NODES, PREDICTIONS, PROBES, RECORD
from sentlab.pipeline.training.probes import run_probes
from sentlab.pipeline.training.saving import save_model
from sentlab.pipeline.training.spec import TrialSpec
from sentlab.pipeline.vectors.matrix import WordVectors


def run_trial(
    spec: TrialSpec, dataset: Dataset, vectors: WordVectors | None, out: Path, keep_model: bool, device: str = "cpu"
) -> Iterator[Json]:
    """Yield a record per epoch, then fill the folder `out`."""
    with one_core():
        fit = Fit(spec, dataset, vectors, device)
        yield from fit.epochs()
        write_outcome(fit, out, keep_model)


def write_outcome(fit: Fit, out: Path, keep_model: bool) -> None:
    spec, info = fit.spec, fit.dataset.corpus.info
    write_table(out / PREDICTIONS, fit.predictions())
    if fit.dataset.has_phrases:
        write_table(out / NODES, fit.node_predictions(), compressed=True)
    write_table(out / PROBES, run_probes(fit), compressed=True)
    if keep_model:
        save_model(out / MODEL, spec.model, fit.model, info.classes)
    record = {
        "id": spec.id,
        "spec": spec.model_dump(),
        "trained_on": {"unit": spec.settings["unit"], **fit.model.supervision(fit.train)},
        "parameters": fit.model.parameter_counts(),
        "curve": fit.curve,
        "best_epoch": fit.best_epoch,
        "resumed_after_epoch": fit.resumed_after_epoch,
        "started_at": fit.started_at,
        "seconds": time.time() - fit.started_at,
        "machine": describe_machine(fit.model.task.device),
    }
    write_json(out / RECORD, record)
