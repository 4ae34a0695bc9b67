"""How often intervals hold: on test sets drawn from a large pool, and on small files that are cross-validated."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from benchmarks.coverage.populations import SIMULATED, sampled
from benchmarks.coverage.real_populations import REAL
from sentlab.pipeline.analysis.comparison import difference
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.metrics.scores import Score, accuracy
from sentlab.pipeline.training.machine import one_core

_TEST_SETS = 1000
_CASES = [("mr", 100), ("mr", 500), ("subj", 200), ("trec", 300)]
_FILES, _SEEDS, _FOLDS, _ROWS_FOR_THE_TRUTH = 200, 3, 5, 4000
_TRAINING_SHARE = 0.9  # of the other folds' rows, since the rest are dev rows
# They stand in for `nb` and `svm`, whose trials would take a hundred times as long.
_MODELS: list[Callable[[], Any]] = [MultinomialNB, lambda: LinearSVC(C=0.1, dual=True, tol=0.1, random_state=0)]


def measure() -> Iterator[str]:
    yield from on_test_sets()
    yield ""
    yield from cross_validated()


def on_test_sets() -> Iterator[str]:
    yield f"Of {_TEST_SETS} test sets of each size: the % whose 95% interval holds, or that name a false winner.\n"
    yield "| Population | Rows or authors | Score | Gap | False winners |\n|---|--:|--:|--:|--:|"
    for name, (make, sizes) in (SIMULATED | REAL).items():
        with one_core():
            pool = make()
            found = [sampled(pool, size, _TEST_SETS)[:3] for size in sizes]
        shares = (" / ".join(f"{100 * share:.1f}" for share in by_size) for by_size in zip(*found, strict=True))
        yield f"| {name} | {' / '.join(f'{size:,}' for size in sizes)} | {' | '.join(shares)} |"


def cross_validated() -> Iterator[str]:
    """Small files are drawn from a corpus, whose other rows give the truth."""
    yield f"Of {_FILES} files, the % whose 95% interval covers the truth, with {_SEEDS} seeds of {_FOLDS} folds.\n"
    titles = ["score on this file", "score on any such file", "gap on this file", "gap on any such file"]
    yield f"| corpus | rows | {' | '.join(titles)} |\n|---|--:|--:|--:|--:|--:|"
    for name, size in _CASES:
        recipe, random = recipe_for(name), np.random.default_rng(0)
        corpus = recipe.read(list(map(locate, recipe.sources)))
        rows = corpus.final_rows()
        words = CountVectorizer(analyzer=list, binary=True).fit_transform(
            corpus.sentences["tokens"].take(rows).to_pylist()
        )
        with one_core():
            files = [_one_file(words, corpus.targets[rows], size, random) for _ in range(_FILES)]
        shares = []
        for estimates, truths in (zip(*of_kind, strict=True) for of_kind in zip(*files, strict=True)):
            means, halves = np.array([(of.mean, of.half_width()) for of in estimates]).T
            shares += [np.mean(np.abs(means - truth) <= halves) for truth in (np.array(truths), np.mean(truths))]
        yield f"| {name} | {size} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |"


def _one_file(words: Any, labels: np.ndarray, size: int, random: np.random.Generator) -> list[tuple[Estimate, float]]:
    """Return the first model's score and its gap to the second, each with what those trials score on other rows."""
    drawn = random.permutation(len(labels))[: size + _ROWS_FOR_THE_TRUTH]
    words, labels = words[drawn], labels[drawn]
    words = words[:, np.unique(words[:size].indices)].astype(float)
    by_model, truths = [list[Score]() for _ in _MODELS], np.zeros(len(_MODELS))
    for _ in range(_SEEDS):
        order, folds = random.permutation(size), np.empty(size, int)
        folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(size) % _FOLDS
        answers = np.empty((len(_MODELS), size), int)
        for fold in range(_FOLDS):
            train = order[folds[order] != fold]
            train = train[: round(_TRAINING_SHARE * len(train))]
            for number, model in enumerate(_MODELS):
                said = model().fit(words[train], labels[train]).predict(words)
                answers[number, folds == fold] = said[:size][folds == fold]
                truths[number] += np.mean(said[size:] == labels[size:]) / (_SEEDS * _FOLDS)
        for scores, said in zip(by_model, answers, strict=True):
            scores.append(accuracy(labels[:size], said))
    return [(Estimate.of(by_model[0]), truths[0]), (difference(*by_model), truths[0] - truths[1])]
