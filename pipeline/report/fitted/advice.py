"""What `fit` says of the model that it saved, in words that need no statistics."""

import re
import shlex
from collections.abc import Iterator

from ...analysis.assessment import Assessment, Growth, Threshold
from ...analysis.comparison import usual_margin
from ...analysis.typed import Interval
from ...messages import counted, option
from ...metrics.metric import METRICS
from ...portable.tasks import task_named
from ...user_files.together.grouping import DOCUMENTS
from ..per_task.base import TaskReport
from ..wording import listed, mixture, points_of, printable, share, shown
from .declining import saved_declining, unmet_precision, untested_scope

_BEFORE_USING_IT = "Do not use this model yet. Check that the right columns were read, and add rows."
_TABLE_DIFFERS = (
    "Scores in the table of models can differ, since they trained on fewer rows: "
    "a part was held out to choose among them."
)
_ROLES = {"group": "groups", "split": "splits", "time": "dates", "pair": "second text"}
_MOST_NAMED = 12
_HIGHEST_ADVISED, _LEAST_ANSWERED = 0.9, 0.5
# On fewer rows a curve is mostly noise: where it looks flat, twice the rows still gain a point more often than not.
_FEWEST_FOR_A_CURVE, _FEWEST_TO_JUDGE = 200, 100
_MOST_OF_THE_ROOM = 1 / 3  # twice the rows seldom mend more of what is wrong
_SMALLEST_ROUND, _MOST_ROWS_FOR_ROUNDS = 50, 500
# A vowel, or a letter of an abbreviation whose name starts with one.
_TAKES_AN = re.compile(r"[aeiou]|[AEFHILMNORSX][A-Z]")


def headline(assessment: Assessment) -> list[str]:
    """Return sentences on how good the model is, how it beats guessing, how that is known, and where it fails."""
    if not assessment.has_score:
        return [
            f"There is no score, since {_lone(assessment)}. Any score in the table is far too low.",
            "The model may be good or poor, and its probabilities are not calibrated.",
        ]
    task, expectation = _task(assessment), _expectation(assessment)
    first = [expectation, *task.lead(assessment)] if assessment.beats_guessing else [_no_lead(assessment), expectation]
    others = [*_other_figures(assessment), *task.explanation(assessment)]
    return [
        *first,
        *others,
        _evidence(assessment),
        *_fairness(assessment),
        *saved_declining(assessment),
        *task.weaknesses(assessment),
    ]


def what_was_read(assessment: Assessment) -> list[str]:
    """Return sentences on the columns that were used and left out, the rows that were dropped and the labels merged."""
    if not (read := assessment.reading):
        return []

    def names(columns: list[str]) -> str:
        shown = [name if name == DOCUMENTS else repr(name) for name in columns[:_MOST_NAMED]]
        return listed(shown + [f"{len(columns) - _MOST_NAMED:,} more"] * (len(columns) > _MOST_NAMED))

    roles = ", ".join(f"{_ROLES.get(role, role)} from {names(columns)}" for role, columns in read.roles.items())
    sentences = [f"It read {counted(read.rows, 'row')}{': ' if roles else ''}{roles}."]
    if read.unlabelled_rows:
        sentences.append(f"It also kept {counted(read.unlabelled_rows, 'unlabelled row')}.")
    if unused := read.columns_left_out:
        sentences.append(f"It left out the {'columns' if unused[1:] else 'column'} {names(unused)}.")
    sentences += [f"It left out {counted(rows, 'row')} for {why}." for why, rows in read.rows_left_out.items()]
    if merged := [f"{old!r} into {new!r}" for old, new in read.merged_labels.items()]:
        sentences.append(f"It merged labels that differ only in case or spaces: {listed(merged)}.")
    return sentences


