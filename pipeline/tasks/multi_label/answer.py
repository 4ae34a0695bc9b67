"""A text gets each label whose probability reaches that label's own threshold."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...portable.answers import Json, Narrowing
from ...portable.classes import LabelsAnswerer
from ...portable.explanations import Rivals, explain_by_omission
from ...portable.inputs import Query
from ...portable.pooling import by_rule, pooled_odds
from ...portable.schema import Label
from ...portable.server.drawing import printable


class Labelling(NamedTuple):
    """The labels that a text is given, the likeliest first, and each label's own probability. There may be none."""

    labels: list[Label]
    probabilities: dict[str, float]


class MultiLabelAnswerer(LabelsAnswerer, task="multi-label"):
    answer = Labelling
    page = Path(__file__).parent / "templates/page.html"

    def pooled(self, outputs: list[np.ndarray]) -> np.ndarray:
        return pooled_odds(outputs, self.weights)

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return by_rule(outputs, self.rule)

    def decided(self, estimates: np.ndarray) -> list[Labelling]:
        answers, thresholds = [], list(zip(self.labels, self.rule["thresholds"], strict=True))
        for found in self.by_label(estimates):
            given = (label for label, least in thresholds if found[label] >= least)
            answers.append(Labelling(sorted(given, key=found.__getitem__, reverse=True), found))
        return answers

    def unanswered(self, answer: Labelling) -> Labelling:
        return answer._replace(labels=[])

    def narrowed(self, answer: Labelling, narrowing: Narrowing) -> Labelling:
        least = narrowing.min_confidence or 0
        given = {label: share for label in answer.labels if (share := answer.probabilities[label]) >= least}
        return Labelling(list(given), self.likeliest(answer, narrowing.top) | given)

    def declined(self, fields: Json) -> bool:
        return not fields["labels"]

    def declined_line(self, share: str, least: float) -> str:
        return f"Gave no label to {share}, with none under a probability of {least:g}."

    def reasons(self, query: Query, answer: Labelling) -> Json:
        """Return what speaks for and against the likeliest label."""
        label = max(answer.probabilities, key=answer.probabilities.__getitem__)
        rivals = Rivals(0, 1, {"runner_up": f"not {label}"})

        def lead(queries: list[Query]) -> np.ndarray:
            holds = self.estimates(queries)[:, self.labels.index(label)]
            return rivals.lead(np.column_stack([holds, 1 - holds]))

        return explain_by_omission(lead, query, rivals.named)

    def cells(self, answer: Labelling, narrowing: Narrowing) -> list[object]:
        narrowed = self.narrowed(answer, narrowing)
        shares = [round(answer.probabilities[label], 4) for label in narrowed.labels]
        return [narrowed.labels, shares, *self.ranked_cells(narrowed, narrowing.top)]

    def given_line(self, why: Json, likeliest: str) -> str:
        return f"Given: {printable(', '.join(why['labels'])) or 'no label'}"
