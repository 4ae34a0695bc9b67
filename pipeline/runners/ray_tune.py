"""Run jobs through Ray Tune, and tell listeners in the driver how each one goes."""

import json
import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import Searcher

from sentlab.pipeline.models import plugins
from sentlab.pipeline.runners.cluster import Cluster
from sentlab.pipeline.runners.worker import TrialWorker
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.listener import Listener
from sentlab.pipeline.studies.plan import Job
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.outcome import RECORD
from sentlab.pipeline.vectors.matrix import WordVectors

_TRIES = 3
# An autoscaler adds nodes for as many trials as are waiting.
_WAITING_FOR_AN_AUTOSCALER = 128


@dataclass
class Runner:
    cluster: Cluster
    store: TrialStore
    provenance: Json
    snapshot_seconds: float
    shared: dict[str, Any] = field(default_factory=dict)

    def run(self, jobs: Iterator[Job], listeners: Sequence[Listener], scheduler: Any = None) -> None:
        """Takes each job only when there is room for it. Tune returns normally whatever became of them."""
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the listeners say what went wrong
        queue, cpus = _Queue(jobs, self._config), self.cluster.cpus
        collector = _Collector(queue, self.store, self.provenance, listeners)
        # Some trials always wait, or Tune would end an idle worker. A search picks better the later it has to pick.
        at_once = cpus + 1 if scheduler else 2 * cpus
        if self.cluster.request.wait_for_nodes:
            at_once = max(at_once, 4 if scheduler else _WAITING_FOR_AN_AUTOSCALER)
        with tempfile.TemporaryDirectory() as scratch:
            tune.run(
                tune.with_resources(TrialWorker, lambda config: {"cpu": 1, "gpu": config["gpus"]}),
                name=Path(scratch).name,
                storage_path=scratch,
                search_alg=queue,
                scheduler=scheduler,
                num_samples=-1,
                max_concurrent_trials=at_once,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
                callbacks=[collector, _NoLog()],
                stop=collector,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                raise_on_failed_trial=False,
                verbose=0,
            )
        if collector.error:
            raise collector.error

    def _config(self, job: Job) -> Json:
        """Tune copies and prints a config, so objects go into it as pickled references."""
        snapshot = self.store.snapshot(job.spec.id)
        dataset = self._share((job.corpus, job.trees), lambda: Dataset.load(job.corpus, job.vocabulary, job.trees))
        return {
            "id": job.spec.id,
            "spec": job.spec.model_dump_json(),
            "dataset": dataset,
            "vectors": job.vectors and self._share(job.vectors, lambda: WordVectors.load(Path(str(job.vectors)))),
            "plugins": self._share("plugins", lambda: plugins.LOADED),
            "snapshot": snapshot and self._share(object(), lambda: snapshot),
            "snapshot_seconds": self.snapshot_seconds,
            "keep_model": job.keep_model,
            "searching": job.searching,
            "gpus": self.cluster.gpus_for(job.spec.model),
        }

    def _share(self, key: Any, load: Callable[[], Any]) -> bytes:
        """Workers map it from their node's object store, without a copy."""
        if key not in self.shared:
            reference = ray.put(load())
            self.shared[key] = reference, ray.cloudpickle.dumps(reference)
        return self.shared[key][1]


class _Queue(Searcher):
    """Tune's own grid would not keep the order, and its own retries could not bring a snapshot from the driver."""

    def __init__(self, jobs: Iterator[Job], config_of: Callable[[Job], Json]) -> None:
        super().__init__()
        self.jobs, self.config_of = jobs, config_of
        self.running: dict[str, Job] = {}
        self.again: list[Job] = []

    def suggest(self, trial_id: str) -> Any:
        job = self.again.pop() if self.again else next(self.jobs, None)
        if job is None:
            return None if self.running else Searcher.FINISHED
        self.running[job.spec.id] = job
        return self.config_of(job)

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def save(self, path: str) -> None:
        pass

    def __getstate__(self) -> Json:
        # Tune pickles its parts into a snapshot that is never read.
        return {}


class _NoLog(JsonLoggerCallback):
    """Tune warns about every trial unless it has a JSON logger."""

    def log_trial_start(self, *_: Any, **__: Any) -> None:
        pass

    log_trial_result = log_trial_end = log_trial_start


class _Collector(tune.Callback, tune.Stopper):
    def __init__(self, queue: _Queue, store: TrialStore, provenance: Json, listeners: Sequence[Listener]) -> None:
        self.queue, self.store, self.provenance, self.listeners = queue, store, provenance, listeners
        self.deaths: Counter[str] = Counter()
        self.error: OSError | None = None

    __getstate__ = _Queue.__getstate__

    def __call__(self, trial_id: str, result: Json) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.error is not None

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        self._tell("started", self.queue.running[trial.config["id"]])

    def on_trial_result(self, iteration: int, trials: list[Any], trial: Any, result: Json, **_: Any) -> None:
        try:
            # Popped, or Tune would hold every trial's weights in memory.
            self._take(self.queue.running[trial.config["id"]], json.loads(result.pop("report")), result)
        except OSError as error:  # such as a full disk, which Tune would wrap in an error of its own
            self.error = error

    def _take(self, job: Job, report: Json, result: Json) -> None:
        files, snapshot = dict(result.pop("files", ())), result.pop("snapshot", None)
        if not result["done"]:
            if snapshot:
                self.store.keep_snapshot(job.spec.id, snapshot)
            return self._tell("progressed", job, report["curve"])
        if RECORD in files:
            self.store.add(job.spec.id, files, self.provenance)
        self.store.drop_snapshot(job.spec.id)
        del self.queue.running[job.spec.id]
        if "failure" in report:
            return self._tell("failed", job, report["failure"], report.get("traceback", ""))
        self._tell("finished" if report["whole"] else "stopped", job, report["curve"])

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        if (job := self.queue.running.pop(trial.config["id"], None)) is None:
            return
        self.deaths[job.spec.id] += 1
        if self.deaths[job.spec.id] < _TRIES:
            self.queue.again.append(job)
            return self._tell("lost", job)
        reason = f"its worker died {_TRIES} times; is memory short, or does the node lack a dependency?"
        self._tell("abandoned", job, reason, str(trial.get_error()))

    def _tell(self, event: str, job: Job, *details: Any) -> None:
        for listener in self.listeners:
            getattr(listener, event)(job, *details)
