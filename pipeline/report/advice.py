"""What `fit` says of the model that it saved, in words that need no statistics."""

import shlex
from collections.abc import Iterator

from ..analysis.assessment import ERRORS, SUSPECTS, Assessment, ClassScore, Growth, Mistake, Threshold
from ..analysis.typed import Interval
from ..forms.base import LM, MULTI_LABEL, SEQ2SEQ, TAGS
from ..messages import counted
from ..metrics import metric as facts
from ..user_files.together.grouping import DOCUMENTS
from .wording import METRICS, interval, listed, mixture, percent, points, printable, with_unit

_WEAKEST_NAMED = 3
_LISTS = (MULTI_LABEL, TAGS)  # the tasks in which an answer can be partly right
_WHAT_COUNTS = {
    "span_f1": "Span F1 falls with each span that is missed or wrongly given",
    "micro_f1": "Micro-F1 falls with each label that is missed or wrongly given",
    "macro_f1": "Macro-F1 falls with each label that is missed or wrongly given, and counts rare labels in full",
}
_OF_WRITERS = (LM, SEQ2SEQ)
_TOO_MANY_UNKNOWN = 0.2
_OF_WHAT_IS_WRITTEN = {
    "perplexity": "It is as unsure of each next word as if it had that many to guess among, so lower is better.",
    "bleu": "BLEU runs from 0 to 100, and counts the runs of words that an output shares with its target.",
    "chrf": "chrF runs from 0 to 100, and counts the runs of characters that an output shares with its target.",
    "exact_match": "That is the share of outputs that equal their target.",
}
_RIVALS = {
    "unigram": "Knowing only how common each word is",
    "kn5": "Counting runs of up to five words",
    "nearest": "Copying the target of the most similar training row",
}
_GUESSES = {
    TAGS: "giving every word the commonest tag",
    MULTI_LABEL: "giving every text the same labels",
    LM: "knowing only how common each word is",
    SEQ2SEQ: "leaving each text as it is",
}
_BEFORE_USING_IT = "Do not use this model yet. Check that the right columns were read, and add rows."
_ROLES = {"group": "groups", "split": "splits", "time": "dates", "pair": "second text"}
_MOST_NAMED = 12
_HIGHEST_ADVISED, _LEAST_ANSWERED = 0.9, 0.5
_GAIN_WORTH_LABELLING = 0.01
_WORDS_BEFORE_A_SPAN = 12


def headline(assessment: Assessment) -> list[str]:
    """Return sentences on how good the model is, how it beats guessing, how that is known, and where it fails."""
    expectation, others = _expectation(assessment), list(_other_figures(assessment))
    if assessment.task in _OF_WRITERS:
        first = [] if assessment.beats_guessing else [_against_guessing(assessment)]
        return [*first, expectation, *others, *_of_a_writer(assessment), _evidence(assessment)]
    first = [expectation, _against_guessing(assessment)]
    if not assessment.beats_guessing:
        first.reverse()
    return [*first, *others, *_what_counts(assessment), _evidence(assessment), *_weakest(assessment)]


def what_was_read(assessment: Assessment) -> list[str]:
    """Return sentences on the columns that were used and left out, the rows that were dropped and the labels merged."""
    if not (read := assessment.reading):
        return []

    def names(columns: list[str]) -> str:
        shown = [name if name == DOCUMENTS else repr(name) for name in columns[:_MOST_NAMED]]
        return listed(shown + [f"{len(columns) - _MOST_NAMED:,} more"] * (len(columns) > _MOST_NAMED))

    roles = ", ".join(f"{_ROLES.get(role, role)} from {names(columns)}" for role, columns in read.roles.items())
    sentences = [f"It read {counted(read.rows, 'row')}{': ' if roles else ''}{roles}."]
    if unused := read.columns_left_out:
        sentences.append(f"It left out the {'columns' if unused[1:] else 'column'} {names(unused)}.")
    sentences += [f"It left out {counted(rows, 'row')} for {why}." for why, rows in read.rows_left_out.items()]
    if merged := [f"{old!r} into {new!r}" for old, new in read.merged_labels.items()]:
        sentences.append(f"It merged labels that differ only in case or spaces: {listed(merged)}.")
    return sentences


