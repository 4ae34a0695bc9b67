"""Read a whole column of dates, which may show whether the day comes first or the month."""

from collections.abc import Sequence

import numpy as np

from ...portable.written_dates import DAY_AND_MONTH, seconds_in

SHARE_READ = 0.9  # of a column's filled cells, for it to be of one kind


def times_by_order(cells: Sequence[str]) -> dict[bool, np.ndarray]:
    """Return the seconds since 1970, or NaN, by whether the day is first. Only the likely readings are there."""
    filled = list(filter(None, cells))
    leading = np.array([found.groups()[:2] for found in map(DAY_AND_MONTH.match, filled) if found], int).reshape(-1, 2)
    # A day over 12 settles which comes first, and so does a file that is sorted by date.
    ways = [day_first for day_first in (False, True) if (leading[:, int(day_first)] <= 12).all()]
    readings = {day_first: _times(cells, day_first) for day_first in (ways if len(leading) else [False])}
    readings = {way: times for way, times in readings.items() if _is_sorted(times)} or readings
    return {way: times for way, times in readings.items() if np.isfinite(times).sum() > SHARE_READ * len(filled)}


def unclear_order(cell: str, column: str) -> str:
    return (
        f"dates such as {cell!r} in the column {column!r} may have the day first, or the month; "
        "write them like 2024-12-31"
    )


def _times(cells: Sequence[str], day_first: bool) -> np.ndarray:
    seconds = {cell: seconds_in(cell, day_first) for cell in set(cells)}
    return np.array([seconds[cell] for cell in cells], float)


def _is_sorted(times: np.ndarray) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool((steps >= 0).all() or (steps <= 0).all())
