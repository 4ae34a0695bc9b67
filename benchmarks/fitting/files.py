"""`fit` on files of many kinds: its score on test rows, and its time."""

from collections.abc import Iterator
from statistics import fmean

import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.fitting.bench import COST, Bench, Cost, Fitted, heading, percent, row
from benchmarks.fitting.samples import SAMPLES

USUAL = ("banking77-10", "mr", "trec", "cr", "davidson", "nusax", "masakhanews")
EXTRAS = ("banking77", "clinc150")
_IMBALANCED = ("davidson",)


def measure(bench: Bench) -> Iterator[str]:
    yield "Scores are in %: macro-F1 on davidson, and accuracy elsewhere.\n"
    yield heading("File", "Rows", "Encoders", "`fit` said", "Score", *COST)
    scores, costs = [], []
    for name in bench.chosen(USUAL, EXTRAS):
        fitted, rows = bench.fit_sample(name), f"{len(SAMPLES[name]()[0]):,}"
        scores.append(score_of(bench, name))
        costs.append(fitted.cost)
        yield row(name, rows, fitted.encoder_names, fitted.expected, percent(scores[-1]), *fitted.cost.cells())
    if scores:
        seconds, cpu_seconds, megabytes = zip(*costs, strict=True)
        total = Cost(sum(seconds), sum(cpu_seconds), max(megabytes))
        yield row("Mean score, total time", "", "", "", percent(fmean(scores)), *total.cells())


def score_of(bench: Bench, name: str) -> float:
    return score_on(bench, bench.fit_sample(name), SAMPLES[name]()[1], by_class=name in _IMBALANCED)


def score_on(bench: Bench, fitted: Fitted, test: pd.DataFrame, by_class: bool) -> float:
    """Return the accuracy or, `by_class`, the macro-F1. A declined answer is wrong."""
    truth, answers = test["label"].tolist(), [answer["label"] or "" for answer in bench.predict(fitted, test)]
    if by_class:
        return float(f1_score(truth, answers, labels=sorted(set(truth)), average="macro"))
    return float(accuracy_score(truth, answers))
