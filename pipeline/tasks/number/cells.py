"""Read a column of numbers, however a spreadsheet's language writes them."""

import math
import re
from collections.abc import Collection

_SPACES_AND_MINUS = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "'": " ", "’": " "})
_NUMBER = r"[-+]?(?=\W?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other} ]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
# By the decimal mark. The other mark, or a space, may part the thousands.
_WRITTEN = {".": re.compile(_NUMBER.format(mark=".", other=",")), ",": re.compile(_NUMBER.format(mark=",", other="."))}
LARGEST = 1e15


class UnclearComma(Exception):
    """No cell shows whether a comma, as in this cell, comes before decimals or parts thousands."""


def number_in(cell: str, mark: str) -> float | None:
    """Return what a cell says if `mark` comes before its decimals, or None if it is then no number."""
    if not _WRITTEN[mark].fullmatch(cell := cell.strip().translate(_SPACES_AND_MINUS)):
        return None
    return float(cell.replace(" ", "").replace("," if mark == "." else ".", "").replace(",", "."))


def is_a_number(cell: str) -> bool:
    return any(number_in(cell, mark) is not None for mark in _WRITTEN)


def numbers_in(cells: Collection[str], has_semicolons: bool) -> dict[str, float]:
    """Return what each of a column's distinct cells says, or NaN if it is no number.

    A cell such as 1,250 can be read in two ways, and follows the cells that can be read in only one. Semicolons between
    a file's columns are a sign too, since they are used where the comma is taken.
    """
    readings = {cell: {mark: n for mark in _WRITTEN if (n := number_in(cell, mark)) is not None} for cell in cells}
    shown = {mark for found in readings.values() if len(found) == 1 for mark in found}

    def settled(cell: str, found: dict[str, float]) -> float:
        if len(set(found.values())) < 2:
            return next(iter(found.values()), math.nan)
        if len(shown) == 1:
            return found[min(shown)]
        if "," in cell and not (shown or has_semicolons):
            raise UnclearComma(cell)
        return found["," if "," in cell else "."]

    return {cell: settled(cell, found) for cell, found in readings.items()}
