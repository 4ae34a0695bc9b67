"""Write the rows to label, in the format that the file's name asks for."""

import csv
import json
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..messages import SentlabError, option
from ..storage import atomic_file
from ..user_files.labels import list_in
from ..user_files.spreadsheet import as_guarded_cell, without_guard

_LONGEST_CELL = 32_767  # in Excel
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_WIDEST_COLUMN, _WIDTH_OF_LABELS = 90, 20


class Rows(NamedTuple):
    """The first column holds numbers of lines."""

    names: Sequence[str]
    cells: Sequence[Sequence[str]]
    labels: Sequence[int]  # the columns to fill in


def check_free(out: Path) -> None:
    """Refuse a file that cannot be written, or that is there. Call this before any slow work."""
    if out.suffix.lower() not in _WRITERS:
        raise SentlabError(
            f"{out} has no known format; end the name of {option('out')} in one of {', '.join(_WRITERS)}"
        )
    if out.exists() or out.is_symlink():
        raise SentlabError(f"{out} is there already, and may hold labels; give {option('out')} a new name")
    nearest = next(folder for folder in out.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SentlabError(f"you cannot write in {nearest}; give {option('out')} a file in another folder")


def write_rows(out: Path, rows: Rows) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(out) as scratch:
        _WRITERS[out.suffix.lower()](scratch, rows)
        check_free(out)  # choosing took a while


def _delimited(path: Path, rows: Rows, delimiter: str) -> None:
    # Without a byte order mark, Excel reads UTF-8 as the machine's own encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(as_guarded_cell, row) for row in (rows.names, *rows.cells))


def _workbook(path: Path, rows: Rows) -> None:
    import openpyxl
    from openpyxl.styles import Alignment

    book, wrapped = openpyxl.Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.active
    for number, row in enumerate((rows.names, *rows.cells), 1):
        for place, text in enumerate(row):
            text = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            if len(text) > _LONGEST_CELL:
                raise SentlabError(
                    f"line {row[0]} has a cell of over {_LONGEST_CELL:,} characters, which is Excel's limit; "
                    f"end the name of {option('out')} in .csv or .jsonl"
                )
            # A cell's type keeps it from being run, so only a text that looks guarded needs a guard.
            cell = sheet.cell(number, place + 1, text if without_guard(text) == text else as_guarded_cell(text))
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
            if not place and text.isdecimal():
                cell.value, cell.number_format = int(text), "0"
    for place, column in enumerate(sheet.columns):
        width = max(_WIDTH_OF_LABELS * (place in rows.labels), *(len(str(cell.value)) + 2 for cell in column))
        sheet.column_dimensions[column[0].column_letter].width = min(width, _WIDEST_COLUMN)
    sheet.freeze_panes = "A2"
    book.save(path)


def _objects(rows: Rows) -> list[str]:
    def value(place: int, cell: str) -> Any:
        if place in rows.labels and len(rows.labels) == 1:  # doccano keeps a text's labels as a list
            return (list_in(cell) or cell) if cell.strip("[] ") else []
        return int(cell) if not place and cell.isdecimal() else cell

    objects = ({rows.names[place]: value(place, cell) for place, cell in enumerate(row)} for row in rows.cells)
    return [json.dumps(found, ensure_ascii=False) for found in objects]


def _json_lines(path: Path, rows: Rows) -> None:
    path.write_text("".join(f"{line}\n" for line in _objects(rows)), "utf-8")


def _json(path: Path, rows: Rows) -> None:
    path.write_text("[\n" + ",\n".join(_objects(rows)) + "\n]\n", "utf-8")


_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    ".csv": partial(_delimited, delimiter=","),
    ".tsv": partial(_delimited, delimiter="\t"),
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
    ".json": _json,
}