def what_columns_add(assessment: Assessment) -> list[str]:
    """Return a sentence on each column of a model that reads several."""
    name, size, sentences = assessment.metric, assessment.score.mean, []
    for found in sorted(assessment.column_gains, key=lambda found: -found.gain):
        between = f"very likely between {shown(found.low, name, size)} and {shown(found.high, name, size)}"
        does = f"{'adds' if found.gain > 0 else 'costs'} {points_of(found.gain, name, size)}"
        is_clear = found.low > 0 or found.high < 0
        sentences.append(f"{found.column!r} {does if is_clear else 'adds nothing clear to the others'} ({between}).")
    return sentences


def next_steps(assessment: Assessment) -> list[str]:
    """Return what would improve the model, a sentence or two for each step. The assessment's `notes` come last."""
    if not assessment.has_score:
        return [f"For a score, label a second row of each class, or give a {option('test')} file.", *assessment.notes]
    steps = unmet_precision(assessment) + ([] if assessment.beats_guessing else [_BEFORE_USING_IT])
    steps += _task(assessment).steps(assessment)
    if threshold := advised_threshold(assessment):
        steps.append(_declining_unsure_rows(threshold, "your dev rows" if assessment.thresholds_are_of_dev else "rows"))
    if assessment.declining or (assessment.thresholds and assessment.beats_guessing):
        steps += untested_scope(assessment.task, assessment.out_of_scope_tested)
    steps += filter(None, [more_labels(assessment, assessment.growth)])
    return steps + assessment.notes


def advised_threshold(assessment: Assessment) -> Threshold | None:
    """Return the highest usual threshold that leaves enough rows answered, or None if it would decline no more.

    How often each is right plays no part, since that may be a test file's score, which must choose nothing.
    """
    if not assessment.beats_guessing or (assessment.declining and assessment.declining.precision):
        return None
    most = max((threshold.answered for threshold in assessment.thresholds), default=0)
    usable = [
        threshold
        for threshold in assessment.thresholds
        if threshold.confidence <= _HIGHEST_ADVISED and _LEAST_ANSWERED * most <= threshold.answered < most
    ]
    return max(usable, key=lambda threshold: threshold.confidence, default=None)


def _declining_unsure_rows(threshold: Threshold, rows: str) -> str:
    assert threshold.right is not None
    said = (
        f"To decline unsure rows, predict with {option('min_confidence', threshold.confidence)}: "
        f"it then answers {share(threshold.answered)} of {rows}, and {share(threshold.right)} of those rightly."
    )
    declined = threshold.out_of_scope_declined
    return said if declined is None else f"{said} It declines {share(declined)} of the out-of-scope rows."


def more_labels(assessment: Assessment, growth: Growth | None) -> str:
    """Say whether another round of labels is likely to pay and, if a curve tells, by how much. It may say nothing."""
    name, size, rows = assessment.metric, assessment.score.mean, assessment.trained_rows
    metric, twice = METRICS[name], f"twice as many rows ({2 * rows:,})"
    worthwhile, should = usual_margin(name, size) / metric.scale, "add" if metric.higher_is_better else "save"
    scored = rows if assessment.tested_on == "test file" else min(rows, assessment.tested_rows)
    may_suggest = rows <= _MOST_ROWS_FOR_ROUNDS and task_named(assessment.task).emits.is_for_whole_texts
    how = f" {_next_round(rows)}" if may_suggest else ""
    if may_suggest and rows < _FEWEST_FOR_A_CURVE and (assessment.beats_guessing or scored < _FEWEST_TO_JUDGE):
        room = max(abs(metric.best(metric.bounds) - end) for end in (assessment.score.low, assessment.score.high))
        if _MOST_OF_THE_ROOM * room < worthwhile:
            return "Another round of labels is unlikely to pay, since the model has little left to get right."
        return f"Another round of labels is likely to pay, though these rows are too few to say how much.{how}"
    if not growth:
        return ""
    if not assessment.beats_guessing and growth.low < worthwhile:
        # A curve that has not left the baseline is noise, and its flatness is no plateau.
        return "It has learnt too little to tell what more labels would add."
    rough = f" That is a rough guess, from only {counted(scored, 'row')}." if scored < _FEWEST_FOR_A_CURVE else ""
    if growth.high < worthwhile or not growth.high:
        little = points_of(worthwhile, name, size).replace("1.0 points", "a point")
        verdict = "Another round of labels is unlikely to pay" if may_suggest else "More labels would do little"
        return f"{verdict}: {twice} should {should} less than {little}.{rough}"
    if growth.low >= worthwhile:
        verdict = "Another round of labels is likely to pay" if may_suggest else "More labels would probably help"
    else:
        verdict = "Another round of labels may pay" if may_suggest else "More labels may help"
    gain = f"{shown(max(growth.low, 0), name, size)} to {points_of(growth.high, name, size)}"
    return f"{verdict}: {twice} should {should} {gain}.{rough}{how}"


