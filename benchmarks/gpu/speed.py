"""A GPU's speed beside one core's: in single steps, and in whole trials that share it."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from math import ceil
from statistics import median

import torch

from benchmarks.gpu.agreement import some_rows
from benchmarks.gpu.trials import Trials
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import one_core
from sentlab.pipeline.training.trial import Options, trial_reports

_STEPS, _ROUNDS = 10, 3
_EPOCHS = 1


def steps_a_second(trials: Trials, name: str) -> tuple[float, float]:
    """Return the rates of one core and of the GPU: medians of alternating rounds, after one that warms up."""
    fit = Fit(*trials.of(name, epochs=1 + _ROUNDS))
    rows = some_rows(fit, _STEPS * fit.model.settings.batch_size)
    models = fit.model, trials.on_the_gpu(fit)
    rounds = [[_seconds(model, rows, epoch) for model in models] for epoch in range(1, 2 + _ROUNDS)]
    steps = ceil(len(rows) / fit.model.settings.batch_size)
    cpu, gpu = (steps / median(seconds) for seconds in zip(*rounds[1:], strict=True))
    return cpu, gpu


def _seconds(model: Model, rows: Examples, epoch: int) -> float:
    with one_core(type(model), model.task.device):
        started = time.perf_counter()
        model.train_epoch(rows, epoch)  # it returns the loss, and so waits for the GPU
        return time.perf_counter() - started


def table(trials: Trials, names: list[str], crowds: tuple[int, ...], end: float) -> Iterator[str]:
    """Time steps, and whole trials that each have a process which has trained before, as Ray's workers have."""
    sharing = " | ".join(f"{crowd} on the GPU" for crowd in crowds)
    yield f"| Model | Steps/s, one core | Steps/s, GPU | Trials an hour, one core | {sharing} | GPU MB a trial |"
    yield "|---|" + "--:|" * (len(crowds) + 4)
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in range(max(crowds))]
        for name in names:
            if time.monotonic() > end:
                yield f"| `{name}` | not timed, for lack of time |"
                continue
            steps = steps_a_second(trials, name)
            for warming in [worker.submit(_warm_up, trials, name) for worker in workers]:
                warming.result()
            _warm_up(on_a_core := replace(trials, device="cpu"), name)
            started = time.perf_counter()
            _run(on_a_core, name)
            rates, megabytes = [3600 / (time.perf_counter() - started)], 0.0
            for crowd in crowds:
                started = time.perf_counter()
                running = [worker.submit(_run, trials, name) for worker in workers[:crowd]]
                megabytes = max(trial.result() for trial in running)
                rates.append(3600 * crowd / (time.perf_counter() - started))
            yield f"| `{name}` | {' | '.join(f'{figure:,.0f}' for figure in (*steps, *rates, megabytes))} |"


def _warm_up(trials: Trials, name: str) -> None:
    fit = Fit(*trials.of(name), trials.device)
    _seconds(fit.model, some_rows(fit, 100), 1)
    fit.model.predict(some_rows(fit, 10))


def _run(trials: Trials, name: str) -> float:
    """Run a trial to its end, and return the most megabytes that its tensors took on the GPU."""
    if trials.device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    list(trial_reports(*trials.of(name, epochs=_EPOCHS), Options(trials.device)))
    return torch.cuda.max_memory_allocated() / 1e6 if trials.device == "cuda" else 0
