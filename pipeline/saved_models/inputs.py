"""The texts in what a program hands to `predict`: an iterable, a column, or a table."""

import logging
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ..messages import SentlabError
from ..portable.inputs import as_flat, is_table
from ..user_files.formats.header import NAMES, named_as_texts, plain_name
from ..user_files.formats.word_rows import (
    ONE_WORD_NAMES,
    SENTENCE_NAMES,
    WORD_LIST_NAMES,
    WORD_NAMES,
    are_words,
    sentences_among,
)

log = logging.getLogger(__name__)


def pairs_in(given: Any, column: Hashable | None, pair: Any, trained_on: Mapping[str, str]) -> tuple[Any, Any]:
    """Return the first texts' cells and the second ones'. `pair` holds the latter, or names their column."""
    given = _as_pandas(given)
    if is_table(given) and (pair is None or isinstance(pair, str | int)):
        names = list(given)
        found = [name for name in names if name == pair]
        if pair is None:
            found = _named(names, [trained_on.get("pair", "")]) or _named(names, ["pair"])
        if len(found) != 1:
            raise SentlabError(f"which column holds the second text? Give `pair=` one of {names}")
        pair = _column_of(given, found[0])
        no_texts = [found[0], *(name for name in _named(names, NAMES["label"][:1]) if name != column)]
        given = {name: given[name] for name in names if name not in no_texts}
    if pair is None or isinstance(pair, str):
        raise SentlabError("this model labels pairs of texts; give `pair` a second text for each first one")
    return cells_in(given, column, trained_on.get("text")), cells_in(pair, None, None)


def sentences_in(given: Any, column: Hashable | None, trained_on: Mapping[str, str]) -> Iterable[object]:
    """Return each sentence to be tagged, as a text or as its words. A table may have a word in each row."""
    if not is_table(given := _as_pandas(given)):
        return cells_in(given, column, None)
    names = list(given)
    usual = _named(names, [trained_on.get("text", "")]) or _named(names, WORD_LIST_NAMES) or _named(names, ["text"])
    if column is None and not usual:
        column = next(iter(_named(names, WORD_NAMES)), None)
    column = text_column(names, column, str(usual[0]) if usual else trained_on.get("text"))
    cells = list(cells_in(given, column, None))
    counters = [name for name in _named(names, [trained_on.get("sentence", ""), *SENTENCE_NAMES]) if name != column]
    if not all(isinstance(cell, str) for cell in cells) or not are_words(map(str, cells), len(cells)):
        return cells
    if not (_named([column], ONE_WORD_NAMES) or (counters and "sentence" in trained_on)):
        return cells
    rows = list(zip(cells, cells_in(given, counters[0], None) if counters else [""] * len(cells), strict=True))
    for row, (word, number) in enumerate(rows, 1):
        if word == "" and number != "":
            raise SentlabError(f"row {row} has no word; pandas keeps words such as NA with keep_default_na=False")
    return [[word for word, _ in of] for of in sentences_among(rows, lambda row: row[1] if row[0] else None)]


def cells_in(given: Any, column: Hashable | None, trained_on: str | None) -> Iterable[object]:
    """Return a cell for each row. Iterating over a table would give its columns' names."""
    if is_table(given := _as_pandas(given)):
        given = _column_of(given, text_column(list(getattr(given, "columns", given)), column, trained_on))
    elif column is not None:
        raise SentlabError(f"`text={column!r}` names a column, but this is a {type(given).__name__}; give a DataFrame")
    return as_flat(given)


def text_column(names: list[Hashable], asked: Hashable | None, trained_on: str | None) -> Hashable:
    """Return the column that was asked for, or else the training file's, or else the only one that can be meant."""
    if asked is not None:
        found = [name for name in names if name == asked]
    else:
        texts = named_as_texts([plain_name(str(name)) for name in names], range(len(names)))
        found = _named(names, [trained_on or ""]) or [names[place] for place in texts] or names
    if len(found) != 1:
        raise SentlabError(f"which column holds the text? Give `text=` one of {names}, or give that column alone")
    if asked is None and len(names) > 1 and trained_on and not _named(found, [trained_on]):
        log.warning(
            "reading the column %r, since the table lacks the text column of training, %r", found[0], trained_on
        )
    return found[0]


def _named(names: list[Hashable], wanted: Iterable[str]) -> list[Hashable]:
    plain = set(map(plain_name, wanted)) - {""}
    # `fit` calls a DataFrame's numbered column "column 0".
    return [name for name in names if not plain.isdisjoint((plain_name(str(name)), f"column {name}"))]


def _as_pandas(given: Any) -> Any:
    return given.to_pandas() if hasattr(given, "to_pandas") else given  # Hugging Face's datasets, polars and pyarrow


def _column_of(table: Any, name: Hashable) -> Any:
    return [table[name]] if isinstance(table[name], str) else table[name]
