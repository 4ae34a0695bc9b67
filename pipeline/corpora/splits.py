"""Choose the rows that a trial trains on, chooses its epoch on and is tested on.

The split depends on the seed and the fold, never on the model.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..randomness import stream
from .corpus import DEV, POOL, TEST, TRAIN, Corpus

DEV_SHARE = 10  # one training row in ten, where the corpus has no dev split
_FEWEST_NEW_ROWS = 30
FEWEST_FAIR_ROWS = 10  # to take a score from
# On fewer, calibration and thresholds gain more from the picked rows' number than they lose by their bias.
_FAIR_DEV_ROWS, _FAIR_DEV_ROWS_OF_A_CLASS = 50, 5
NO_ROWS = np.array([], np.int64)


class Split(NamedTuple):
    train: np.ndarray
    dev: np.ndarray
    test: np.ndarray


def split_rows(corpus: Corpus, seed: int, fold: int) -> Split:
    train, dev, test = corpus.rows(TRAIN), corpus.rows(DEV), corpus.rows(TEST)
    if corpus.info.leave_one_out:
        dev = dev if len(dev) else corpus.rows(TRAIN, POOL)
        return Split(corpus.final_rows(), _dev_rows(corpus, dev), corpus.rows(TEST, POOL))
    if corpus.info.folds > 1:
        train, test = hold_out(corpus, corpus.rows(POOL), corpus.info.folds, fold, stream(seed, "folds"))
    if parts := corpus.info.dev_parts:
        train, dev = hold_out(corpus, train, parts, seed % parts, stream(seed // parts, "dev parts"))
    elif not len(dev):
        train, dev = hold_out(corpus, train, DEV_SHARE, None, stream(seed, "dev rows", fold))
    return Split(train, _dev_rows(corpus, dev), test)


def _dev_rows(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    fair = one_of_each_set(corpus, rows[~corpus.picked[rows]])
    is_enough = len(fair) >= max(_FAIR_DEV_ROWS, _FAIR_DEV_ROWS_OF_A_CLASS * len(corpus.info.classes))
    return fair if is_enough else one_of_each_set(corpus, rows)


def has_fair_sample(corpus: Corpus) -> bool:
    """Say whether enough of the user's training rows that may be scored were not picked by `sentlab suggest`."""
    info = corpus.info
    rows = corpus.rows(TEST, POOL) if info.is_cross_validated or info.test_is_drawn else corpus.rows(TRAIN)
    return len(one_of_each_set(corpus, rows[~corpus.picked[rows]])) >= FEWEST_FAIR_ROWS


