"""Rows that `sentlab suggest` picked. They are trained on, but are no fair sample to score on."""

import numpy as np

from ...messages import SentlabError
from ..formats.suggested import CHOSEN, PICKED, RANDOM
from ..labelled import LabelledFile


def picked_rows(file: LabelledFile) -> np.ndarray:
    """Say whether each of a file's rows is marked as picked."""
    if file.chosen is None:
        return np.zeros(len(file.rows), bool)
    marks = [(row.cells or [])[file.chosen].strip().lower() for row in file.rows]
    for row, mark in zip(file.rows, marks, strict=True):
        if mark not in (RANDOM, PICKED, ""):
            raise SentlabError(
                f"{file.path}, {row.place} has {mark[:40]!r} in the column {CHOSEN!r}; write {RANDOM} or {PICKED}"
            )
    return np.array([mark == PICKED for mark in marks], bool)
