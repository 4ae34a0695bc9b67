"""Find the column that says when each row was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...messages import SentlabError, option
from ..formats.times import SHARE_READ, times_by_order, unclear_order
from ..labelled import LabelledFile
from .spare import NONE, Spare, named, spare_columns

# The first of these that a column's name has wins.
_NAMES = ("created", "posted", "published", "sent", "received", "opened", "timestamp", "date", "datetime", "time")
_OF_OTHER_EVENTS = {"birth", "born", "dob", "due", "expiry", "expires", "updated", "modified", "closed", "joined"}
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|^\d{4}-\d\d$"
    r"|(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d\d)"
)
_NUMBER = re.compile(r"\d+(?:\.\d*)?")
_EARLIEST_NUMBER = 10**7  # below 20010101, and so below any Unix time too
_CELLS_LOOKED_AT = 200


class UnclearDates(SentlabError):
    """The cells may have the day first, or the month."""


@dataclass(frozen=True)
class Dates:
    column: Spare
    times: np.ndarray  # in any unit; NaN for a row that has none


def dates_of(files: Sequence[LabelledFile], time: str | None) -> Dates | None:
    """Return the dates of the column `time` or, if that is None, of the column that looks most like them."""
    if time == NONE:
        return None
    columns = spare_columns(files, with_features=True)
    if time is None:
        likely = (column for column in date_columns(columns) if _OF_OTHER_EVENTS.isdisjoint(column.words))
        return next(filter(None, map(_read, likely)), None)
    if not (found := _read(column := named(columns, files[0], time, option("time")))):
        raise SentlabError(
            f"the column {column.name!r} of {files[0].path} holds neither dates nor numbers; "
            f"write them like 2024-12-31, or give {option('time')} another column"
        )
    return found


def date_columns(columns: Sequence[Spare]) -> list[Spare]:
    """Return the columns that look like dates, the likeliest to say when a text was written first."""

    def rank(column: Spare) -> int:
        return next((place for place, name in enumerate(_NAMES) if name in column.words), len(_NAMES))

    def looks_like_dates(column: Spare) -> bool:
        cells, is_named = list(filter(None, column.cells))[:_CELLS_LOOKED_AT], rank(column) < len(_NAMES)
        dates = sum(
            (is_named and float(cell) > _EARLIEST_NUMBER) if _NUMBER.fullmatch(cell) else bool(_DATE.search(cell))
            for cell in cells
            if len(cell) < 40
        )
        return dates > SHARE_READ * len(cells)

    return sorted(filter(looks_like_dates, columns), key=rank)


def _read(column: Spare) -> Dates | None:
    """Return the column's times, or None if its cells are neither dates nor numbers."""
    filled = list(filter(None, column.cells))
    if filled and all(map(_NUMBER.fullmatch, filled)):
        return Dates(column, np.array([float(cell or "nan") for cell in column.cells]))
    if not (readings := list(times_by_order(column.cells).values())):
        return None
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        raise UnclearDates(unclear_order(filled[0], column.name))
    return Dates(column, readings[0])
