"""Rows of text cells from a CSV, TSV, JSON Lines, Parquet or xlsx file, read as they are needed."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from sentlab.pipeline.corpora.own.text_files import LONGEST_LINE, file_lines
from sentlab.pipeline.errors import SentlabError

_TOP_ROWS = 30  # that are searched for the header
_DELIMITERS = ",;\t|"
_JSON, _PARQUET, _XLSX = (".jsonl", ".ndjson", ".json"), (".parquet", ".pq"), (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *_JSON, *_PARQUET, *_XLSX)

IsHeader = Callable[[set[str]], bool]


class Row(NamedTuple):
    place: str
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


@dataclass(frozen=True)
class Table:
    """A file that is read as rows of cells. `rows()` starts at the header; an empty line is a row with no cells."""

    path: Path
    form: str
    rows: Callable[[], Iterator[Row]]
    names_its_columns: bool = False  # then the first row is never data

    @property
    def header(self) -> Row:
        if (first := next(self.rows(), None)) is None or first.is_blank:
            raise SentlabError(f"{self.path} is empty")
        return first

    def even_rows(self) -> Iterator[Row]:
        """Yield every row, the header included, padded or cut to the header's width. Empty lines stay empty."""
        width = len(self.header.cells)
        for place, cells in self.rows():
            if any(map(str.strip, cells[width:])):
                raise SentlabError(
                    f"{self.path}, {place} has {len(cells)} cells, but the table has {width} columns; "
                    "put quotes around text that holds the separator, or name every column"
                )
            yield Row(place, cells and (cells + [""] * width)[:width])


def plain_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def open_table(path: Path, is_header: IsHeader) -> Table:
    """Open a file as the kind of table that its suffix names, and find its header.

    `is_header` knows the header by its cells' plain names. Failing that, it is the first of the widest rows.
    """
    suffix = path.suffix.lower()
    if suffix in _JSON:
        return _json_table(path)
    if suffix in _PARQUET:
        return Table(path, "Parquet", partial(_parquet_rows, path), names_its_columns=True)
    if suffix in (".xls", ".ods", ".numbers"):
        raise SentlabError(f"{path}: sentlab does not read {suffix} files; save it as .xlsx or CSV")
    return _sheet_table(path, is_header) if suffix in _XLSX else _delimited_table(path, is_header)


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Return each row's place in the file, and its cells by plain column name."""
    header, *rows = open_table(path, set(required).issubset).even_rows()
    names = list(map(plain_name, header.cells))
    if not set(required) <= set(names):
        raise SentlabError(f"{path} needs a header line with the columns {' and '.join(required)}")
    return ((row.place, dict(zip(names, row.cells, strict=True))) for row in rows if not row.is_blank)


def _header_among(rows: Sequence[Sequence[str]], is_header: IsHeader) -> tuple[bool, int]:
    """Find the header, and return whether it was known by its names and which row it is.

    The widest candidate wins, since a title above the header may look like a narrower one.
    """
    names = [{plain_name(cell) for cell in row} - {""} for row in rows]
    known = [number for number, row in enumerate(names) if is_header(row)]
    return bool(known), max(known or range(len(rows)), key=lambda number: len(names[number]), default=0)


def _delimited_table(path: Path, is_header: IsHeader) -> Table:
    top = list(islice(file_lines(path), _TOP_ROWS))
    if not any(map(str.strip, top)):
        raise SentlabError(f"{path} is empty")
    pieces = [[piece.strip('"') for piece in re.split(f"[{_DELIMITERS}]", line.strip())] for line in top]
    # Under a header, free text may split into anything, so only a line before any long cell is taken for one.
    short = next((n for n, line in enumerate(pieces) if n and len(line) > 1 and _is_known(pieces[:n], is_header)), None)
    known, start = _header_among(pieces[:short], is_header)
    dialect: dict[str, Any]
    try:
        sniffed = csv.Sniffer().sniff(top[start] if known else "".join(top), _DELIMITERS)
        dialect = {"delimiter": sniffed.delimiter, "skipinitialspace": known and sniffed.skipinitialspace}
    except csv.Error:  # one column
        dialect = {"delimiter": "\t" if path.suffix.lower() != ".csv" else ","}
    if not known:
        start = _header_among([next(csv.reader([line], **dialect)) for line in top], is_header)[1]
    if dialect["delimiter"] == "\t" and not _is_quoted(_delimited_rows(path, start, dialect)):
        dialect["quoting"] = csv.QUOTE_NONE
    form = "TSV" if dialect["delimiter"] == "\t" else f"CSV separated by {dialect['delimiter']!r}"
    return Table(path, form, partial(_delimited_rows, path, start, dialect))


