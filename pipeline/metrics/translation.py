"""BLEU and chrF, through sacrebleu. Each is a function of counts that are summed over the sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sentlab.pipeline.metrics.scores import Score


def bleu(outputs: Sequence[str], references: Sequence[str], tokeniser: str) -> Score:
    from sacrebleu.metrics import BLEU

    # `force` stops a warning about text that is already cut into words.
    return _from_counts(BLEU(tokenize=tokeniser, force=True), outputs, references)


def chrf(outputs: Sequence[str], references: Sequence[str]) -> Score:
    from sacrebleu.metrics import CHRF

    return _from_counts(CHRF(), outputs, references)


def chrf_of_each(outputs: Sequence[str], references: Sequence[str]) -> np.ndarray:
    from sacrebleu.metrics import CHRF

    metric = CHRF()
    return np.array([metric.sentence_score(a, [b]).score / 100 for a, b in zip(outputs, references, strict=True)])


def _from_counts(metric: Any, outputs: Sequence[str], references: Sequence[str]) -> Score:
    """Return the score as a fraction. A sentence's influence is what leaving it out would change.

    The two private methods are those that sacrebleu's own significance tests use.
    """
    counts = np.array(metric._extract_corpus_statistics(list(outputs), [list(references)]))

    def score(totals: np.ndarray) -> float:
        # Rounding can take a perfect BLEU just past 100.
        return min(1.0, metric._compute_score_from_stats(totals.tolist()).score / 100)

    without = np.array([score(totals) for totals in counts.sum(axis=0) - counts])
    return Score(score(counts.sum(axis=0)), (len(counts) - 1) * (without.mean() - without))
