"""What runs inside a Ray worker. Data and results travel through Ray, so it needs none of the driver's files."""

import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ray
from ray import tune

from pipeline.errors import SentlabError
from pipeline.models.plugins import load_plugin
from pipeline.storage import Json
from pipeline.training.spec import TrialSpec
from pipeline.training.trial import run_trial

# A report costs a round trip to the driver, so quick epochs are sent several at a time.
_SECONDS_BETWEEN_REPORTS = 2.0


class TrialWorker(tune.Trainable):
    """Tune reuses a worker for trial after trial, so its imports, kernels and data are loaded once."""

    def setup(self, config: Json, data: dict[str, Any], plugins: dict[str, bytes]) -> None:
        for path, source in plugins.items():
            load_plugin(path, source)
        self.references = data
        self.loaded: dict[str, Any] = {}
        self.reset_config(config)

    def reset_config(self, config: Json) -> bool:
        self.reports = self._reports(config)
        return True

    def step(self) -> Json:
        try:
            return next(self.reports)
        except SentlabError as error:
            return {"done": True, "failure": str(error)}
        except Exception as error:  # a fault in one trial must not end the others, and would only recur if retried
            return {"done": True, "failure": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}

    def _reports(self, config: Json) -> Iterator[Json]:
        spec = TrialSpec.model_validate_json(config["spec"])
        dataset, vectors = self._load(config["corpus"]), config["vectors"] and self._load(config["vectors"])
        device = "cuda" if config["gpus"] else "cpu"
        epochs, last_report = [], time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            for epoch in run_trial(spec, dataset, vectors, Path(scratch), config["keep_model"], device):
                epochs.append(epoch)
                if time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
                    yield {"epochs": epochs}
                    epochs, last_report = [], time.monotonic()
            paths = [path for path in Path(scratch).rglob("*") if path.is_file()]
            files = [(path.relative_to(scratch).as_posix(), path.read_bytes()) for path in paths]
        yield {"done": True, "files": files}

    def _load(self, key: str) -> Any:
        if key not in self.loaded:
            self.loaded[key] = ray.get(self.references[key])
        return self.loaded[key]
