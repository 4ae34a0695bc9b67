"""What runs inside a Ray worker. Data and results travel through Ray, so it needs none of the driver's files."""

import json
import tempfile
import time
import traceback
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import ray
import torch
from ray import tune

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.plugins import load_plugin
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.storage import Json
from sentlab.pipeline.training.code import training_code_hash
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import one_core
from sentlab.pipeline.training.snapshots import restore, take_snapshot
from sentlab.pipeline.training.spec import TrialSpec
from sentlab.pipeline.training.trial import write_outcome

# A report costs a round trip to the driver, so quick epochs are sent several at a time.
_SECONDS_BETWEEN_REPORTS = 2.0


class TrialWorker(tune.Trainable):
    """Tune reuses a worker for trial after trial, so its imports, kernels and data are loaded once."""

    def setup(self, config: Json) -> None:
        self.reset_config(config)

    def reset_config(self, config: Json) -> bool:
        self.results = _results(config)
        return True

    def step(self) -> Json:
        try:
            with one_core():
                return next(self.results)
        except SentlabError as error:
            failure = {"failure": str(error)}
        except Exception as error:  # a fault in one trial must not end the others, and would only recur if retried
            failure = {"failure": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
        return {"done": True, "report": json.dumps(failure)}


def _results(config: Json) -> Iterator[Json]:
    for path, source in _shared(config["plugins"]).items():
        load_plugin(path, source)
    # A cluster can have logical GPUs, or a torch built without CUDA. The trial's record says where it ran.
    device = "cuda" if config["gpus"] and torch.cuda.is_available() else "cpu"
    data = _shared(config["dataset"]), config["vectors"] and _shared(config["vectors"])
    spec = TrialSpec.model_validate_json(config["spec"])
    if training_code_hash(entry_for(spec.model)) != spec.hashes["code"]:
        raise SentlabError("sentlab's training code was edited after this sweep began; run the command again")
    fit = Fit(spec, *data, device)
    if config["snapshot"]:
        restore(fit, _fetch(config["snapshot"]))
    last_report = last_snapshot = time.monotonic()
    for _ in fit.epochs():
        if fit.is_over:
            continue
        if time.monotonic() - last_snapshot >= config["snapshot_seconds"]:
            yield _result(fit, whole=False) | {"snapshot": take_snapshot(fit)}
            last_report = last_snapshot = time.monotonic()
        elif config["searching"] or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
            yield _result(fit, whole=False)
            last_report = time.monotonic()
    # A search sees dev alone, so its points are never shown the test split.
    yield _result(fit, whole=True) | {"files": [] if config["searching"] else _files(fit, config["keep_model"])}


def _result(fit: Fit, whole: bool) -> Json:
    """ASHA reads `epoch` and `dev`."""
    report = json.dumps({"curve": fit.curve, "whole": whole})
    return {"done": whole, "epoch": len(fit.curve), "dev": fit.best_score, "report": report}


def _files(fit: Fit, keep_model: bool) -> list[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory() as scratch:
        write_outcome(fit, Path(scratch), keep_model)
        paths = [path for path in Path(scratch).rglob("*") if path.is_file()]
        return [(path.relative_to(scratch).as_posix(), path.read_bytes()) for path in paths]


def _fetch(reference: bytes) -> Any:
    return ray.get(ray.cloudpickle.loads(reference))


_shared = cache(_fetch)
