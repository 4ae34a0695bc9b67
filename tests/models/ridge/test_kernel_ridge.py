"""Kernel ridge regression as a model: its words, passages and columns, and texts that are far from all of them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentlab.pipeline.features.encoded import EncodedTexts, keys_of
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.linear.terms import learn_terms
from sentlab.pipeline.models.ridge.kernel_ridge import KernelRidge, RidgeSettings
from sentlab.pipeline.models.task import Task
from sentlab.pipeline.portable.pooling import by_slope_and_shifts, pooled, standings
from sentlab.pipeline.portable.ridge.features import PASSAGE, passages
from sentlab.pipeline.portable.tasks import Input

RANDOM = np.random.default_rng(0)
LABELS = np.arange(300) % 3
CENTRES = np.eye(24)


def examples(texts, labels=None, cells=None):
    found = Examples.of([[0]] * len(texts), None if labels is None else list(labels))
    return replace(found, texts=np.array(texts, object), cells=cells and np.array(cells, object))


def trained(rows, vectors=None, task=(), **settings):
    """A model of three classes. `vectors` stand for an encoder's, by their texts."""
    settings = RidgeSettings(**{"encoder": "mine" if vectors else "none", "frequencies": 256} | settings)
    known = vectors and EncodedTexts.of(keys_of(vectors), np.array([*vectors.values()], np.float32)[:, None], 0)
    encoded = dict.fromkeys(KernelRidge.frozen_encoders(settings), known)
    model = KernelRidge(settings, Task([""], 3, encoded=encoded, class_names=("a", "b", "c"), **dict(task)))
    model.train_epoch(rows, 1)
    return model


def around(centres):
    return CENTRES[centres] + CENTRES[-1] + 0.15 * RANDOM.standard_normal((len(centres), 24))


@given(st.lists(st.sampled_from(["word ", "x" * 700, "好" * 90, "\n", " "]), max_size=60).map("".join))
def test_passages_cover_a_text_and_fewer_of_them_are_its_start(text):
    whole = passages(text, None)
    assert "".join(whole) == text and max(map(len, whole)) <= PASSAGE + 30
    assert passages(text, 2) == whole[:2]


def test_a_new_text_is_weighted_as_a_training_row_whose_own_words_no_other_row_has():
    texts, idf = ["good film", "good plot", "bad film"], 1 + np.log(5 / 2)
    terms, features = learn_terms([*texts, "good zzz"], 1000, idf)
    shared = features[[3]].toarray()[0] * (np.bincount(features.indices) > 1)
    assert terms.features(["good qqq"], idf).values == pytest.approx(shared[shared > 0])
    assert terms.features(["good qqq"]).lengths() == pytest.approx(2**0.5)


def test_held_out_answers_know_nothing_of_a_rows_copies():
    labels = RANDOM.integers(3, size=100).repeat(3)
    rows = examples([f"word{number // 3}x" for number in range(300)], labels)
    apart = replace(rows, groups=np.arange(300) // 3)
    right = [np.mean(trained(of).held_out(of).argmax(axis=1) == labels) for of in (rows, apart)]
    assert right[0] > 0.95 and right[1] < 0.45


INPUTS = {"inputs": (Input("note", "text"), Input("shop", "category"), Input("price", "number"))}


def with_columns(shops, prices, labels=None):
    return examples(["a"] * len(shops), labels, [["a", *map(str, cells)] for cells in zip(shops, prices, strict=True)])


def test_it_learns_from_a_category_and_from_a_number_that_matters_only_in_the_middle():
    shops, prices = RANDOM.choice(["North", "South"], 300), RANDOM.uniform(0, 100, 300)
    labels = np.where(shops == "North", 0, 1 + (abs(prices - 50) < 25))
    model = trained(with_columns(shops, prices, labels), task=INPUTS)
    asked = with_columns([" north", "South", "South", "South", "New", ""], [5, 5, 50, 1e9, "", ""])
    assert model.predict(asked).argmax(axis=1)[:4].tolist() == [0, 1, 2, 1]
    assert model.predict(asked)[4] == pytest.approx(model.predict(asked)[5])
    assert b"orth" not in b"".join(array.tobytes() for array in model.weights().values())
    blind = trained(with_columns(shops, prices, labels), task=INPUTS, without=["shop"])
    assert blind.predict(asked)[0] == pytest.approx(blind.predict(asked)[1])
    with pytest.raises(SentlabError, match="`without` names 'shoe'"):
        trained(asked, task=INPUTS, without=["shoe"])


def test_a_category_can_change_what_a_text_means():
    texts, shops = [f"t{number}" for number in range(300)], RANDOM.integers(2, size=300)
    cells = [[text, f"shop {shop}", ""] for text, shop in zip(texts, shops, strict=True)]
    rows = examples(texts, labels := (LABELS + shops) % 3, cells)
    model = trained(rows, dict(zip(texts, around(LABELS), strict=True)), INPUTS)
    assert np.mean(model.held_out(rows).argmax(axis=1) == labels) > 0.9


@pytest.mark.parametrize("other", [None, 2])
def test_a_far_text_is_doubted_though_it_leans_clearly_to_one_class(other):
    texts, labels = [f"t{number}" for number in range(300)], LABELS % 2
    vectors = dict(zip(texts, around(labels), strict=True))
    vectors |= {"near": CENTRES[1] + CENTRES[-1], "far": CENTRES[1] + 2 * CENTRES[9]}
    plain, wary = (
        trained(examples(texts, labels), vectors, {"other": other}, distance=of).predict(examples(["near", "far"]))
        for of in (False, True)
    )
    assert plain[1, 1] > 0.7 and wary[0, 1] > 0.95 and wary[1, 1] < 0.1
    assert wary[1].argmax() == (other or 1)


def test_the_mean_of_a_class_of_one_or_two_texts_is_not_kept():
    texts, labels = [f"t{number}" for number in range(42)], np.append(LABELS[:40] % 2, [2, 2])
    model = trained(examples(texts, labels), dict(zip(texts, around(labels), strict=True)), distance=True)
    assert model.weights()["class_means"].any(axis=1).tolist() == [True, True, False]


def test_what_is_kept_back_survives_calibration_and_changes_no_answer():
    sure = RANDOM.dirichlet(np.ones(3), 200)
    kept, rule = RANDOM.uniform(0.001, 1, (200, 1)), {"slope": 1.3, "shifts": [0.2, 0, -0.3], "offsets": [-1, 0, 1.5]}
    for of in (rule, {}):
        plain, doubted = (by_slope_and_shifts(pooled([rows], [2]), of) for rows in (sure, kept * sure))
        assert doubted.sum(axis=1) == pytest.approx(1)
        assert np.array_equal(standings(doubted, of).argmax(axis=1), standings(plain, of).argmax(axis=1))
        assert np.ptp(doubted - kept * plain - (1 - kept) * doubted[kept.argmin()], axis=0).max() < 0.02
