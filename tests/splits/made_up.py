"""Synthetic texts in which only some words tell the label, so that a leak shows as a score that is too good."""

import random
from string import ascii_lowercase

import pandas as pd

_random = random.Random(0)
WORDS = ["".join(_random.choices(ascii_lowercase, k=6)) for _ in range(3000)]
QUICK = {"model": "nb", "seeds": 2}


def texts(count, length=12, seed=0):
    draw = random.Random(seed)
    return [" ".join(draw.sample(WORDS, length)) for _ in range(count)]


def noise(count, seed=0):
    """Rows whose labels no model can learn."""
    return pd.DataFrame({"text": texts(count, seed=seed), "label": random.Random(seed).choices("ab", k=count)})


def learnable(count, seed=0):
    frame = noise(count, seed)
    return frame.assign(text=frame["text"] + frame["label"].map({"a": " good", "b": " bad"}))


def by_authors(authors=40, each=8):
    """Each author has a label, and signs each text with a word of their own."""
    frame = noise(authors * each).assign(author=[f"u{row % authors}" for row in range(authors * each)])
    number = frame.index % authors
    return frame.assign(
        label=["ab"[n % 2] for n in number],
        text=[f"{t} {WORDS[n]} {WORDS[-n]}" for t, n in zip(frame["text"], number, strict=True)],
    )


def retweeted(frame, times=3):
    copies = (
        frame.assign(text=[f"RT @user{row}x{n}: {text} http://t.co/{n}" for row, text in enumerate(frame["text"])])
        for n in range(times)
    )
    return pd.concat(copies, ignore_index=True)
