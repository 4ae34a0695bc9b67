"""Pools of real rows, with the answers of two linear models on tf-idf. The second weighs its classes evenly."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from benchmarks.coverage.populations import SIZES, Population, of_form, zipf
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.forms.base import Form, form_named
from sentlab.pipeline.forms.predictions import end_to_end, ragged

_TRAINING_ROWS, _POOLED_ROWS = 2000, 20_000


@cache
def _answered(name: str) -> tuple[Form, np.ndarray, np.ndarray]:
    recipe, random = recipe_for(name), np.random.default_rng(0)
    corpus = recipe.read(list(map(locate, recipe.sources)))
    form, targets = form_named(corpus.info.form, corpus.info.classes), corpus.targets
    trained, pooled = np.array_split(random.permutation(len(targets)), 2)
    if form.name == "label":  # these corpora's classes are even, so give them a long tail
        weights = (random.permutation(zipf(len(form.classes))) / form.counts(targets).clip(min=1))[targets]
        trained, pooled = (
            random.choice(rows, _POOLED_ROWS, p=weights[rows] / weights[rows].sum()) for rows in (trained, pooled)
        )
    trained, pooled = trained[:_TRAINING_ROWS], pooled[:_POOLED_ROWS]
    tokens = corpus.sentences["tokens"].to_pylist()
    seen, new = ([tokens[row] for row in rows] for rows in (trained, pooled))
    learnt = targets[trained]
    if form.name == "tags":
        seen, new = (
            [
                [word, f"after {before}", f"capital {word.istitle()}"]
                for row in rows
                for before, word in zip(["", *row], row, strict=False)
            ]
            for rows in (seen, new)
        )
        learnt = end_to_end(learnt)[0]
    words, answers = TfidfVectorizer(analyzer=list).fit(seen), []
    for evenly in (None, "balanced"):
        model = OneVsRestClassifier(LinearSVC(class_weight=evenly, tol=0.1, random_state=0))
        said = model.fit(words.transform(seen), learnt).predict(words.transform(new)).astype(learnt.dtype)
        answers.append([ragged(said, end_to_end(targets[pooled])[1]) if form.name == "tags" else said])
    return form, targets[pooled], np.array(answers)


def _real(name: str, metric: str) -> Population:
    form, targets, answers = _answered(name)
    return of_form(form, metric, targets, answers)


REAL: dict[str, tuple[Callable[[], Population], tuple[int, ...]]] = {
    f"{title}, {name}": (partial(_real, name, metric), SIZES)
    for title, metric, name in [
        ("Macro-F1", "macro_f1", "banking77"),
        ("Macro-F1", "macro_f1", "clinc150"),
        ("Macro-F1", "macro_f1", "goemotions"),
        ("Micro-F1", "micro_f1", "goemotions"),
        ("Span F1", "span_f1", "wnut17"),
    ]
}
