"""Take texts in: from a stream of lines, or from a program."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .columns import InputColumn, joined_text
from .errors import SentlabError

LONGEST_TEXT = 50_000
# A line may hold other columns, or a tree, beside its text.
LONGEST_LINE = 20 * LONGEST_TEXT
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 400_000
_BLANK = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]*")  # with the spaces and marks that have no width


class Query(NamedTuple):
    """What a model is asked about."""

    text: str
    pair: str | None = None
    tokens: Sequence[str] | None = None  # if it came cut into words; `text` then has a space between each two
    tree: Any = None  # which spares parsing it
    place: str = ""  # in a file
    cells: tuple[str, ...] | None = None  # for a model with `Input`s; `text` then joins those that are texts
    inputs: Sequence[InputColumn] = ()  # whose cells those are

    @staticmethod
    def of_cells(inputs: Sequence[InputColumn], cells: Sequence[str]) -> "Query":
        return Query(joined_text(inputs, cells), cells=tuple(cells), inputs=inputs)

    @property
    def texts(self) -> list[str]:
        return [self.text] if self.pair is None else [self.text, self.pair]

    @property
    def texts_apart(self) -> list[str]:
        """Its texts as they were given: a pair's two, or one for each column of texts."""
        if self.cells is None:
            return self.texts
        return [cell for column, cell in zip(self.inputs, self.cells, strict=True) if column.kind == "text"]

    def with_texts(self, texts: Sequence[str]) -> "Query":
        """Return the query with others in place of its `texts_apart`, and with the rest of its cells."""
        if self.cells is None:
            return Query(texts[0], None if self.pair is None else texts[1])
        return Query.of_cells(self.inputs, [*texts, *self.cells[len(texts) :]])

    @property
    def size(self) -> int:
        return len(self.text) + len(self.pair or "")

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to answer. No model is trained on a pair that lacks a text, either."""
        return any(map(_BLANK.fullmatch, self.texts))


def cut_to_the_limit(query: Query) -> Query | None:
    """Return the query with only the start of any text that is too long, or None if it has no such text."""
    if query.size <= LONGEST_TEXT or max(map(len, query.texts_apart)) <= LONGEST_TEXT:
        return None
    return query.with_texts([text[:LONGEST_TEXT] for text in query.texts_apart])._replace(place=query.place)


def were_cut(rows: int) -> str:
    return f"{rows:,} {'row has' if rows == 1 else 'rows have'} a text that was cut to {LONGEST_TEXT:,} characters"


def is_number(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def stream_lines(
    stream: BinaryIO, name: str, encoding: str = "utf-8-sig", longest: int = LONGEST_LINE, newline: str | None = None
) -> Iterator[str]:
    """Yield a stream's decoded lines, with every kind of line ending turned into a newline, unless `newline` is "".

    Bad bytes are reported only once their line is reached, so that the error can name it.
    """
    with io.TextIOWrapper(stream, encoding, "surrogateescape", newline) as text:
        number = 0
        try:
            for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), 1):
                if len(line) > longest:
                    raise SentlabError(f"{name}, line {number} has over {longest:,} characters; split it up")
                line.encode()
                yield line
        except UnicodeError:
            raise SentlabError(f"{name}, line {number or 1} is not {encoding} text; save it as UTF-8") from None


def checked_text(text: str, where: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise SentlabError(f"{where} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}; split it up")
    return text


def as_text(text: object, number: int) -> str:
    if not isinstance(text, str):
        raise SentlabError(f"text {number} is of type {type(text).__name__}; give strings")
    return text.encode(errors="replace").decode()


def as_checked_text(text: object, number: int) -> str:
    return checked_text(as_text(text, number), f"text {number}")


def checked_words(given: Any, number: int) -> str | list[str]:
    """Return a sentence to be tagged, which may come cut into words."""
    if not isinstance(given, list | tuple | np.ndarray):
        return as_checked_text(given, number)
    words = [as_checked_text(word, number) for word in given]
    checked_text(" ".join(words), f"text {number}")
    return words


def is_table(given: Any) -> bool:
    return isinstance(given, Mapping) or hasattr(given, "columns")


def as_flat(texts: Any) -> Any:
    """Return a column's cells. An array of one column has texts for rows, and not lists of one word."""
    if hasattr(texts, "isna"):
        # pandas reads an empty cell as missing, and the text 42 as a number.
        cells = zip(texts, texts.isna(), strict=True)
        return ("" if missing else str(cell) if isinstance(cell, int | float) else cell for cell, missing in cells)
    return texts[:, 0] if isinstance(texts, np.ndarray) and texts.shape[1:] == (1,) else texts


def two_texts(line: str, where: str) -> tuple[str, str]:
    """Return the texts of a pair that has a tab between them."""
    if line.strip() and line.count("\t") != 1:
        raise SentlabError(f"{where} is not two texts; put one tab between the two")
    text, _, pair = line.partition("\t")
    return text, pair


def check_pair(pair: object, paired: bool) -> None:
    if paired and pair is None:
        raise SentlabError("this model labels pairs of texts; give the second as `pair`")
    if pair is not None and not paired:
        raise SentlabError("this model reads one text, not a pair; leave out `pair`")


def in_batches(
    items: Iterable[Any], size_of: Any, most: int = _ROWS_AT_ONCE, largest: int = _CHARACTERS_AT_ONCE
) -> Iterator[list[Any]]:
    """Yield the items in lists of bounded size. If reading fails, what was read before is still handed over."""
    batch, size = [], 0
    try:
        for item in items:
            batch.append(item)
            size += size_of(item)
            if len(batch) >= most or size >= largest:
                yield batch
                batch, size = [], 0
    except SentlabError:
        yield from filter(None, [batch])
        raise
    yield from filter(None, [batch])