def _next_round(rows: int) -> str:
    """Say how to choose about as many rows again."""
    count = _SMALLEST_ROUND * max(1, round(rows / _SMALLEST_ROUND))
    return f"To choose its rows: sentlab suggest UNLABELLED --model MODEL --labelled FILE --rows {count} --out NEXT.csv"


def _task(assessment: Assessment) -> TaskReport:
    return TaskReport.of(assessment.task)()


def _likely(assessment: Assessment, score: Interval) -> str:
    return f"(very likely between {' and '.join(_task(assessment).between(score, assessment.metric))})"


def _expectation(assessment: Assessment) -> str:
    task, metric, title = _task(assessment), assessment.metric, METRICS[assessment.metric].title
    what = task.expectations.get(metric, f"{'an' if _TAKES_AN.match(title) else 'a'} {title} of about {{}}")
    about, likely = task.figure(assessment.score.mean, metric), _likely(assessment, assessment.score)
    if assessment.sample == "biased":
        return f"It scores {about} on your rows, but that is biased, since too few of them were chosen at random."
    return f"Expect {what.format(about)} {likely}, on {_which_texts(assessment)}. {task.caveat(assessment)}".rstrip()


def _which_texts(assessment: Assessment) -> str:
    read = assessment.reading
    if read and read.templates:
        return f"more texts that follow the {counted(read.templates, 'pattern')} of your file; no other kind was tested"
    texts = "later texts" if assessment.tested_on == "latest rows" else "texts"
    if not (groups := _groups(assessment)):
        return f"{'new texts' if texts == 'texts' and assessment.with_repeats else texts} like these"
    return f"{texts} from new documents" if groups == [DOCUMENTS] else f"{texts} with a new {groups[0]!r}"


def _groups(assessment: Assessment) -> list[str]:
    return assessment.reading.roles.get("group", []) if assessment.reading else []


def _other_figures(assessment: Assessment) -> Iterator[str]:
    def about(score: Interval) -> str:
        return f"{_task(assessment).figure(score.mean, assessment.metric)} {_likely(assessment, score)}"

    if (latest := assessment.latest) and assessment.tested_on == "latest rows":
        yield f"Your rows change over time: with old and new ones mixed, it scores {about(latest.whatever_the_date)}."
    elif latest:
        rows = f"the latest {counted(latest.rows, 'row')} by {latest.column!r}"
        yield f"On {rows}, a model that learnt only from earlier ones scores {about(latest.score)}."
    if assessment.with_repeats and assessment.on_every_test_row:
        repeat = f"{share(assessment.repeats)} of your test rows repeat another row, exactly or nearly"
        yield f"{repeat}. If texts go on repeating so, expect {about(assessment.with_repeats)}."
    elif assessment.with_repeats and (read := assessment.reading):
        hold = f"Your {read.rows:,} rows hold {counted(round(read.rows * (1 - assessment.repeats)), 'different text')}"
        yield f"{hold}. If new rows go on repeating those texts as often, expect {about(assessment.with_repeats)}."
    elif assessment.on_every_test_row and assessment.on_every_test_row.mean != assessment.score.mean:
        yield f"On every test row, new or not, it scores {about(assessment.on_every_test_row)}."
    if other := assessment.other_grouping:
        how = "will have a new" if other.groups_rows else "will have one of the same values of"
        group = option("group", shlex.quote(other.column) if other.groups_rows else "none")
        yield f"If new texts {how} {other.column!r}, expect {about(other.score)}, and give {group}."


