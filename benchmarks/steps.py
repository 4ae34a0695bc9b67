"""Training and prediction on one thread and real data, beside plain PyTorch."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.race import ROUNDS, Contestant, race
from benchmarks.twins.rntn import PlainRntn
from benchmarks.twins.textcnn import PlainTextCnn
from pipeline.corpora.corpus import Corpus
from pipeline.models.examples import Examples
from pipeline.randomness import stream
from pipeline.sweep.arms import Overrides
from pipeline.sweep.design import design_study
from pipeline.sweep.grid import load_grid
from pipeline.sweep.plan import plan_study
from pipeline.training.dataset import Dataset
from pipeline.training.fit import Fit
from pipeline.training.machine import one_core
from pipeline.vectors.matrix import WordVectors
from pipeline.vectors.vocabulary import Vocabulary
from pipeline.workspace import Workspace
from stages.tune import prepare

_CNN_STEPS_PER_ROUND = 30
# How many windows have a gradient changes as training starts, so timing begins after it has settled.
_CNN_WARM_UP_STEPS = 150
_PREDICTED_SENTENCES = 100_000
_PLAIN_PREDICTION_BATCH = 200


@dataclass(frozen=True)
class Case:
    """`plain` takes whether to compile. A round's seconds times `scale` are in `unit`."""

    unit: str
    scale: float
    ours: Contestant
    plain: Callable[[bool], Callable[[int], object]]
    floor_operations: float  # per round


def new_fit(corpus: str, model: str) -> Fit:
    workspace = Workspace.find()
    design = design_study(load_grid("sst2", workspace), Overrides(corpora=[corpus], models=[model], seeds=1))
    job = next(iter(plan_study(design, prepare(design, workspace), None).jobs.values()))
    dataset = Dataset(Corpus.load(job.corpus), Vocabulary.load(job.vocabulary))
    return Fit(job.spec, dataset, WordVectors.load(job.vectors) if job.vectors else None)


def cnn_training(corpus: str, name: str) -> Case:
    fit = new_fit(corpus, name)
    model: Any = fit.model
    batches = [batch for epoch in range(3) for batch in model.batches(fit.train, epoch)]
    model.dropout_stream = stream(0, "dropout")
    for batch in batches[:_CNN_WARM_UP_STEPS]:
        model.step(batch)
    timed = batches[_CNN_WARM_UP_STEPS:][: ROUNDS * _CNN_STEPS_PER_ROUND]

    def plain(compiled: bool) -> Callable[[int], object]:
        twin = PlainTextCnn(model)
        if compiled:
            twin.compile(dynamic=True)
            twin.optimiser.step = torch.compile(twin.optimiser.step)  # type: ignore[method-assign]
        return _warmed(lambda batch: twin.step(batch, model.dropout(batch)), timed)

    distinct = np.mean([len(np.unique(batch.flat())) for batch in timed])
    floor = 2 * distinct * model.network.filters.numel() * _CNN_STEPS_PER_ROUND
    return Case("ms/step", 1000 / _CNN_STEPS_PER_ROUND, lambda: _warmed(model.step, timed), plain, floor)


def rntn_epoch() -> Case:
    fit = new_fit("sst1", "rntn")
    model: Any = fit.model
    batches = list(model.batches(fit.train, 1))

    def plain(compiled: bool) -> Callable[[int], object]:
        twin = PlainRntn(model)
        if compiled:
            twin.compose = torch.compile(twin.compose)  # type: ignore[method-assign]
        return _warmed(twin.step, batches)

    # Forward, and backward to the children and to the weights: each distinct product of two inputs, and each input.
    dim = model.settings.dim
    per_node = 3 * 2 * dim * (dim * (2 * dim + 1) + 2 * dim)
    return Case(
        "s/epoch",
        ROUNDS,
        lambda: _warmed(model.step, batches),
        plain,
        per_node * (fit.train.lengths - 1).sum() / ROUNDS,
    )


def cnn_prediction(corpus: str) -> Case:
    fit = new_fit(corpus, "cnn-non-static")
    model: Any = fit.model
    rows = stream(0, "rows").integers(len(fit.sentences), size=_PREDICTED_SENTENCES)
    parts = [fit.sentences.take(part) for part in np.array_split(rows, ROUNDS)]
    warm_up = parts[0].take(slice(_PLAIN_PREDICTION_BATCH))

    def ours() -> Callable[[int], object]:
        model.predict(warm_up)
        return lambda index: model.predict(parts[index])

    def plain(compiled: bool) -> Callable[[int], object]:
        twin = PlainTextCnn(model)
        if compiled:
            twin.compile(dynamic=True)
        twin.predict(warm_up)
        starts = range(0, len(parts[0]), _PLAIN_PREDICTION_BATCH)
        return lambda index: [twin.predict(parts[index].take(slice(at, at + _PLAIN_PREDICTION_BATCH))) for at in starts]

    floor = 2 * len(np.unique(parts[0].flat())) * model.network.filters.numel()
    return Case("s/100,000", ROUNDS, ours, plain, floor)


def _warmed(step: Callable[[Examples], object], batches: list[Examples]) -> Callable[[int], object]:
    for batch in batches[:3]:
        step(batch)
    return lambda index: [step(batch) for batch in batches[index::ROUNDS]]


CASES: dict[str, Callable[[], Case]] = {
    **{
        f"{name} {corpus}": partial(cnn_training, corpus, name)
        for corpus in ("sst2",)
        for name in ("cnn-non-static", "cnn-rand", "cnn-multichannel", "cnn-static")
    },
    "rntn sst1": rntn_epoch,
    "cnn prediction": partial(cnn_prediction, "sst2"),
}


def matrix_rate() -> float:
    """Operations a second in the best of some large float32 products, by numpy or torch."""
    square = stream(0, "matrix").random((1200, 1200), np.float32)
    seconds = []
    for matrix in (square, torch.from_numpy(square)) * 8:
        started = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - started)
    return 2 * len(square) ** 3 / min(seconds)


def measure(only: str, with_compile: bool) -> Iterator[str]:
    with one_core():
        rate = matrix_rate()
        yield f"Matrix rate: {rate / 1e9:.0f} GFLOP/s. Medians of {ROUNDS} alternating rounds.\n"
        yield "| case | unit | sentlab | plain | ratio | compiled | ratio | share of floor | peak MB, sentlab / plain |"
        yield "|---|---|--:|--:|--:|--:|--:|--:|--:|"
        for name in (name for name in CASES if only in name):
            case = CASES[name]()
            contestants: dict[str, Contestant] = {"ours": case.ours, "plain": partial(case.plain, False)}
            timings = race(contestants | ({"compiled": partial(case.plain, True)} if with_compile else {}))
            ours = timings.pop("ours")
            rivals = [f"{t.seconds * case.scale:.1f} | {t.seconds / ours.seconds:.1f}x" for t in timings.values()]
            cells = [name, case.unit, f"{ours.seconds * case.scale:.2f}", *[*rivals, "- | -"][:2]]
            cells.append(f"{case.floor_operations / rate / ours.seconds:.0%}")
            cells.append(f"{ours.peak_megabytes:.0f} / {timings['plain'].peak_megabytes:.0f}")
            yield f"| {' | '.join(cells)} |"
