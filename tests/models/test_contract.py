"""The contract over the registry, and proof that each of its checks can fail."""

from functools import cache

import numpy as np
import pytest

from sentlab.commands.studies.verify import verify
from sentlab.pipeline.contract import checks as contract
from sentlab.pipeline.contract.checks import CHECKS, BrokenContract, SkippedCheck, Subject
from sentlab.pipeline.contract.subjects import subject_for
from sentlab.pipeline.models.base import Traits
from sentlab.pipeline.models.counting import paragraph_vec
from sentlab.pipeline.models.registry import Entry, entry_for, models
from sentlab.pipeline.models.sequence.base import SequenceModel
from tests.builders import SMALL_ENCODER

# Sizes only: what these models compute is the same, and the suite stays quick.
QUICKER = {
    "pretrained": {"encoder": SMALL_ENCODER, "batch_size": 64},
    "paragraph-vec": {"dim": 16},
    "transformer": {},  # a smaller one learns too slowly at its rate
}
SMALL_SEQUENCE = {"hidden": 48, "word_dim": 48, "random_dim": 64}
VARIANTS = [
    ("cnn", {"widths": (1,)}),
    ("ngram-lm", {"order": 1}),
    ("ngram-lm", {"order": 5}),
    ("rntn", {"vectors": "pretrained"}),
    ("dcnn", {"widths": (2, 3, 2), "maps": (2, 3, 4), "dim": 7}),
    ("lstm", {"directions": 1, "pooling": "last"}),
    ("gru", {"layers": 2, "pooling": "last"}),
    ("rnn", {"directions": 1, "pooling": "mean"}),
    ("window", {"after": 0, "layers": 2, "crf": False, "characters": False}),
    ("transformer", {"positions": "none"}),
    ("transformer", {"positions": "none", "causal": True}),
    ("transformer", {"positions": "none", "pooling": "last"}),
    ("transformer", {"positions": "sinusoidal", "pooling": "mean"}),
]
SNAPSHOT_CHECK = contract.goes_on_from_a_snapshot_as_if_never_stopped
# These must skip that check, and no other model may. All but paragraph-vec are fitted in one pass.
WITHOUT_SNAPSHOTS = {
    "majority",
    "commonest-tag",
    "crf",
    "nb",
    "binb",
    "svm",
    "nbsvm",
    "ngram-lm",
    "paragraph-vec",
    "tfidf",
    "encoder",
    "hybrid",
    *("kernel-ridge", "few-shot", "contrastive"),
    *("kneser-ney", "unigram", "bigram", "trigram", "kn5", "nearest"),
}