def next_steps(assessment: Assessment) -> list[str]:
    """Return what would improve the model, a sentence or two for each step. The assessment's `notes` come last."""
    steps = [] if assessment.beats_guessing else [_BEFORE_USING_IT]
    if assessment.task in _OF_WRITERS:
        return steps + _steps_for_a_writer(assessment) + assessment.notes
    if assessment.errors:
        steps.append(f"Read its {counted(assessment.errors, 'wrong answer')} in {ERRORS}.")
    if assessment.suspects:
        steps.append(
            f"Check the top {counted(assessment.suspects, 'row')} of {SUSPECTS}, where your label may be wrong."
        )
    if threshold := advised_threshold(assessment):
        assert threshold.right is not None
        steps.append(
            f"To decline unsure rows, predict with --min-confidence {threshold.confidence:g}: "
            f"it then answers {share(threshold.answered)} of rows, and {share(threshold.right)} of those rightly."
        )
    if assessment.growth:
        steps.append(more_labels(assessment, assessment.growth))
    return steps + assessment.notes


def share(fraction: float) -> str:
    """Return a whole percentage, unless rounding would hide that some rows are left."""
    return f"{min(fraction, 0.999):.1%}" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def winner_name(assessment: Assessment) -> str:
    return f"a mix of {mixture(assessment.members)}" if assessment.members else assessment.arm


def advised_threshold(assessment: Assessment) -> Threshold | None:
    """Return the highest usual threshold that leaves enough rows answered, or None if it would decline none.

    How often each is right plays no part, since that may be a test file's score, which must choose nothing.
    """
    usable = [
        threshold
        for threshold in assessment.thresholds
        if threshold.confidence <= _HIGHEST_ADVISED and _LEAST_ANSWERED <= threshold.answered < 1
    ]
    return max(usable, key=lambda threshold: threshold.confidence, default=None) if assessment.beats_guessing else None


def more_labels(assessment: Assessment, growth: Growth) -> str:
    """Say whether twice as many labelled rows would help, and by how much."""
    twice = f"twice as many rows ({2 * assessment.trained_rows:,})"
    if not assessment.beats_guessing and growth.low < _GAIN_WORTH_LABELLING:
        # A curve that has not left the baseline is noise, and its flatness is no plateau.
        return "It has learnt too little to tell what more labels would add."
    if growth.high < _GAIN_WORTH_LABELLING:
        return f"More labels would do little: {twice} should add less than a point of {METRICS[assessment.metric]}."
    helps = "would probably help" if growth.low >= _GAIN_WORTH_LABELLING else "may help"
    gain = f"{percent(max(growth.low, 0))} to {points(growth.high)}"
    return f"More labels {helps}: {twice} should add {gain} of {METRICS[assessment.metric]}."


def _of_a_writer(assessment: Assessment) -> list[str]:
    metric = assessment.metric
    sentences = [
        _OF_WHAT_IS_WRITTEN[metric],
        *(f"{_RIVALS[model]} scores {with_unit(theirs, metric)}." for model, theirs in assessment.rivals.items()),
    ]
    if assessment.task == SEQ2SEQ and assessment.baseline is not None and assessment.beats_guessing:
        sentences.append(f"Leaving each text as it is scores {with_unit(assessment.baseline, metric)}.")
    if assessment.accuracy and metric != "exact_match":
        sentences.append(f"{share(assessment.accuracy.mean)} of its outputs equal their target.")
    if assessment.unknown_share is not None:
        sentences.append(
            f"{assessment.unknown_share:.1%} of the test words are outside its vocabulary, and count as one unknown "
            "word. So compare this perplexity only with those of models trained on the same rows."
        )
    return sentences


def _steps_for_a_writer(assessment: Assessment) -> list[str]:
    if assessment.task == LM:
        return [f"Read the top of {ERRORS}, for the test lines that it expected least."]
    steps = []
    if assessment.errors:
        steps.append(
            f"Read the {counted(assessment.errors, 'output')} that missed the target in {ERRORS}, the furthest first."
        )
    if assessment.suspects:
        steps.append(
            f"Check the {counted(assessment.suspects, 'row')} of {SUSPECTS}, where the target has an odd length."
        )
    return steps


def _figure(assessment: Assessment, score: float) -> str:
    return with_unit(score, assessment.metric) if assessment.task in _OF_WRITERS else share(score)


def _likely(assessment: Assessment, score: Interval) -> str:
    if assessment.task in _OF_WRITERS:
        return f"(very likely between {interval(score, assessment.metric).replace('-', ' and ')})"
    return f"(very likely between {share(score.low)} and {share(score.high)})"


