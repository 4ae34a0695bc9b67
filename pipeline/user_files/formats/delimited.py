"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...messages import SentlabError
from ...portable.inputs import LONGEST_LINE
from .header import Hints, with_header_found
from .rows import WIDE, Doubt, Table, TableRow, without_padding
from .text_files import file_lines, suffix_of

DELIMITERS = "\t,;|"
STRAY_QUOTE = Doubt(
    "stray quote",
    "quotes join what look like several rows into one",
    'If a " there is part of a text, put that cell in quotes and write the " as "".',
)
_LINES_LOOKED_AT = 200


class _BadQuotes(SentlabError):
    pass


def delimited_table(path: Path, hints: Hints, encoding: str) -> Table:
    csv.field_size_limit(LONGEST_LINE)
    top = list(islice(file_lines(path, encoding), _LINES_LOOKED_AT))
    delimiter = _delimiter_of(top, hints) or ("," if suffix_of(path) == ".csv" else "\t")
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": _is_spaced(top, delimiter, hints)}
    # A title is no part of the table, so its quotes need not be in order.
    title = next((number for number, line in enumerate(top) if delimiter in line or line.count('"') % 2), 0)
    rows = partial(_rows, path, encoding, title)
    if delimiter == "\t" and not _is_quoted(rows(dialect)):
        dialect["quoting"] = csv.QUOTE_NONE
    form = "TSV" if delimiter == "\t" else f"CSV separated by {delimiter!r}"
    return with_header_found(path, form, partial(rows, dialect), hints, "line")


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """Return the rows that are not blank, forgiving bad quotes."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [row for row in rows if any(map(str.strip, row))]


def _delimiter_of(lines: list[str], hints: Hints) -> str | None:
    """Return the delimiter that makes the best table of these lines, or None if they are one column."""
    scores = {}
    for delimiter in DELIMITERS:
        rows = _split(lines, delimiter)
        if not (split := [row for row in rows if len(row) > 1]):
            continue
        width, even = Counter(map(len, split)).most_common(1)[0]
        # Prose further down may split into anything, so only the first wide rows can be the header.
        wide = next(number for number, row in enumerate(split) if len(row) == width)
        names = max(hints.names_in(row) for row in split[: wide + 1])
        is_one_named_column = len(rows[0]) == 1 and hints.names_in(rows[0]) and not names and even < len(rows) - 1
        in_prose = sum(line.count(delimiter + " ") for line in lines) / sum(line.count(delimiter) for line in lines)
        needed = 0.9 * len(rows) - 2 if in_prose > 0.9 else 0
        is_named = names > 1 or (names == 1 and in_prose <= 0.9)
        if (is_named or (2 * len(split) >= len(rows) and even >= needed)) and not is_one_named_column:
            # A mark that happens to be in every text leaves the label stuck to some of that text.
            values = min(len({row[place] for row in split if len(row) == width}) for place in range(width))
            scores[delimiter] = (names > 1, (len(split) + even) / len(rows) - in_prose / 2, -values)
    return max(scores, key=scores.__getitem__, default=None)


def _is_spaced(lines: list[str], delimiter: str, hints: Hints) -> bool:
    """Say whether a space follows each delimiter of a named header, as people type one."""
    named = (line for line in lines if delimiter in line and any(map(hints.names_in, _split([line], delimiter))))
    header = next(named, delimiter)
    return header.count(delimiter) == header.count(delimiter + " ")


def _is_quoted(rows: Iterator[TableRow]) -> bool:
    """Return whether a TSV's cells are quoted as a CSV's are.

    Spreadsheets quote them so. Most programs quote nothing, so a quote there is only text.
    """
    try:
        return not any(row.lines > 1 and any("\t" in cell and "\n" in cell for cell in row.cells) for row in rows)
    except _BadQuotes:
        return False


def _rows(path: Path, encoding: str, title: int, dialect: dict[str, Any]) -> Iterator[TableRow]:
    lines = file_lines(path, encoding)
    forgiving = csv.reader(list(islice(lines, title)), **dialect)
    reader = csv.reader(lines, strict=True, **dialect)
    done = 0
    try:
        for cells in chain(forgiving, reader):
            count = forgiving.line_num + reader.line_num - done
            cells = without_padding(cells, "") if len(cells) > WIDE else cells
            is_stray = count > 1 and _swallows_rows(cells, dialect)
            yield TableRow(f"line {done + 1}", cells, count, STRAY_QUOTE if is_stray else None)
            done += count
    except csv.Error:
        raise _BadQuotes(
            f'{path}, line {done + 1}: a cell opens with " and is not closed where it ends; '
            'put the whole cell in quotes and write each " inside it as ""'
        ) from None


def _swallows_rows(cells: list[str], dialect: dict[str, Any]) -> bool:
    """Say whether nearly every line of a row has the delimiters of a whole row. Those of prose have a space after."""
    lines = dialect["delimiter"].join(cell or "-" for cell in cells).split("\n")
    pattern = re.escape(dialect["delimiter"]) + ("(?=.)" if dialect["skipinitialspace"] else "(?=[^ ])")
    return sum(len(re.findall(pattern, line)) >= len(cells) - 1 for line in lines) >= 0.8 * len(lines)
