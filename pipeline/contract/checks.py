"""What every model must do. The tests run these checks on the registry, and `sentlab verify` on a user's model."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..messages import SentlabError
from ..models.needs import listed_name
from ..randomness import stream
from ..training.saving import load_model, save_model
from .subjects import NEGATIVE, POSITIVE, SAME, WORDS, require, subject_for, ways_to_try
from .subjects import BrokenContract as BrokenContract
from .subjects import SkippedCheck as SkippedCheck
from .subjects import Subject as Subject


def learns_a_tiny_set(subject: Subject) -> None:
    subject.require_learning()


def reloads_to_the_same_predictions(subject: Subject) -> None:
    with TemporaryDirectory() as folder:
        save_model(Path(folder, "model"), subject.entry.family, subject.model, subject.classes)
        again = subject.outputs(load_model(Path(folder, "model")), subject.tiny_set)
    before = subject.outputs(subject.model, subject.tiny_set)
    require(np.array_equal(again, before), "`weights` leaves out something it learnt")


def repeats_under_its_seed(subject: Subject) -> None:
    models = subject.briefly_trained, subject.train(subject.few_epochs)
    first, second = (subject.outputs(model, subject.tiny_set) for model in models)
    require(np.array_equal(first, second), "two trials with one seed differ; draw all randomness from `task.seed`")


def goes_on_from_a_snapshot_as_if_never_stopped(subject: Subject) -> None:
    first, second = subject.untrained(subject.few_epochs), subject.untrained(subject.few_epochs)
    first.train_epoch(subject.tiny_set, 1)
    if (state := first.optimiser_state()) is None:
        raise SkippedCheck("`optimiser_state` returns None, so a trial that is cut short starts over")
    second.load_weights(first.weights())
    second.load_optimiser_state(state)
    for epoch in range(2, 1 + subject.few_epochs):
        second.train_epoch(subject.tiny_set, epoch)
    resumed, straight = (subject.outputs(model, subject.tiny_set) for model in (second, subject.briefly_trained))
    require(np.array_equal(resumed, straight), "`optimiser_state` leaves out something that training depends on")


def takes_empty_one_word_and_very_long_input(subject: Subject) -> None:
    awkward = subject.examples([[], [3], [0, 0], [len(WORDS) - 1], POSITIVE * (subject.long // 7)], [0, 0, 1, 0, 1])
    for model in (subject.model, subject.train(1, awkward)):
        subject.require_proper_outputs(model, awkward)


def scores_a_sentence_the_same_alone_as_in_a_batch(subject: Subject) -> None:
    sentences = [[], [3], [0, 0], [2, 9], [9, 2, 3, 12, 1], [1 + n % 14 for n in range(subject.long // 3)]]
    for model in (subject.model, subject.briefly_trained):
        alone = np.concatenate([subject.outputs(model, subject.examples([sentence])) for sentence in sentences])
        gap = np.abs(alone - subject.outputs(model, subject.examples(sentences))).max()
        require(gap <= SAME * subject.unit, f"its outputs differ by {gap:.2g}; does padding reach them?")


def is_order_sensitive_as_declared(subject: Subject) -> None:
    random = stream(0, "orders")
    sentences = [random.permutation(NEGATIVE + POSITIVE)[:length].tolist() for length in range(2, 14)]
    found = any(subject.tells_apart(sentence, random.permutation(sentence).tolist()) for sentence in sentences)
    require(found == subject.traits.order_sensitive, f"shuffling words {'changes' if found else 'never changes'} it")


def is_length_independent_as_declared(subject: Subject) -> None:
    """Check whether the model reads the end of a long text, which one that is tied to a length never does."""
    opening = [len(WORDS) - 1] * subject.long
    reads_on = subject.tells_apart(opening + NEGATIVE * 40, opening + POSITIVE * 40)
    found = reads_on or not subject.tells_apart(NEGATIVE, POSITIVE)
    problem = f"it {'reads' if found else 'ignores'} words after the first {len(opening)}"
    require(found == subject.traits.length_independent, problem)


def is_causal_as_declared(subject: Subject) -> None:
    first, second = (subject.model.states([1, 9, 4, *ending]) for ending in ([2, 3, 5], [12, 10, 8, 8]))
    if first is None or second is None:
        return require(not subject.traits.causal, "it has no `states`, so it cannot be causal")
    found = np.allclose(first[:3], second[:3], atol=SAME)
    require(found == subject.traits.causal, f"its states {'ignore' if found else 'depend on'} later words")


def streams_what_it_gives_for_a_whole_text(subject: Subject) -> None:
    if not subject.traits.causal:
        raise SkippedCheck("it is not causal")
    if not subject.can_stream:
        raise SkippedCheck("it answers only once it has read everything")
    streamed, whole = subject.streamed_and_whole([1 + 5 * n % 14 for n in range(40)])
    gap = np.abs(streamed - whole).max()
    require(gap <= 10 * SAME, f"a word at a time, its outputs differ by {gap:.2g}; does `step` match `forward`?")


def serves_each_task_that_it_declares(subject: Subject) -> None:
    if not (others := ways_to_try(subject.entry.model)[1:]):
        raise SkippedCheck(f"it serves only {listed_name(subject.task, subject.paired)!r}")
    given = subject.settings.model_dump(exclude_unset=True)
    for task, paired in others:
        if Subject.find(task):
            serves_its_task(subject_for(subject.entry, given, task, paired))
    if untried := [task for task, _ in others if not Subject.find(task)]:
        raise SkippedCheck(f"it was not tried on {untried[0]!r}, since that task has no `Subject`")


def serves_its_task(subject: Subject) -> None:
    task = listed_name(subject.task, subject.paired)
    try:
        subject.entry.model.check_settings(subject.settings, task)
    except SentlabError:
        return  # it refuses that task with these settings, and says why
    for check in _IN_ANY_TASK:
        try:
            with suppress(SkippedCheck):
                check(subject)
        except BrokenContract as error:
            raise BrokenContract(f"for {task}, {error}") from None


_IN_ANY_TASK = (
    learns_a_tiny_set,
    reloads_to_the_same_predictions,
    repeats_under_its_seed,
    goes_on_from_a_snapshot_as_if_never_stopped,
    takes_empty_one_word_and_very_long_input,
    scores_a_sentence_the_same_alone_as_in_a_batch,
    streams_what_it_gives_for_a_whole_text,
)
CHECKS: list[Callable[[Subject], None]] = [
    *_IN_ANY_TASK,
    is_order_sensitive_as_declared,
    is_length_independent_as_declared,
    is_causal_as_declared,
    serves_each_task_that_it_declares,
]
