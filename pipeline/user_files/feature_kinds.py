"""Tell from a feature's cells whether it holds categories, numbers or dates, and how it writes them."""

import re
from collections import Counter

from ..messages import SentlabError, option
from ..portable.columns import DAY_FIRST, MONTH_FIRST, InputColumn, may_be_missing
from ..portable.written_dates import DAY_AND_MONTH, seconds_in
from ..portable.written_numbers import LARGEST, UnclearMark, decimal_mark, is_a_number, number_in, numbers_in
from .formats.header import looks_like_prose, words_of_name
from .formats.tables import even_rows
from .formats.times import SHARE_READ, times_by_order, unclear_order
from .records import Records

_OF_IDS = {"id", "uid", "uuid", "guid", "key", "code", "zip", "zipcode", "postcode", "sku"}
_PADDED = re.compile(r"0\d+")
_FEWEST_JUDGED, _SHARE_DISTINCT = 20, 0.9  # of cells that are ids
_CELLS_LOOKED_AT = 200


def inputs_of(source: Records) -> list[InputColumn]:
    """Return the texts and the features of a training file. It is read through once more for that."""
    columns, table = source.columns, source.table
    assert columns and table
    cells: dict[int, list[str]] = {place: [] for place in columns.features}
    for row in even_rows(table) if cells else ():
        for place in cells if row.cells and row.cells != columns.names else ():
            cells[place].append(row.cells[place].strip())
    texts = [InputColumn(columns.input_name(place), "text") for place in columns.texts]
    return texts + [_feature(columns.input_name(place), its, source) for place, its in cells.items()]


def _feature(name: str, cells: list[str], source: Records) -> InputColumn:
    filled, where = [cell for cell in cells if cell and not may_be_missing(cell)], f"{source.name}: the column {name!r}"
    if not filled:
        raise SentlabError(f"{where} is empty, so it is no use as {option('feature')}; leave it out")
    counts = Counter(filled)
    numbers = Counter({cell: rows for cell, rows in counts.items() if _is_an_amount(cell)})
    if numbers.total() > SHARE_READ * len(filled) and not _are_codes(name, numbers):
        return InputColumn(name, "number", _decimal_mark(numbers, source, where))
    if (order := _order_of_dates(filled, name, source)) is not None:
        return InputColumn(name, "date", order)
    if looks_like_prose(filled):
        raise SentlabError(f"{where} holds free text; give it as {option('text')}, and not as {option('feature')}")
    if len(filled) >= _FEWEST_JUDGED and len(counts) > _SHARE_DISTINCT * len(filled):
        raise SentlabError(
            f"{where} has a new value in nearly every row, such as {filled[0][:40]!r}, as ids do, so nothing can be "
            f"learnt from it; leave it out of {option('feature')}, or if it holds amounts or dates, write them like "
            "12.5 or 2024-12-31"
        )
    return InputColumn(name, "category")


def _is_an_amount(cell: str) -> bool:
    return is_a_number(cell) and abs(number_in(cell, ".") or 0) < LARGEST


def _are_codes(name: str, numbers: Counter[str]) -> bool:
    """Say whether numbers only name things: their column's name says so, they are padded, or they count the rows."""
    if not all(cell.removesuffix(".0").isdecimal() for cell in numbers):
        return False
    values = [float(cell) for cell in numbers]
    count_rows = numbers.total() == len(values) == max(values) - min(values) + 1 >= _FEWEST_JUDGED and min(values) <= 1
    is_padded = any(_PADDED.fullmatch(cell) and len(cell) > 2 for cell in numbers)  # 07 may be an hour
    return count_rows or is_padded or not _OF_IDS.isdisjoint(words_of_name(name)[-1:])


def _decimal_mark(numbers: Counter[str], source: Records, where: str) -> str:
    if mark := decimal_mark(numbers):
        return mark
    marks = Counter(mark for cell in numbers for mark in ".," if mark in cell)
    # JSON, Parquet and DataFrames write their own numbers with a point.
    if not (source.table and source.table.holds_objects and "," not in marks):
        try:
            numbers_in(numbers, None, "';'" in source.form)
        except UnclearMark as unclear:
            raise SentlabError(f"{where}: {unclear}") from None
    return marks.most_common(1)[0][0] if marks else ""


def _order_of_dates(filled: list[str], name: str, source: Records) -> str | None:
    """Return which of the day and the month comes first, "" if the year does, or None if these are no dates."""
    first = filled[:_CELLS_LOOKED_AT]
    if all(seconds_in(cell, False) is None and seconds_in(cell, True) is None for cell in first):
        return None
    if not (readings := times_by_order(filled)):
        return None
    if len({times.tobytes() for times in readings.values()}) > 1:
        raise SentlabError(f"{source.name}: {unclear_order(filled[0], name)}")
    if len(readings) > 1 or not any(map(DAY_AND_MONTH.match, filled)):
        return ""
    return DAY_FIRST if True in readings else MONTH_FIRST
