"""How well the top probability tells texts of no class from the rest, when training had none of them."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.fitting.bench import COST, Bench, Fitted, heading, percent, row
from benchmarks.fitting.samples import SAMPLES, mirrored
from sentlab.pipeline.storage import Json

_DECLINED = 0.05  # of the texts that are in scope


def measure(bench: Bench) -> Iterator[str]:
    cases = {"hint3": _hint3, "clinc150": _clinc150}
    yield heading("File", "Measure", "Result", *COST)
    for name in bench.chosen(cases):
        what, result, fitted = cases[name](bench)
        yield row(name, what, result, *fitted.cost.cells())


def _hint3(bench: Bench) -> tuple[str, str, Fitted]:
    fitted = bench.fit(mirrored("hint3-sofmattress-train.csv"))
    test = pd.read_csv(mirrored("hint3-sofmattress-test.csv"), dtype=str, keep_default_na=False)
    answers = bench.predict(fitted, test)
    is_right = [answer["label"] == label for answer, label in zip(answers, test["label"], strict=True)]
    return "AUROC of right answers against the rest", f"{roc_auc_score(is_right, _confidences(answers)):.3f}", fitted


def _clinc150(bench: Bench) -> tuple[str, str, Fitted]:
    fitted, in_scope = bench.fit_sample("clinc150"), SAMPLES["clinc150"]()[1]
    others = json.loads(mirrored("clinc150-data_full.json").read_text("utf-8"))["oos_test"]
    answers = bench.predict(fitted, pd.concat([in_scope, pd.DataFrame(others, columns=["text", "label"])]))
    inside, outside = np.split(_confidences(answers), [len(in_scope)])
    declined = float(np.mean(outside < np.quantile(inside, _DECLINED)))
    return f"Out-of-scope texts declined when {_DECLINED:.0%} of the rest are, %", percent(declined), fitted


def _confidences(answers: Sequence[Json]) -> np.ndarray:
    return np.array([max((answer["probabilities"] or {}).values(), default=0) for answer in answers])
