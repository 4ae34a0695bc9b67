"""The diagnostics of tasks whose answers are made of classes."""

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...forms.predictions import Predictions
from ...messages import SentlabError, unknown
from ...metrics.scores import Score
from ...storage import Json
from ...training.outcome import NODES, PREDICTIONS, PROBES
from ..arms import OwnArm, ScoredArm, TrainedArm
from ..diagnostics import Diagnostics
from ..intervals import Estimate
from .rates import ERRORS_SHOWN, LENGTH_EDGES, binned, confusion, per_class, rate

_CONFIDENCE_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 0.99, np.inf)
_NEGATED = re.compile(r"\bnot\b|n't\b", re.IGNORECASE)


class ClassDiagnostics(Diagnostics):
    """For answers that are lists of classes: the rates of each class, by length, and on the trials' probes."""

    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        lengths = arm.results.test_rows(arm.corpus)["length"].to_numpy()
        return {
            "classes": list(per_class(seeds, self.form)),
            "by_sentence_length": binned(LENGTH_EDGES, [(seed.rows, seed.right, lengths) for seed in seeds]),
            **(_from_trials(arm) if isinstance(arm, TrainedArm) else {}),
        }

    def read_answer(self, cell: str, tokens: int, place: str) -> Any:
        """Read a JSON list of names, or those that stand between spaces."""
        try:
            names = json.loads(cell)
        except ValueError:
            names = None
        return [self._number_of(str(name), place) for name in (names if isinstance(names, list) else cell.split())]

    def _number_of(self, name: str, place: str) -> int:
        if name not in self.form.classes:
            raise SentlabError(f"{place}: {unknown('class', name, self.form.classes)}")
        return self.form.classes.index(name)


class OneClassDiagnostics(ClassDiagnostics):
    """For answers of one class, with probabilities: also confusions, calibration and the most confident errors."""

    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        found = super().of_arm(arm, seeds)
        found |= confusion([(seed.labels, seed.predicted) for seed in seeds], len(self.form.classes))
        if not isinstance(arm, OwnArm):  # an imported one has no probabilities
            return found
        return found | {"calibration": _calibration(arm, seeds), "errors": _worst_errors(arm, self.sizes_of_errors)}

    def sizes_of_errors(self, labels: np.ndarray, given: np.ndarray) -> np.ndarray:
        return np.ones(len(labels))

    def columns(self, arm: ScoredArm, found: Predictions) -> dict[str, list]:
        columns = super().columns(arm, found)
        return columns | {"probability": found.confidence.tolist()} if isinstance(arm, OwnArm) else columns

    def read_answer(self, cell: str, tokens: int, place: str) -> int:
        return self._number_of(cell, place)


def _calibration(arm: ScoredArm, seeds: list[Predictions]) -> Json:
    confidences = [seed.confidence for seed in seeds]
    excesses = [confidence - seed.right for confidence, seed in zip(confidences, seeds, strict=True)]
    groups = arm.results.test_groups(arm.corpus)
    excess = Estimate.of([Score(float(gaps.mean()), gaps - gaps.mean()).by_group(groups) for gaps in excesses])
    return {
        "overconfidence": excess.as_gap(),
        "bins": binned(_CONFIDENCE_EDGES, [(s.rows, s.right, c) for s, c in zip(seeds, confidences, strict=True)]),
    }


def _worst_errors(arm: ScoredArm, sizes: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> list[Json]:
    """Return the largest errors and, among equal ones, those that the arm is surest of.

    Probabilities are averaged over seeds, so that one seed's accident is not shown as the model's habit.
    """
    mean, labels = np.mean([seed.probabilities for seed in arm.predictions], axis=0), arm.predictions[0].labels
    # With offsets, the likeliest class may be one that no seed gave.
    ever_given = np.zeros(mean.shape, bool)
    ever_given[np.arange(len(mean)), [seed.predicted for seed in arm.predictions]] = True
    of_given = np.where(ever_given, mean, -1)
    given, confidence = of_given.argmax(axis=1), of_given.max(axis=1)
    wrong = np.flatnonzero(given != labels)
    tested, classes = arm.results.test_rows(arm.corpus), arm.results.classes(arm.corpus)
    return [
        {
            **{name: tested[name][row].as_py() for name in ("text", "pair") if name in tested.column_names},
            "label": classes[labels[row]],
            "predicted": classes[given[row]],
            "probability": float(confidence[row]),
        }
        for row in wrong[np.lexsort((-confidence[wrong], -sizes(labels, given)[wrong]))[:ERRORS_SHOWN]]
    ]


def negation_example(better: ScoredArm, worse: ScoredArm) -> Json | None:
    """Return the shortest test sentence with "not" that one arm gets right on every seed, and the other on none."""
    always = np.all([seed.right for seed in better.predictions], axis=0)
    never = ~np.any([seed.right for seed in worse.predictions], axis=0)
    texts, classes = better.results.test_rows(better.corpus)["text"].to_pylist(), better.results.classes(better.corpus)
    rows = [row for row in np.flatnonzero(always & never) if _NEGATED.search(texts[row])]
    if not rows:
        return None
    row, first = min(rows, key=lambda row: len(texts[row])), worse.predictions[0]
    return {"text": texts[row], "label": classes[first.labels[row]], "predicted": classes[first.predicted[row]]}


def _from_trials(arm: TrainedArm) -> Json:
    def tables(name: str) -> list[pa.Table]:
        return [pa.concat_tables([trial.table(name) for trial in folds]) for folds in arm.choice.by_seed]

    def among(seeds: list[pa.Table], condition: pc.Expression) -> Json | None:
        kept = [table.filter(condition) for table in seeds]
        return rate((arm.draws(table["row"].to_numpy()), table["right"].to_numpy()) for table in kept)

    probes = tables(PROBES)
    found: Json = {name: among(probes, pc.field("probe") == name) for name in probes[0]["probe"].unique().to_pylist()}
    tested = [
        table.filter(pc.field("split") == "test").sort_by("row").append_column("right", pa.array(seed.right))
        for table, seed in zip(tables(PREDICTIONS), arm.predictions, strict=True)
    ]
    found["intact"] = rate((arm.draws(seed.rows), seed.right) for seed in arm.predictions)
    found |= {"seen": among(tested, pc.field("seen")), "unseen": among(tested, ~pc.field("seen"))}
    if longest := arm.choice.commonest_settings.get("longest"):
        within = pc.field("length") <= longest
        found |= {"longest": longest, "within_cap": among(tested, within), "beyond_cap": among(tested, ~within)}
    if (arm.choice.outcomes[0].folder / NODES).exists():
        columns = [
            [table[name].to_numpy() for name in ("row", "label", "predicted", "length")] for table in tables(NODES)
        ]
        nodes = [(arm.draws(rows), labels == said, lengths) for rows, labels, said, lengths in columns]
        found["by_phrase_length"] = binned(LENGTH_EDGES, nodes)
    return found
