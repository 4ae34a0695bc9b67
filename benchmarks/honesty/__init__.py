"""What `fit` expects of its saved model, beside what that model gets on the rest of the corpus."""

import multiprocessing
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

import sentlab
from benchmarks.honesty.files import CORPORA, KINDS, corpus
from sentlab.pipeline.randomness import stream


class _Way(NamedTuple):
    keywords: dict[str, Any]
    files: int  # of each kind, from each corpus
    most_other_rows: int | None = None


# An encoder takes a minute for a corpus's other rows, so the usual models get fewer files and a sample of those.
_WAYS = {
    "word counts": _Way({"model": ["nbsvm", "tfidf", "ensemble"]}, files=8),
    "no flags": _Way({}, files=2, most_other_rows=1000),
}
_SIZES = (150, 400)  # different texts
_METRICS = {"accuracy": accuracy_score, "macro_f1": partial(f1_score, average="macro")}


def measure(only: str) -> Iterator[str]:
    yield "Bias is the expected score minus the true one, and half-width that of the 95% interval, both in points.\n"
    yield "| `fit` with | Kind of file | Files | Bias | Mean error | Half-width | Coverage, % |"
    yield "|---|---|--:|--:|--:|--:|--:|"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for way, kind in (case for case in product(_WAYS, KINDS) if only in " ".join(case)):
            cases = product(CORPORA, range(_WAYS[way].files))
            found = pd.DataFrame(pool.map(partial(_one_file, way, kind), *zip(*cases, strict=True)))
            errors, covered = found["mean"] - found["truth"], found["truth"].between(found["low"], found["high"])
            half_width = (found["high"] - found["low"]).mean() / 2
            figures = f"{100 * errors.mean():+.1f} | {100 * errors.abs().mean():.1f} | {100 * half_width:.1f}"
            yield f"| {way} | {kind} | {len(found)} | {figures} | {100 * covered.mean():.0f} |"


def _one_file(way: str, kind: str, name: str, number: int) -> dict[str, float]:
    random: np.random.Generator = stream(number, f"{kind} file of {name}")
    train, others = KINDS[kind](corpus(name), _SIZES[number % len(_SIZES)], random)
    others = others[: _WAYS[way].most_other_rows]
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        fitted = sentlab.fit(train, **_WAYS[way].keywords)
        answers = [answer.label for answer in fitted.model.predict(others["text"])]
    truth = _METRICS[fitted.assessment.metric](others["label"].tolist(), answers)
    return fitted.assessment.score.as_json() | {"truth": truth}
