"""The test scores of finished trials."""

import numpy as np
import pyarrow as pa

from sentlab.pipeline.corpora.corpus import TEST
from sentlab.pipeline.metrics.scores import LABEL_METRICS, Score, node_accuracy
from sentlab.pipeline.training.outcome import Outcome, Predictions


def label_scores(test: Predictions) -> dict[str, Score]:
    return {name: metric(test.labels, test.predicted) for name, metric in LABEL_METRICS.items()}


def pooled_predictions(folds: list[Outcome]) -> Predictions:
    """Join the test predictions of one seed's folds, in the corpus's order."""
    parts = [outcome.predictions(TEST) for outcome in folds]
    rows, labels, probabilities = map(
        np.concatenate, zip(*((p.rows, p.labels, p.probabilities) for p in parts), strict=True)
    )
    order = np.argsort(rows)
    return Predictions(rows[order], labels[order], probabilities[order])


def scores_on_test(folds: list[Outcome]) -> dict[str, Score]:
    scores = label_scores(pooled_predictions(folds))
    if tables := [nodes for outcome in folds if (nodes := outcome.nodes()) is not None]:
        nodes = pa.concat_tables(tables)
        right = nodes["label"].to_numpy() == nodes["predicted"].to_numpy()
        scores["node_accuracy"] = node_accuracy(nodes["row"].to_numpy(), right)
    return scores
