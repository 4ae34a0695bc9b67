"""Which language models `fit` tries, and what it finds out about the one that it saves."""

from typing import Any

import numpy as np

from ...corpora.corpus import TRAIN
from ...fitting.assessing import Review
from ...fitting.plans.generation import GenerationPlanner, GenerationReviewer
from ...storage import Json

_EPOCHS = 5  # beyond these it only learns its training rows by heart


class LanguageReviewer(GenerationReviewer):
    simple_models = ("unigram", "kn5")

    def baseline(self) -> float | None:
        return self.simple_scores().get("unigram")

    def facts(self) -> Json:
        model: Any = self.expected.model
        samples = [model.generate(seed=seed) for seed in range(3)]
        return super().facts() | {"unknown_share": model.unknown_share(self.tested_texts()), "samples": samples}

    def review(self) -> Review:
        """List the test lines, the least expected first. A line's confidence is 1 over its perplexity."""
        found = self.expected.own_answers
        assert found
        confidences = np.exp([tokens.mean() for tokens in found.predicted])
        order, blanks = np.argsort(confidences, kind="stable"), [""] * len(found.rows)
        return Review(self.mistakes(found.rows[order], blanks, blanks, confidences[order]), [], 0, [])


class LanguagePlanner(GenerationPlanner, task="lm"):
    reviewer = LanguageReviewer
    commands = ("generate", "predict", "serve")
    simple_models, networks = LanguageReviewer.simple_models, ("lstm", "transformer")

    def tokens_per_epoch(self) -> int:
        return int(self.corpus.targets[self.corpus.rows(TRAIN)].sum())

    def wanted_epochs(self, tokens: int) -> int:
        return _EPOCHS