def _expectation(assessment: Assessment) -> str:
    about, likely = _figure(assessment, assessment.score.mean), _likely(assessment, assessment.score)
    what = {
        "accuracy": f"about {about} of the model's answers to be right",
        "token_accuracy": f"about {about} of words to get the right tag",
        "exact_match": f"an exact match of about {about}",
    }.get(assessment.metric, f"a {METRICS[assessment.metric]} of about {about}")
    sentence = f"Expect {what} {likely}, on {_which_texts(assessment)}."
    if (assessment.unknown_share or 0) > _TOO_MANY_UNKNOWN:
        sentence += " That flatters it, since it does not know many of the words; it needs more text."
    return sentence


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
        return f"{_figure(assessment, score.mean)} {_likely(assessment, score)}"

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
        flag = shlex.quote(other.column) if other.groups_rows else "none"
        yield f"If new texts {how} {other.column!r}, expect {about(other.score)}, and give --group {flag}."


def _evidence(assessment: Assessment) -> str:
    learnt = f"It is {winner_name(assessment)}, trained on {counted(assessment.trained_rows, 'row')}"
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
    if assessment.task in _OF_WRITERS:
        which = "of your test file" if assessment.tested_on == "test file" else "that were held out of your file"
        return f"{learnt}, and that is its own score on {tested} {which}."
    if assessment.tested_on == "test file":
        which = "test split" if assessment.reading and "split" in assessment.reading.roles else "test file"
        return (
            f"{learnt}, and that is its own score on the {tested} of your {which}. "
            "Scores in the table of models can differ, since they trained on fewer rows: "
            "a part was held out to choose among them."
        )
    if assessment.tested_on == "held-out rows":
        return f"{learnt}. To test it, {tested} of those were first answered by models that had not seen them."
    if assessment.repeats:
        tested = counted(assessment.tested_rows, "different text")
    unseen = "any row of its group" if _groups(assessment) else "it or a copy" if assessment.repeats else "that row"
    return f"{learnt}. To test it, each of {tested} was answered by a model that had not seen {unseen}."


def _what_counts(assessment: Assessment) -> list[str]:
    if assessment.task not in _LISTS:
        return ["Macro-F1 counts every class equally, however rare."] if assessment.metric == "macro_f1" else []
    assert assessment.accuracy
    meaning = f"{_WHAT_COUNTS[assessment.metric]}. " if assessment.metric in _WHAT_COUNTS else ""
    return [f"{meaning}The whole answer is right for {share(assessment.accuracy.mean)} of texts."]


def _against_guessing(assessment: Assessment) -> str:
    """Compare the model with its baseline, by the one metric. If it is not clearly better, that comes first."""
    score, baseline, metric = assessment.score, assessment.baseline, assessment.metric
    assert baseline is not None
    guess = _GUESSES.get(assessment.task, "always giving the commonest label")
    scores = f"would score {_figure(assessment, baseline)}"
    if metric == "accuracy":
        scores = f"would be right {share(baseline)} of the time"
    if assessment.beats_guessing:
        lead = counted(round(100 * score.mean) - round(100 * baseline), "point")  # so that the figures shown add up
        return f"{guess.capitalize()} {scores}, so the model is {lead} better."
    if assessment.chance is not None:
        scores += f", or than guessing at random, which would score {share(assessment.chance)}"
    merit = facts.METRICS[metric].merit
    how = "not clearly better" if merit(score.mean) > merit(assessment.chance or baseline) else "no better"
    return f"The model is {how} than {guess}, which {scores}."


def _weakest(assessment: Assessment) -> list[str]:
    def described(found: ClassScore) -> str:
        missed = found.rows - round(found.recall * found.rows)
        facts = [f"misses {missed:,} of {found.rows:,}"] if missed else []
        if found.precision is not None and found.precision < found.recall:
            facts.append(f"wrong {share(1 - found.precision)} of the times it is given")
        return f"{printable(found.label)} ({'; '.join(facts)})"

    # With few classes, naming them all as the weakest would say nothing.
    most = min(_WEAKEST_NAMED, max(1, len(assessment.classes) // 2))
    weak = [found for found in assessment.classes[:most] if found.f1 < 1]
    return [f"It is weakest on {listed(list(map(described, weak)))}."] if weak else []


def from_near_the_span(mistake: Mistake) -> str:
    """Return a wrongly tagged sentence from a little before a span that differs, so that shortening it keeps that."""
    span = (mistake.label or mistake.prediction).split("; ")[0].partition(": ")[2]
    start = max(0, f" {mistake.text} ".find(f" {span} "), mistake.text.find(span))
    before = mistake.text[:start].split()
    if len(before) <= _WORDS_BEFORE_A_SPAN:
        return mistake.text
    return f"...{' '.join(before[-_WORDS_BEFORE_A_SPAN:])} {mistake.text[start:]}"
