"""What `fit` tries for ordered classes, and which rows it lists."""

import numpy as np

from ...analysis.diagnosing.rates import confusion
from ...fitting.class_review import OneClassReviewer
from ...fitting.plans.whole_texts import OneClassShortlist
from ...forms.predictions import Predictions
from ...models.registry import entry_for
from ...storage import Json
from ...studies.grid import ArmGroup
from .form import Ordinal
from .scale import median_class

# Neighbouring classes overlap, and the rule needs only the trend of the probabilities, so these are held back more.
_C = {"tfidf": 0.15, "encoder": 1.0, "hybrid": 0.05}
# A label is worth a look if it is so many classes from the model's median, and one so far out is this unlikely.
_STEPS_OF_A_SUSPECT, _CHANCE_OF_A_SUSPECT = 2, 0.02


class OrdinalReviewer(OneClassReviewer):
    form: Ordinal

    def same_answer(self) -> int:
        if self.winner.metric == "accuracy":
            return super().same_answer()
        return int(median_class((sizes := self.class_sizes())[None] / sizes.sum())[0])

    def facts(self) -> Json:
        seeds = self.expected.leading.seeds
        findings = {
            "classes": list(self.form.classes),
            "mae": self.expected.scores["mae"].mean,
            "near": float(np.mean([np.abs(seed.labels - seed.predicted) <= 1 for seed in seeds])),
            **confusion([(seeds[0].labels, seeds[0].predicted)], len(self.form.classes)),
        }
        return super().facts() | {"findings": findings}

    def severity(self, found: Predictions) -> np.ndarray:
        """A larger miss is worse, and among equal ones, that whose expected position is further off."""
        labels, positions = self.form.positions[found.labels], self.form.positions
        further = np.abs(found.probabilities @ positions - labels) / np.ptp(positions)
        return np.abs(positions[found.predicted] - labels) + further * np.diff(positions).min() / 2

    def suspicion(self, found: Predictions) -> tuple[np.ndarray, int]:
        # People seldom agree on neighbouring ratings, so a label that is one off is no sign of a slip.
        places, middle = np.arange(len(self.form.classes)), median_class(found.probabilities)
        away = found.labels - middle
        as_far = (found.probabilities * ((places - found.labels[:, None]) * np.sign(away)[:, None] >= 0)).sum(axis=1)
        is_suspect = (np.abs(away) >= _STEPS_OF_A_SUSPECT) & (as_far < _CHANCE_OF_A_SUSPECT) & ~found.right
        return is_suspect - as_far, int(is_suspect.sum())


class OrdinalShortlist(OneClassShortlist, task="ordinal"):
    reviewer = OrdinalReviewer

    def settings(self, model: str) -> Json:
        is_held_back = model in _C and entry_for(model).is_built_in and self.metric != "accuracy"
        return super().settings(model) | ({"c": _C[model]} if is_held_back else {})

    def arm(self, model: str) -> ArmGroup:
        # The rule calibrates class weights away again, so they are not worth a trial unless they are asked for.
        is_weighted = self.choices.class_weights and model != self.baseline
        weights = {"class_weights": "balanced" if is_weighted else "none"}
        return ArmGroup(model=model, settings=self.settings(model) | weights)
