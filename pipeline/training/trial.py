"""The trial loop, which every runner uses: train epoch by epoch, report, and write down what came of it."""

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ..identity.spec import TrialSpec
from ..models.registry import entry_for
from ..storage import Json, read_files, write_files, write_json, write_table
from ..vectors.vocabulary import WordVectors
from .dataset import Dataset
from .fit import Fit
from .machine import describe_machine, one_core
from .outcome import MODEL, NODES, PREDICTIONS, PROBES, RECORD
from .probes import run_probes
from .saving import save_model
from .snapshots import restore, take_snapshot


@dataclass(frozen=True)
class Options:
    """What a runner decides about a trial, beside its spec."""

    device: str = "cpu"
    keep_model: bool = False
    dev_only: bool = False  # a search sees dev alone, so its points are never shown the test split
    snapshot_seconds: float = math.inf
    snapshot: bytes | None = None  # to go on from


@dataclass(frozen=True)
class Report:
    """How a trial stands after an epoch. The last report is `finished` and holds its files, or has a `failure`."""

    curve: list[Json] = field(default_factory=list)
    best_merit: float = 0  # the best dev score, with the sign that makes more of it better
    snapshot: bytes | None = None
    finished: bool = False
    files: dict[str, bytes] = field(default_factory=dict)  # by relative path
    failure: str | None = None
    traceback: str = ""


def trial_reports(
    spec: TrialSpec, dataset: Dataset, vectors: WordVectors | None, options: Options
) -> Generator[Report, None, None]:
    """Train a trial, and yield a report after each epoch."""
    with one_core(kind := entry_for(spec.model).model, options.device):
        fit = Fit(spec, dataset, vectors, options.device)
        if options.snapshot:
            restore(fit, options.snapshot)
    epochs, last_snapshot = fit.epochs(), time.monotonic()
    while True:
        # Entered for each epoch, so that the caller's own work between them runs under its own settings.
        with one_core(kind, options.device):
            if next(epochs, None) is None:
                files = {} if options.dev_only else _outcome_files(fit, options.keep_model)
                break
        if fit.is_over:
            continue
        snapshot = None
        if time.monotonic() - last_snapshot >= options.snapshot_seconds:
            snapshot, last_snapshot = take_snapshot(fit), time.monotonic()
        yield Report(list(fit.curve), fit.metric.merit(fit.best_score), snapshot)
    yield Report(fit.curve, fit.metric.merit(fit.best_score), finished=True, files=files)


def run_trial(
    spec: TrialSpec, dataset: Dataset, vectors: WordVectors | None, out: Path, keep_model: bool, device: str = "cpu"
) -> Iterator[Json]:
    """Run a trial with no runner or store: yield a record per epoch, and fill the folder `out`."""
    for report in trial_reports(spec, dataset, vectors, Options(device, keep_model)):
        write_files(out, report.files)
        yield report.curve[-1]


def _outcome_files(fit: Fit, keep_model: bool) -> dict[str, bytes]:
    with TemporaryDirectory() as scratch:
        _write_outcome(fit, Path(scratch), keep_model)
        return read_files(Path(scratch))


def _write_outcome(fit: Fit, out: Path, keep_model: bool) -> None:
    spec, info = fit.spec, fit.dataset.corpus.info
    write_table(out / PREDICTIONS, fit.predictions())
    if fit.dataset.has_phrases:
        write_table(out / NODES, fit.node_predictions(), compressed=True)
    write_table(out / PROBES, run_probes(fit), compressed=True)
    if keep_model:
        save_model(out / MODEL, spec.model, fit.model, info.classes)
    record: Json = {
        "id": spec.id,
        "spec": spec.model_dump(),
        "form": info.form,
        "classes": info.classes,
        "trained_on": {"unit": spec.settings["unit"], "task": fit.model.task.name, **fit.model.supervision(fit.train)},
        "parameters": fit.model.parameter_counts(),
        "curve": fit.curve,
        "best_epoch": fit.best_epoch,
        "warnings": fit.warnings(),
        "resumed_after_epoch": fit.resumed_after_epoch,
        "started_at": fit.started_at,
        "seconds": time.time() - fit.started_at,
        "machine": describe_machine(fit.model.task.device),
    }
    if reach := fit.model.reach(fit.model.settings):
        record["reach"] = reach
    if info.other is not None:
        record["other"] = info.other
    if info.only_named:
        record["only_named"] = info.only_named
    if info.scoring:
        record["scoring"] = info.scoring.model_dump()
    write_json(out / RECORD, record | fit.model.output_head.trial_facts(fit.train), durable=False)
