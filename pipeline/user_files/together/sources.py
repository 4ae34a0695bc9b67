"""Tell which spare columns say where a row came from: its author, document or thread."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .spare import Spare

_OF_SOURCES = {
    *("author", "user", "username", "userid", "handle", "screenname", "screen", "speaker", "writer", "sender", "from"),
    *("customer", "client", "patient", "person", "participant", "student", "reviewer", "reporter", "requester"),
    *("account", "email", "doc", "docid", "document", "article", "story", "book", "paper", "file", "filename", "url"),
    *("thread", "conversation", "conv", "dialog", "dialogue", "chat", "session", "call", "ticket", "case", "post"),
    *("parent", "group", "id", "uid", "uuid", "guid", "asin"),
}
# What a row is like, or who judged it, says nothing of where it came from.
_OF_KINDS = {
    *("label", "labels", "class", "category", "subcategory", "type", "kind", "topic", "intent", "tag"),
    *("sentiment", "status", "priority", "language", "lang", "country", "gender", "age", "year", "month", "day"),
    *("count", "length", "score", "rating", "stars", "votes", "likes", "confidence", "prediction", "annotator"),
    *("followers", "verified", "time", "date"),
}
# With "id", these are a forum's thread and a tweet as often as they are categories, so the cells decide.
_OF_EITHER = {"topic", "status"}
_NOBODY = {"", "-", "?", "na", "n/a", "nan", "null", "none", "unknown", "anonymous", "guest", "[deleted]"}
_DECIMAL, _NUMBERED_PART = re.compile(r"-?\d*[.,]\d*[1-9]\d*"), re.compile(r"(?:[-_:#/.][a-z]?\d+)+$")
# Fewer values than these are a coarse category: with a source's name, and with any other.
_FEWEST_SOURCES, _FEWEST_IF_UNNAMED = 10, 20
_FEWEST_TO_TRY = 3
_SHARE_WITH_COMPANY, _SHARE_OF_THE_LARGEST = 0.05, 0.5
_AGREEMENT = 0.1  # beyond chance, as a share of what is possible


@dataclass(frozen=True)
class SourceColumn:
    """A column that may group the rows. Where that is in doubt, `fit` scores both ways."""

    column: str
    numbers: np.ndarray  # a row with no value has a number of its own
    groups_rows: bool = True
    is_in_doubt: bool = False


def numbered(cells: Sequence[str]) -> np.ndarray:
    """Return the first row that has each row's value."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(cell, row) if cell else row for row, cell in enumerate(cells)])


def sources_among(columns: Sequence[Spare], labels: np.ndarray | None, taught: np.ndarray) -> Iterator[SourceColumn]:
    """Judge each column by its name, and by its cells in the rows that are `taught`. `labels` are of those alone."""
    for column in columns:
        words = {word.removesuffix("s") for word in column.words} | set(column.words)
        if "id" in words and not words.isdisjoint(_OF_EITHER):
            words -= {"id", *_OF_EITHER}
        if not words.isdisjoint(_OF_KINDS) or sum(map(bool, map(_DECIMAL.fullmatch, column.cells[:100]))) > 10:
            continue
        cells = ["" if cell.lower() in _NOBODY else cell for cell in column.cells]
        is_named, numbers = not words.isdisjoint(_OF_SOURCES), numbered(cells)
        if "id" in words and not _has_company(numbers[taught]):
            # A sentence's id is often its document's with a number after it.
            numbers, is_named = numbered([_NUMBERED_PART.sub("", cell) for cell in cells]), False
        values = numbers[taught]
        sizes = np.unique(values, return_counts=True)[1]
        if not _has_company(values) or sizes.max() > _SHARE_OF_THE_LARGEST * len(values):
            continue
        if labels is not None and leaves_classes_untaught(values, labels):
            continue
        if is_named and len(sizes) >= _FEWEST_SOURCES:
            yield SourceColumn(column.name, numbers)
        elif len(sizes) >= (_FEWEST_TO_TRY if is_named else _FEWEST_SOURCES) and _go_together(values, labels):
            yield SourceColumn(column.name, numbers, groups_rows=len(sizes) >= _FEWEST_IF_UNNAMED, is_in_doubt=True)


def leaves_classes_untaught(groups: np.ndarray, labels: np.ndarray) -> bool:
    """Say whether most rows are of classes that have one group, which could not be both learnt and tested."""
    groups_of_class = np.bincount(np.unique([labels, groups], axis=1)[0])
    return bool(np.mean(groups_of_class[labels] < 2) >= 0.5)


def _has_company(numbers: np.ndarray) -> bool:
    return len(np.unique(numbers)) <= (1 - _SHARE_WITH_COMPANY) * len(numbers)


def _go_together(numbers: np.ndarray, labels: np.ndarray | None) -> bool:
    """Say whether rows with one value share their label, or else follow each other, far more often than by chance."""
    if labels is None:
        return bool(np.mean(numbers[1:] == numbers[:-1]) > 0.5)
    pairs = _pairs(numbers)
    chance, agreeing = _pairs(labels) / _pairs(np.zeros(len(labels))), _pairs(numbers * (labels.max() + 1) + labels)
    return agreeing / pairs - chance > max(_AGREEMENT * (1 - chance), 3 * np.sqrt(chance * (1 - chance) / pairs))


def _pairs(numbers: np.ndarray) -> float:
    sizes = np.unique(numbers, return_counts=True)[1]
    return float(sizes @ (sizes - 1) / 2)
