"""How fast a saved model answers."""

from collections.abc import Sequence
from time import perf_counter

from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.user_files.records import Record

_FIRST_BATCH, _SECONDS_TIMED = 32, 0.5


def texts_per_second(model: Classifier, sample: Sequence[Record]) -> float:
    model.answers_to(sample[-1:])  # the first answer also loads and compiles
    answered, started = 0, perf_counter()
    while answered < len(sample) and perf_counter() - started < _SECONDS_TIMED:
        answered += len(model.answers_to(sample[answered : 2 * answered + _FIRST_BATCH]))
    return answered / (perf_counter() - started)
