"""The test scores of finished trials."""

import pyarrow as pa

from ..corpora.corpus import TEST
from ..metrics.scores import Score, node_accuracy
from .outcome import Outcome, Predictions


def pooled_predictions(folds: list[Outcome]) -> Predictions:
    """Join the test predictions of one seed's folds, in the corpus's order."""
    return Predictions.joined([outcome.predictions(TEST) for outcome in folds]).in_order()


def scores_on_test(trial: Outcome) -> dict[str, Score]:
    """Score one trial on the test rows that its study counts. A fold may have none of those."""
    found = trial.predictions(TEST, only_counted=True)
    return trial.form.scores(found) | node_scores([trial]) if len(found.rows) else {}


def node_scores(folds: list[Outcome]) -> dict[str, Score]:
    """Return the accuracy on the test trees' phrases, if the corpus is a treebank."""
    if not (tables := [nodes for outcome in folds if (nodes := outcome.nodes()) is not None]):
        return {}
    nodes = pa.concat_tables(tables)
    right = nodes["label"].to_numpy() == nodes["predicted"].to_numpy()
    return {"node_accuracy": node_accuracy(nodes["row"].to_numpy(), right)}
