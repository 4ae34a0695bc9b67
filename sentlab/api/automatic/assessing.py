"""Find out how good the saved model is, where it fails, and what would improve it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sentlab.api.automatic.refitting import Refits
from sentlab.api.automatic.suspects import count_suspects, errors, mean_by_row, suspects, write_mistakes
from sentlab.pipeline.analysis.arms import OwnArm, TrainedArm
from sentlab.pipeline.analysis.assessment import ERRORS, SUSPECTS, Assessment, ClassScore, Threshold, trials_hash
from sentlab.pipeline.analysis.choosing.held_out import joined
from sentlab.pipeline.analysis.choosing.procedure import chosen_without_its_rows
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.analysis.records import Interval
from sentlab.pipeline.corpora.corpus import DEV, POOL, TEST, TRAIN
from sentlab.pipeline.corpora.own.reading import OwnCorpus
from sentlab.pipeline.metrics.calibration import calibration_error, fit_weights, pooled
from sentlab.pipeline.metrics.scores import LABEL_METRICS
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.serving.classifier import Classifier, in_batches
from sentlab.pipeline.studies.datasets import Datasets
from sentlab.pipeline.training.outcome import Predictions
from sentlab.pipeline.training.scores import label_scores

_CONFIDENCES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_SHOWN = 10


def assess(
    arms: list[OwnArm], winner: OwnArm, model: Classifier, own: OwnCorpus, datasets: Datasets, notes: list[str]
) -> Assessment:
    """Write winner.json, errors.csv and suspect-labels.csv into the study's folder."""
    results, metric = winner.results, winner.results.study.metric
    if TEST in own.files:
        answers = scored = [_on_the_test_file(model, own)]
    else:
        answers = [_calibrated(seed, winner) for seed in winner.predictions]
        scored = chosen_without_its_rows([arm.held_out for arm in arms], metric)
    scores = [winner.grouped(label_scores(seed)) for seed in scored]
    quick = _quick_arm(arms, winner)
    refits = Refits(quick, datasets) if quick else None
    wrong = errors(answers[0], own)
    held_out, gap = _each_row_held_out(winner, own, refits)
    doubtful, likely = suspects(held_out, own), count_suspects(held_out)
    everything = joined(answers)
    assessment = Assessment(
        trials=trials_hash(results),
        corpus=winner.corpus,
        arm=winner.name,
        members={} if isinstance(winner, TrainedArm) else winner.shares,
        trained_rows=model.about["provenance"]["training"]["rows"],
        tested_on="test file" if TEST in own.files else "cross-validation",
        tested_rows=len(answers[0].rows),
        metric=metric,
        score=Interval(**Estimate.of([seed[metric] for seed in scores]).as_fraction()),
        accuracy=Interval(**Estimate.of([seed["accuracy"] for seed in scores]).as_fraction()),
        baseline=_commonest_label(own, answers[0].labels, metric),
        calibration_error=float(np.mean([calibration_error(seed.probabilities, seed.labels) for seed in answers])),
        thresholds=[_threshold(everything, confidence) for confidence in _CONFIDENCES],
        classes=sorted(_class_scores(answers[0], model.labels), key=lambda found: (found.f1, -found.rows)),
        errors=len(wrong),
        first_errors=wrong[:_SHOWN],
        suspects=likely,
        first_suspects=doubtful[: min(likely, _SHOWN)],
        growth=refits.growth(metric) if refits else None,
        notes=[*notes, *gap],
    )
    write_mistakes(results.folder / ERRORS, wrong)
    write_mistakes(results.folder / SUSPECTS, doubtful)
    assessment.save(results)
    return assessment


def _on_the_test_file(model: Classifier, own: OwnCorpus) -> Predictions:
    rows = own.corpus.rows(TEST)
    batches = in_batches((own.rows[row] for row in rows), lambda record: len(record.text))
    found = (model.probabilities([r.text.strip() for r in batch], [r.tree for r in batch]) for batch in batches)
    return Predictions(rows, own.corpus.sentences["label"].to_numpy()[rows], np.concatenate(list(found)))


def _calibrated(found: Predictions, arm: OwnArm) -> Predictions:
    if not isinstance(arm, TrainedArm):
        return found  # an ensemble's weights calibrate it
    return replace(found, probabilities=pooled([found.probabilities], arm.blend.weights))


def _quick_arm(arms: list[OwnArm], winner: OwnArm) -> TrainedArm | None:
    """Return the winner or, if it trains in epochs or is an ensemble, the best arm that trains in one pass."""

    def is_quick(arm: TrainedArm) -> bool:
        kind = entry_for(arm.row.model).model
        settings = kind.Settings(**arm.choice.commonest_settings)
        return not hasattr(settings, "epochs") and not settings.longest and kind.traits_with(settings).reads_input

    quick = [arm for arm in arms if isinstance(arm, TrainedArm) and is_quick(arm)]
    return max(quick, key=lambda arm: (arm is winner, arm.dev_score), default=None)


def _each_row_held_out(winner: OwnArm, own: OwnCorpus, refits: Refits | None) -> tuple[Predictions, list[str]]:
    """Return a held-out answer to each row that the model trained on, and a note if some have none."""
    held = winner.held_out
    found = mean_by_row(_calibrated(joined([*held.dev, *(held.test if held.folds > 1 else [])]), winner))
    rows = len(own.corpus.rows(TRAIN, POOL, DEV))
    if len(found.rows) == rows:
        return found, []
    if not refits:
        return found, [f"{SUSPECTS} covers only the {len(found.rows):,} of {rows:,} rows that were held out as dev."]
    found = refits.every_row()
    weights = fit_weights([found.probabilities], found.labels)
    return replace(found, probabilities=pooled([found.probabilities], weights)), []


def _commonest_label(own: OwnCorpus, tested: np.ndarray, metric: str) -> float:
    commonest = np.bincount(own.corpus.sentences["label"].to_numpy()[own.corpus.rows(TRAIN, POOL, DEV)]).argmax()
    return LABEL_METRICS[metric](tested, np.full_like(tested, commonest)).value


def _threshold(found: Predictions, confidence: float) -> Threshold:
    answered = found.probabilities.max(axis=1) >= confidence
    right = float(found.right[answered].mean()) if answered.any() else None
    return Threshold(confidence=confidence, answered=float(answered.mean()), right=right)


def _class_scores(found: Predictions, classes: list[str]) -> Iterator[ClassScore]:
    counts = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(counts, (found.labels, found.predicted), 1)
    for label in np.unique(found.labels):
        hits, rows, said = (int(n) for n in (counts[label, label], counts[label].sum(), counts[:, label].sum()))
        others = np.where(np.arange(len(classes)) == label, 0, counts[label])
        yield ClassScore(
            label=classes[label],
            rows=rows,
            recall=hits / rows,
            precision=hits / said if said else None,
            f1=2 * hits / (rows + said),
            taken_for=classes[others.argmax()] if others.any() else None,
            taken_for_rows=int(others.max()),
        )
