"""Training and prediction on one thread and real data, beside plain PyTorch."""

import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch

from benchmarks.jobs import data_of, jobs_for
from benchmarks.race import ROUNDS, Contestant, race
from benchmarks.twins.mv_rnn import PlainMvRnn
from benchmarks.twins.recursion import PlainRecursion
from benchmarks.twins.rntn import PlainRntn
from benchmarks.twins.textcnn import PlainTextCnn
from benchmarks.twins.tree_lstm import PlainTreeLstm
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.kernels.products import multiply_transposed
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import one_core

_CNN_STEPS_PER_ROUND = 30
_PREDICTED_SENTENCES = 100_000
_PLAIN_PREDICTION_BATCH = 200


@dataclass(frozen=True)
class Case:
    """One piece of work to time, both in sentlab (`ours`) and in plain PyTorch (`plain`).

    `plain` takes whether to compile. A round's seconds times `scale` are in `unit`.
    """

    unit: str
    scale: float
    ours: Contestant
    plain: Callable[[bool], Callable[[int], object]]
    floor_operations: float  # per round
    our_repeats: int = 1  # how many of the baseline's rounds one of ours holds


def new_fit(corpus: str, model: str, *assignments: str) -> Fit:
    job = jobs_for(Overrides(corpora=[corpus], models=[model], seeds=1, assignments=assignments))[0]
    return Fit(job.spec, *data_of(job))


def cnn_training(corpus: str, name: str) -> Case:
    fit = new_fit(corpus, name)
    model: Any = fit.model
    model.dropout_stream = stream(0, "dropout")
    timed = list(model.batches(fit.train, 2))[: ROUNDS * _CNN_STEPS_PER_ROUND]

    def ours() -> Callable[[int], object]:
        # The second epoch is timed: the first is not typical, and touches its memory for the first time.
        model.train_epoch(fit.train, 1)
        # Every round has all the batches: a fifth of them would be over before the caches are warm.
        return lambda index: list(map(model.step, timed))

    def plain(compiled: bool) -> Callable[[int], object]:
        twin = PlainTextCnn(model)
        if compiled:
            twin.optimiser.step = torch.compile(twin.optimiser.step)  # type: ignore[method-assign]
            for batch in _compile(twin, timed):
                twin.step(batch, model.dropout(batch))
        return _warmed(lambda batch: twin.step(batch, model.dropout(batch)), timed)

    distinct = np.mean([len(np.unique(batch.flat())) for batch in timed])
    floor = 2 * distinct * model.network.filters.numel() * _CNN_STEPS_PER_ROUND
    return Case("ms/step", 1000 / _CNN_STEPS_PER_ROUND, ours, plain, floor, ROUNDS)


def tree_epoch(
    name: str, twin_class: Callable[[Any], PlainRecursion], per_word: Callable[[Any], tuple[int, int]]
) -> Case:
    """Build the case that times a tree model's epoch on SST-1.

    `per_word` gives the multiplications that a leaf and an inner node need going up; going down takes twice that.
    """
    fit = new_fit("sst1", name)
    model: Any = fit.model
    # The baselines of the larger models take minutes for an epoch, so a fifth of one is timed.
    share = 1 if name == "rntn" else 5
    batches = list(model.batches(fit.train, 1))[::share]

    def plain(compiled: bool) -> Callable[[int], object]:
        twin = twin_class(model)
        if compiled:
            twin.compose = torch.compile(twin.compose)  # type: ignore[method-assign]
        return _warmed(twin.step, batches)

    leaf, inner = per_word(model.settings)
    floor = 2 * 3 * (leaf * fit.train.lengths.sum() + inner * (fit.train.lengths - 1).sum())
    return Case("s/epoch", ROUNDS * share, lambda: _warmed(model.step, batches), plain, floor / ROUNDS / share)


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
        starts = range(0, len(parts[0]), _PLAIN_PREDICTION_BATCH)
        batches = [[part.take(slice(at, at + _PLAIN_PREDICTION_BATCH)) for at in starts] for part in parts]
        for batch in _compile(twin, list(chain(*batches))) if compiled else [warm_up]:
            twin.predict(batch)
        return lambda index: list(map(twin.predict, batches[index]))

    floor = 2 * len(np.unique(parts[0].flat())) * model.network.filters.numel()
    return Case("s/100,000", ROUNDS, ours, plain, floor)


def _compile(twin: PlainTextCnn, batches: list[Examples]) -> list[Examples]:
    """Compile the twin, and return a batch of each shape to warm it up with.

    torch.compile makes a convolution for each shape, so batches are padded to make the shapes few.
    """
    twin.pad_to_multiple_of = 8
    twin.compile(dynamic=False)
    torch._dynamo.config.recompile_limit = 64
    return list({twin.padded(batch).shape: batch for batch in batches}.values())


def _warmed(step: Callable[[Examples], object], batches: list[Examples]) -> Callable[[int], object]:
    for batch in batches[:3]:
        step(batch)
    return lambda index: [step(batch) for batch in batches[index::ROUNDS]]


CASES: dict[str, Callable[[], Case]] = {
    **{
        f"{name} {corpus}": partial(cnn_training, corpus, name)
        for corpus in ("mr", "sst2")
        for name in ("cnn-non-static", "cnn-rand", "cnn-multichannel", "cnn-static")
    },
    # The RNTN needs each distinct product of two inputs only once.
    "rntn sst1": partial(tree_epoch, "rntn", PlainRntn, lambda s: (0, s.dim**2 * (2 * s.dim + 3))),
    "mv-rnn sst1": partial(tree_epoch, "mv-rnn", PlainMvRnn, lambda s: (0, s.dim**2 * (2 * s.dim + 4))),
    "tree-lstm sst1": partial(tree_epoch, "tree-lstm", PlainTreeLstm, lambda s: (900 * s.hidden, 10 * s.hidden**2)),
    "cnn prediction": partial(cnn_prediction, "sst2"),
}


def matrix_rate() -> float:
    """Return the operations a second of the fastest float32 product that numpy, torch or sentlab manages."""
    rates = []
    for size in (320, 1200):
        square = stream(0, "matrix").random((size, size), np.float32)
        out, tensor = np.empty_like(square), torch.from_numpy(square)
        products = (
            partial(np.matmul, square, square, out),
            partial(torch.matmul, tensor, tensor),
            partial(multiply_transposed, square, square, out),
        )
        rates += [2 * size**3 / min(timeit.repeat(product, number=1, repeat=10)) for product in products]
    return max(rates)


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
            ours = replace(ours, seconds=ours.seconds / case.our_repeats)
            rivals = [f"{t.seconds * case.scale:.1f} | {t.seconds / ours.seconds:.1f}x" for t in timings.values()]
            if not with_compile:
                rivals.append("- | -")
            cells = [name, case.unit, f"{ours.seconds * case.scale:.2f}", *rivals]
            cells.append(f"{case.floor_operations / rate / ours.seconds:.0%}")
            cells.append(f"{ours.peak_megabytes:.0f} / {timings['plain'].peak_megabytes:.0f}")
            yield f"| {' | '.join(cells)} |"
