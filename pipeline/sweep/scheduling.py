"""Run jobs through Ray Tune, and tell listeners in the driver how each one goes."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.logger import JsonLoggerCallback
from ray.tune.search import Searcher

from pipeline.corpora.corpus import Corpus
from pipeline.models import plugins
from pipeline.models.registry import entry_for
from pipeline.storage import Json
from pipeline.sweep.listener import Listener
from pipeline.sweep.plan import Job
from pipeline.sweep.store import TrialStore
from pipeline.sweep.worker import TrialWorker
from pipeline.training.dataset import Dataset
from pipeline.vectors.matrix import WordVectors
from pipeline.vectors.vocabulary import Vocabulary

_RETRIES_AFTER_A_WORKER_DIES = 2


def run_jobs(
    jobs: list[Job], store: TrialStore, provenance: Json, listeners: Sequence[Listener], gpu_share: float
) -> None:
    """Tune returns normally whatever became of the trials, so the caller must count them in the store."""
    resources = ray.cluster_resources()
    gpus = gpu_share if resources.get("GPU") else 0
    # Neural models take longest; starting them first keeps every core busy until the end.
    jobs = sorted(jobs, key=lambda job: not entry_for(job.spec.model).model.uses_gpu)
    worker = tune.with_resources(
        tune.with_parameters(TrialWorker, data=_share_data(jobs), plugins=plugins.LOADED),
        lambda config: {"cpu": 1, "gpu": config["gpus"]},
    )
    with tempfile.TemporaryDirectory() as scratch:
        tune.Tuner(
            worker,
            tune_config=tune.TuneConfig(
                search_alg=_InOrder([_config(job, gpus) for job in jobs]),
                num_samples=len(jobs),
                # Some trials always wait, or Tune would end an idle worker and then start a new one.
                max_concurrent_trials=2 * int(resources["CPU"]),
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=Path(scratch).name,
                storage_path=scratch,
                verbose=0,
                callbacks=[_Collector({job.spec.id: job for job in jobs}, store, provenance, listeners), _NoLog()],
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                failure_config=tune.FailureConfig(max_failures=_RETRIES_AFTER_A_WORKER_DIES),
            ),
        ).fit()


def _config(job: Job, gpus: float) -> Json:
    return {
        "id": job.spec.id,
        "spec": job.spec.model_dump_json(),
        "corpus": str(job.corpus),
        "vectors": job.vectors and str(job.vectors),
        "keep_model": job.keep_model,
        "gpus": gpus if entry_for(job.spec.model).model.uses_gpu else 0,
    }


def _share_data(jobs: list[Job]) -> dict[str, Any]:
    """Workers map these from their node's object store, without a copy."""
    shared = {str(path): ray.put(WordVectors.load(path)) for path in {job.vectors for job in jobs} if path}
    for corpus, vocabulary in {(job.corpus, job.vocabulary) for job in jobs}:
        shared[str(corpus)] = ray.put(Dataset(Corpus.load(corpus), Vocabulary.load(vocabulary)))
    return shared


class _InOrder(Searcher):
    """Tune's own grid search would not keep the order, and would build every trial at the start."""

    def __init__(self, configs: list[Json]) -> None:
        super().__init__()
        self.waiting = configs[::-1]

    def suggest(self, trial_id: str) -> Any:
        return self.waiting.pop() if self.waiting else Searcher.FINISHED

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def save(self, path: str) -> None:
        pass


class _NoLog(JsonLoggerCallback):
    """Tune warns about every trial unless it has a JSON logger."""

    def log_trial_start(self, *_: Any, **__: Any) -> None:
        pass

    log_trial_result = log_trial_end = log_trial_start


class _Collector(tune.Callback):
    def __init__(
        self, jobs: dict[str, Job], store: TrialStore, provenance: Json, listeners: Sequence[Listener]
    ) -> None:
        self.jobs, self.store, self.provenance, self.listeners = jobs, store, provenance, listeners

    def __getstate__(self) -> Json:
        # Tune pickles its callbacks into a snapshot that is never read.
        return {}

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        for listener in self.listeners:
            listener.started(self.jobs[trial.config["id"]])

    def on_trial_result(self, iteration: int, trials: list[Any], trial: Any, result: Json, **_: Any) -> None:
        job = self.jobs[trial.config["id"]]
        if "failure" in result:
            self._fail(job, result["failure"], result.get("traceback", ""))
        elif "files" in result:
            # Popped, or Tune would hold every trial's weights in memory.
            self.store.add(job.spec.id, dict(result.pop("files")), self.provenance)
            for listener in self.listeners:
                listener.finished(job)
        else:
            for listener in self.listeners:
                listener.progressed(job, result["epochs"])

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **_: Any) -> None:
        tries = 1 + _RETRIES_AFTER_A_WORKER_DIES
        self._fail(
            self.jobs[trial.config["id"]], f"its worker died {tries} times; is memory short?", str(trial.get_error())
        )

    def _fail(self, job: Job, reason: str, details: str) -> None:
        for listener in self.listeners:
            listener.failed(job, reason, details)
