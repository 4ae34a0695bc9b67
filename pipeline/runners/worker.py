"""What runs inside a Ray worker. Data and results travel through Ray, so it needs none of the driver's files."""

import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import ray
from ray import tune

from ..identity.code_hash import training_code_hash
from ..identity.spec import TrialSpec
from ..messages import IN_PYTHON, SentlabError, option
from ..models.plugins import use_plugins
from ..models.registry import entry_for
from ..storage import Json
from ..training.machine import device_for
from ..training.trial import Report, trial_reports
from .runner import as_tune_result, with_failure_reported

# A report costs a round trip to the driver, so quick epochs are sent several at a time.
_SECONDS_BETWEEN_REPORTS = 2.0


class TrialWorker(tune.Trainable):
    """A worker that Tune reuses for trial after trial, so that its imports, kernels and data are loaded once."""

    def setup(self, config: Json) -> None:
        sys.breakpointhook = _refuse_breakpoint
        sys.unraisablehook = _report_unless_exit
        self.reset_config(config)

    def reset_config(self, config: Json) -> bool:
        self.reports = with_failure_reported(_reports(config))
        return True

    def step(self) -> Json:
        report = next(self.reports)
        return as_tune_result(report) | {"report": report}


def _reports(config: Json) -> Iterator[Report]:
    IN_PYTHON.set(config["in_python"])
    use_plugins(_shared(config["plugins"]))
    spec = TrialSpec.model_validate_json(config["spec"])
    entry = entry_for(spec.model)
    if training_code_hash(entry) != spec.hashes["code"]:
        raise SentlabError("sentlab's training code was edited after this study began; run the command again")
    _check_outside_files(spec, Path(config["folder"]))
    # A cluster can have logical GPUs, or a torch built without CUDA. The trial's record says where it ran.
    options = replace(ray.cloudpickle.loads(config["options"]), device=device_for(entry.model, config["gpus"]))
    if config["snapshot"]:
        options = replace(options, snapshot=_fetch(config["snapshot"]))
    dataset, vectors = _shared(config["dataset"]), config["vectors"] and _shared(config["vectors"])
    last_sent = time.monotonic()
    for report in trial_reports(spec, dataset, vectors, options):
        is_due = time.monotonic() - last_sent > _SECONDS_BETWEEN_REPORTS
        if is_due or report.finished or report.snapshot or options.dev_only:  # a search judges every epoch
            yield report
            last_sent = time.monotonic()


def _check_outside_files(spec: TrialSpec, drivers_folder: Path) -> None:
    """Make sure that a model which reads files of its own, such as an encoder, finds those that the driver found."""
    kind = entry_for(spec.model).model
    if "outside" not in spec.hashes or kind.frozen_encoders(settings := kind.Settings(**spec.settings)):
        return
    if drivers_folder.is_dir():
        os.chdir(drivers_folder)  # relative paths start there
    if kind.fingerprint(settings) != spec.hashes["outside"]:
        raise SentlabError("this node has other files for the model than the driver; give a shared folder or a commit")


def _refuse_breakpoint(*_: Any, **__: Any) -> None:
    raise SentlabError(f"it reached breakpoint(), and a Ray worker has no terminal; give {option('workers', 0)}")


def _report_unless_exit(unraisable: Any) -> None:
    """Keep a traceback off the terminal when Ray's order to end a worker arrives inside a finaliser."""
    if not issubclass(unraisable.exc_type, SystemExit):
        sys.__unraisablehook__(unraisable)


def _fetch(reference: bytes) -> Any:
    return ray.get(ray.cloudpickle.loads(reference))


_shared = cache(_fetch)