@pytest.fixture(autouse=True, scope="module")
def _with_fewer_steps():
    """A model then has less time to learn, which only makes the contract harder to keep."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Subject, "few_epochs", 2)
        patch.setattr(Subject.of("tags"), "epochs", 16)
        patch.setattr(paragraph_vec, "_CLASSIFIER_STEPS", 256)
        yield


@cache
def subject(name, *settings):
    entry = entry_for(name)
    sizes = QUICKER.get(name, SMALL_SEQUENCE if issubclass(entry.model, SequenceModel) else {})
    return subject_for(entry, entry.pinned | sizes | dict(settings))


def slow_if(is_slow, *values):
    return pytest.param(*values, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("check", [slow_if(of is contract.serves_each_task_that_it_declares, of) for of in CHECKS])
@pytest.mark.parametrize(("name", "settings"), [*((name, {}) for name in models()), *VARIANTS], ids=str)
def test_keeps_the_contract(name, settings, check):
    tasks = entry_for(name).model.tasks()
    reasons = {
        SNAPSHOT_CHECK: name in WITHOUT_SNAPSHOTS and "`optimiser_state` returns None",
        contract.serves_each_task_that_it_declares: len(tasks) == 1 and "it serves only",
        contract.is_order_sensitive_as_declared: tasks in [("tags",), ("seq2seq",)] and "too coarse",
        contract.is_length_independent_as_declared: tasks in [("tags",), ("seq2seq",)] and "too coarse",
        contract.streams_what_it_gives_for_a_whole_text: not subject(name, *settings.items()).traits.causal
        and "not causal",
    }
    if reason := reasons.get(check):
        with pytest.raises(SkippedCheck, match=reason):
            check(subject(name, *settings.items()))
    else:
        assert check(subject(name, *settings.items())) is None


def test_only_built_in_models_are_listed_as_without_snapshots():
    assert WITHOUT_SNAPSHOTS.issubset(models())


def test_verify_reports_a_skipped_check_and_does_not_fail(capsys):
    verify("nb", [])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == len(CHECKS)
    assert [line for line in lines if not line.startswith("ok ")] == [
        "skipped goes on from a snapshot as if never stopped: "
        "`optimiser_state` returns None, so a trial that is cut short starts over",
        "skipped streams what it gives for a whole text: it is not causal",
    ]


def altered(name, **members):
    kind = type("Altered", (entry_for(name).model,), members)
    return Subject.of("label")(Entry("altered", "", kind, name, {}, ()), kind.Settings())


@pytest.mark.parametrize(
    ("name", "claim", "check"),
    [
        ("vecavg", Traits(order_sensitive=True), contract.is_order_sensitive_as_declared),
        ("binb", Traits(order_sensitive=True), contract.is_order_sensitive_as_declared),  # unpinned, it is `nb`
        ("tcn", Traits(order_sensitive=False), contract.is_order_sensitive_as_declared),
        ("flat-mlp", Traits(True, length_independent=True), contract.is_length_independent_as_declared),
        ("tcn", Traits(True, length_independent=False), contract.is_length_independent_as_declared),
        ("rnn", Traits(True, causal=True), contract.is_causal_as_declared),
        ("vecavg", Traits(False, causal=True), contract.is_causal_as_declared),
        ("tcn", Traits(True, causal=False), contract.is_causal_as_declared),
        ("majority", Traits(False), contract.learns_a_tiny_set),
    ],
)
def test_a_false_declaration_is_caught(name, claim, check):
    with pytest.raises(BrokenContract):
        check(altered(name, traits_with=classmethod(lambda cls, settings: claim)))


def test_a_task_that_is_declared_but_not_served_is_caught():
    def predict(self, examples):
        return np.tile(self.learnt["shares"], (len(examples), 1))

    with pytest.raises(BrokenContract, match="for tags, `predict` must give each word one tag"):
        contract.serves_each_task_that_it_declares(altered("majority", predict=predict, serves=("label", "tags")))


@pytest.mark.parametrize(
    ("name", "forgotten"),
    [("vecavg", "1.0.sum"), ("rntn", "kernel.0")],  # the word vectors' AdaGrad sums, in torch and in a kernel
)
def test_an_incomplete_optimiser_state_is_caught(name, forgotten):
    def optimiser_state(self):
        state = entry_for(name).model.optimiser_state(self)
        return state | {forgotten: np.zeros_like(state[forgotten])}

    SNAPSHOT_CHECK(altered(name))
    with pytest.raises(BrokenContract, match="`optimiser_state` leaves out"):
        SNAPSHOT_CHECK(altered(name, optimiser_state=optimiser_state))


@pytest.mark.parametrize(
    ("chance", "check"),
    [
        (lambda examples: np.random.default_rng().random(), contract.repeats_under_its_seed),
        (lambda examples: 0.9, contract.reloads_to_the_same_predictions),
        (lambda examples: 1 / (1 + examples.lengths.max()), contract.scores_a_sentence_the_same_alone_as_in_a_batch),
        (lambda examples: np.where(examples.lengths, 1, np.nan), contract.takes_empty_one_word_and_very_long_input),
    ],
)
def test_faulty_predictions_are_caught(chance, check):
    def predict(self, examples):
        first = np.broadcast_to(chance(examples), len(examples))
        return np.stack([first, 1 - first], axis=1)

    with pytest.raises(BrokenContract):
        check(altered("majority", predict=predict))
