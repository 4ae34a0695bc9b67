"""The test scores of finished trials."""

import pyarrow as pa

from sentlab.pipeline.corpora.corpus import TEST
from sentlab.pipeline.metrics.scores import Score, node_accuracy
from sentlab.pipeline.training.outcome import Outcome, Predictions


def pooled_predictions(folds: list[Outcome]) -> Predictions:
    """Join the test predictions of one seed's folds, in the corpus's order."""
    return Predictions.joined([outcome.predictions(TEST) for outcome in folds]).in_order()


def scores_on_test(folds: list[Outcome]) -> dict[str, Score]:
    return folds[0].form.scores(pooled_predictions(folds)) | node_scores(folds)


def node_scores(folds: list[Outcome]) -> dict[str, Score]:
    """Return the accuracy on the test trees' phrases, if the corpus is a treebank."""
    if not (tables := [nodes for outcome in folds if (nodes := outcome.nodes()) is not None]):
        return {}
    nodes = pa.concat_tables(tables)
    right = nodes["label"].to_numpy() == nodes["predicted"].to_numpy()
    return {"node_accuracy": node_accuracy(nodes["row"].to_numpy(), right)}
