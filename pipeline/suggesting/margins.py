"""How near a saved model comes to giving each row another answer."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import numpy as np

from ..features.encoded import keys_of
from ..messages import SentlabError
from ..models.frozen_encoders import OnFrozenEncoders
from ..portable.classes import LabelsAnswerer, OneClassAnswerer
from ..portable.inputs import in_batches
from ..portable.pooling import log_odds
from ..progress import long_step
from ..saved_models.classifier import Classifier
from ..studies.preparing.datasets import encoded_in
from ..user_files.records import Record
from ..workspace import Workspace

_LEAST_PROBABILITY = 1e-300
_SAME_VECTORS = 1e-3


def has_margins(classifier: Classifier) -> bool:
    return isinstance(classifier.answerer, LabelsAnswerer)


def margins_of(classifier: Classifier, rows: Sequence[Record], cache: Workspace | None) -> np.ndarray:
    """Return the log-odds between each row's two likeliest classes, or of the label that is nearest its threshold."""
    found: list[np.ndarray] = []
    with with_cached_vectors(classifier, [row.text for row in rows], cache), long_step("asking the model") as report:
        for batch in in_batches(map(classifier.query_of, rows), lambda query: query.size):
            found.append(classifier.answerer.estimates(batch))
            report(sum(map(len, found)) / len(rows))
    probabilities = np.concatenate(found).astype(float)
    if not isinstance(classifier.answerer, OneClassAnswerer):
        thresholds = np.asarray(classifier.rule.get("thresholds", 0.5), float)
        return np.abs(log_odds(probabilities) - log_odds(thresholds)).min(axis=1)
    second, first = np.log(np.sort(probabilities, axis=1)[:, -2:].clip(min=_LEAST_PROBABILITY)).T
    return first - second


@contextmanager
def with_cached_vectors(classifier: Classifier, texts: Sequence[str], cache: Workspace | None) -> Iterator[None]:
    """Let a model take these texts' vectors from the cache, as in training, so that later rounds encode nothing."""
    with ExitStack() as stack:
        for model in (part.model for part in classifier.parts):
            if cache and isinstance(model, OnFrozenEncoders) and not (classifier.inputs or classifier.paired):
                stack.enter_context(_of_one_model(model, texts, cache))
        yield


@contextmanager
def _of_one_model(model: OnFrozenEncoders, texts: Sequence[str], cache: Workspace) -> Iterator[None]:
    task, encoded = model.task, {}
    read = [passage for text in texts for passage in model.encoded_of(model.settings, text)]
    for source in model.frozen_encoders(model.settings):
        # The model has its own copy of the encoder. The one that it was copied from may have gone, or changed.
        with suppress(SentlabError):
            cached, own = encoded_in(cache, read[:1], source), model.encoder(source).encode(read[:1])
            first = cached.vectors[cached.places(keys_of(read[:1]))[0]]
            if first.shape == own.shape and np.allclose(first, own, atol=_SAME_VECTORS):
                encoded[source] = encoded_in(cache, read, source)
    model.task = replace(task, encoded=encoded)
    try:
        yield
    finally:
        model.task = task
