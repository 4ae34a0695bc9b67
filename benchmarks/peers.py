"""`fit` with no flags beside what a user would write instead: accuracy on unseen rows, time and memory."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import recipes
from benchmarks.race import megabytes

Rows = tuple[list[str], list[str]]
Recipe = Callable[[list[str], list[str]], recipes.Predict]

_CASES = [("banking77", 1000), ("mr", 1000), ("trec", 1000), ("mpqa", 1000), ("subj", 400)]
_TEST_ROWS = 1000
_RECIPES: dict[str, Recipe] = {
    "tf-idf SVM": recipes.tfidf_svm,
    "frozen encoder": recipes.frozen_encoder,
    "both joined": recipes.both_joined,
    "fastText": recipes.fast_text,
    "`fit`": recipes.sentlab_fit,
}
_OPTIONAL = {"fastText": "fasttext"}


def measure(only: str) -> Iterator[str]:
    names = [name for name in _RECIPES if name not in _OPTIONAL or find_spec(_OPTIONAL[name])]
    yield "Accuracy in %, and the seconds from a new process to a trained model.\n"
    yield f"| Training rows | {' | '.join(names)} | `fit` said | `fit`'s MB |\n|---{'|--:' * (len(names) + 2)}|"
    for corpus, rows in (case for case in _CASES if only in case[0]):
        train, test = _sample(corpus, rows)
        cells = {}
        for name in names:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                right, seconds, peak, said = pool.submit(_run, _RECIPES[name], train, test).result()
            cells[name] = f"{100 * right:.1f} ({seconds:.0f} s)"
        yield f"| {corpus}, {rows:,} | {' | '.join(cells[name] for name in names)} | {said} | {peak:,.0f} |"


def _sample(name: str, count: int) -> tuple[Rows, Rows]:
    """Return training rows, and test rows from the corpus's test split or, if it has none, from its other rows."""
    from sentlab.pipeline.catalog.download import locate
    from sentlab.pipeline.catalog.recipes import recipe_for
    from sentlab.pipeline.corpora.corpus import POOL, TEST, TRAIN

    recipe, random = recipe_for(name), np.random.default_rng(0)
    corpus = recipe.read(list(map(locate, recipe.sources)))
    texts = corpus.sentences["text"].to_numpy()
    labels = np.array(corpus.info.classes, object)[corpus.sentences["label"].to_numpy()]
    train, rest = np.split(random.permutation([row for row in corpus.rows(TRAIN, POOL) if texts[row].strip()]), [count])
    test = (random.permutation(corpus.rows(TEST)) if len(corpus.rows(TEST)) else rest)[:_TEST_ROWS]
    return (texts[train].tolist(), labels[train].tolist()), (texts[test].tolist(), labels[test].tolist())


def _run(recipe: Recipe, train: Rows, test: Rows) -> tuple[float, float, float, str]:
    """Return the accuracy, the seconds and peak megabytes of training, and the accuracy that `fit` promised."""
    with TemporaryDirectory() as folder, chdir(folder), Path("output.txt").open("w") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
        started = time.perf_counter()
        predict = recipe(*train)
        seconds, peak = time.perf_counter() - started, megabytes()
        right = float(np.mean(np.array(predict(test[0]), object) == np.array(test[1], object)))
        return right, seconds, peak, _promised(Path("out")) if recipe is recipes.sentlab_fit else ""


def _promised(folder: Path) -> str:
    from sentlab.pipeline.analysis.assessment import Assessment
    from sentlab.pipeline.studies.stored.results import Results

    found = Assessment.of(Results(folder))
    assert found and found.accuracy
    return f"{100 * found.accuracy.mean:.1f} ({100 * found.accuracy.low:.0f}-{100 * found.accuracy.high:.0f})"
