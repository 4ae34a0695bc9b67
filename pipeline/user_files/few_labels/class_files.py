"""Read `--classes`: a name on each line, or a table of names and descriptions."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ...checking import read_yaml
from ...messages import SentlabError, option
from ..files import Classes, require_file, title_of
from ..formats.header import NAMES, Hints, plain_name
from ..formats.objects import LONGEST_JSON, arrow_table
from ..formats.rows import TableRow
from ..formats.tables import DELIMITED, NOT_DELIMITED, is_text, open_table
from ..formats.text_files import encoding_of, file_lines, suffix_of
from ..labels import canonical

# Of two that head a table, the earlier has the names.
_NAME_HEADERS = (
    *("name", "names", "class name", "label name", "label text", "category name", "intent name"),
    *NAMES["label"],
    *("classes", "categories", "intents", "topics"),
)
_DESCRIPTION_HEADERS = ("description", "descriptions", "desc", "definition", "meaning", "explanation", "text")
_NUMBER_HEADERS = ("id", "index", "number", "code", "label id", "class id")
_HEADERS = frozenset((*_NAME_HEADERS, *_DESCRIPTION_HEADERS, *_NUMBER_HEADERS))
_SHAPE = "give a name on each line, or a table with the columns name and description"


class Listed(NamedTuple):
    place: str
    name: str
    description: str = ""
    number: str = ""  # if a column has it


@dataclass(frozen=True)
class ClassList:
    title: str  # what messages call it
    entries: list[Listed]
    is_plain: bool = False  # whether it has only names, so that their order may number them
    unread: tuple[str, ...] = ()  # the lines and columns that gave no class


def read_class_list(
    given: Classes, in_memory: Mapping[Path, pa.Table], encoding: str | None = None, has_header: bool = False
) -> ClassList:
    """With `has_header`, the first of a table's rows is its header, whatever its words."""
    if not isinstance(given, Path):
        found = _of_value(option("classes"), given.items() if isinstance(given, dict) else zip(given))
    elif given in in_memory:
        table = arrow_table(given, in_memory[given])
        found = _of_rows(title_of(given), table.rows(), table.header)
    else:
        require_file(given)
        found = _of_file(given, encoding_of(given, encoding) if is_text(given) else None, has_header)
    if not found.entries:
        raise SentlabError(f"{found.title} names no class; {_SHAPE}")
    return found


def _of_file(path: Path, encoding: str | None, has_header: bool) -> ClassList:
    suffix, title = suffix_of(path), title_of(path)
    text = "".join(file_lines(path, encoding, LONGEST_JSON)) if is_text(path) else None
    if text is not None and text.strip() in ("", "[]", "{}"):
        return ClassList(title, [])
    if suffix in (".yaml", ".yml"):
        if not isinstance(value := read_yaml(path), list | dict):
            raise SentlabError(f"{path} is neither a list of names nor `name: description` lines; write one of those")
        return _of_value(title, value.items() if isinstance(value, dict) else zip(value))
    if text and suffix == ".json" and text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):  # the reader of tables says what is wrong
            pairs = json.loads(text, object_pairs_hook=list)  # a dict would hide a name that comes twice
            if not any(isinstance(value, list) for _, value in pairs):
                return _of_value(title, pairs)
    lines = (text or "").split("\n")
    # A name may have a comma in it, so only tabs or a header make a table of plain text.
    is_headed = any(_is_a_header(lines[0].split(mark)) for mark in ",;|")
    if text and suffix not in (*DELIMITED, *NOT_DELIMITED) and "\t" not in text and not is_headed:
        return _of_rows(title, (TableRow(f"line {number}", [line]) for number, line in enumerate(lines, 1)))
    table = open_table(path, Hints(expected=_HEADERS, has_header=False), encoding)
    found = _of_rows(title, table.rows(), table.header, has_header)
    return replace(found, unread=(*found.unread, *(f"the sheet {name!r}" for name in table.unread_sheets)))


