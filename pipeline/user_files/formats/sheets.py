"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...messages import SentlabError
from .header import NAMES, Hints, plain_name, with_header_found
from .rows import WIDE, Table, TableRow, without_padding
from .text_files import opened

_TOP_ROWS = 30
_MOST_COLUMNS, _MOST_ROWS = 5000, 1 << 20  # Excel itself has no more rows
# Excel writes a control character as _x000D_, and openpyxl leaves that as it is.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def sheet_table(path: Path, hints: Hints) -> Table:
    """Return the one sheet that shows data. A sheet with named columns wins over others, such as notes."""
    with _workbook(path) as book:
        states = {sheet.title: sheet.sheet_state for sheet in book.worksheets}
        tops = {name: [row.cells for row in islice(_rows_of(path, book[name]), _TOP_ROWS)] for name in states}
    filled = [name for name, top in tops.items() if any(map(any, top))]
    shown = [name for name in filled if states[name] == "visible"] or filled
    names = {name: max(_how_well_named(row, hints) for row in tops[name]) for name in shown}
    sheets = [name for name in shown if names[name] == max(names.values())]
    if len(sheets) != 1:
        problem = f"has several sheets with rows ({', '.join(sheets)}); save one as its own file"
        raise SentlabError(f"{path} {problem if sheets else 'is empty'}")
    table = with_header_found(path, f"xlsx, sheet {sheets[0]!r}", partial(_rows, path, sheets[0]), hints, "row")
    others = [repr(name) if states[name] == "visible" else f"{name!r} (hidden)" for name in filled if name != sheets[0]]
    return replace(table, unread_sheets=others)


def workbook_bytes(path: Path) -> int:
    """Return a workbook's unpacked size, or 0 if it is too damaged to tell."""
    with opened(path) as file, suppress(zipfile.BadZipFile, ValueError, NotImplementedError):
        return sum(member.file_size for member in zipfile.ZipFile(file).infolist())
    return 0


def _how_well_named(row: list[str], hints: Hints) -> int:
    """A summary may name a category too, so one name counts only if it is not merely a label's."""
    if hints.names_in(row) > 1:
        return 2
    return hints.names_in([cell for cell in row if plain_name(cell) not in NAMES["label"][1:]])


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    with opened(path) as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which do not matter here
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                yield book
        except SentlabError:
            raise
        except Exception:  # the archive, its XML and each kind of cell fail in their own ways
            raise SentlabError(f"{path} is not a whole xlsx file; save it again, without a password") from None


def _rows(path: Path, name: str) -> Iterator[TableRow]:
    with _workbook(path) as book:
        yield from _rows_of(path, book[name])


def _rows_of(path: Path, sheet: Any) -> Iterator[TableRow]:
    sheet.reset_dimensions()  # some programs state a wrong size, and rows beyond it would be lost
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        values = without_padding(values, None) if len(values) > WIDE else values
        if len(values) > _MOST_COLUMNS or number > _MOST_ROWS:
            raise SentlabError(
                f"{path}, row {number} has a cell beyond column {_MOST_COLUMNS:,} or row {_MOST_ROWS:,}, which are "
                "the limits of a sheet; delete it"
            )
        yield TableRow(f"row {number}", list(map(_as_shown, values)))


def _as_shown(value: Any) -> str:
    if isinstance(value, str):
        if "_x00" in value or "\r" in value:
            return re.sub(r"\r\n?", "\n", _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value))
        return value
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value)
