"""What `fit` says of the model that it saved, in words that need no statistics."""

from sentlab.pipeline.analysis.assessment import ERRORS, SUSPECTS, Assessment, ClassScore, Growth, Mistake, Threshold
from sentlab.pipeline.forms.base import LM, MULTI_LABEL, SEQ2SEQ, TAGS
from sentlab.pipeline.plurals import counted
from sentlab.pipeline.report.wording import METRICS, interval, listed, mixture, percent, points, printable, with_unit

_WEAKEST_NAMED = 3
_LISTS = (MULTI_LABEL, TAGS)  # the tasks in which an answer can be partly right
_WHAT_COUNTS = {
    "span_f1": "That falls with each span that is missed or wrongly given",
    "micro_f1": "That falls with each label that is missed or wrongly given",
    "macro_f1": "That falls with each label that is missed or wrongly given, and rare labels count as much as others",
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
_HIGHEST_ADVISED, _LEAST_ANSWERED = 0.9, 0.5
_GAIN_WORTH_LABELLING = 0.01
_WORDS_BEFORE_A_SPAN = 12


def headline(assessment: Assessment) -> list[str]:
    """Return sentences on how good the model is, how that is known, how it beats guessing, and where it fails."""
    if assessment.task in _OF_WRITERS:
        return _of_a_writer(assessment)
    if assessment.task in _LISTS:  # its first sentence names a metric, which the next explains
        return [_expectation(assessment), _against_guessing(assessment), _evidence(assessment), *_weakest(assessment)]
    return [_expectation(assessment), _evidence(assessment), _against_guessing(assessment), *_weakest(assessment)]


def next_steps(assessment: Assessment) -> list[str]:
    """Return what would improve the model, a sentence or two for each step. The assessment's `notes` come last."""
    if assessment.task in _OF_WRITERS:
        return _steps_for_a_writer(assessment) + assessment.notes
    steps = []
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
    return max(usable, key=lambda threshold: threshold.confidence, default=None)


def more_labels(assessment: Assessment, growth: Growth) -> str:
    """Say whether twice as many labelled rows would help, and by how much."""
    twice = f"twice as many rows ({2 * assessment.trained_rows:,})"
    if growth.high < _GAIN_WORTH_LABELLING:
        return f"More labels would do little: {twice} should add less than a point of {METRICS[assessment.metric]}."
    helps = "would probably help" if growth.low >= _GAIN_WORTH_LABELLING else "may help"
    gain = f"{percent(max(growth.low, 0))} to {points(growth.high)}"
    return f"More labels {helps}: {twice} should add {gain} of {METRICS[assessment.metric]}."


def _of_a_writer(assessment: Assessment) -> list[str]:
    score, metric = assessment.score, assessment.metric
    article = "an" if metric == "exact_match" else "a"
    likely = interval(score, metric).replace("-", " and ")
    sentences = [
        f"Expect {article} {METRICS[metric]} of about {with_unit(score.mean, metric)} "
        f"(very likely between {likely}), on texts like these.",
        _OF_WHAT_IS_WRITTEN[metric],
        *(f"{_RIVALS[model]} scores {with_unit(theirs, metric)}." for model, theirs in assessment.rivals.items()),
    ]
    if (assessment.unknown_share or 0) > _TOO_MANY_UNKNOWN:
        sentences[0] += " That flatters it, since it does not know many of the words; it needs more text."
    if assessment.accuracy and metric != "exact_match":
        sentences.append(f"{share(assessment.accuracy.mean)} of its outputs equal their target.")
    if assessment.unknown_share is not None:
        sentences.append(
            f"{assessment.unknown_share:.1%} of the test words are outside its vocabulary, and count as one unknown "
            "word. So compare this perplexity only with those of models trained on the same rows."
        )
    tested = "of your test file" if assessment.tested_on == "test file" else "that were held out of your file"
    learnt = f"It is {assessment.arm}, trained on {counted(assessment.trained_rows, 'row')}"
    return [*sentences, f"{learnt}, and that is its own score on {counted(assessment.tested_rows, 'row')} {tested}."]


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


def _expectation(assessment: Assessment) -> str:
    assert assessment.accuracy
    score = assessment.score if assessment.task in _LISTS else assessment.accuracy
    about, likely = share(score.mean), f"very likely between {share(score.low)} and {share(score.high)}"
    if assessment.task not in _LISTS:
        return f"Expect about {about} of the model's answers to be right ({likely}), on texts like these."
    if assessment.metric == "token_accuracy":
        return f"Expect about {about} of words to get the right tag ({likely}), in texts like these."
    return f"Expect a {METRICS[assessment.metric]} of about {about} ({likely}), on texts like these."


def _evidence(assessment: Assessment) -> str:
    learnt = f"It is {winner_name(assessment)}, trained on {counted(assessment.trained_rows, 'row')}"
    tested = counted(assessment.tested_rows, "row")
    if assessment.tested_on == "test file":
        return (
            f"{learnt}, and that is its own score on the {tested} of your test file. "
            "Scores in the table of models can differ, since they trained on fewer rows: "
            "a part was held out to choose among them."
        )
    if assessment.tested_on == "held-out rows":
        return f"{learnt}. To test it, {tested} of those were first answered by models that had not seen them."
    return f"{learnt}. To test it, each of {tested} was answered by a model that had not seen that row."


def _against_guessing(assessment: Assessment) -> str:
    score, baseline = assessment.score, assessment.baseline
    assert assessment.accuracy and baseline is not None
    if assessment.task in _LISTS:
        meaning = f"{_WHAT_COUNTS[assessment.metric]}. " if assessment.metric in _WHAT_COUNTS else ""
        whole = f"{meaning}The whole answer is right for {share(assessment.accuracy.mean)} of texts."
        same = "every word the commonest tag" if assessment.task == TAGS else "every text the same labels"
        if not baseline:
            return whole
        guess = f"{whole} Giving {same} would score {share(baseline)}"
    elif assessment.metric == "accuracy":
        guess = f"Always giving the commonest label would be right {share(baseline)} of the time"
    else:
        guess = (
            f"Its {METRICS[assessment.metric]}, which counts every class equally, is {share(score.mean)}. "
            f"Always giving the commonest label would score {share(baseline)}"
        )
    lead = counted(round(100 * score.mean) - round(100 * baseline), "point")  # so that the figures shown add up
    if round(100 * score.mean) <= round(100 * baseline):
        return f"{guess}, so the model is no better than that."
    if score.low <= baseline:
        return f"{guess}, so the model's lead of {lead} may be luck."
    return f"{guess}, so the model is {lead} better."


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
