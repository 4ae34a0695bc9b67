"""Find out how good a saved language model or translator is, and where it fails."""

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import Mistake
from ..analysis.intervals import Estimate
from ..forms.base import LM
from ..forms.predictions import Predictions
from ..metrics.translation import chrf_of_each
from ..saved_models.writers import LanguageModel
from ..storage import Json
from ..user_files.problems import uneven_rows
from ..user_files.reading import OwnCorpus
from .expecting import Expectation
from .review import Review
from .suspects import as_mistakes
from .writers_shortlist import BASELINES


def facts_of_a_writer(expected: Expectation) -> Json:
    """Return the fields of an assessment that only such a model has, or has in its own way."""
    winner, model, first = expected.winner, expected.model, expected.leading.seeds[0]
    form, texts = winner.form, [expected.own.rows[row].text.strip() for row in first.rows]
    simple = {
        arm.row.model: Estimate.of(arm.by_seed(winner.metric)).mean
        for arm in expected.arms
        if isinstance(arm, TrainedArm) and arm.row.model in BASELINES[form.name]
    }
    facts: Json = {"accuracy": expected.scores.get("exact_match"), "classes": []}
    facts |= {"rivals": {name: score for name, score in simple.items() if name != winner.name}}
    if not isinstance(model, LanguageModel):
        copied = form.given(first.rows, first.labels, np.array(texts, object))
        return facts | {"baseline": form.score(copied, winner.metric).value}
    samples = [model.generate(seed=seed) for seed in range(3)]
    return facts | {"baseline": simple.get("unigram"), "unknown_share": model.unknown_share(texts), "samples": samples}


def review_writer(expected: Expectation) -> Review:
    own, found = expected.own, expected.own_answers
    assert found
    if expected.winner.form.name == LM:
        return Review(_surprises(found, own), [], 0, [])
    doubtful = _odd_targets(own)
    return Review(_wrong_outputs(found, own), doubtful, len(doubtful), [])


def _surprises(found: Predictions, own: OwnCorpus) -> list[Mistake]:
    """Return the test lines, the least expected first. A line's confidence is 1 over its perplexity."""
    confidences = np.exp([tokens.mean() for tokens in found.predicted])
    order, blanks = np.argsort(confidences, kind="stable"), [""] * len(found.rows)
    return as_mistakes(own, found.rows[order], blanks, blanks, confidences[order])


def _wrong_outputs(found: Predictions, own: OwnCorpus) -> list[Mistake]:
    """Return the outputs that differ from their targets, the furthest first. Their confidence is 1 minus their chrF."""
    wrong = found.take(~found.right)
    distances = 1 - chrf_of_each(wrong.predicted.tolist(), wrong.labels.tolist())
    wrong = wrong.take(order := np.argsort(-distances, kind="stable"))
    return as_mistakes(own, wrong.rows, wrong.labels.tolist(), wrong.predicted.tolist(), distances[order])


def _odd_targets(own: OwnCorpus) -> list[Mistake]:
    rows = uneven_rows(own)
    return as_mistakes(own, rows, own.corpus.targets[rows].tolist(), [""] * len(rows), np.zeros(len(rows)))
