"""BLEU and chrF, through sacrebleu. Each is a function of counts that are summed over the sentences."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .scores import Score


def signatures(tokeniser: str) -> dict[str, str]:
    """Return sacrebleu's record of how each metric is worked out. Scores are comparable only if theirs agree."""
    from sacrebleu.metrics import BLEU, CHRF

    # A signature counts the references, so it needs some.
    metrics = {"bleu": BLEU(tokenize=tokeniser, references=[["a"]]), "chrf": CHRF(references=[["a"]])}
    return {name: str(metric.get_signature()) for name, metric in metrics.items()}


def bleu(outputs: Sequence[str], references: Sequence[str], tokeniser: str) -> Score:
    from sacrebleu.metrics import BLEU

    # `force` stops a warning about text that is already cut into words.
    return _of_texts(BLEU(tokenize=tokeniser, force=True), outputs, references)


def chrf(outputs: Sequence[str], references: Sequence[str]) -> Score:
    from sacrebleu.metrics import CHRF

    return _of_texts(CHRF(), outputs, references)


def chrf_of_each(outputs: Sequence[str], references: Sequence[str]) -> np.ndarray:
    from sacrebleu.metrics import CHRF

    metric = CHRF()
    return np.array([metric.sentence_score(a, [b]).score / 100 for a, b in zip(outputs, references, strict=True)])


def _of_texts(metric: Any, outputs: Sequence[str], references: Sequence[str]) -> Score:
    # This private method and the one below are those that sacrebleu's own significance tests use.
    return score_of_counts(metric, np.array(metric._extract_corpus_statistics(list(outputs), [list(references)])))


def score_of_counts(metric: Any, counts: np.ndarray) -> Score:
    """Return the score as a fraction. A sentence's influence is what leaving it out would change."""

    @cache
    def score(totals: tuple[int, ...]) -> float:
        # Rounding can take a perfect BLEU just past 100.
        return min(1.0, metric._compute_score_from_stats(list(totals)).score / 100)

    without = np.array([score(tuple(totals)) for totals in (counts.sum(axis=0) - counts).tolist()])
    return Score(score(tuple(counts.sum(axis=0).tolist())), (len(counts) - 1) * (without.mean() - without))
