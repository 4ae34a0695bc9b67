"""What is particular to sequence-to-sequence: the score by length, and the arms' outputs side by side."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...analysis.arms import ScoredArm
from ...analysis.diagnosing.rates import ERRORS_SHOWN
from ...analysis.diagnostics import Diagnostics
from ...analysis.intervals import Estimate
from ...forms.predictions import Predictions
from ...portable.text.tokens import plain_spaces
from ...storage import Json

# The last bin is narrow, since the longest texts are the ones to watch.
_QUANTILES = (0, 0.2, 0.45, 0.7, 0.9)


class OutputDiagnostics(Diagnostics, task="seq2seq"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        sources = arm.results.test_rows(arm.corpus)["length"].to_numpy()
        targets = np.array([len(text.split()) for text in seeds[0].labels])
        written = float(np.mean([_characters_in(seed.predicted) for seed in seeds]))
        return {
            "by_source_length": _by_length(arm, seeds, sources),
            "by_target_length": _by_length(arm, seeds, targets),
            "length_ratio": written / _characters_in(seeds[0].labels),
        }

    def read_answer(self, cell: str, tokens: int, place: str) -> str:
        return plain_spaces(cell)


def _characters_in(texts: np.ndarray) -> int:
    return sum(map(len, texts))


def _by_length(arm: ScoredArm, seeds: list[Predictions], lengths: np.ndarray) -> list[Json]:
    bins = []
    for low, high in pairwise([*np.unique(np.quantile(lengths, _QUANTILES, method="lower")).tolist(), np.inf]):
        inside = np.flatnonzero((lengths >= low) & (lengths < high))
        scores = [arm.form.score(seed.take(inside), arm.metric).by_group(seed.rows[inside]) for seed in seeds]
        place = {"from": low, "below": None if high == np.inf else high, "centre": float(lengths[inside].mean())}
        bins.append(Estimate.of(scores).as_score(arm.metric) | place | {"cases": len(inside)})
    return bins


def examples(arms: Sequence[ScoredArm]) -> list[Json]:
    """Return test rows from short to long, with each arm's output on its first seed. No output picks a row."""
    tested = arms[0].results.test_rows(arms[0].corpus)
    by_length = np.argsort(tested["length"].to_numpy(), kind="stable")
    rows = by_length[np.unique(np.linspace(0.05, 0.97, ERRORS_SHOWN) * len(by_length) // 1).astype(int)]
    return [
        {
            "text": tested["text"][row].as_py(),
            "target": tested["label"][row].as_py(),
            "outputs": {arm.name: arm.predictions[0].predicted[row] for arm in arms},
        }
        for row in rows
    ]
