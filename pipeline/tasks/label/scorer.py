from ...saved_models.scorers import OneClassScorer


class LabelScorer(OneClassScorer, task="label"):
    """Scores a saved model of one label."""
