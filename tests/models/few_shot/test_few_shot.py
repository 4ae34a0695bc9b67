"""`few-shot` on made-up vectors, where it is known what the names and the unlabelled texts can tell."""

from dataclasses import replace

import numpy as np
import pytest

from sentlab.pipeline.features.encoded import EncodedTexts, keys_of
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.few_shot.few_shot import FewShot, FewShotSettings
from sentlab.pipeline.models.few_shot.lesson import unlabelled_to_read
from sentlab.pipeline.models.few_shot.names import meanings_of, sentences_about
from sentlab.pipeline.models.few_shot.refitting import STRENGTH, Ridge
from sentlab.pipeline.models.ridge.leaving_out import LeavingOut
from sentlab.pipeline.models.task import Task

NAMES, SIZE = ("apple", "boat", "cloud"), 48
AXES = np.eye(SIZE)


class World:
    """A text's vector is its class's axis, with noise. A name's is that axis, partly turned away."""

    def __init__(self, seed=0, noise=0.5):
        self.random, self.noise = np.random.default_rng(seed), noise
        self.vectors = dict.fromkeys(sentences_about(""), AXES[-1])
        for number, name in enumerate(NAMES):
            self.vectors |= dict.fromkeys(sentences_about(name), AXES[number] + AXES[10 + number] + AXES[-1])

    def rows(self, counts):
        labels = np.repeat(np.arange(len(counts)), counts)
        texts = ["".join(word) for word in self.random.choice(list("abcdefghijklmnop"), (len(labels), 9))]
        noise = self.noise * self.random.standard_normal((len(labels), SIZE))
        self.vectors |= dict(zip(texts, AXES[labels] + AXES[-1] + noise, strict=True))
        return replace(Examples.of([[0]] * len(texts)), labels=labels, texts=np.array(texts, object))

    def trained(self, rows, unlabelled=None, names=NAMES, **settings):
        settings = FewShotSettings(encoder="mine", frequencies=256, **settings)
        known = EncodedTexts.of(keys_of(self.vectors), np.array([*self.vectors.values()], np.float32)[:, None], 0)
        texts = () if unlabelled is None else tuple(self.random.permutation(unlabelled.texts))
        task = Task([""], 3, class_names=names, unlabelled=texts)
        model = FewShot(settings, replace(task, encoded=dict.fromkeys(FewShot.frozen_encoders(settings), known)))
        model.train_epoch(rows, 1)
        return model


def accuracy(model, test):
    return np.mean(model.predict(test).argmax(axis=1) == test.labels)


@pytest.mark.parametrize(
    ("names", "meanings"),
    [
        (["card_not_arrived", "TopUpFailed", "ATMFee"], ["card not arrived", "top up failed", "atm fee"]),
        (["NEG", "POS", "POS_terminal"], ["negative", "positive", "pos terminal"]),
        (["0", "1.0", "LABEL_2", "class-3", "A"], [""] * 5),
        (["yes", "no"], ["", ""]),
        (["yes", "no", "alarm", "weather"], ["yes", "no", "alarm", "weather"]),
        (["好", "Спорт", "Other", "None of the above"], ["好", "спорт", "", ""]),
    ],
)
def test_names_are_put_into_plain_words(names, meanings):
    assert meanings_of(names, [""] * len(names)) == meanings


def test_a_description_takes_a_names_place():
    assert meanings_of(["0", "sport"], ["Bad\n news", ""]) == ["Bad news", "sport"]


def test_names_and_unlabelled_texts_each_add_to_two_rows_a_class():
    world = World()
    rows, unlabelled, test = (world.rows([count] * 3) for count in (2, 200, 300))
    neither = accuracy(world.trained(rows, names=("0", "1", "2")), test)
    assert accuracy(world.trained(rows, unlabelled, names=("0", "1", "2")), test) > neither + 0.05
    assert (with_names := accuracy(world.trained(rows), test)) > neither + 0.1
    assert accuracy(world.trained(rows, unlabelled), test) > with_names + 0.03


def test_names_that_the_rows_speak_against_have_no_effect():
    world = World(noise=0.3)
    rows, unlabelled, test = (world.rows([count] * 3) for count in (4, 30, 20))
    wrong, off = (world.trained(rows, names=names) for names in (NAMES[1:] + NAMES[:1], ("0", "1", "2")))
    assert (wrong.used["names"], off.used["names"]) == ("contradicted", "meaningless")
    assert np.array_equal(wrong.predict(test), off.predict(test))
    assert world.trained(rows, unlabelled).used == {"names": "used", "unlabelled": 90, "lone_rows": 0}


def test_with_no_rows_it_does_not_take_the_classes_to_be_equally_common():
    world = World(noise=0.3)
    unlabelled, test = world.rows([510, 60, 30]), world.rows([510, 60, 30])
    given = world.trained(world.rows([0] * 3), unlabelled).predict(test).argmax(axis=1)
    assert np.mean(given == 0) > 0.7 and np.mean(given[test.labels == 2] == 2) > 0.6


@pytest.mark.parametrize("counts", [(8, 8, 0), (8, 8, 1), (8, 0, 0)])
@pytest.mark.parametrize("has_unlabelled", [False, True])
def test_a_class_with_one_row_or_only_a_name_is_found(counts, has_unlabelled):
    world = World(noise=0.25)
    rows, unlabelled, test = world.rows(counts), world.rows([100] * 3), world.rows([100] * 3)
    given = world.trained(rows, unlabelled if has_unlabelled else None).predict(test).argmax(axis=1)
    assert min(np.mean(given[test.labels == number] == number) for number in range(3)) > 0.5


def test_held_out_answers_are_neither_flattering_nor_harsh_with_four_rows_a_class():
    gaps = []
    for seed in range(25):
        world = World(seed)
        rows, unlabelled, test = (world.rows([count] * 3) for count in (4, 30, 100))
        model = world.trained(rows, unlabelled, names=("0", "1", "2"))
        gaps.append(np.mean(model.held_out(rows).argmax(axis=1) == rows.labels) - accuracy(model, test))
    assert -0.1 < np.mean(gaps) < 0.04


def test_a_set_that_is_left_out_has_one_row_of_each_class_and_whole_groups():
    classes, groups = np.repeat(np.arange(3), 8), np.arange(24) // 2
    leaving = LeavingOut.of(24, groups, None).balanced(classes)
    assert [np.bincount(classes[rows]).tolist() for rows, _ in leaving.sets()] == [[2, 2, 2]] * 4
    assert np.array_equal(leaving.units[::2], leaving.units[1::2])


@pytest.mark.parametrize("shape", [(5, 9), (9, 5)])
def test_ridge_solves_the_normal_equations(shape):
    random = np.random.default_rng(0)
    features, targets = random.standard_normal(shape, np.float32), random.standard_normal((shape[0], 2))
    plain = np.linalg.solve(features.T @ features + STRENGTH * np.eye(shape[1]), features.T @ targets)
    assert np.allclose(Ridge(features).fit(targets), plain, atol=1e-4)


@pytest.mark.parametrize(
    ("count", "length", "classes", "read"),
    [(19, 10, 2, 0), (5000, 10, 2, 1000), (5000, 10, 16, 2000), (5000, 500, 2, 300), (5000, 9000, 2, 200)],
)
def test_it_reads_no_more_unlabelled_texts_than_pay(count, length, classes, read):
    assert len(unlabelled_to_read(["x" * length] * count, classes)) == read
