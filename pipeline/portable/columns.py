"""The columns that a model reads, where it reads more than one text or pair, and how their cells are read."""

import re
from collections.abc import Iterable
from datetime import date
from numbers import Number
from reprlib import repr as briefly
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from .errors import SentlabError
from .tasks import Input, Kind
from .written_dates import SECONDS_IN_A_DAY, seconds_in
from .written_numbers import LARGEST, UnclearMark, numbers_in

DAY_FIRST, MONTH_FIRST = "day first", "month first"
# As R, pandas, databases and people write that there is no value.
_MISSING = {"na", "n/a", "n.a.", "<na>", "nan", "null", "none", "\\n"}
_MISSING_OBJECTS = {"None", "nan", "NaT", "<NA>"}  # as they are printed, since a bundle has no pandas to ask
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")


class UnreadableCell(SentlabError):
    """A cell is not of its column's kind."""


class InputColumn(NamedTuple):
    """An `Input`, with how the training file wrote it. Training and every way of predicting read cells through it."""

    name: str
    kind: Kind
    notation: str = ""  # a number's decimal mark, or DAY_FIRST or MONTH_FIRST, if the training file showed one

    @property
    def described(self) -> str:
        """Its kind, with any notation that is not the usual one."""
        notation = {"": "", ".": "", ",": ", with a decimal comma"}.get(self.notation, f", with the {self.notation}")
        return f"a {self.kind}{notation}"

    def read(self, value: Any) -> str:
        """Return what a model is given for a file's cell, or for a program's value."""
        if not isinstance(value, str) and str(value) in _MISSING_OBJECTS:
            return ""
        if not isinstance(value, str | Number | date | np.generic):
            raise UnreadableCell(f"{self.name!r} is of type {type(value).__name__}; give a {self.kind}")
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # one missing cell turns pandas's 1 into 1.0
        cell = str(value).encode(errors="replace").decode().strip()
        if self.kind == "text":
            return cell
        if self.kind == "category":
            return _as_category(cell)
        if not cell or may_be_missing(cell):
            return ""
        # A program's own number has a point, whatever the training file had.
        mark = self.notation if isinstance(value, str) else "."
        return repr(self._days(cell) if self.kind == "date" else self._number(cell, mark))

    def _number(self, cell: str, mark: str) -> float:
        try:
            number = numbers_in([cell], mark or None)[cell]
        except UnclearMark:
            raise self._unreadable(cell, "may have decimals or thousands; write it like 1250 or 1.25") from None
        if not abs(number) < LARGEST:
            raise self._unreadable(cell, f"is not a number under {LARGEST:g}; write it like 12.5, or leave it empty")
        return number

    def _days(self, cell: str) -> float:
        orders = [self.notation == DAY_FIRST] if self.notation else [False, True]
        readings = {seconds for day_first in orders if (seconds := seconds_in(cell, day_first)) is not None}
        if len(readings) != 1:
            fault = f"is not a date{f' with the {self.notation}' if self.notation else ''}"
            fault = "may have the day first, or the month" if readings else fault
            raise self._unreadable(cell, f"{fault}; write it like 2024-12-31, or leave it empty")
        return readings.pop() / SECONDS_IN_A_DAY

    def _unreadable(self, cell: str, fault: str) -> UnreadableCell:
        return UnreadableCell(f"{self.name!r} is {briefly(cell)}, which {fault}")


def _as_category(cell: str) -> str:
    """Return a cell without what only the saving program decided: True or true, 12.0 or 12, and its accents' form."""
    if cell.lower() in ("true", "false"):
        return cell.lower()
    return found[1] if (found := _WHOLE_FLOAT.fullmatch(cell)) else normalize("NFC", cell)


def joined_text(inputs: Iterable[Input | InputColumn], cells: Iterable[str]) -> str:
    """Return a row's texts as one, for all that reads no cells."""
    return "\n\n".join(cell for column, cell in zip(inputs, cells, strict=True) if cell and column.kind == "text")


def may_be_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def plain_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
