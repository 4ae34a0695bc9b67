import numpy as np
import pytest

from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.sentences import Sentence, build_corpus
from sentlab.pipeline.corpora.splits import split_rows
from sentlab.pipeline.portable.text.tokens import cased_tokens, lower_case_tokens


def corpus(name, splits):
    sentences = (Sentence(split, "", int(row % 10 < 3)) for row, split in enumerate(splits))
    return build_corpus(recipe_for(name).info, sentences, str.split)


@pytest.mark.parametrize("seed", [0, 1])
def test_each_row_is_tested_once_per_seed_in_stratified_folds_with_their_own_dev(seed):
    pool = corpus("mr", ["pool"] * 1003)
    labels, folds = pool.sentences["label"].to_numpy(), [split_rows(pool, seed, fold) for fold in range(10)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(1003))
    for fold in folds:
        assert sorted(np.concatenate(fold)) == list(range(1003))
        assert labels[fold.test].sum() in (30, 31)
        assert len(fold.dev) in (90, 91)
    assert set(folds[0].test) != set(split_rows(pool, seed + 1, 0).test)


def test_without_a_dev_split_a_tenth_of_train_is_held_out():
    split = split_rows(corpus("trec", ["train"] * 200 + ["test"] * 30), 0, 0)
    assert (len(split.train), len(split.dev), list(split.test)) == (180, 20, list(range(200, 230)))
    assert split.dev.max() < 200


def test_kims_tokens():
    assert cased_tokens("It's not (really) bad, isn't it?! $5.") == [
        "It",
        "'s",
        "not",
        "(",
        "really",
        ")",
        "bad",
        ",",
        "is",
        "n't",
        "it",
        "?",
        "!",
        "5",
    ]
    assert lower_case_tokens("We'LL see") == ["we'll", "see"]
