"""Find out how good the saved model is, where it fails, and what would improve it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..analysis.arms import TrainedArm
from ..analysis.assessment import ERRORS, SUSPECTS, Assessment, ClassScore, Growth, Reading, trials_hash
from ..analysis.typed import Interval
from ..corpora.corpus import Corpus
from ..corpora.splits import one_of_each_set
from ..forms.base import LABEL, Form
from ..forms.predictions import Predictions
from ..metrics.scores import ratio
from ..storage import Json
from ..user_files.reading import OwnCorpus
from .expecting import Expectation
from .review import Reviewer
from .suspects import write_mistakes
from .writers import facts_of_a_writer, review_writer

_SHOWN = 10
_IF_NONE_IS_LEFT = 0.25  # texts, so that a class's only one counts as two doublings


def assess(expected: Expectation, notes: list[str]) -> Assessment:
    """Write winner.json, errors.csv and suspect-labels.csv into the study's folder."""
    winner, own, tested = expected.winner, expected.own, expected.leading
    if winner.form.has_classes:
        review = Reviewer(expected.arms, winner, own, expected.datasets).review(expected.own_answers)
        facts = _facts_of_a_classifier(expected)
    else:
        review, facts = review_writer(expected), facts_of_a_writer(expected)
    if tested.on in ("dev rows", "training rows", "latest rows"):
        # These figures are of the study's test rows, which are easier than those of the leading score.
        review = replace(review, thresholds=[], calibration_error=None)
    if tested.on == "training rows":  # the curve is of the dev rows, which are as easy
        review = replace(review, growth=None)
    score = expected.scores[winner.metric]
    if review.growth and tested.on != "test file":
        score = _with_room_to_grow(score, review.growth, own.corpus, winner.metric)
    assessment = Assessment(
        trials=trials_hash(winner.results),
        corpus=winner.corpus,
        task=own.corpus.info.task,
        arm=winner.name,
        members={} if isinstance(winner, TrainedArm) else winner.shares,
        trained_rows=expected.model.about["provenance"]["training"]["rows"],
        tested_on=tested.on,
        tested_rows=len(tested.rows),
        metric=winner.metric,
        score=score,
        repeats=expected.repeats,
        with_repeats=expected.with_repeats,
        on_every_test_row=expected.on_every_test_row,
        latest=expected.latest,
        other_grouping=expected.other_grouping,
        reading=_reading(own),
        calibration_error=review.calibration_error,
        thresholds=review.thresholds,
        errors=len(review.errors),
        first_errors=review.errors[:_SHOWN],
        suspects=review.likely,
        first_suspects=review.doubtful[: min(review.likely, _SHOWN)],
        growth=review.growth,
        notes=[*notes, *review.notes],
        **facts | ({"accuracy": score} if winner.metric == "accuracy" else {}),
    )
    write_mistakes(winner.results.folder / ERRORS, review.errors, own.corpus.info.paired)
    write_mistakes(winner.results.folder / SUSPECTS, review.doubtful, own.corpus.info.paired)
    assessment.save(winner.results)
    return assessment


def _with_room_to_grow(score: Interval, growth: Growth, corpus: Corpus, metric: str) -> Interval:
    """Raise the interval's top by what the saved model may gain from having more rows than the tested models had."""
    first, _, last = growth.points[-3:]
    rows = corpus.final_rows()
    saved = np.unique(corpus.targets[one_of_each_set(corpus, rows)], return_counts=True)[1]
    # A class of a few texts loses more than its share when one is held out.
    tested = np.minimum(saved * last.rows / len(rows), saved - 1).clip(min=_IF_NONE_IS_LEFT)
    more = np.average(np.log(saved / tested), weights=saved if metric == "accuracy" else None)
    gain = (last.score - first.score) * more / np.log(last.rows / first.rows)
    return score.model_copy(update={"high": min(1.0, score.high + max(0.0, float(gain)))})


def _reading(own: OwnCorpus) -> Reading:
    left_out = Counter[str]()
    for file in own.every_file:
        left_out.update({reason: len(places) for reason, places in file.left_out.items()})
    return Reading(
        roles=own.roles,
        columns_left_out=own.columns_left_out,
        rows=len(own.rows),
        rows_left_out=left_out,
        merged_labels=own.merged,
        templates=own.together.templates,
    )


def _facts_of_a_classifier(expected: Expectation) -> Json:
    form, metric, tested, corpus = expected.winner.form, expected.winner.metric, expected.leading, expected.own.corpus
    first, places = tested.seeds[0], np.arange(len(tested.rows))
    wholly_right = [ratio(places, form.rows_right(seed), len(places)) for seed in tested.seeds]
    baseline = chance = form.chance(first.labels, metric)
    if form.name == LABEL:
        commonest = form.counts(corpus.targets[one_of_each_set(corpus, corpus.final_rows())]).argmax()
        baseline = form.score(form.given(first.rows, first.labels, np.full(len(places), commonest)), metric).value
    return {
        "accuracy": expected.scores.get("accuracy") or tested.interval(wholly_right, "accuracy"),
        "baseline": baseline,
        "chance": chance if chance > baseline and metric != "accuracy" else None,
        "classes": sorted(_class_scores(first, form), key=lambda found: (found.f1, -found.rows)),
    }


def _class_scores(found: Predictions, form: Form) -> Iterator[ClassScore]:
    true, said = form.cases(found)
    for kind in np.unique(true.kinds):
        right, given = true.right[true.kinds == kind], int(np.count_nonzero(said.kinds == kind))
        hits = int(right.sum())
        # Only where a row has one label is a miss also a mix-up with another.
        others = np.bincount(said.kinds[(true.kinds == kind) & ~true.right] if form.name == LABEL else [], minlength=1)
        yield ClassScore(
            label=form.kinds[kind],
            rows=len(right),
            recall=hits / len(right),
            precision=hits / given if given else None,
            f1=2 * hits / (len(right) + given),
            taken_for=form.kinds[others.argmax()] if others.any() else None,
            taken_for_rows=int(others.max()),
        )
