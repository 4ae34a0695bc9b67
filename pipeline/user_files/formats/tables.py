"""Open a file as the kind of table that its name says it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...messages import SentlabError
from ..labels import is_number
from ..spreadsheet import without_guard
from .delimited import delimited_table
from .header import NAMES, ROWS_LOOKED_AT, Hints, plain_name
from .objects import arrow_table, json_table, spacy_table
from .rows import Table, TableRow
from .sheets import sheet_table
from .suggested import CHOSEN, LINE, chosen_among
from .text_files import encoding_of, suffix_of

_JSON = (".jsonl", ".ndjson", ".json")
ARROW = (".parquet", ".pq", ".arrow", ".feather")
SHEETS = (".xlsx", ".xlsm")
_CURES = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "save it as .xlsx or CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".zst"), "unpack it first"),
}
NOT_DELIMITED = (*_JSON, *ARROW, ".spacy", *SHEETS, *_CURES)
DELIMITED = (".csv", ".tsv", ".tab")
_BOOKKEEPING = re.compile(
    r"annotator|spans|(?:\w+ )?(?:split|k?fold|partition)|(?:is|in) (?:train|test|dev|val|valid)"
    r"|(?:\w+ ){0,2}(?:id|uuid|idx|index|date|time|datetime|timestamp)|(?:user|author|doc|thread|post|product|item)id"
    r"|date \w+|year|month|day|(?:\w+ )?(?:created|updated|posted|published)(?: at| on| utc)?"
)
_SPLITS = {"train", "dev", "val", "valid", "validation", "eval", "test"}
_DATE = re.compile(r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[ T]\d[\d:.+ APMUTCZ-]*)?")


def is_text(path: Path) -> bool:
    return suffix_of(path) in _JSON or suffix_of(path) not in NOT_DELIMITED


def open_table(path: Path, hints: Hints, encoding: str | None = None) -> Table:
    suffix = suffix_of(path)
    if suffix in _CURES:
        raise SentlabError(f"{path}: sentlab does not read {suffix} files; {_CURES[suffix]}")
    if suffix in SHEETS:
        return _as_suggested(sheet_table(path, hints))
    if suffix not in NOT_DELIMITED:
        return _as_suggested(delimited_table(path, hints, encoding or encoding_of(path)))
    if suffix in _JSON:
        table = json_table(path, encoding or encoding_of(path))
    else:
        table = arrow_table(path) if suffix in ARROW else spacy_table(path)
    if not table.width:
        raise SentlabError(f"{path} is empty")
    return table


def _as_suggested(table: Table) -> Table:
    """Take off the apostrophes with which `suggest` kept a spreadsheet from running the cells of its file."""
    if not table.header or not {"line", "chosen"} <= set(table.names):
        return table

    def bare(row: TableRow) -> TableRow:
        return row._replace(cells=list(map(without_guard, row.cells)))

    return replace(table, header=bare(table.header), rows=lambda: map(bare, table.rows()))


def even_rows(table: Table) -> Iterator[TableRow]:
    """Yield the rows below the header, padded or cut to the table's width. Empty lines stay empty."""
    width = table.width
    for row in table.rows():
        if len(row.cells) in (0, width):
            yield row
        elif any(map(str.strip, row.cells[width:])):
            raise SentlabError(
                f"{table.path}, {row.place} has {len(row.cells)} cells, but the table has {width} columns; "
                "put quotes around text that holds the separator, or name every column"
            )
        else:
            yield row._replace(cells=(row.cells + [""] * width)[:width])


@dataclass(frozen=True)
class Sample:
    """A table's first rows, by which its columns are judged."""

    names: list[str]  # plain ones, which are empty if there is no header
    body: list[list[str]]
    values: list[list[str]]  # each column's filled cells

    @staticmethod
    def of(table: Table) -> "Sample":
        body = [row.cells for row in islice(even_rows(table), ROWS_LOOKED_AT) if not row.is_blank]
        values = [[row[place].strip() for row in body if row[place].strip()] for place in range(table.width)]
        return Sample(list(map(plain_name, table.names)) if table.header else [""] * table.width, body, values)

    def named(self, names: Sequence[str], default: int | None) -> int | None:
        """Return the column with the first of these names that any has."""
        return next((self.names.index(name) for name in names if name in self.names), default)

    @property
    def is_suggested(self) -> bool:
        """Whether `sentlab suggest` chose these rows."""
        return chosen_among(self.names, self.body) is not None

    def is_bookkeeping(self, place: int) -> bool:
        """Say whether a column holds ids, dates, splits or a tool's notes. It is never guessed to have a role."""
        name, cells = self.names[place], self.values[place]
        if name in (LINE, CHOSEN) and self.is_suggested:
            return name == CHOSEN or all(cell == LINE or is_number(cell) for cell in cells)
        if _BOOKKEEPING.fullmatch(name):
            subject, _, kind = name.partition(" ")
            return not (subject in NAMES["label"] and kind in ("id", "idx", "index"))  # which numbers the classes
        is_split = {"train"} < {cell.lower().removesuffix("ing") for cell in cells} <= _SPLITS
        return is_split or (bool(cells) and all(map(_DATE.fullmatch, cells)))

    def place_of(self, name: str) -> int | None:
        """Return the column that a user means by a name, or by a number from 1."""
        if self.names.count(plain_name(name)) == 1:
            return self.names.index(plain_name(name))
        return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(self.names) else None


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Return each row's place in the file, and its cells by plain column name."""
    table = open_table(path, Hints(frozenset(required), has_header=True))
    names = list(map(plain_name, table.names))
    if not set(required) <= set(names):
        raise SentlabError(f"{path} needs a header line with the columns {' and '.join(required)}")
    return ((row.place, dict(zip(names, row.cells, strict=True))) for row in even_rows(table) if not row.is_blank)
