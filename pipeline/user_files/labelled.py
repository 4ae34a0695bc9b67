"""One labelled file: its rows, and an account of every line that is not one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .columns import ReadOptions
from .files import require_file
from .formats.sizes import checked_length, with_progress
from .labels import FASTTEXT_PREFIX, are_measurements, canonical, missing_among
from .opening import open_records
from .readers.base import Reader, reader_of
from .records import EMPTY, NO_TEXT, Record, Records

_SPREADSHEET_ERRORS = {
    "#N/A",
    "#NAME?",
    "#VALUE!",
    "#REF!",
    "#DIV/0!",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#ERROR!",
}


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    source: Records
    rows: list[Record]

    @property
    def reader(self) -> Reader:
        return reader_of(self.source.task)

    @property
    def remembered(self) -> dict[str, str]:
        return (self.source.columns.remembered if self.source.columns else {}) | dict(self.source.layout)

    @property
    def labels(self) -> set[str]:
        return {label for row in self.rows for label in row.labels}

    @cached_property
    def chosen(self) -> int | None:
        """The column in which `sentlab suggest` said how each row was chosen."""
        columns, rows = self.source.columns, (*self.rows, *self.source.account.bare)
        is_a_table = columns and self.source.table and not self.source.has_word_lines
        return columns.chosen(row.cells for row in rows if row.cells) if columns and is_a_table else None

    @property
    def names_by_number(self) -> dict[str, str]:
        """Return the class names that the file has for its labels' numbers, if any."""
        table, columns = self.source.table, self.source.columns
        names = table.class_names.get(columns.by_role.get("label", ""), []) if table and columns else []
        return {str(number): name for number, name in enumerate(names)}

    def respell(self, spellings: Mapping[str, str]) -> None:
        if changed := {old: new for old, new in spellings.items() if old != new}:
            self.rows[:] = [_respelt(row, changed) for row in self.rows]


def _respelt(row: Record, changed: Mapping[str, str]) -> Record:
    if row.listed is None:
        return row._replace(label=changed.get(row.label, row.label))
    return row._replace(listed=tuple(changed.get(label, label) for label in row.listed))


def read_labelled(path: Path, wanted: ReadOptions) -> LabelledFile:
    if path not in wanted.in_memory:
        require_file(path)
    length, source = checked_length(path, wanted.in_memory.get(path)), open_records(path, wanted)
    reader, records = reader_of(source.task), filled(with_progress(source.rows, path, length), source)
    rows = reader.read_rows(records, source, wanted)
    reader.require_rows(rows, source)
    return LabelledFile(path, source, rows)


def read_held_out(path: Path, wanted: ReadOptions) -> LabelledFile:
    """Read a file to score on, whose task is known. Raise NoLabels if its answers are withheld."""
    file = read_labelled(path, replace(wanted, is_held_out=True))
    file.reader.check_held_out(file, wanted)
    return file


def are_read_as_written(labels: list[str]) -> bool:
    """Say whether each of these labels would be a class of its own, under that name."""
    is_plain = all(label.strip() and not label.startswith(("[", "{", FASTTEXT_PREFIX)) for label in labels)
    is_plain = is_plain and not missing_among(labels) and not are_measurements(labels)
    return is_plain and _SPREADSHEET_ERRORS.isdisjoint(labels) and len(set(map(canonical, labels))) == len(labels)


def filled(records: Iterator[Record], source: Records) -> Iterator[Record]:
    """Yield the records that have what every task needs, and account for the others."""
    is_padded = source.table and not source.table.holds_objects
    for record in records:
        if is_padded and not record.text and not any(map(str.strip, record.cells or ())):
            source.account.lines[EMPTY] += 1
        elif flaw := _flaw(record, source):
            source.account.leave_out(record, flaw)
        else:
            yield record


def _flaw(record: Record, source: Records) -> str | None:
    columns = source.columns
    # Files that were joined each bring their header, and perhaps their byte order mark.
    cells = record.cells and [record.cells[0].strip('\ufeff"'), *record.cells[1:]]
    if columns and columns.has_header and cells == columns.names:
        return "repeating the header"
    if record.flaw:
        return record.flaw
    if not _SPREADSHEET_ERRORS.isdisjoint((record.text, record.pair, record.label, record.target)):
        return "holding a spreadsheet's error, such as #N/A"
    if not record.text.strip():
        return NO_TEXT
    if columns and "pair" in columns.places and not record.pair.strip():
        return "having no second text"
    if columns and "tree" in columns.places and not record.tree:
        return "having no tree"
    return None
