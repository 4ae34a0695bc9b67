"""Read a column of numbers, however a spreadsheet's language writes them."""

import math
import re
from collections.abc import Collection

_SPACES_AND_MINUS = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "'": " ", "’": " "})
_NUMBER = r"[-+]?(?=\W?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{other} ]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
# By the decimal mark. The other mark, or a space, may part the thousands.
_WRITTEN = {".": re.compile(_NUMBER.format(mark=".", other=",")), ",": re.compile(_NUMBER.format(mark=",", other="."))}
LARGEST = 1e15


class UnclearMark(Exception):
    """Nothing shows whether the mark in a cell, such as 1,250, comes before decimals or parts thousands."""

    def __init__(self, cell: str) -> None:
        self.cell, mark = cell, "comma" if "," in cell else "point"
        super().__init__(
            f"the {mark} in {cell} may come before decimals or part thousands, and nothing shows which; save the "
            "column with no mark between thousands, and with other than three decimals"
        )


def number_in(cell: str, mark: str) -> float | None:
    """Return what a cell says if `mark` comes before its decimals, or None if it is then no number."""
    if not _WRITTEN[mark].fullmatch(cell := cell.strip().translate(_SPACES_AND_MINUS)):
        return None
    return float(cell.replace(" ", "").replace("," if mark == "." else ".", "").replace(",", "."))


def is_a_number(cell: str) -> bool:
    return any(number_in(cell, mark) is not None for mark in _WRITTEN)


def decimal_mark(cells: Collection[str]) -> str | None:
    """Return the mark of the cells that can be read in only one way, if they agree on one."""
    shown = {mark for found in map(_readings, cells) if len(found) == 1 for mark in found}
    return shown.pop() if len(shown) == 1 else None


def numbers_in(cells: Collection[str], mark: str | None = None, has_semicolons: bool = False) -> dict[str, float]:
    """Return what each of a column's distinct cells says, or NaN if it is no number.

    A cell such as 1,250 can be read in two ways, and follows `mark`. Without one, semicolons between a file's columns
    are a sign, since they are used where the comma is taken. A point is doubted beside them, and beside whole numbers
    that would dwarf its cell, as 992 does 1.220.
    """
    readings = {cell: _readings(cell) for cell in cells}
    has_both_marks = not mark and any(len(found) == 1 for found in readings.values())
    largest = max((abs(found["."]) for cell, found in readings.items() if "." in found and "." not in cell), default=0)

    def settled(cell: str, found: dict[str, float]) -> float:
        if len(set(found.values())) < 2:
            return next(iter(found.values()), math.nan)
        own = "," if "," in cell else "."
        is_doubted = not has_semicolons if own == "," else has_semicolons or largest > max(99, 10 * abs(found["."]))
        if is_doubted and not (mark or has_both_marks):
            raise UnclearMark(cell)
        return found[mark or own]

    return {cell: settled(cell, found) for cell, found in readings.items()}


def _readings(cell: str) -> dict[str, float]:
    return {mark: number for mark in _WRITTEN if (number := number_in(cell, mark)) is not None}
