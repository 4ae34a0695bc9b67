from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.corpus import PHRASES_ONLY, TRAIN
from sentlab.pipeline.corpora.splits import split_rows
from sentlab.pipeline.models.base import Settings
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.sampling import sample_rows
from tests.builders import spec_for


def fit_of(dataset, name, seed=0, **settings):
    return Fit(spec_for(name, seed, **settings), dataset, None)


def test_a_sample_has_so_many_of_each_class_inside_every_larger_one(sample):
    corpus, rows = sample.corpus, sample.corpus.rows(TRAIN)
    small, large = (sample_rows(corpus, rows, count, 0, 0).rows for count in (3, 10))
    assert np.bincount(corpus.targets[small]).tolist() == [3, 3]
    assert np.bincount(corpus.targets[large]).tolist() == [10, 10]
    assert set(small) < set(large) < set(rows)
    assert len({tuple(sample_rows(corpus, rows, 3, *of).rows) for of in ((0, 0), (1, 0), (0, 1))}) == 3


def test_a_class_with_fewer_rows_gives_all_that_it_has(sample):
    corpus, rows = sample.corpus, sample.corpus.rows(TRAIN)
    rows = np.union1d(rows[corpus.targets[rows] == 0][:2], rows[corpus.targets[rows] == 1])
    assert np.bincount(corpus.targets[sample_rows(corpus, rows, 5, 0, 0).rows]).tolist() == [2, 5]


@pytest.mark.parametrize("name", ["synthetic-labels", "synthetic-tags"])
def test_rows_are_taken_until_each_label_is_in_so_many(name):
    corpus = recipe_for(name).read([])
    rows = corpus.rows(TRAIN)

    def rows_with_each(rows):
        return Counter(
            label for _, label in set(zip(*corpus.info.task_form.mentions(corpus.targets[rows]), strict=True))
        )

    small, large = (sample_rows(corpus, rows, count, 0, 0).rows for count in (2, 4))
    assert all(rows_with_each(large)[label] >= min(4, count) for label, count in rows_with_each(rows).items())
    assert set(small) < set(large)
    assert len(large) <= 4 * len(corpus.info.classes)


def test_the_other_training_rows_come_unlabelled_before_the_corpus_own(sample):
    dataset = replace(sample, corpus=replace(sample.corpus, unlabelled=pa.table({"text": ["its own"]})))
    fit, whole = fit_of(dataset, "nb", unit="sentences", rows_per_class=4), split_rows(sample.corpus, 0, 0)
    others = sample.corpus.sentences["text"].take(np.setdiff1d(whole.train, fit.split.train)).to_pylist()
    *given, last = fit.model.task.unlabelled
    assert (sorted(given), last) == (sorted(others), "its own")
    assert given != others
    assert fit.model.supervision(fit.train)["rows"] == 8
    assert np.array_equal(fit.split.dev, whole.dev)
    assert fit_of(dataset, "nb").model.task.unlabelled == ("its own",)


def test_every_model_gets_the_same_rows(sample):
    fits = [fit_of(sample, "nb", rows_per_class=4, longest=50), fit_of(sample, "tree-rnn", rows_per_class=4)]
    assert np.array_equal(*(fit.split.train for fit in fits))


@pytest.mark.parametrize("count", [2, 10_000])
def test_only_the_sampled_sentences_phrases_are_learnt_or_called_seen(sample, count):
    assert len(sample.corpus.rows(PHRASES_ONLY))
    fit = fit_of(sample, "nb", rows_per_class=count)
    nodes = sample.nodes(fit.split.train)[1]
    allowed = set(nodes.take(nodes.labels >= 0).keys())
    assert set(fit.train.keys()) == allowed
    assert len(fit_of(sample, "tree-rnn", rows_per_class=count).train) == len(fit.split.train)
    list(fit.epochs())
    table = fit.predictions()
    keys = sample.sentences("tokens").take(table["row"].to_numpy()).keys()
    assert table["seen"].to_pylist() == [key in allowed for key in keys]


def test_on_a_users_corpus_only_the_samples_words_are_known(sample):
    info = sample.corpus.info.model_copy(update={"own": True})
    fit = fit_of(replace(sample, corpus=replace(sample.corpus, info=info)), "nb", unit="sentences", rows_per_class=1)
    tokens = sample.corpus.sentences["tokens"].take(fit.split.train).to_pylist()
    assert set(fit.model.task.words) - {""} == {word for row in tokens for word in row}


@pytest.mark.parametrize("settings", [{}, {"unit": "sentences", "longest": 9, "class_weights": "balanced"}])
def test_with_no_rows_majority_gives_equal_shares(sample, settings):
    fit = fit_of(sample, "majority", rows_per_class=0, **settings)
    list(fit.epochs())
    assert len(fit.train) == 0
    assert (fit.outputs(fit.split.test) == 0.5).all()
    assert not any(fit.predictions()["seen"].to_pylist())


def test_the_setting_is_stored_only_if_it_is_used():
    assert "rows_per_class" not in Settings().dump_for("label")
    assert Settings(rows_per_class=0).dump_for("label")["rows_per_class"] == 0
