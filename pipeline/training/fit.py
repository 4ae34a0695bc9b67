"""Train one trial: a pure function of its spec and its data."""

import math
import time
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pipeline.corpora.corpus import DEV, TEST, UNLABELLED
from pipeline.corpora.splits import split_rows
from pipeline.errors import SentlabError
from pipeline.models.base import Model, Task
from pipeline.models.examples import Examples
from pipeline.models.registry import entry_for
from pipeline.storage import Json
from pipeline.training.dataset import Dataset
from pipeline.training.spec import TrialSpec
from pipeline.vectors.matrix import WordVectors


class Fit:
    """Run through `epochs()`; the model then holds the weights of its best epoch on dev."""

    def __init__(self, spec: TrialSpec, dataset: Dataset, vectors: WordVectors | None, device: str = "cpu") -> None:
        self.spec, self.dataset = spec, dataset
        kind, info = entry_for(spec.model).model, dataset.corpus.info
        task = Task(dataset.words(kind.reads), len(info.classes), spec.seed, vectors, info.class_of_node_label, device)
        self.model: Model = kind(kind.Settings(**spec.settings), task)
        self.split = split_rows(dataset.corpus, spec.seed, spec.fold)
        self.train = dataset.training_examples(kind.reads, self.model.settings.unit, self.split.train)
        if longest := self.model.settings.longest:
            self.train = self.train.take(np.flatnonzero(self.train.lengths <= longest))
            if len(np.unique(self.train.labels)) < 2:
                raise SentlabError(f"`longest: {longest}` leaves fewer than two classes to train on; raise it")
        self.sentences = dataset.sentences(kind.reads)
        self.curve: list[Json] = []
        self.best_epoch = 0

    def epochs(self) -> Iterator[Json]:
        """Yield a record per epoch, for the caller to log."""
        settings, dev = self.model.settings, self.sentences.take(self.split.dev)
        best_accuracy, best_weights = -1.0, {}
        for epoch in range(1, getattr(settings, "epochs", 1) + 1):
            started = time.perf_counter()
            loss = self.model.train_epoch(self.train, epoch)
            probabilities, weights = self.model.predict(dev), self.model.weights()
            # The weights too: a max or a ReLU can hide a NaN, and leave a model that only looks weak.
            if not math.isfinite(loss or 0) or any(
                np.isnan(array).any() for array in (probabilities, *weights.values())
            ):
                raise SentlabError(f"training diverged in epoch {epoch} (loss {loss}); lower the learning rate")
            accuracy = float(np.mean(probabilities.argmax(axis=1) == dev.labels))
            if accuracy > best_accuracy:
                best_accuracy, best_weights, self.best_epoch = accuracy, weights, epoch
            seconds = time.perf_counter() - started
            self.curve.append({"epoch": epoch, "train_loss": loss, "dev_accuracy": accuracy, "seconds": seconds})
            yield self.curve[-1]
            if epoch - self.best_epoch >= getattr(settings, "patience", 1):
                break
        self.model.load_weights(best_weights)

    def predictions(self) -> pa.Table:
        """Class probabilities of each dev and test sentence. `row` is its place in the corpus."""
        rows = np.concatenate([self.split.dev, self.split.test])
        parts = [self.model.predict(self.sentences.take(part)) for part in (self.split.dev, self.split.test)]
        probabilities = np.concatenate(parts).astype(np.float32)
        return pa.table(
            {
                "split": pa.array([DEV] * len(self.split.dev) + [TEST] * len(self.split.test)).dictionary_encode(),
                "row": rows.astype(np.int32),
                "label": self.sentences.labels[rows].astype(np.int32),
                "probabilities": pa.FixedSizeListArray.from_arrays(probabilities.ravel(), probabilities.shape[1]),
            }
        )

    def node_predictions(self) -> pa.Table:
        """The predicted class of each test node that has one. A sentence model reads the words under the node."""
        rows, nodes = self.dataset.nodes(self.split.test, self.model.reads)
        scored = np.flatnonzero(nodes.labels != UNLABELLED)
        if hasattr(self.model, "predict_nodes"):
            probabilities = self.model.predict_nodes(self.sentences.take(self.split.test))[scored]
        else:
            distinct, copy_of = _distinct(nodes.take(scored))
            probabilities = self.model.predict(distinct)[copy_of]
        return pa.table(
            {
                "row": rows[scored].astype(np.int32),
                "length": nodes.lengths[scored].astype(np.int32),
                "label": nodes.labels[scored].astype(np.int8),
                "predicted": probabilities.argmax(axis=1).astype(np.int8),
            }
        )


def _distinct(examples: Examples) -> tuple[Examples, np.ndarray]:
    first_of: dict[object, int] = {}
    spans = zip(examples.starts.tolist(), examples.ends.tolist(), strict=True)
    keys = (examples.words[start:end].tobytes() for start, end in spans) if examples.texts is None else examples.texts
    firsts = [first_of.setdefault(key, row) for row, key in enumerate(keys)]
    rows, copy_of = np.unique(firsts, return_inverse=True)
    return examples.take(rows), copy_of
