"""Check a bundle's answers against its model's, and whether 8-bit weights would cost anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..forms.base import Form
from ..forms.predictions import Predictions
from ..messages import SentlabError
from ..metrics.metric import METRICS
from ..portable.inputs import Query
from ..portable.running.bundled import Bundled
from ..randomness import stream
from ..report.wording import decimals
from ..saved_models.classifier import Classifier
from ..saved_models.scoring import predictions_of, scorer_of
from ..user_files.records import Record
from .base import Bundler

LEAST_AGREEMENT, MOST_FALL = 0.98, 0.005
# On fewer rows, half a point is less than one of them.
FEWEST_ROWS = 200
_REAL_TEXTS, _MADE_UP_TEXTS, _WORDS_OF_A_LONG_TEXT, _MOST_CHARACTERS = 100, 60, 700, 5000
_COMMON_LETTERS = "etaoinshrdlu"
_AWKWARD = [
    "",
    " ",
    "?!",
    "Café NAÏVE, isn't it?",
    "这部电影很好看",
    "هذا رائع",
    "👍🏽 a\tb\nc",
    "x" * 300,
    "[CLS] <s>",
]


@dataclass(frozen=True)
class Match:
    """How near a bundle with float weights came to its model."""

    texts: int
    difference: float  # as its task measures it, such as the largest between two probabilities


@dataclass(frozen=True)
class Cost:
    """What 8-bit weights changed, on labelled rows that the model was not trained on."""

    source: str
    rows: int
    agreement: float
    metric: str
    score: float
    score_in_eight_bits: float

    @property
    def is_small(self) -> bool:
        metric = METRICS[self.metric]
        # A score without bounds has no points, so its fall is a share of itself.
        most = MOST_FALL * (1 if np.isfinite(metric.bounds).all() else abs(self.score))
        return self.agreement >= LEAST_AGREEMENT and metric.merit(self.score - self.score_in_eight_bits) < most

    @property
    def change(self) -> str:
        metric = METRICS[self.metric]
        places = decimals(self.metric, self.score) + 1
        scores = (f"{metric.scale * of:.{places}f}" for of in (self.score, self.score_in_eight_bits))
        return f"{metric.title} went from {' to '.join(scores)}"


@dataclass(frozen=True)
class Trial:
    """Labelled rows to try 8-bit weights on. `answers` gives the float and the 8-bit bundle's answers to them."""

    source: str
    rows: Sequence[Record]
    metric: str
    form: Form
    answers: Callable[[Bundled, Bundled], list[Predictions]]

    def cost(self, bundler: Bundler, exact: Bundled, rounded: Bundled) -> Cost:
        both = self.answers(exact, rounded)
        same, scores = bundler.same(self.form, *both), (self.form.score(of, self.metric).value for of in both)
        return Cost(self.source, len(self.rows), float(same.mean()) if len(same) else 1.0, self.metric, *scores)


def on_new_rows(classifier: Classifier, rows: Sequence[Record], source: str) -> Trial:
    form, targets = scorer_of(classifier).truth(rows)

    def answers(*bundles: Bundled) -> list[Predictions]:
        return [predictions_of(classifier, rows, targets, form, bundled) for bundled in bundles]

    return Trial(source, rows, classifier.form.metrics[0], form, answers)


def on_held_out_rows(bundler: Bundler, rows: Sequence[Record], held_out: Predictions, metric: str) -> Trial:
    """Return a trial on rows that a study held out, but that the saved model has since been trained on.

    It is too sure of those for rounding to show. So the change that rounding makes to its scores is added to the
    scores that the rows got while they were held out.
    """
    classifier, outputs = bundler.classifier, held_out.probabilities
    form, queries = classifier.form, list(map(classifier.query_of, rows))

    def answers(*bundles: Bundled) -> list[Predictions]:
        moved = bundler.moved(outputs, *(bundled.answerer.outputs(queries) for bundled in bundles))
        return [form.answers(held_out.rows, held_out.labels, of, classifier.rule) for of in (outputs, moved)]

    return Trial("held-out rows", rows, metric, form, answers)


def require_match(bundler: Bundler, bundled: Bundled, real: Sequence[Record]) -> Match:
    classifier = bundler.classifier
    texts = [*(row.text[:_MOST_CHARACTERS] for row in real[:_REAL_TEXTS]), *_made_up_texts(classifier), *_AWKWARD]
    if classifier.inputs:
        queries = _with_cells(classifier, real[:_REAL_TEXTS], texts)
        both = [model.answerer.answers(queries) for model in (bundled, classifier)]
    else:
        pairs = None
        if classifier.paired:
            pairs = [row.pair[:_MOST_CHARACTERS] for row in real[:_REAL_TEXTS]]
            pairs += reversed(texts[len(pairs) :])
        both = [model.predict(texts, pair=pairs) for model in (bundled, classifier)]
    difference = bundler.difference(*both)
    if not difference <= bundler.tolerance:
        problem = bundler.mismatch(difference)
        raise SentlabError(f"no bundle was written, since {problem}; use `sentlab serve`, or another encoder")
    return Match(len(texts), difference)


def _with_cells(classifier: Classifier, real: Sequence[Record], texts: list[str]) -> list[Query]:
    """Return the real rows, and for each of the later texts a row that starts with it. Some cells are empty."""
    inputs, random = classifier.inputs, stream(0, "cells to check a bundle on")
    rows = [[cell[:_MOST_CHARACTERS] for cell in row.inputs or ()] for row in real]
    made_up = {
        "text": texts,
        "category": ["a new category"],
        "number": ["0.0", "1.0", "-3.5", "42.0", "2500.0"],
        "date": ["0.0", "15000.25", "19000.0", "21000.5"],
    }
    choices = [[*made_up[column.kind], "", *(row[place] for row in rows)] for place, column in enumerate(inputs)]
    rows += [[text, *(its[random.integers(len(its))] for its in choices[1:])] for text in texts[len(real) :]]
    return [Query.of_cells(inputs, row) for row in rows]


def _made_up_texts(classifier: Classifier) -> list[str]:
    """Return texts of the model's own words, so that there is a check even with no data at hand."""
    words = [word for part in classifier.parts for word in part.model.task.words if word]
    random = stream(0, "texts to check a bundle on")
    # Hashed pieces of words have no stand-ins, but short runs of letters meet many of them.
    words += ["".join(random.choice(list(_COMMON_LETTERS), 3)) for _ in range(max(len(words) // 2, _MADE_UP_TEXTS))]
    lengths = [*random.integers(1, 30, _MADE_UP_TEXTS), _WORDS_OF_A_LONG_TEXT]
    return [
        " ".join(words[n] for n in random.integers(len(words), size=length))[:_MOST_CHARACTERS] for length in lengths
    ]
