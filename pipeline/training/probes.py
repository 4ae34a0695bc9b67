"""Questions put to a trained model while its weights are at hand. Only whether each answer is right is kept."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..corpora.constructions import NEUTRAL, contrasts, negation_pairs
from ..corpora.corpus import UNLABELLED
from ..corpora.trees import Tree
from ..portable.tasks import Emits
from ..portable.text.tokens import treebank_tokens
from ..randomness import stream
from .fit import Fit
from .outcome import BUT, NEGATED_NEGATIVE, NEGATED_POSITIVE, SHUFFLED
from .reading import Reader

# So that rounding is not taken for a rise.
_RISE = 1e-6
_SLOW = 1000
_NO_ROWS = np.array([], np.int64)

Answers = Iterator[tuple[str, np.ndarray, np.ndarray]]


def run_probes(fit: Fit) -> pa.Table:
    """Run every probe that suits the corpus, and return a table with a row per case.

    It holds the case's `probe`, the corpus `row` it came from, and whether the model got it `right`.
    """
    # An encoder would have to read every test text again, which only a published corpus's fine-tuning is worth.
    info = fit.dataset.corpus.info
    too_slow = fit.dataset.encoded or (info.own and fit.model.slowness >= _SLOW)
    is_spared = (
        too_slow or info.paired or info.inputs or info.leave_one_out or fit.model.task.emits is not Emits.CLASSES
    )
    answers = [(SHUFFLED, _NO_ROWS, _NO_ROWS.astype(bool))] if is_spared else list(_shuffled(fit))
    if fit.dataset.has_phrases and not info.own:  # then its labels are known to be sentiments
        trees = list(zip(fit.split.test.tolist(), fit.dataset.trees(fit.split.test), strict=True))
        answers += [*_negation(fit, trees), *_contrast(fit, trees)]
    names, rows, right = zip(*answers, strict=True)
    probes = pa.array(np.repeat(names, list(map(len, rows)))).dictionary_encode()
    return pa.table({"probe": probes, "row": np.concatenate(rows).astype(np.int32), "right": np.concatenate(right)})


def _shuffled(fit: Fit) -> Answers:
    """Test the model on the test sentences with their words shuffled.

    A tree keeps its shape, and its leaves change places.
    """
    test, random = fit.sentences.take(fit.split.test), stream(fit.spec.seed, "shuffled words")
    words, ends = test.flat(), np.cumsum(test.lengths)
    order = np.lexsort((random.random(len(words)), np.repeat(ends, test.lengths)))
    shuffled = replace(test, words=words[order], starts=ends - test.lengths, ends=ends)
    if test.texts is not None:
        shuffled = replace(
            shuffled, texts=np.array([" ".join(random.permutation(t.split())) for t in test.texts], object)
        )
    found = fit.form.answers(fit.split.test, test.labels, fit.model.predict(shuffled), fit.rule)
    yield SHUFFLED, found.rows, found.right


def _negation(fit: Fit, trees: list[tuple[int, Tree]]) -> Answers:
    if not (pairs := list(negation_pairs(trees))):
        return
    rows, positive, *sides = zip(*pairs, strict=True)
    reader = Reader(fit.model, treebank_tokens)
    plain, negated = (fit.model.predict(reader.from_trees(side)) for side in sides)
    negative = sorted(set(fit.model.task.class_of_node_label[:NEUTRAL]))
    turned = np.isin(negated.argmax(axis=1), negative) & ~np.isin(plain.argmax(axis=1), negative)
    softened = negated[:, negative].sum(axis=1) < plain[:, negative].sum(axis=1) - _RISE
    yield NEGATED_POSITIVE, np.compress(positive, rows), np.compress(positive, turned)
    yield NEGATED_NEGATIVE, np.compress(np.logical_not(positive), rows), np.compress(np.logical_not(positive), softened)


def _contrast(fit: Fit, trees: list[tuple[int, Tree]]) -> Answers:
    cases, first_node = [], 0
    for row, tree in trees:
        cases += [(row, *(first_node + node for node in nodes)) for nodes in contrasts(tree)]
        first_node += len(tree.labels)
    table = np.array(cases, np.int64).reshape(-1, 4)
    _, nodes, predicted = fit.test_nodes
    labels = nodes.labels[table[:, 1:]]
    differing = (labels != UNLABELLED).all(axis=1) & (labels[:, 0] != labels[:, 1])
    yield BUT, table[differing, 0], (predicted[table[:, 1:]] == labels).all(axis=1)[differing]
