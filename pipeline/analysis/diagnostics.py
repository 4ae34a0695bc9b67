"""Where an arm goes right and wrong. Every rate comes with its number of cases and an interval."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentlab.pipeline.analysis.arms import Arm, ImportedArm, TrainedArm
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.metrics.scores import Score, ratio
from sentlab.pipeline.storage import Json
from sentlab.pipeline.training.outcome import NODES, PREDICTIONS, PROBES, Predictions

_LENGTH_EDGES = (0, 2, 3, 6, 11, 21, 31, np.inf)
_CONFIDENCE_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 0.99, np.inf)
_ERRORS_SHOWN = 5
_WIDEST_MATRIX, _MIX_UPS_SHOWN = 15, 10
_NEGATED = re.compile(r"\bnot\b|n't\b", re.IGNORECASE)


def diagnose(arm: Arm) -> Json:
    seeds = [replace(seed, rows=arm.draws(seed.rows)) for seed in arm.predictions]
    classes = arm.results.classes(arm.corpus)
    found: Json = {
        "arm": arm.name,
        **confusion(seeds, len(classes)),
        "classes": list(per_class(seeds, classes)),
    }
    lengths = arm.results.test_rows(arm.corpus)["length"].to_numpy()
    found["by_sentence_length"] = _binned(_LENGTH_EDGES, [(seed.rows, seed.right, lengths) for seed in seeds])
    if not isinstance(arm, ImportedArm):  # which has no probabilities
        found |= {"calibration": _calibration(arm, seeds), "errors": _confident_errors(arm)}
    if isinstance(arm, TrainedArm):
        found |= _from_trials(arm) | arm.results.inspection(arm.choice.outcomes[0].record["id"])
    return found


def rate(seeds: Iterable[tuple[np.ndarray, np.ndarray]]) -> Json | None:
    """Return the share of cases that are right, with its interval, or None if there are no cases.

    Each seed gives two arrays: the sentence or group that each case is from, and whether the case is right.
    """
    seeds = [(rows, right) for rows, right in seeds if len(rows)]
    if not seeds:
        return None
    sentences = np.unique(np.concatenate([rows for rows, _ in seeds]))
    scores = [ratio(np.searchsorted(sentences, rows), right, len(sentences)) for rows, right in seeds]
    return Estimate.of(scores).as_fraction() | {"cases": round(np.mean([len(rows) for rows, _ in seeds]))}


def _binned(edges: tuple[float, ...], seeds: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> list[Json]:
    """Return the rate in each bin that has cases. A bin includes its lower edge, but not its upper one."""
    bins = []
    for low, high in pairwise(edges):
        inside = [(values >= low) & (values < high) for *_, values in seeds]
        if found := rate((rows[kept], right[kept]) for (rows, right, _), kept in zip(seeds, inside, strict=True)):
            values = np.concatenate([values[kept] for (*_, values), kept in zip(seeds, inside, strict=True)])
            bins.append(
                found | {"from": low, "below": None if high == np.inf else high, "centre": float(values.mean())}
            )
    return bins


def confusion(seeds: list[Predictions], classes: int) -> Json:
    """Return the confusion matrix as mean counts or, if it is too wide to read, its commonest errors."""
    counts = [np.bincount(seed.labels * classes + seed.predicted, minlength=classes**2) for seed in seeds]
    matrix = np.mean(counts, axis=0).reshape(classes, classes)
    if classes <= _WIDEST_MATRIX:
        return {"confusion": matrix.tolist()}
    np.fill_diagonal(matrix, 0)
    cells = (divmod(cell, classes) for cell in np.argsort(-matrix.ravel(), kind="stable")[:_MIX_UPS_SHOWN].tolist())
    return {"mix_ups": [(*cell, float(matrix[cell])) for cell in cells if matrix[cell]]}


def per_class(seeds: list[Predictions], classes: list[str]) -> Iterator[Json]:
    for label, name in enumerate(classes):
        true, said = [seed.labels == label for seed in seeds], [seed.predicted == label for seed in seeds]
        recall, precision = (
            [(seed.rows[kept], seed.right[kept]) for seed, kept in zip(seeds, masks, strict=True)]
            for masks in (true, said)
        )
        # F1 is the share of a class's mentions, by the labels and by the model, that are right.
        both = [(np.hstack([r[0], p[0]]), np.hstack([r[1], p[1]])) for r, p in zip(recall, precision, strict=True)]
        yield {"class": name, "recall": rate(recall), "precision": rate(precision), "f1": rate(both)}


def _calibration(arm: Arm, seeds: list[Predictions]) -> Json:
    confidences = [seed.probabilities.max(axis=1) for seed in seeds]
    excesses = [confidence - seed.right for confidence, seed in zip(confidences, seeds, strict=True)]
    groups = arm.results.test_groups(arm.corpus)
    excess = Estimate.of([Score(float(gaps.mean()), gaps - gaps.mean()).by_group(groups) for gaps in excesses])
    return {
        "overconfidence": excess.as_gap(),
        "bins": _binned(_CONFIDENCE_EDGES, [(s.rows, s.right, c) for s, c in zip(seeds, confidences, strict=True)]),
    }


def _confident_errors(arm: Arm) -> list[Json]:
    """Return the wrong answers that the arm is surest of.

    Probabilities are averaged over seeds, so that one seed's accident is not shown as the model's habit.
    """
    mean, labels = np.mean([seed.probabilities for seed in arm.predictions], axis=0), arm.predictions[0].labels
    wrong = np.flatnonzero(mean.argmax(axis=1) != labels)
    texts, classes = arm.results.test_rows(arm.corpus)["text"], arm.results.classes(arm.corpus)
    return [
        {
            "text": texts[row].as_py(),
            "label": classes[labels[row]],
            "predicted": classes[mean[row].argmax()],
            "probability": float(mean[row].max()),
        }
        for row in wrong[np.argsort(-mean[wrong].max(axis=1), kind="stable")[:_ERRORS_SHOWN]]
    ]


def negation_example(better: Arm, worse: Arm) -> Json | None:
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
        found["by_phrase_length"] = _binned(_LENGTH_EDGES, nodes)
    return found
