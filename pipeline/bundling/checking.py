"""Check a bundle's answers against its model's, and whether 8-bit weights would cost anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..forms.base import Form
from ..forms.predictions import Predictions
from ..messages import SentlabError
from ..metrics.metric import METRICS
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
    pairs = None
    if classifier.paired:
        pairs = [row.pair[:_MOST_CHARACTERS] for row in real[:_REAL_TEXTS]]
        pairs += reversed(texts[len(pairs) :])
    difference = bundler.difference(bundled.predict(texts, pair=pairs), classifier.predict(texts, pair=pairs))
    if not difference <= bundler.tolerance:
        problem = bundler.mismatch(difference)
        raise SentlabError(f"no bundle was written, since {problem}; use `sentlab serve`, or another encoder")
    return Match(len(texts), difference)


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
