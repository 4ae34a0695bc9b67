"""Run jobs through Ray Tune, and tell listeners in the driver how each one goes."""

import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import Searcher

from ..messages import IN_PYTHON
from ..models import plugins
from ..storage import Json
from ..studies.listener import Listener
from ..studies.plan import Job
from ..vectors.vocabulary import WordVectors
from .cluster import Cluster
from .request import LOCAL
from .runner import Runner, tell
from .worker import TrialWorker

log = logging.getLogger(__name__)

_TRIES = 3
# An autoscaler adds nodes for as many trials as are waiting.
_WAITING_FOR_AN_AUTOSCALER = 128


@dataclass
class RayRunner(Runner):
    cluster: Cluster
    shared: dict[str, Any] = field(default_factory=dict)

    def run(self, jobs: Iterator[Job], listeners: Sequence[Listener], scheduler: Any = None) -> None:
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the listeners say what went wrong
        queue = _Queue(jobs, self._config)
        collector = _Collector(queue, self, listeners)
        with tempfile.TemporaryDirectory() as scratch:
            tune.run(
                tune.with_resources(TrialWorker, _resources),
                name=Path(scratch).name,
                storage_path=scratch,
                search_alg=queue,
                scheduler=scheduler,
                num_samples=-1,
                max_concurrent_trials=self._at_once(searching=scheduler is not None),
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

    def _at_once(self, searching: bool) -> int:
        """Return how many trials Tune may hold, running or waiting."""
        request, cpus = self.cluster.request, self.cluster.cpus
        # Some trials always wait, or Tune would end an idle worker. A search picks better the later it has to pick.
        at_once = cpus + 1 if searching else 2 * cpus
        if request.wait_for_nodes:
            at_once = max(at_once, 4 if searching else _WAITING_FOR_AN_AUTOSCALER)
        # A local Ray is capped by the CPUs that it is started with.
        if request.most_workers and request.address != LOCAL:
            return min(at_once, request.most_workers)
        return at_once

    def _config(self, job: Job) -> Json:
        """Return what a worker needs for a job. Tune copies and prints it, so large things go in as references."""
        options = self.options_for(job)
        dataset = self._share(self.datasets.key(job), lambda: self.datasets.of(job))
        return {
            "id": job.spec.id,
            "spec": job.spec.model_dump_json(),
            "dataset": dataset,
            "in_python": IN_PYTHON.get(),
            "folder": str(Path.cwd()),
            "vectors": job.vectors and self._share(job.vectors, lambda: WordVectors.load(Path(str(job.vectors)))),
            "plugins": self._share("plugins", lambda: plugins.IN_USE),
            "options": ray.cloudpickle.dumps(replace(options, snapshot=None)),
            "snapshot": options.snapshot and self._share(object(), lambda: options.snapshot),
            "megabytes": self.cluster.megabytes_for(job),
            "gpus": job.gpu_share or self.cluster.gpus_for(job.spec.model),
        }

    def _share(self, key: Any, load: Callable[[], Any]) -> bytes:
        """Put a value in Ray's object store once, so that workers share it."""
        if key not in self.shared:
            reference = ray.put(load())
            self.shared[key] = reference, ray.cloudpickle.dumps(reference)
        return self.shared[key][1]


def _resources(config: Json) -> Json:
    return {"cpu": 1, "gpu": config["gpus"], "memory": config["megabytes"] * 10**6}


class _Queue(Searcher):
    """Hands Tune the jobs. Its own grid would not keep their order, nor its retries bring a snapshot along."""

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
    """A JSON logger that writes nothing. Without one, Tune warns about every trial."""

    def log_trial_start(self, *_: Any, **__: Any) -> None:
        pass

    log_trial_result = log_trial_end = log_trial_start


class _Collector(tune.Callback, tune.Stopper):
    """Passes what Tune hears from the workers on to the runner, and puts a dead worker's job back in the queue."""

    def __init__(self, queue: _Queue, runner: Runner, listeners: Sequence[Listener]) -> None:
        self.queue, self.runner, self.listeners = queue, runner, listeners
        self.deaths: Counter[str] = Counter()
        self.error: OSError | None = None

    __getstate__ = _Queue.__getstate__

    def __call__(self, trial_id: str, result: Json) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.error is not None

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        tell(self.listeners, "started", self.queue.running[trial.config["id"]])

    def on_trial_result(self, iteration: int, trials: list[Any], trial: Any, result: Json, **_: Any) -> None:
        job, ended = self.queue.running[trial.config["id"]], result["done"]
        report, share = result.pop("report"), trial.config["gpus"]  # popped, or Tune would hold every trial's weights
        try:
            if 0 < share < 1 and (report.failure or "").startswith("OutOfMemoryError"):
                # A share limits no memory, but a larger one leaves room for fewer other trials.
                self.queue.again.append(job := replace(job, gpu_share=min(1, 2 * share)))
                log.warning("%s ran out of GPU memory, and is tried again with %g of a GPU", job.title, job.gpu_share)
            else:
                self.runner.take(job, report, ended, self.listeners)
        except OSError as error:  # such as a full disk, which Tune would wrap in an error of its own
            self.error = error
        if ended:
            del self.queue.running[job.spec.id]

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        if (job := self.queue.running.pop(trial.config["id"], None)) is None:
            return
        self.deaths[job.spec.id] += 1
        if self.deaths[job.spec.id] < _TRIES:
            self.queue.again.append(job)
            return tell(self.listeners, "lost", job)
        reason = f"its worker died {_TRIES} times; is memory short, or does the node lack a dependency?"
        tell(self.listeners, "abandoned", job, reason, str(trial.get_error()))