def _evidence(assessment: Assessment) -> str:
    winner = f"a mix of {mixture(assessment.members)}" if assessment.members else assessment.arm
    winner += f" ({mixture(assessment.blocks)})" if assessment.blocks else ""
    learnt = f"It is {winner}, trained on {counted(assessment.trained_rows, 'row')}"
    tested = counted(assessment.tested_rows, "new row" if assessment.repeats else "row")
    if assessment.tested_on == "latest rows":
        assert assessment.latest
        when = f"{assessment.latest.column!r} is {printable(assessment.latest.since)} or later"
        return f"{learnt}. To test it, {tested} whose {when} were answered by a model that saw only earlier ones."
    if assessment.tested_on == "dev rows":
        return (
            f"{learnt}. Nearly all of its test rows have a training row's text or group, so that is the score on "
            f"{tested} that were held out to choose it."
        )
    if assessment.tested_on == "training rows":
        return (
            f"{learnt}. Nearly all of its dev and test rows have a training row's text or group, so that is the score "
            f"on {assessment.tested_rows:,} training and dev rows, each answered by a model that had seen neither."
        )
    if which := _task(assessment).own_test_rows(assessment):
        return f"{learnt}, and that is its own score on {tested} {which}."
    if assessment.tested_on == "test file":
        which = "test split" if assessment.reading and "split" in assessment.reading.roles else "test file"
        own = f"{learnt}, and that is its own score on the {tested} of your {which}."
        return own if assessment.is_its_trial else f"{own} {_TABLE_DIFFERS}"
    if assessment.tested_on == "held-out rows":
        return f"{learnt}. To test it, {tested} of those were first answered by models that had not seen them."
    if assessment.repeats:
        tested = counted(assessment.tested_rows, "different text")
    unseen = "any row of its group" if _groups(assessment) else "it or a copy" if assessment.repeats else "that row"
    return f"{learnt}. To test it, each of {tested} was answered by a model that had not seen {unseen}."


def _lone(assessment: Assessment) -> str:
    rows = f"{assessment.lone_rows:,} of the {counted(assessment.trained_rows, 'row')}"
    return f"{rows} cannot be held out without leaving a class with no row, and no name to go by"


def _fairness(assessment: Assessment) -> Iterator[str]:
    if assessment.lone_rows:
        yield f"The score is on the low side, since {_lone(assessment)}."
    if assessment.sample and assessment.reading:
        picked = counted(assessment.reading.picked_rows, "picked row")
        if assessment.sample == "random":
            fair = counted(assessment.tested_rows, "row")
            yield f"The score is from the {fair} chosen at random; the {picked} would bias it."
        else:
            yield f"The score counts the {picked}, so new texts may fare much better or worse. Label more random rows."


def _no_lead(assessment: Assessment) -> str:
    """Compare a model that is not clearly better than its baseline with that, by the one metric."""
    task, merit, chance = _task(assessment), METRICS[assessment.metric].merit, assessment.chance
    assert assessment.baseline is not None
    scores = task.guess_scores(assessment)
    if chance is not None:
        scores += f", or than {task.other_guess}, which would score {task.figure(chance, assessment.metric)}"
    is_ahead = merit(assessment.score.mean) > merit(assessment.baseline if chance is None else chance)
    return (
        f"The model is {'not clearly' if is_ahead else 'no'} better than {task.guess_of(assessment)}, which {scores}."
    )
