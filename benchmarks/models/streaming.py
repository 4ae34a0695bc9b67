"""The time and memory of one more word, for each causal model, on one thread.

The models have the sizes of ptb's, but a vocabulary of a few words, so that the softmax does not hide the encoder.
"""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.models.language import ENCODERS
from benchmarks.models.steps import new_fit
from sentlab.pipeline.training.machine import one_core
from sentlab.pipeline.vectors.written_words import END

_POSITIONS, _TIMED = (100, 1000, 10_000), 40


def measure() -> Iterator[str]:
    yield f"Milliseconds for a word, as the median of the {_TIMED} up to each position; and the kilobytes of state.\n"
    yield f"| model | {' | '.join(f'{position:,}' for position in _POSITIONS)} |\n|---|{'--:|' * len(_POSITIONS)}"
    for name in ("kn5", *ENCODERS):
        with one_core():
            fit = new_fit("synthetic-lm", name)
            fit.model.train_epoch(fit.train, 1)
            reader, text, seconds, cells = fit.model.stream(), fit.train.flat().tolist(), [], []
            reader.push(END, "")
            for position in range(1, _POSITIONS[-1] + 1):
                started = time.perf_counter()
                reader.push(text[position % len(text)], "")
                seconds.append(time.perf_counter() - started)
                if position in _POSITIONS:
                    cells.append(f"{1000 * median(seconds[-_TIMED:]):.2f} ms, {reader.held_bytes / 1000:,.1f} kB")
        yield f"| {name} | {' | '.join(cells)} |"
