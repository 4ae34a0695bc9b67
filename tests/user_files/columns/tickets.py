"""A tiny table with two texts, and a feature of each kind."""

import numpy as np
import pandas as pd

NAMED = {"text": ["title", "body"], "feature": ["team", "price", "opened"]}
FLAGS = [part for role, names in NAMED.items() for name in names for part in (f"--{role}", name)]
_WORDS = [first + second for first in ("ka", "lo", "mi", "nu", "pe", "ro", "su", "ti") for second in "bdfgkmnprstz"]


def tickets(rows=60):
    random, labels = np.random.default_rng(0), ["bug", "wish"] * (rows // 2)

    def words(count):
        return " ".join(random.choice(_WORDS, count))

    return pd.DataFrame(
        {
            "title": [f"{'broken' if label == 'bug' else 'please'} {words(3)}" for label in labels],
            "body": [words(8) for _ in labels],
            "team": random.choice(["zanzibar", "quillon", "mordant"], rows),
            "price": random.integers(100, 9999, rows) / 4,
            "opened": [f"2024-{random.integers(1, 13):02}-{random.integers(1, 29):02}" for _ in labels],
            "label": labels,
        }
    )


def in_german(path, table):
    """Save it with decimal commas, and with the day first."""
    table.assign(opened=pd.to_datetime(table.opened).dt.strftime("%d.%m.%Y")).to_csv(
        path, sep=";", decimal=",", index=False
    )
    return path