def _of_value(title: str, items: Iterable[tuple[Any, ...]]) -> ClassList:
    rows = []
    for number, item in enumerate(items, 1):
        if any(isinstance(part, list | dict) for part in item):
            raise SentlabError(f"{title}: item {number} holds a list or an object; {_SHAPE}")
        rows.append(TableRow(f"item {number}", ["" if part is None else str(part) for part in item]))
    return _of_rows(title, rows, TableRow("keys", []))


def _is_a_header(cells: list[str]) -> bool:
    """A class may be called "description", so that word makes a header only after another."""
    names = list(map(plain_name, cells))
    filled = set(filter(None, names))
    return len(filled) > 1 and (filled <= _HEADERS or not set(names[1:]).isdisjoint(_DESCRIPTION_HEADERS))


def _of_rows(
    title: str, given: Iterable[TableRow], header: TableRow | None = None, has_header: bool = False
) -> ClassList:
    # A list that was pasted from Markdown brings its fences.
    rows = [row for row in given if not row.is_blank and not row.cells[0].startswith("```")]
    unread = list[str]()
    if not header and rows and (number := _header_among(rows, has_header)) is not None:
        header, unread = rows[number], [f"{row.place}, above the header" for row in rows[:number]]
        if not _is_a_header(header.cells) or not {*map(plain_name, header.cells)} <= {*_HEADERS, ""}:
            unread.append(f"{header.place}, which was taken for the header")
        rows = [row for row in rows[number + 1 :] if row.cells != header.cells]
    width = max((len(row.cells) for row in rows), default=0)
    columns = [[" ".join("".join(row.cells[at : at + 1]).split()) for row in rows] for at in range(width)]
    names = [*map(plain_name, header.cells if header else ()), *[""] * width]
    if not (filled := [at for at in range(width) if any(columns[at])]):
        return ClassList(title, [])
    roles = _roles(names, filled, [at for at in filled if all(canonical(cell).isdecimal() for cell in columns[at])])
    for at in (at for at in filled if at not in roles):
        if not names[at]:
            place = next(row.place for row, cell in zip(rows, columns[at], strict=True) if cell)
            raise SentlabError(
                f"{title}, {place} has more than a name and a description; "
                "put each class on its own line, and quotes around a cell that holds the separator"
            )
        unread.append(f"the column {names[at]!r}")
    cells = zip(rows, *([""] * len(rows) if at is None else columns[at] for at in roles), strict=True)
    entries = [Listed(row.place, *its) for row, *its in cells]
    if nameless := [entry.place for entry in entries if not entry.name]:
        raise SentlabError(f"{title}, {nameless[0]} has no name; give it one, or delete it")
    return ClassList(title, entries, len(filled) == 1, tuple(unread))


def _header_among(rows: list[TableRow], has_header: bool) -> int | None:
    """Only titles, of one cell each, may stand above it."""
    wide = next((number for number, row in enumerate(rows) if sum(map(bool, map(str.strip, row.cells))) > 1), None)
    if wide is not None and (_is_a_header(rows[wide].cells) or has_header):
        return wide
    return 0 if [*filter(None, map(plain_name, rows[0].cells))] in ([name] for name in _NAME_HEADERS) else None


def _roles(names: list[str], filled: list[int], whole: Collection[int]) -> tuple[int, int | None, int | None]:
    """Return the columns of the names, the descriptions and the numbers. Those in `whole` hold whole numbers."""

    def headed(headers: Iterable[str], free: list[int]) -> int | None:
        return next((at for header in headers for at in free if names[at] == header), None)

    description = headed(_DESCRIPTION_HEADERS, filled) if len(filled) > 1 else None
    free = [at for at in filled if at != description]
    if (name := headed(_NAME_HEADERS, free)) is None:
        name = free[1] if len(filled) > 2 and free[0] in whole else free[0]
    free.remove(name)
    number = next((at for at in free if at in whole), None)
    rest = [at for at in free if at != number]
    return name, rest[0] if description is None and rest else description, number
