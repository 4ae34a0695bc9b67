"""The columns that a model reads, where it reads more than one text or pair."""

from typing import Literal, NamedTuple

Kind = Literal["text", "category", "number", "date"]


class Input(NamedTuple):
    """A column that a model reads. Its texts come first.

    A model is given a row's `cells`, a string for each input: a text or a category as it was written, a number in
    digits that `float` reads, a date as such a number of days since 1970, and "" for an empty cell.
    """

    name: str
    kind: Kind
