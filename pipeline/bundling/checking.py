"""Check a bundle's answers against its model's, and whether 8-bit weights would cost anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..forms.base import LABEL, MULTI_LABEL, TAGS, Form
from ..forms.predictions import Predictions
from ..messages import SentlabError
from ..portable.pooling import log_odds, safe_logs, sigmoid, softmax
from ..portable.running.bundled import Bundled
from ..portable.text.spans import OUTSIDE
from ..randomness import stream
from ..saved_models.classifier import Classifier
from ..saved_models.scoring import Marked
from ..user_files.records import Record

TOLERANCE = 1e-4
# Two tags can be so near a tie that rounding decides.
_SHARE_OF_TAGS_THAT_MAY_DIFFER = 0.001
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
    difference: float  # the largest between two probabilities, or for a tagger the share of tags that differ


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
        return self.agreement >= LEAST_AGREEMENT and self.score - self.score_in_eight_bits < MOST_FALL


@dataclass(frozen=True)
class Trial:
    """Labelled rows to try 8-bit weights on. `answers` gives the float and the 8-bit bundle's answers to them."""

    source: str
    rows: Sequence[Record]
    metric: str
    answers: Callable[[Bundled, Bundled], tuple[Form, Predictions, Predictions]]

    def cost(self, exact: Bundled, rounded: Bundled) -> Cost:
        form, *both = self.answers(exact, rounded)
        before, after = (np.concatenate(of.predicted) if form.name == TAGS else of.predicted for of in both)
        same = (before == after).reshape(len(before), -1).all(axis=1)
        if form.name == TAGS and OUTSIDE in form.classes:
            # Most words are in no span, and would hide a change in those that are.
            same = same[(before != form.classes.index(OUTSIDE)) | ~same]
        agreement = float(same.mean()) if len(same) else 1.0
        return Cost(
            self.source, len(self.rows), agreement, self.metric, *(form.scores(of)[self.metric].value for of in both)
        )


@dataclass(frozen=True)
class _AsClassifier:
    """As much of a `Classifier` as scoring needs."""

    bundled: Bundled
    form: Form
    labels: list[str]

    def answers_to(self, rows: Sequence[Record]) -> list[Any]:
        texts = [row.text if row.tokens is None else row.tokens for row in rows]
        return self.bundled.predict(texts, pair=[row.pair for row in rows] if self.bundled.paired else None)


def on_new_rows(classifier: Classifier, rows: Sequence[Record], source: str) -> Trial:
    def answers(*bundles: Bundled) -> tuple[Form, Predictions, Predictions]:
        models: list[Any] = [_AsClassifier(bundled, classifier.form, classifier.labels) for bundled in bundles]
        before, after = (Marked.of(model, rows, None) for model in models)
        return before.form, before.answers, after.answers

    return Trial(source, rows, classifier.form.metrics[0], answers)


def on_held_out_rows(classifier: Classifier, rows: Sequence[Record], held_out: Predictions, metric: str) -> Trial:
    """Return a trial on rows that a study held out, but that the saved model has since been trained on.

    It is too sure of those for rounding to show. So the change that rounding makes to its scores is added to the
    scores that the rows got while they were held out.
    """
    form, rule = classifier.form, classifier.rule
    texts, pairs = [row.text for row in rows], [row.pair for row in rows] if classifier.paired else None

    def answers(exact: Bundled, rounded: Bundled) -> tuple[Form, Predictions, Predictions]:
        logs = log_odds if form.name == MULTI_LABEL else safe_logs
        moved = logs(held_out.probabilities) + logs(rounded.outputs(texts, pairs)) - logs(exact.outputs(texts, pairs))
        outputs = held_out.probabilities, softmax(moved)[0] if form.name == LABEL else sigmoid(moved)
        before, after = (form.answers(held_out.rows, held_out.labels, of, rule) for of in outputs)
        return form, before, after

    return Trial("held-out rows", rows, metric, answers)


def require_match(classifier: Classifier, bundled: Bundled, real: Sequence[Record]) -> Match:
    texts = [*(row.text[:_MOST_CHARACTERS] for row in real[:_REAL_TEXTS]), *_made_up_texts(classifier), *_AWKWARD]
    pairs = None
    if classifier.paired:
        pairs = [row.pair[:_MOST_CHARACTERS] for row in real[:_REAL_TEXTS]]
        pairs += reversed(texts[len(pairs) :])
    ours, theirs = bundled.predict(texts, pair=pairs), classifier.predict(texts, pair=pairs)
    if classifier.form.name == TAGS:
        tags = [
            [(word, tag) for of in found for word, tag in zip(of.tokens, of.tags, strict=True)]
            for found in (ours, theirs)
        ]
        difference = float(np.mean([a != b for a, b in zip(*tags, strict=True)]))
        problem = (
            difference > _SHARE_OF_TAGS_THAT_MAY_DIFFER and f"{difference:.1%} of its tags differ from the model's"
        )
    else:
        rows = [np.array([list(of.probabilities.values()) for of in found]) for found in (ours, theirs)]
        difference = float(np.abs(rows[0] - rows[1]).max())
        problem = not difference <= TOLERANCE and f"its probabilities differ from the model's by up to {difference:.2g}"
    if problem:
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
