"""What is particular to an arm that gives several labels: how many it gives, and where it is surest and wrong."""

import numpy as np

from ...analysis.arms import ImportedArm, ScoredArm
from ...analysis.diagnosing.classes import ClassDiagnostics
from ...analysis.diagnosing.rates import ERRORS_SHOWN, rate
from ...forms.predictions import Predictions
from ...storage import Json


class SeveralLabelsDiagnostics(ClassDiagnostics, task="multi-label"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        true, said = zip(*map(arm.form.cases, seeds), strict=True)
        found = super().of_arm(arm, seeds) | {
            "all_right": rate((seed.rows, seed.right) for seed in seeds),
            "recall": rate((seed.rows[of.rows], of.right) for seed, of in zip(seeds, true, strict=True)),
            "precision": rate((seed.rows[of.rows], of.right) for seed, of in zip(seeds, said, strict=True)),
            "given_none": rate((seed.rows, seed.predicted.sum(axis=1) == 0) for seed in seeds),
        }
        return found if isinstance(arm, ImportedArm) else found | {"errors": _surest_errors(arm)}


def _surest_errors(arm: ScoredArm) -> list[Json]:
    """Return the texts that every seed gives a wrong label, those with the likeliest such label first."""
    first, texts = arm.predictions[0], arm.results.test_rows(arm.corpus)["text"]
    always = np.all([seed.predicted for seed in arm.predictions], axis=0) & ~first.labels
    sureness = (np.mean([seed.probabilities for seed in arm.predictions], axis=0) * always).max(axis=1)
    rows = np.argsort(-sureness, kind="stable")[: min(ERRORS_SHOWN, np.count_nonzero(sureness))]
    labels, answers = (arm.form.named(sets[rows]) for sets in (first.labels, first.predicted))
    return [
        {"text": texts[row].as_py(), "label": ", ".join(true) or "none", "predicted": ", ".join(said)}
        for row, true, said in zip(rows, labels, answers, strict=True)
    ]
