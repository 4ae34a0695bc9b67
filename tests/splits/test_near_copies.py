import random

import numpy as np
import pytest

from sentlab.pipeline.user_files.together.near_copies import near_copies
from tests.splits.made_up import WORDS, texts

OTHERS = texts(200, seed=9)
FOOTER = "This message is confidential and meant only for the person named above so delete it if that is not you"


def among_others(*found, labels=None):
    labels = None if labels is None else np.array([*labels, *[0] * len(OTHERS)])
    sets = near_copies([*found, *OTHERS], labels)
    assert len(set(sets[len(found) :])) == len(OTHERS)
    return len(set(sets[: len(found)]))


@pytest.mark.parametrize(
    "copies",
    [
        ("so good", "RT @a_b: So good!! https://t.co/x1", "so good via @news"),
        (
            "the kettle broke after two days of use",
            "Fwd: RE: see below. The kettle broke after two days of use. Sent by phone",
        ),
        tuple(
            f"Dear {name}, your order {n} has left our depot and should reach you by {day}"
            for name, n, day in (("Ana", 17, "Monday"), ("Bo", 4410, "noon"))
        ),
        ("the plot of this film drags on far too long", "the story of this film drags far too long"),
        ("这部电影的情节拖得太长了我中途就睡着了", "转发：这部电影的情节拖得太长了，我中途就睡着了！"),
    ],
    ids=["retweets", "forward", "template", "augmented", "Chinese"],
)
def test_near_copies_share_a_set(copies):
    assert among_others(*copies, labels=[0] * len(copies)) == 1


@pytest.mark.parametrize(
    ("pair", "labels"),
    [
        (("card arrived", "card not arrived"), (0, 0)),
        (("card arrived", "card not arrived"), None),
        (("my new card has arrived today", "my new card has not arrived today"), (0, 1)),
        (("rated 1 of 5", "rated 5 of 5"), (0, 1)),
        (("great :)", "great :("), (0, 1)),
        (("12 + 7", "3 + 40"), None),
        (("👍", "👎"), (0, 0)),
    ],
)
def test_short_texts_that_differ_in_the_word_that_matters_do_not(pair, labels):
    assert among_others(*pair, labels=labels) == 2


def test_a_retweet_is_one_even_if_it_was_labelled_otherwise():
    assert among_others(OTHERS[0][::-1], f"RT @x: {OTHERS[0][::-1]}", labels=(0, 1)) == 1


def test_a_footer_does_not_make_copies_of_different_messages():
    messages = [f"{text}. {FOOTER}" for text in texts(100, length=6)]
    assert len(set(near_copies(messages))) == 100


def test_a_chain_of_likenesses_does_not_swallow_the_file():
    windows = [" ".join(WORDS[start : start + 14]) for start in range(1500)]
    assert 2 < np.bincount(near_copies(windows)).max() < 60


def test_augmented_short_rows_stay_with_their_original():
    draw, rows = random.Random(0), []
    for text in texts(150, length=7):
        for _ in range(3):
            words = text.split()
            words[draw.randrange(7)] = draw.choice(WORDS)
            rows.append(" ".join(words))
    sets = near_copies(rows).reshape(150, 3)
    assert np.mean(sets.min(axis=1) == sets.max(axis=1)) > 0.9
    assert len(set(sets[:, 0])) == 150
