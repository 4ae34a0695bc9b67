"""Find out how good a saved language model or translator is, and where it fails."""

import numpy as np

from sentlab.api.automatic.suspects import as_mistakes, write_mistakes
from sentlab.api.automatic.writers_shortlist import BASELINES
from sentlab.pipeline.analysis.arms import OwnArm, TrainedArm
from sentlab.pipeline.analysis.assessment import ERRORS, SUSPECTS, Assessment, Mistake, trials_hash
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.analysis.records import Interval
from sentlab.pipeline.corpora.corpus import TEST
from sentlab.pipeline.corpora.own.reading import OwnCorpus
from sentlab.pipeline.corpora.own.tasks.problems import uneven_rows
from sentlab.pipeline.forms.base import LM
from sentlab.pipeline.forms.predictions import Predictions
from sentlab.pipeline.metrics.translation import chrf_of_each
from sentlab.pipeline.serving.classifier import Classifier
from sentlab.pipeline.serving.scoring import predictions_of
from sentlab.pipeline.serving.writers import LanguageModel

_SHOWN = 10


def assess_writer(
    arms: list[OwnArm], winner: OwnArm, model: Classifier, own: OwnCorpus, notes: list[str]
) -> Assessment:
    """Score the saved model itself, and write winner.json, errors.csv and suspect-labels.csv."""
    results, metric, form, rows = winner.results, winner.metric, winner.form, own.corpus.rows(TEST)
    records = [own.rows[row] for row in rows]
    found = predictions_of(model, records, own.corpus.targets[rows], form)
    scores = {
        name: Interval(**Estimate.of([of]).as_score(name)) for name, of in winner.grouped(form.scores(found)).items()
    }
    simple = [
        arm
        for arm in arms
        if isinstance(arm, TrainedArm) and arm.row.model in BASELINES[form.name] and arm is not winner
    ]
    errors = _surprises(found, rows, own) if form.name == LM else _wrong_outputs(found, rows, own)
    doubtful = [] if form.name == LM else _odd_targets(own)
    assessment = Assessment(
        trials=trials_hash(results),
        corpus=winner.corpus,
        task=form.name,
        arm=winner.name,
        members={},
        trained_rows=model.about["provenance"]["training"]["rows"],
        tested_on="held-out rows" if own.corpus.info.test_is_drawn else "test file",
        tested_rows=len(rows),
        metric=metric,
        score=scores[metric],
        accuracy=scores.get("exact_match"),
        baseline=None,
        rivals={arm.row.model: Estimate.of(arm.by_seed(metric)).mean for arm in simple},
        unknown_share=model.unknown_share([row.text for row in records]) if isinstance(model, LanguageModel) else None,
        samples=[model.generate(seed=seed) for seed in range(3)] if isinstance(model, LanguageModel) else [],
        calibration_error=None,
        thresholds=[],
        classes=[],
        errors=len(errors),
        first_errors=errors[:_SHOWN],
        suspects=len(doubtful),
        first_suspects=doubtful[:_SHOWN],
        growth=None,
        notes=notes,
    )
    write_mistakes(results.folder / ERRORS, errors)
    write_mistakes(results.folder / SUSPECTS, doubtful)
    assessment.save(results)
    return assessment


def _surprises(found: Predictions, rows: np.ndarray, own: OwnCorpus) -> list[Mistake]:
    """Return the test lines, the least expected first. A line's confidence is 1 over its perplexity."""
    confidences = np.exp([tokens.mean() for tokens in found.predicted])
    order, blanks = np.argsort(confidences, kind="stable"), [""] * len(rows)
    return as_mistakes(own, rows[order], blanks, blanks, confidences[order])


def _wrong_outputs(found: Predictions, rows: np.ndarray, own: OwnCorpus) -> list[Mistake]:
    """Return the outputs that differ from their targets, the furthest first. Their confidence is 1 minus their chrF."""
    wrong = found.take(~found.right)
    distances = 1 - chrf_of_each(wrong.predicted.tolist(), wrong.labels.tolist())
    wrong = wrong.take(order := np.argsort(-distances, kind="stable"))
    return as_mistakes(own, rows[wrong.rows], wrong.labels.tolist(), wrong.predicted.tolist(), distances[order])


def _odd_targets(own: OwnCorpus) -> list[Mistake]:
    rows = uneven_rows(own)
    return as_mistakes(own, rows, own.corpus.targets[rows].tolist(), [""] * len(rows), np.zeros(len(rows)))
