"""The texts in what a program hands to `predict`: an iterable, a column, or a table."""

import logging
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from ..messages import SentlabError
from ..portable.inputs import as_checked_text, as_flat
from ..tasks.tags.reading.tag_columns import SENTENCE_NAMES, WORD_NAMES
from ..user_files.formats.header import NAMES, plain_name

log = logging.getLogger(__name__)


def texts_in(given: Any, column: Hashable | None, trained_on: str | None) -> Iterator[str]:
    return (as_checked_text(cell, number) for number, cell in enumerate(cells_in(given, column, trained_on), 1))


def pairs_in(given: Any, column: Hashable | None, pair: Any, trained_on: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return each row's two texts. `pair` holds the second ones, or names their column."""
    given = given.to_pandas() if hasattr(given, "to_pandas") else given
    is_table = isinstance(given, Mapping) or hasattr(given, "columns")
    if is_table and (pair is None or isinstance(pair, str | int)):
        names = list(given)
        found = [name for name in names if name == pair]
        if pair is None:
            found = _named(names, [trained_on.get("pair", "")]) or _named(names, ["pair"])
        if len(found) != 1:
            raise SentlabError(f"which column holds the second text? Give `pair=` one of {names}")
        pair = given[found[0]]
        no_texts = [found[0], *(name for name in _named(names, NAMES["label"][:1]) if name != column)]
        given, pair = (
            {name: given[name] for name in names if name not in no_texts},
            [pair] if isinstance(pair, str) else pair,
        )
    if pair is None or isinstance(pair, str):
        raise SentlabError("this model labels pairs of texts; give `pair` a second text for each first one")
    firsts, seconds = list(texts_in(given, column, trained_on.get("text"))), list(texts_in(pair, None, None))
    if len(firsts) != len(seconds):
        raise SentlabError(f"there are {len(firsts):,} texts, but `pair` has {len(seconds):,}; give each text one")
    return list(zip(firsts, seconds, strict=True))


def sentences_in(given: Any, column: Hashable | None, trained_on: Mapping[str, str]) -> Iterable[object]:
    """Return each sentence to be tagged, as a text or as its words. A table may have a word in each row."""
    given = given.to_pandas() if hasattr(given, "to_pandas") else given
    if not (isinstance(given, Mapping) or hasattr(given, "columns")):
        return cells_in(given, column, None)
    names = list(given)
    usual = _named(names, [trained_on.get("text", "")]) or _named(names, WORD_NAMES[:2]) or _named(names, ["text"])
    if column is None and not usual:
        column = next(iter(_named(names, WORD_NAMES)), None)
    column = text_column(names, column, str(usual[0]) if usual else trained_on.get("text"))
    cells = list(cells_in(given, column, None))
    counters = [name for name in _named(names, [trained_on.get("sentence", ""), *SENTENCE_NAMES]) if name != column]
    if not all(isinstance(cell, str) for cell in cells) or 10 * sum(" " in str(cell) for cell in cells) > len(cells):
        return cells
    if not (_named([column], WORD_NAMES[2:]) or (counters and "sentence" in trained_on)):
        return cells
    return _grouped(cells, list(cells_in(given, counters[0], None)) if counters else [""] * len(cells))


def _grouped(words: list[object], numbers: list[object]) -> list[list[object]]:
    """Return the sentences of a table with a word in each row. An empty row or a new number ends one."""
    sentences: list[list[object]] = [[]]
    current: object = ""
    for row, (word, number) in enumerate(zip(words, numbers, strict=True), 1):
        if word == "" and number != "":
            raise SentlabError(f"row {row} has no word; pandas keeps words such as NA with keep_default_na=False")
        if word == "" or number not in ("", current):
            sentences.append([])
        if word != "":
            sentences[-1].append(word)
        current = current if number == "" else number
    return list(filter(None, sentences))


def cells_in(given: Any, column: Hashable | None, trained_on: str | None) -> Iterable[object]:
    """Return a cell for each row. Iterating over a table would give its columns' names."""
    if hasattr(given, "to_pandas"):  # Hugging Face's datasets, polars and pyarrow
        given = given.to_pandas()
    if isinstance(given, Mapping):
        given = given[text_column(list(given), column, trained_on)]
        given = [given] if isinstance(given, str) else given
    elif hasattr(given, "columns"):
        given = given[text_column(list(given.columns), column, trained_on)]
    elif column is not None:
        raise SentlabError(f"`text={column!r}` names a column, but this is a {type(given).__name__}; give a DataFrame")
    if hasattr(given, "isna"):
        # pandas reads an empty cell as missing, and the text 42 as a number.
        given = ("" if missing else _as_text(cell) for cell, missing in zip(given, given.isna(), strict=True))
    return as_flat(given)


def text_column(names: list[Hashable], asked: Hashable | None, trained_on: str | None) -> Hashable:
    """Return the column that was asked for, or else the training file's, or else the only one that can be meant."""
    if asked is not None:
        found = [name for name in names if name == asked]
    else:
        found = _named(names, [trained_on or ""]) or _named(names, ["text"]) or _named(names, NAMES["text"]) or names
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


def _as_text(cell: object) -> object:
    return str(cell) if isinstance(cell, int | float) else cell
