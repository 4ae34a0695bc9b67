"""Scores, each with the part that every test sentence plays in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit


@dataclass(frozen=True)
class Score:
    """A score on the test set, with each sentence's influence on it.

    To first order, the score on a resampled test set is `value` plus the mean `influence` of its sentences.
    """

    value: float
    influence: np.ndarray

    @staticmethod
    def mean_of(scores: Sequence["Score"]) -> "Score":
        """Return the mean of scores on the same rows, or on the same groups."""
        return Score(float(np.mean([s.value for s in scores])), np.mean([s.influence for s in scores], axis=0))

    def by_group(self, groups: np.ndarray | None) -> "Score":
        """Return this score with an influence for each group, since the rows of one group are not independent."""
        if groups is None:
            return self
        totals = np.bincount(np.unique(groups, return_inverse=True)[1], self.influence)
        # As in a sample variance, since there may be few groups.
        return Score(self.value, totals * len(totals) / len(groups) * np.sqrt(len(totals) / max(1, len(totals) - 1)))


def accuracy(labels: np.ndarray, predicted: np.ndarray) -> Score:
    right = labels == predicted
    return Score(float(right.mean()), right - right.mean())


def macro_f1(labels: np.ndarray, predicted: np.ndarray) -> Score:
    """Return the mean F1 over the classes that occur or are predicted, as in scikit-learn."""
    _, both, mentions = np.unique(np.hstack([labels, predicted]), return_inverse=True, return_counts=True)
    (true, said), hits = np.split(both, 2), 2.0 * (labels == predicted)
    f1 = np.bincount(true, hits, len(mentions)) / mentions
    influence = (hits - f1[true]) / mentions[true] - f1[said] / mentions[said]
    return Score(float(f1.mean()), influence * len(labels) / len(mentions))


LABEL_METRICS = {"accuracy": accuracy, "macro_f1": macro_f1}


def ratio(sentences: np.ndarray, right: np.ndarray, count: int) -> Score:
    """Return the share of cases that are right.

    Each case is from one of `count` sentences, and the cases of one sentence are sampled together.
    """
    cases, hits = np.bincount(sentences, minlength=count), np.bincount(sentences, right, count)
    return Score(float(right.mean()), (hits - right.mean() * cases) / cases.mean())


def node_accuracy(sentences: np.ndarray, right: np.ndarray) -> Score:
    distinct, index = np.unique(sentences, return_inverse=True)
    return ratio(index, right, len(distinct))


def perplexity(log_probabilities: np.ndarray, tokens: np.ndarray) -> Score:
    """Return e to the mean surprise of a token, from each sentence's log-probability and its number of tokens.

    The influences are widened as Student's t would be, since intervals have no other guard for a few sentences.
    """
    surprise = -log_probabilities.sum() / tokens.sum()
    value = float(np.exp(surprise))
    freedom = max(1, len(tokens) - 1)
    widening = stdtrit(freedom, 0.975) / ndtri(0.975) * np.sqrt(len(tokens) / freedom)
    return Score(value, widening * value * (-log_probabilities - surprise * tokens) / tokens.mean())


class Cases(NamedTuple):
    """Things that were to be found, or that were given as answers: labels, spans or words' tags."""

    rows: np.ndarray  # each one's place among the scored rows
    kinds: np.ndarray
    right: np.ndarray


def f1_of_all(true: Cases, said: Cases, rows: int) -> Score:
    """Return the F1 over all cases, or 0 if there are none. It is the share of both lists that is right."""
    both = Cases(*map(np.concatenate, zip(true, said, strict=True)))
    return ratio(both.rows, both.right, rows) if len(both.rows) else Score(0.0, np.zeros(rows))


def f1_by_kind(true: Cases, said: Cases, rows: int) -> Score:
    """Return the mean F1 over the labels that occur or are predicted, or 0 if there are none.

    A row's influence is what leaving it out would change. A slope would give none to a label whose F1 is 0 or 1,
    which is usual for one with a row or two, and the intervals would then be far too narrow.
    """
    both = Cases(*map(np.concatenate, zip(true, said, strict=True)))
    if not len(both.rows):
        return Score(0.0, np.zeros(rows))
    _, kinds, mentions = np.unique(both.kinds, return_inverse=True, return_counts=True)
    hits = np.bincount(kinds, both.right)
    f1, leaving = hits / mentions, 1 + both.right  # a right label is in both lists
    left = mentions[kinds] - leaving
    if_label_stays = (f1[kinds] - (hits[kinds] - 2 * both.right) / left.clip(min=1)) / len(f1)
    if_label_goes = (f1[kinds] - f1.mean()) / max(1, len(f1) - 1)
    influence = rows * np.bincount(both.rows, np.where(left, if_label_stays, if_label_goes) / leaving, rows)
    return Score(float(f1.mean()), influence - influence.mean())