def fair_rows(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    """Return these rows without the picked ones, unless the corpus has too few others."""
    return rows[~corpus.picked[rows]] if corpus.picked.any() and has_fair_sample(corpus) else rows


def with_groups(corpus: Corpus, groups: np.ndarray, copies: np.ndarray) -> Corpus:
    """Return a user's corpus with each row's `group` and, if any rows belong together, its set of `copies`."""
    sentences = corpus.sentences.drop_columns(list({"group", "copies"} & {*corpus.sentences.column_names}))
    sentences = sentences.append_column("group", pa.array(groups, pa.int32()))
    if len(np.unique(groups)) < len(groups):
        sentences = sentences.append_column("copies", pa.array(copies, pa.int32()))
    return replace(corpus, sentences=sentences)


def one_of_each_set(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    """Return one of these rows from each set of copies, so that a text counts once however often it comes."""
    if "copies" not in corpus.sentences.column_names:
        return rows
    shuffled = stream(0, "copies").permutation(rows)
    return np.sort(shuffled[np.unique(corpus.sentences["copies"].to_numpy()[shuffled], return_index=True)[1]])


def new_rows(corpus: Corpus, rows: np.ndarray, taught: np.ndarray) -> np.ndarray | None:
    """Return those of `rows` that are new texts from new groups, once each, or None if they are too few to score.

    Picked rows are not like new texts, so they do not count.
    """
    distinct = one_of_each_set(corpus, fair_rows(corpus, rows))
    if len(rows) and not len(distinct):
        return None
    found = unrelated(corpus, distinct, taught)
    return found if len(found) >= min(_FEWEST_NEW_ROWS, len(distinct) / 2) else None


def unrelated(corpus: Corpus, rows: np.ndarray, taught: np.ndarray) -> np.ndarray:
    """Return those of `rows` that share neither a text nor a group with any of `taught`."""
    if "copies" not in corpus.sentences.column_names:
        return rows
    return _apart(corpus, "group", _apart(corpus, "copies", rows, taught), taught)


def new_test_rows(corpus: Corpus) -> np.ndarray | None:
    taught = NO_ROWS if corpus.info.is_cross_validated else corpus.rows(TRAIN, DEV)
    return new_rows(corpus, corpus.rows(TEST, POOL), taught)


def counted_rows(corpus: Corpus) -> np.ndarray:
    """Return the tested rows that scores count: the new ones or, if those are too few, one of each set."""
    found = new_test_rows(corpus)
    return one_of_each_set(corpus, fair_rows(corpus, corpus.rows(TEST, POOL))) if found is None else found


def _apart(corpus: Corpus, column: str, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    numbers = corpus.sentences[column].to_numpy()
    return rows[~np.isin(numbers[rows], numbers[others])]


def with_one_split(corpus: Corpus) -> Corpus:
    """Return a cross-validated corpus with one of its folds as the test split of every seed."""
    _, test = hold_out(corpus, corpus.rows(POOL), corpus.info.folds, 0, stream(0, "folds"))
    splits = corpus.sentences["split"].to_numpy().copy()
    splits[splits == POOL], splits[test] = TRAIN, TEST
    return with_drawn_splits(corpus, splits, test_is_drawn=True)


def leaving_one_out(corpus: Corpus) -> Corpus:
    """Return a corpus that is cut into no folds and no dev parts, for models that can leave each group out in turn."""
    changes = {"folds": 1, "dev_parts": 0, "leave_one_out": TEST if corpus.info.folds > 1 else DEV}
    return replace(corpus, info=corpus.info.model_copy(update=changes))


def with_drawn_splits(corpus: Corpus, splits: np.ndarray, test_is_drawn: bool) -> Corpus:
    info = corpus.info.model_copy(update={"folds": 1, "test_is_drawn": test_is_drawn})
    return replace(corpus, info=info, sentences=corpus.sentences.set_column(0, "split", pa.array(splits, pa.string())))


def hold_out(
    corpus: Corpus, rows: np.ndarray, parts: int, part: int | None, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Deal the rows out class by class, which stratifies the parts, and set one part aside."""
    shuffled = random.permutation(rows)
    labels = corpus.info.task_form.strata(corpus.targets[shuffled])
    if corpus.info.own and len(rows):
        dealt = _deal_groups(corpus.groups[shuffled], labels, parts)
        held = np.sort(shuffled[dealt == (_most_typical(dealt, labels) if part is None else part)])
    else:
        held = np.sort(shuffled[np.argsort(labels, kind="stable")][part or 0 :: parts])
    if "copies" in corpus.sentences.column_names:
        # A stock phrase may come in many groups.
        return _apart(corpus, "copies", rows, held), held
    return np.setdiff1d(rows, held), held


def _deal_groups(groups: np.ndarray, labels: np.ndarray, parts: int) -> np.ndarray:
    """Return each row's part, keeping every group in one part.

    The largest groups go first, each to the part that has least of its classes.
    """
    _, first, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(sizes)[:-1])
    shares = 1 / np.bincount(labels).clip(min=1)
    held, totals, dealt = np.zeros((len(shares), parts)), np.zeros(parts), np.empty(len(labels), np.int64)
    for rows in (members[number] for number in np.lexsort((first, -sizes))):
        dealt[rows] = part = np.lexsort((totals, shares[labels[rows]] @ held[labels[rows]]))[0]
        np.add.at(held[:, part], labels[rows], shares[labels[rows]])
        totals[part] += len(rows)
    return dealt


def _most_typical(dealt: np.ndarray, labels: np.ndarray) -> int:
    """Return the part that is nearest its share of every class.

    Holding that one out leaves a huge group, or a class's only row, in training.
    """
    totals = np.bincount(labels)

    def strangeness(part: int) -> float:
        counts = np.bincount(labels[dealt == part], minlength=len(totals))
        return float(np.square(counts / totals.clip(min=1) - 1 / DEV_SHARE).sum())

    return min(np.unique(dealt), key=strangeness, default=0)
