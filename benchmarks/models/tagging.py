"""The BiLSTM-CRF on conll2000, on one thread, beside its plain twin on padded batches in random order."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.models.steps import new_fit
from benchmarks.race import ROUNDS, race
from benchmarks.twins.tagger import PlainTagger
from sentlab.pipeline.models.batching import batches
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.training.machine import one_core

_TAGGED_AT_ONCE = 64


def _warmed(step: Callable[[Examples], object], by_round: list[list[Examples]]) -> Callable[[int], object]:
    for batch in by_round[0][:3]:
        step(batch)
    return lambda index: list(map(step, by_round[index]))


def measure() -> Iterator[str]:
    yield f"Medians of {ROUNDS} alternating rounds: a fifth of an epoch, or the whole test split.\n"
    yield "| case | words a second | plain | ratio | peak MB, sentlab / plain |\n|---|--:|--:|--:|--:|"
    with one_core():
        fit = new_fit("conll2000", "lstm")
        model: Any = fit.model
        twin, test = PlainTagger(model), fit.sentences.take(fit.split.test)
        ours, plain = (
            list(model.batches(fit.train, 1)),
            list(batches(fit.train, model.settings.batch_size, 0, 1, False)),
        )
        padded = [test.take(slice(at, at + _TAGGED_AT_ONCE)) for at in range(0, len(test), _TAGGED_AT_ONCE)]
        cases = {
            "training": (
                fit.train.lengths.sum() / ROUNDS,
                partial(_warmed, model.step, [ours[index::ROUNDS] for index in range(ROUNDS)]),
                partial(_warmed, twin.step, [plain[index::ROUNDS] for index in range(ROUNDS)]),
            ),
            "tagging": (
                test.lengths.sum(),
                partial(_warmed, model.predict, [[test]] * ROUNDS),
                partial(_warmed, twin.predict, [padded] * ROUNDS),
            ),
        }
        for name, (words, *contestants) in cases.items():
            first, second = race(dict(zip(("ours", "plain"), contestants, strict=True))).values()
            rates = (
                f"{words / first.seconds:,.0f} | {words / second.seconds:,.0f} | {second.seconds / first.seconds:.1f}x"
            )
            yield f"| {name} | {rates} | {first.peak_megabytes:.0f} / {second.peak_megabytes:.0f} |"
