"""The rows that a program gives to a model of several columns: a table, a dict, a list of dicts, or JSON Lines."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from .columns import InputColumn, UnreadableCell, plain_name
from .errors import SentlabError


def names_of(inputs: Iterable[InputColumn]) -> str:
    return ", ".join(repr(column.name) for column in inputs)


def place_among(names: Sequence[Hashable], wanted: str) -> int | None:
    """Return the one column with this name, or else the one that differs from it only in case or spaces."""
    for spelt in (str, plain_name):
        # `fit` calls a DataFrame's numbered column "column 0".
        found = [at for at, name in enumerate(names) if spelt(wanted) in (spelt(str(name)), f"column {name}")]
        if len(found) == 1:
            return found[0]
    return None


def places_among(names: Sequence[Hashable], inputs: Sequence[InputColumn], where: str) -> list[int]:
    """Return the place of each input among a table's columns, or a dict's keys."""
    places = [place_among(names, column.name) for column in inputs]
    if lacking := [column for column, place in zip(inputs, places, strict=True) if place is None]:
        if plain_name(lacking[0].name) in (plain_name(str(name)) for name in names):
            raise SentlabError(f"{where} has several columns named {lacking[0].name!r}; keep one")
        raise SentlabError(
            f"{where} lacks the {'columns' if lacking[1:] else 'column'} {names_of(lacking)}; "
            f"this model reads {names_of(inputs)}, so give each, though its cell may be empty"
        )
    return [place for place in places if place is not None]


def with_text_from(inputs: Sequence[InputColumn], name: Hashable, flag: str) -> Sequence[InputColumn]:
    """Return the inputs, with the text taken from a column of another name, if one is given."""
    if name is None:
        return inputs
    if len(texts := [column for column in inputs if column.kind == "text"]) > 1:
        raise SentlabError(f"this model reads the texts {names_of(texts)}; name the columns so, and leave out {flag}")
    return [inputs[0]._replace(name=str(name)), *inputs[1:]]


def is_one_row(given: Any) -> bool:
    """Tell a dict of cells, or a DataFrame's row, from a table."""
    if hasattr(given, "columns") or not hasattr(given, "items"):
        return False
    return all(isinstance(cell, str) or not isinstance(cell, Iterable) for _, cell in given.items())


def values_in(given: Any, inputs: Sequence[InputColumn]) -> Iterator[Sequence[Any]]:
    """Yield each row's value for each input. Other columns are passed over."""
    given = given.to_pandas() if hasattr(given, "to_pandas") else given  # Hugging Face's datasets, polars and pyarrow
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        names, columns = zip(*given.items(), strict=True) if len(given.keys()) else ((), ())
        chosen = [columns[place] for place in places_among(names, inputs, "the table")]
        sizes = {len(cells) if hasattr(cells, "__len__") and not isinstance(cells, str) else None for cells in chosen}
        if len(sizes) > 1 or None in sizes:
            raise SentlabError(f"give {names_of(inputs)} one value each, or each a list of the same length")
        # pandas's `to_dict` keys a column's cells by their rows.
        yield from zip(*(cells.values() if isinstance(cells, Mapping) else cells for cells in chosen), strict=True)
    else:
        rows = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        yield from (values_of(row, inputs, f"row {number}") for number, row in enumerate(rows, 1))


def values_of(row: Any, inputs: Sequence[InputColumn], where: str) -> list[Any]:
    if not hasattr(row, "items"):
        raise SentlabError(
            f"{where} is of type {type(row).__name__}, but this model reads the columns {names_of(inputs)}; "
            "give each row's cells by those names"
        )
    cells = dict(row.items())
    names = list(cells)
    return [cells[names[place]] for place in places_among(names, inputs, where)]


def read_strictly(values: Sequence[Any], inputs: Sequence[InputColumn], where: str) -> list[str]:
    """Return a program's cells. One that cannot be read is refused."""
    try:
        return [column.read(value) for column, value in zip(inputs, values, strict=True)]
    except UnreadableCell as error:
        raise SentlabError(f"{where}: {error}") from None


def read_leniently(values: Sequence[Any], inputs: Sequence[InputColumn]) -> tuple[list[str], list[InputColumn]]:
    """Return a file's cells, and the columns whose cells could not be read, and so are empty."""
    cells, unread = [], []
    for column, value in zip(inputs, values, strict=True):
        try:
            cells.append(column.read(value))
        except UnreadableCell:
            cells.append("")
            unread.append(column)
    return cells, unread


def were_unread(column: InputColumn, rows: int) -> str:
    count = f"{rows:,} {'row has' if rows == 1 else 'rows have'}"
    return f"{count} a cell of {column.name!r} that cannot be read as a {column.kind}, and was taken as empty"


def values_on_a_line(line: str, inputs: Sequence[InputColumn], where: str) -> list[Any]:
    """Return the values of a JSON object. An empty line is a row with no cells."""
    try:
        row = json.loads(line) if line.strip() else {column.name: "" for column in inputs}
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise SentlabError(f"{where} is not a JSON object; put one on each line, with the keys {names_of(inputs)}")
    return values_of(row, inputs, where)
