"""Tables with a word in each row, whether they are files or DataFrames."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Row = TypeVar("Row")

WORD_LIST_NAMES, ONE_WORD_NAMES = ("tokens", "words"), ("token", "word", "form")
WORD_NAMES = (*WORD_LIST_NAMES, *ONE_WORD_NAMES)
SENTENCE_NAMES = ("sentence #", "sentence id", "sentence idx", "sentence no", "sent id", "sent", "sentence")


def are_words(cells: Iterable[str], rows: int) -> bool:
    """Say whether at most a tenth of so many rows have a space in their cell."""
    return 10 * sum(" " in cell for cell in cells) <= rows


def sentences_among(rows: Iterable[Row], number_of: Callable[[Row], object]) -> Iterator[list[Row]]:
    """Yield each sentence's rows. A new number ends one, and so does an empty row, whose number is None.

    A number of "" continues a sentence, since some tables give it only beside the first word.
    """
    sentence: list[Row] = []
    current: object = ""
    for row in rows:
        number = number_of(row)
        if sentence and number not in ("", current):
            yield sentence
            sentence = []
        if number is not None:
            sentence.append(row)
            current = current if number == "" else number
    if sentence:
        yield sentence
