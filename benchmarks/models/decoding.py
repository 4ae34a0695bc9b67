"""Beam search with cached state, on one thread, beside the same search that computes everything again for each word."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.models.steps import new_fit
from benchmarks.twins.decoding import Recomputing
from sentlab.pipeline.training.machine import one_core

_TRAINED_ROWS = 6000
# With no cache, the long outputs of scan take minutes.
_DECODED_ROWS = {"multi30k": 1014, "scan": 100}


def measure() -> Iterator[str]:
    yield f"Dev rows, with a beam of 4, after an epoch on {_TRAINED_ROWS:,} rows.\n"
    yield "| corpus | model | words an output | texts a second | with no cache | ratio | same outputs |"
    yield "|---|---|--:|--:|--:|--:|--:|"
    for corpus, rows in _DECODED_ROWS.items():
        for name in ("lstm", "convs2s", "transformer"):
            with one_core():
                fit = new_fit(corpus, name, "epochs=1", "batch_size=32")
                model: Any = fit.model
                model.train_epoch(fit.train.take(slice(_TRAINED_ROWS)), 1)
                asked, seconds, outputs = fit.sentences.take(fit.split.dev[:rows]), [], []
                for network in [cached_network := model.network, Recomputing(cached_network)]:
                    model.network = network
                    model.predict(asked.take(slice(4)))
                    started = time.perf_counter()
                    outputs.append(model.predict(asked))
                    seconds.append(time.perf_counter() - started)
            words, (cached, plain) = sum(len(text.split()) for text in outputs[0]) / len(asked), seconds
            speeds = f"{len(asked) / cached:.0f} | {len(asked) / plain:.0f} | {plain / cached:.1f}x"
            yield f"| {corpus} | {name} | {words:.0f} | {speeds} | {(outputs[0] == outputs[1]).mean():.1%} |"
