"""Answers that give a probability for each label, and among them those that choose one class."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .answers import Answerer, Json, Narrowing
from .explanations import Rivals, Shares, explain_by_omission
from .inputs import Query
from .pooling import pooled
from .schema import Label
from .server import drawing
from .server.drawing import printable


class Prediction(NamedTuple):
    """The label, or None if the text was declined or blank, and the probability of each label.

    The label is the likeliest, unless the model was chosen by macro-F1: then rare classes have a head start.
    If the model knows of out-of-scope texts, what the probabilities lack of 1 is the chance that this is one.
    """

    label: Label | None
    probabilities: dict[str, float]


class LabelsAnswerer(Answerer):
    """The answer has `probabilities`, by label."""

    narrows = explains_by_omission = True

    @property
    def is_calibrated(self) -> bool:
        return bool(self.weights)

    def probabilities(self, queries: Sequence[Query]) -> np.ndarray:
        return self.estimates(queries)[:, : len(self.labels)]

    def by_label(self, estimates: np.ndarray) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in estimates[:, : len(self.labels)].tolist()]

    def likeliest(self, answer: Any, top: int | None, first: str | None = None) -> dict[str, float]:
        if not top:
            return answer.probabilities
        return dict(sorted(answer.probabilities.items(), key=lambda item: (item[0] != first, -item[1]))[:top])

    def columns(self, narrowing: Narrowing) -> list[str]:
        """After the answer come the `top` labels, which a declined row has too."""
        ranks = ["", *(f"_{rank + 1}" for rank in range(min(narrowing.top or 0, len(self.labels))))]
        return [name + rank for rank in ranks for name in ("prediction", "probability")]

    def ranked_cells(self, narrowed: Any, top: int | None) -> Iterator[str]:
        for label, share in islice(narrowed.probabilities.items(), top or 0):
            yield from (label, f"{share:.4f}")

    def lines(self, why: Json) -> Iterator[str]:
        ranked = sorted(why["probabilities"].items(), key=lambda item: -item[1])[:5]
        yield ", ".join(f"{printable(label)} {probability:.1%}" for label, probability in ranked)
        yield from filter(None, [self.given_line(why, ranked[0][0])])
        yield from drawing.tree_lines(why) if "tree" in why else drawing.lead_lines(why)
        yield from drawing.unknown_lines(why)

    def given_line(self, why: Json, likeliest: str) -> str:
        raise NotImplementedError


class OneClassAnswerer(LabelsAnswerer):
    """Chooses one class: the likeliest, unless a task writes `standings` or `chosen`."""

    answer = Prediction
    page: ClassVar[str | Path] = '{% extends "one_class.html" %}'

    def standings(self, estimates: np.ndarray) -> np.ndarray:
        """Return what the classes are ranked by."""
        return estimates

    def chosen(self, estimates: np.ndarray) -> np.ndarray:
        """Return the number of each row's class."""
        return self.standings(estimates).argmax(axis=1)

    def pooled(self, outputs: list[np.ndarray]) -> np.ndarray:
        return pooled(outputs, self.weights)

    def decided(self, estimates: np.ndarray) -> list[Prediction]:
        given = zip(self.chosen(estimates).tolist(), self.by_label(estimates), strict=True)
        names = [*self.labels, None]  # the class after the labels is "none of these"
        return [Prediction(names[best], probabilities) for best, probabilities in given]

    def unanswered(self, answer: Prediction) -> Prediction:
        return answer._replace(label=None)

    def narrowed(self, answer: Prediction, narrowing: Narrowing) -> Prediction:
        is_sure = answer.label is not None and answer.probabilities[answer.label] >= (self.threshold(narrowing) or 0)
        probabilities = self.likeliest(answer, narrowing.top, answer.label)
        return answer._replace(label=answer.label if is_sure else None, probabilities=probabilities)

    def declined(self, fields: Json) -> bool:
        return fields["label"] is None

    def declined_line(self, share: str, least: float) -> str:
        if not self.has_other:
            return super().declined_line(share, least)
        return f"Declined {share}, as out of scope{f' or for a probability under {least:g}' if least else ''}."

    def rivals(self, answer: Prediction) -> Rivals:
        """Return the two best of `labels`, even for a text that seems out of scope."""
        row = np.array([list(answer.probabilities.values())])
        first, ranking = int(self.chosen(row)[0]), np.argsort(-self.standings(row)[0], kind="stable")
        second = int(ranking[ranking != first][0])
        # The probabilities may not tell which label is explained.
        chosen = {"chosen": self.labels[first]} if self.rule or first != row.argmax() else {}
        return Rivals(first, second, {"runner_up": self.labels[second], **chosen})

    def reasons(self, query: Query, answer: Prediction) -> Json:
        rivals = self.rivals(answer)
        return explain_by_omission(lambda queries: rivals.lead(self.estimates(queries)), query, rivals.named)

    def calibrated_shares(self, shares: Shares, rivals: Rivals) -> Shares:
        """Do to the shares of a lead what `calibrated` does to the lead."""
        return shares

    def cells(self, answer: Prediction, narrowing: Narrowing) -> list[object]:
        narrowed, shares = self.narrowed(answer, narrowing), answer.probabilities
        share = max(shares.values()) if answer.label is None else shares[answer.label]
        return [narrowed.label or "", f"{share:.4f}", *self.ranked_cells(narrowed, narrowing.top)]

    def given_line(self, why: Json, likeliest: str) -> str:
        if why["label"] is None:
            return drawing.DECLINED
        return "" if why["label"] == likeliest else f"Given: {printable(why['label'])}"
