"""Scores a saved model of ordered classes. A number that it was never taught still has its place on the scale."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...forms.base import Form, form_named
from ...messages import SentlabError
from ...saved_models.scorers import OneClassScorer
from ...storage import Json
from ...user_files.labelled import LabelledFile
from ...user_files.records import Record
from .scale import rising_values, values_of


class OrdinalScorer(OneClassScorer, task="ordinal"):
    def truth(self, rows: Sequence[Record]) -> tuple[Form, np.ndarray]:
        classes = list(dict.fromkeys([*self.classifier.labels, *(row.label for row in rows)]))
        if rising_values(self.classifier.labels) is not None and (values := values_of(classes)):
            classes.sort(key=values.__getitem__)
        form = form_named(self.task, classes)
        return form, self.numbered(form, [row.labels for row in rows])

    def probabilities(self, form: Form, answers: list[Any]) -> np.ndarray:
        return np.array([[answer.probabilities.get(name, 0.0) for name in form.classes] for answer in answers])

    def lines(self, facts: Json) -> Iterator[str]:
        if "declining" in facts:
            yield "The scores are with no threshold, since a declined row has no place on the scale."
        yield from super().lines(facts)

    def refused(self, file: LabelledFile, known: set[str]) -> set[str]:
        unknown = self.unknown(file, known)
        if rising_values(labels := self.classifier.labels) is None:
            return unknown
        return {label for label in unknown if not values_of([*labels, label])}

    def require_comparable(self, other: Any, names: Sequence[str]) -> None:
        ours, theirs = self.classifier.labels, other.labels
        if ours != theirs and any(rising_values(labels) is None for labels in (ours, theirs)):
            raise SentlabError(
                f"{names[0]} has the order {', '.join(ours)}, and {names[1]} has {', '.join(theirs)}, so their "
                "distances differ; train both with one order"
            )
