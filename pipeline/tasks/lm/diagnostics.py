"""What is particular to a language model: its perplexity on each kind of word, and why counting falls short."""

from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from ...analysis.arms import ScoredArm, TrainedArm
from ...analysis.diagnostics import Diagnostics
from ...analysis.intervals import Estimate
from ...corpora.corpus import TEST
from ...forms.predictions import Predictions
from ...messages import SentlabError
from ...metrics.scores import perplexity
from ...storage import Json
from ...training.outcome import PREDICTIONS

_FREQUENCY_EDGES = (0, 1, 10, 100, 1000, 10_000, np.inf)


class LanguageDiagnostics(Diagnostics, task="lm"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        assert isinstance(arm, TrainedArm)
        sizes, tested = _ngram_sizes(arm), _of_each_token(arm, "ngram_seen")
        return {
            "by_frequency": _binned(seeds, _of_each_token(arm, "times_seen"), _FREQUENCY_EDGES),
            "by_ngram_seen": _binned(seeds, tested, tuple(range(1, len(sizes) + 2))),
        }

    def columns(self, arm: ScoredArm, found: Predictions) -> dict[str, list]:
        totals = [float(tokens.sum(dtype=float)) for tokens in found.predicted]
        return {"predicted_tokens": found.labels.tolist(), "log_probability": totals}

    def require_comparable(self) -> None:
        raise SentlabError(
            "another system's perplexity rests on its own vocabulary, so it cannot be compared with these; "
            "add the model as a plugin instead"
        )


def counting(arm: TrainedArm) -> list[Json]:
    """Return, for each n, how many n-grams training had, and the share of the test set's that it lacked."""
    longest_seen, words = _of_each_token(arm, "ngram_seen"), arm.choice.outcomes[0].record["vocabulary"]["words"]
    return [
        {"n": n, "size": size, "possible": float(words) ** n, "unseen": float(np.mean(longest_seen < n))}
        for n, size in enumerate(_ngram_sizes(arm), 1)
    ]


def _ngram_sizes(arm: TrainedArm) -> list[int]:
    return arm.choice.outcomes[0].record["vocabulary"]["ngrams"]


def _of_each_token(arm: TrainedArm, column: str) -> np.ndarray:
    """Return a fact of each test token. Every seed has the same training rows, and so the same facts."""
    tested = arm.choice.outcomes[0].table(PREDICTIONS).filter(pc.field("split") == TEST)
    return pc.list_flatten(tested.sort_by("row")[column]).to_numpy()


def _binned(seeds: list[Predictions], values: np.ndarray, edges: tuple[float, ...]) -> list[Json]:
    """Return the perplexity of the tokens in each bin that has any."""
    draws, scores = np.repeat(seeds[0].rows, seeds[0].labels), [np.concatenate(list(seed.predicted)) for seed in seeds]
    bins = []
    for low, high in pairwise(edges):
        if (inside := (values >= low) & (values < high)).any():
            _, sentences, tokens = np.unique(draws[inside], return_inverse=True, return_counts=True)
            found = Estimate.of([perplexity(np.bincount(sentences, seed[inside]), tokens) for seed in scores])
            place = {"from": low, "below": None if high == np.inf else high, "centre": float(values[inside].mean())}
            bins.append(found.as_score("perplexity") | place | {"cases": int(inside.sum())})
    return bins
