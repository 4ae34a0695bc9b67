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
from benchmarks.honesty.files import CORPORA, KINDS, corpus, few_rows
from sentlab.api.calls import place_to_work
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.suggesting.margins import with_cached_vectors


class _Way(NamedTuple):
    keywords: dict[str, Any]
    files: int  # of each kind, from each corpus
    most_other_rows: int | None = None
    sizes: tuple[int, ...] = (150, 400)  # different texts
    kinds: tuple[str, ...] = tuple(KINDS)
    rows_per_class: int | None = None  # in place of `sizes`, for plain files
    has_unlabelled: bool = False


# An encoder takes a minute for a corpus's other rows, so the usual models get fewer files and a sample of those.
_WAYS = {
    "word counts": _Way({"model": ["nbsvm", "tfidf", "ensemble"]}, files=8),
    "no flags": _Way({}, files=2, most_other_rows=1000),
    "no flags, from 300 rows": _Way({}, files=3, most_other_rows=1000, sizes=(300, 600, 1000), kinds=("plain",)),
    **{
        f"{rows} rows a class{', and unlabelled rows' * unlabelled}": _Way(
            {}, files=4, kinds=("plain",), rows_per_class=rows, has_unlabelled=unlabelled
        )
        for rows, unlabelled in product((4, 8, 16), (False, True))
    },
}
_METRICS = {"accuracy": accuracy_score, "macro_f1": partial(f1_score, average="macro")}


def measure(only: str, only_kind: str | None = None, files: int | None = None) -> Iterator[str]:
    """`only_kind` replaces each way's kinds of file, and `files` the number that it draws of each from all corpora."""
    yield "Bias is the expected score minus the true one, and half-width that of the 95% interval, both in points.\n"
    yield "| `fit` with | Kind of file | Files | Bias | Its standard error | Mean error | Half-width | Coverage, % |"
    yield "|---|---|--:|--:|--:|--:|--:|--:|"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        cases = ((way, kind) for way in _WAYS for kind in ([only_kind] if only_kind else _WAYS[way].kinds))
        cases = ((way, kind) for way, kind in cases if kind == "plain" or not _WAYS[way].rows_per_class)
        for way, kind in (case for case in cases if only in " ".join(case)):
            count = files or _WAYS[way].files * len(CORPORA)
            drawn = ((CORPORA[file % len(CORPORA)], file // len(CORPORA)) for file in range(count))
            found = pd.DataFrame(pool.map(partial(_one_file, way, kind), *zip(*drawn, strict=True)))
            errors, covered = found["mean"] - found["truth"], found["truth"].between(found["low"], found["high"])
            half_width = (found["high"] - found["low"]).mean() / 2
            spreads = (f"{100 * spread:.1f}" for spread in (errors.sem(), errors.abs().mean(), half_width))
            figures = " | ".join([f"{100 * errors.mean():+.1f}", *spreads])
            yield f"| {way} | {kind} | {len(found)} | {figures} | {100 * covered.mean():.0f} |"


def _one_file(way: str, kind: str, name: str, number: int) -> dict[str, float]:
    random: np.random.Generator = stream(number, f"{kind} file of {name}")
    sizes, keywords, per_class = _WAYS[way].sizes, _WAYS[way].keywords, _WAYS[way].rows_per_class
    if per_class:
        train, others, unlabelled = few_rows(corpus(name), per_class, random)
        keywords = keywords | ({"unlabelled": unlabelled} if _WAYS[way].has_unlabelled else {})
    else:
        train, others = KINDS[kind](corpus(name), sizes[number % len(sizes)], random)
    others = others[: _WAYS[way].most_other_rows]
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        fitted = sentlab.fit(train, **keywords)
        with with_cached_vectors(fitted.model, others["text"].tolist(), place_to_work(None)[0] if per_class else None):
            answers = [answer.label for answer in fitted.model.predict(others["text"])]
    truth = _METRICS[fitted.assessment.metric](others["label"].tolist(), answers)
    return fitted.assessment.score.as_json() | {"truth": truth}
