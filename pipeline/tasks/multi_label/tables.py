"""Tables that give a text any number of labels: together in one cell, or as a column of 0 and 1 for each."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from ...messages import SentlabError, counted, option
from ...user_files.columns import LABEL_COLUMNS, SEPARATOR, ReadOptions
from ...user_files.formats.rows import Doubt, Table
from ...user_files.formats.tables import Sample, even_rows
from ...user_files.labels import FASTTEXT_PREFIX, is_chosen, labels_in, list_in, may_be_missing
from ...user_files.readers.flag_columns import NO, YES, Flags
from ...user_files.records import NO_LABEL, Record, Records, no_class, table_records

_OTHER_FLAGS = Doubt(
    "other flags",
    "it has few values, but not just 0 and 1, so it is not read as a label",
    "If it is one, write 0 or 1 in it.",
)
_EMPTY_FLAG = Doubt(
    "empty flag", "an empty cell in a label's column is read as 0", "If nobody has judged it yet, delete the row."
)
_SPLIT_AT_SPACES = Doubt(
    "split at spaces", "its cells were split into labels at spaces", 'If a name has a space, write ["like this"].'
)
_UNKNOWN_FLAG = "having neither 0 nor 1 in a label's column"
_WITHHELD = {"-1", "-1.0"}
# A # joins labels only between letters, since it may also begin a hashtag or end "C#".
_SEPARATOR = re.compile(r"[,;|\n，；、]|(?<=\w)#(?=\w)")
_BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]|\{(.+)\}|set\(\)", re.DOTALL)
_SHARE = re.compile(r"0(?:\.\d*)?|1(?:\.0*)?|True|False")
_MOST_VALUES_OF_A_FLAG = 4


def listed_records(table: Table, wanted: ReadOptions) -> Records:
    """Return the rows of a table whose labels share a cell."""
    columns = wanted.find(table)
    written = {row.cells[columns.places["label"]] for row in even_rows(table) if row.cells}
    cells = {cell: cell if cell in wanted.classes else _unwrapped(cell) for cell in written}
    width = _vector_width(cells.values())
    separator = _separator_of(cells.values(), wanted) if wanted.split_cells else ""
    labels_of = cache(partial(_labels_of, separator=separator, classes=wanted.classes))

    def complete(record: Record) -> Record:
        cell = cells.get(record.label, record.label)
        if width and (items := list_in(cell)):
            if len(items) != width:
                raise SentlabError(
                    f"{table.path}, {record.place} has {counted(len(items), 'number')}, but most rows have {width}; "
                    "give each row a 0 or 1 for every label"
                )
            # A label has only its place for a name.
            return record._replace(listed=tuple(str(place) for place, item in enumerate(items) if is_chosen(item)))
        try:
            return record._replace(listed=labels_of(cell))
        except ValueError:
            raise no_class(table.path, record) from None

    source, layout = table_records(table, columns), {SEPARATOR: separator} if separator else {}
    if separator == " " and not wanted.trained_on:
        source.account.doubts[_SPLIT_AT_SPACES].append(f"column {columns.by_role['label']!r}")
    return replace(source, complete=complete, layout=layout)


def _unwrapped(cell: str) -> str:
    """Return a Python tuple or set as a list, and names in brackets with no quotes as the names alone."""
    found = _BRACKETED.fullmatch(cell.strip())
    if not found or list_in(cell) is not None:
        return cell
    inner = next(filter(None, found.groups()), "")
    if list_in(f"[{inner}]") is not None:
        return f"[{inner}]"
    return inner if cell.strip().startswith("[") else cell


def _vector_width(cells: Iterable[str]) -> int:
    """Return the length of the lists if they hold a 0 or 1 for each label, and 0 if they hold names."""
    lists = list(filter(None, map(list_in, cells)))
    if not lists or not all(_SHARE.fullmatch(str(item)) for items in lists for item in items):
        return 0
    # Classes may be named 0 and 1, but then some rows have only one of them.
    lengths = Counter(sorted(map(len, lists), reverse=True))
    return lengths.most_common(1)[0][0] if min(lengths) > 1 or max(lengths) > 2 else 0


def _separator_of(cells: Iterable[str], wanted: ReadOptions) -> str:
    """Return the mark that joins labels in the most cells, or "" if none does."""
    plain = {cell.strip() for cell in set(cells) - wanted.classes if not cell.startswith(("[", "{"))}
    if (known := wanted.trained_on.get(SEPARATOR)) and any(known in cell for cell in plain):
        return known
    if marks := Counter(mark for cell in sorted(plain) for mark in sorted(set(_SEPARATOR.findall(cell)))):
        return marks.most_common(1)[0][0]
    # A name may have a space in it, so spaces part labels only where few words make many different cells.
    words = {word for cell in plain for word in cell.split()}
    is_spaced = any(" " in cell for cell in plain) and (len(words) < len(plain) or words <= wanted.classes)
    return " " if is_spaced else ""


def _labels_of(cell: str, separator: str, classes: frozenset[str]) -> tuple[str, ...]:
    labels = labels_in(cell)
    if separator and len(labels) == 1 and cell not in classes and list_in(cell) is None:
        parts = (part.strip().removeprefix(FASTTEXT_PREFIX) for part in labels[0].split(separator))
        return tuple(dict.fromkeys(filter(None, parts)))
    return tuple(labels)


def flag_records(table: Table, sample: Sample, wanted: ReadOptions, flagged: Flags) -> Records:
    """Return the rows of a table with a column for each label."""
    flags, is_guessed, _ = flagged
    found = replace(wanted, label=None, labelled=False).find(table, ignored=flags)
    columns = replace(found, flags=tuple(flags))
    names = {place: columns.names[place].strip() for place in flags}
    # In a column of ticks, or where few bother to write 0, an empty cell means no.
    zeros = {place: sum(cell.lower() in NO for cell in sample.values[place]) for place in flags}
    spelt_out = {place for place in flags if zeros[place] > len(sample.body) - len(sample.values[place])}

    def complete(record: Record) -> Record:
        cells = {place: (record.cells or [])[place].strip().lower() for place in flags}
        if set(cells.values()) <= _WITHHELD:
            return record._replace(flaw=NO_LABEL)
        if any(
            may_be_missing(cell.removeprefix("#")) or (not cell and place in spelt_out) for place, cell in cells.items()
        ):
            return record._replace(flaw=_UNKNOWN_FLAG)
        if "" in cells.values():
            source.account.doubts[_EMPTY_FLAG].append(record.place)
        for place, cell in cells.items():
            if cell not in YES and cell not in NO:
                raise SentlabError(
                    f"{table.path}, {record.place} has {cell[:40]!r} in the column {names[place]!r}; write 0 or 1, "
                    f"or name the labels' columns with {option('label')}, with commas between them"
                )
        return record._replace(listed=tuple(names[place] for place, cell in cells.items() if cell in YES))

    layout = {LABEL_COLUMNS: json.dumps(list(names.values()), ensure_ascii=False)}
    source = table_records(table, columns)
    for place, cells in enumerate(sample.values if is_guessed else ()):
        is_free = place not in columns.used and not sample.is_bookkeeping(place)
        values = set(map(str.lower, cells))
        if is_free and len(values) <= _MOST_VALUES_OF_A_FLAG and not values.isdisjoint(YES | NO | _WITHHELD):
            source.account.doubts[_OTHER_FLAGS].append(f"column {columns.names[place]!r}")
    return replace(source, complete=complete, layout=layout)