def _is_known(rows: Sequence[Sequence[str]], is_header: IsHeader) -> bool:
    return _header_among([row for row in rows if len(row) > 1], is_header)[0]


class _BadQuotes(SentlabError):
    pass


def _is_quoted(rows: Iterator[Row]) -> bool:
    """Return whether a TSV's cells are quoted as a CSV's are.

    Spreadsheets quote them so. Most programs quote nothing, so a quote there is only text.
    """
    try:
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row.cells)
    except _BadQuotes:
        return False


def _delimited_rows(path: Path, start: int, dialect: dict[str, Any]) -> Iterator[Row]:
    csv.field_size_limit(LONGEST_LINE)
    reader = csv.reader(islice(file_lines(path), start, None), strict=True, **dialect)
    line = start + 1
    try:
        for cells in reader:
            yield Row(f"line {line}", cells)
            line = start + reader.line_num + 1
    except csv.Error:
        raise _BadQuotes(
            f'{path}, line {line}: a cell opens with " and is not closed where it ends; '
            'put the whole cell in quotes and write each " inside it as ""'
        ) from None


def _json_table(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        yield Row("keys", keys)
        for place, record in _json_records(path):
            yield Row(place, [_as_cell(record.get(key)) for key in keys])

    keys = list(dict.fromkeys(key for _, record in _json_records(path) for key in record))
    return Table(path, "JSON Lines", rows, names_its_columns=True)


def _json_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(file_lines(path), 1):
        if not line.strip():
            continue
        try:
            # As text, so that the labels 1 and 1.0 come back as written.
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeError:
            raise SentlabError(f"{path}, line {number} holds half of an escaped character; repair it") from None
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SentlabError(f"{path}, line {number} is not a JSON object; put one whole object on each line")
        yield f"line {number}", record


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(path)
        yield Row("columns", file.schema_arrow.names)
        batches = (zip(*(column.to_pylist() for column in batch), strict=True) for batch in file.iter_batches(2000))
        yield from _numbered(chain.from_iterable(batches))
    except pa.ArrowException as error:
        raise SentlabError(f"{path} is not a whole Parquet file: {error}") from None


def _sheet_table(path: Path, is_header: IsHeader) -> Table:
    with closing(_workbook(path)) as book:
        names = [sheet.title for sheet in book.worksheets]
    tops = {name: [row.cells for row in islice(_sheet_rows(path, name, 0), _TOP_ROWS)] for name in names}
    headers = {name: _header_among(top, is_header) for name, top in tops.items() if any(map(any, top))}
    sheets = [name for name, (known, _) in headers.items() if known] or list(headers)
    if len(sheets) != 1:
        problem = f"has several sheets with rows ({', '.join(sheets)}); save one as its own file"
        raise SentlabError(f"{path} {problem if sheets else 'is empty'}")
    return Table(path, f"xlsx, sheet {sheets[0]!r}", partial(_sheet_rows, path, sheets[0], headers[sheets[0]][1]))


def _workbook(path: Path) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which do not matter here
            return openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise SentlabError(f"{path} is not a whole xlsx file; save it again, without a password") from None


def _sheet_rows(path: Path, name: str, start: int) -> Iterator[Row]:
    with closing(_workbook(path)) as book:
        book[name].reset_dimensions()  # some programs state a wrong size, and rows beyond it would be lost
        rows = (map(_as_shown, values) for values in book[name].iter_rows(values_only=True))
        yield from islice(_numbered(rows), start, None)


def _as_shown(value: Any) -> Any:
    return str(value).upper() if isinstance(value, bool) else value


def _numbered(rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    return (Row(f"row {number}", list(map(_as_cell, values))) for number, values in enumerate(rows, 1))


def _as_cell(value: Any) -> str:
    if value is None or value != value:  # pandas writes NaN for what is missing
        return ""
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, bool | list | dict) else str(value)
