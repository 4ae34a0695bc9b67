"""Find the column that says when each row was written."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...messages import SentlabError, option
from ..labelled import LabelledFile
from .spare import NONE, Spare, named, spare_columns

# The first of these that a column's name has wins.
_NAMES = ("created", "posted", "published", "sent", "received", "opened", "timestamp", "date", "datetime", "time")
_OF_OTHER_EVENTS = {"birth", "born", "dob", "due", "expiry", "expires", "updated", "modified", "closed", "joined"}
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|^\d{4}-\d\d$"
    r"|(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d\d)"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
_NUMBER = re.compile(r"\d+(?:\.\d*)?")
_EARLIEST_NUMBER = 10**7  # below 20010101, and so below any Unix time too
_CELLS_LOOKED_AT, _SHARE_READ = 200, 0.9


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
    columns = spare_columns(files)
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
        return dates > _SHARE_READ * len(cells)

    return sorted(filter(looks_like_dates, columns), key=rank)


def _read(column: Spare) -> Dates | None:
    """Return the column's times, or None if its cells are neither dates nor numbers."""
    filled = list(filter(None, column.cells))
    if filled and all(map(_NUMBER.fullmatch, filled)):
        return Dates(column, np.array([float(cell or "nan") for cell in column.cells]))
    leading = np.array([found.groups() for found in map(_DAY_AND_MONTH.match, filled) if found], int).reshape(-1, 2)
    # A day over 12 settles which comes first, and so does a file that is sorted by date.
    ways = [day_first for day_first in (False, True) if (leading[:, int(day_first)] <= 12).all()]
    readings = [_times(column.cells, day_first) for day_first in (ways if len(leading) else [False])]
    readings = list(filter(_is_sorted, readings)) or readings
    if not readings or np.count_nonzero(~np.isnan(readings[0])) <= _SHARE_READ * len(filled):
        return None
    if len({np.argsort(times, kind="stable").tobytes() for times in readings}) > 1:
        raise UnclearDates(
            f"dates such as {filled[0]!r} in the column {column.name!r} may have the day first, or the month; "
            "write them like 2024-12-31"
        )
    return Dates(column, readings[0])


def _times(cells: list[str], day_first: bool) -> np.ndarray:
    import pandas as pd  # slow to import

    first = next(filter(None, cells), "")
    with warnings.catch_warnings(action="ignore"):  # that it found no one format, or another order than was asked
        form = "ISO8601" if re.match(r"\d{4}-\d\d", first) else None
        written = pd.Series(cells)
        times = pd.to_datetime(written, format=form, dayfirst=day_first, utc=True, errors="coerce")
        # pandas holds every cell to the first one's format, so after "May" it would want "June", and not "Jun".
        if (unread := times.isna() & written.map(_DATE.search).notna()).any():
            again = pd.to_datetime(written[unread], format="mixed", dayfirst=day_first, utc=True, errors="coerce")
            times = times.combine_first(again)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _is_sorted(times: np.ndarray) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool((steps >= 0).all() or (steps <= 0).all())
