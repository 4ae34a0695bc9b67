"""Tables that give a text any number of labels: together in one cell, or as a column of 0 and 1 for each."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial

from ...forms.base import LABEL, MULTI_LABEL
from ...messages import SentlabError, counted
from ...user_files.columns import LABEL_COLUMNS, SEPARATOR, Columns, ReadOptions
from ...user_files.formats.header import NAMES, looks_like_labels, plain_name
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample, even_rows
from ...user_files.labels import FASTTEXT_PREFIX, is_chosen, labels_in, list_in, may_be_missing
from ...user_files.records import (
    EMPTY_FLAG,
    NO_LABEL,
    OTHER_FLAGS,
    SPLIT_AT_SPACES,
    UNKNOWN_FLAG,
    Record,
    Records,
    no_class,
    several_labels,
    table_records,
)

_YES, _NO, _WITHHELD = (
    {"1", "1.0", "true", "yes", "y", "x", "✓", "✔"},
    {"0", "0.0", "false", "no", "n", ""},
    {"-1", "-1.0"},
)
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
        source.account.doubts[SPLIT_AT_SPACES].append(f"column {columns.by_role['label']!r}")
    return replace(source, task=MULTI_LABEL, complete=complete, layout=layout)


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


def flag_records(table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
    """Return the rows of a table with a column for each label, or None if it is some other kind."""
    flags = _named_flags(table, sample, wanted)
    if is_guessed := not flags:
        flags = [] if wanted.label else _likely_flags(table, sample, wanted)
    if len(flags) < 2:
        return None
    if wanted.task != MULTI_LABEL:
        several = next(((place, count) for place, count in _counts(table, flags) if count > 1), None)
        if wanted.task == LABEL and (several or not is_guessed):
            raise several_labels(table.path, *(several or ("the choice of columns", len(flags))))
        if is_guessed and not several:
            return None
    found = replace(wanted, label=None, labelled=False).find(table, ignored=flags)
    columns = Columns(found.names, found.places, found.has_header, tuple(flags))
    names = {place: columns.names[place].strip() for place in flags}
    # In a column of ticks, or where few bother to write 0, an empty cell means no.
    zeros = {place: sum(cell.lower() in _NO for cell in sample.values[place]) for place in flags}
    spelt_out = {place for place in flags if zeros[place] > len(sample.body) - len(sample.values[place])}

    def complete(record: Record) -> Record:
        cells = {place: (record.cells or [])[place].strip().lower() for place in flags}
        if set(cells.values()) <= _WITHHELD:
            return record._replace(flaw=NO_LABEL)
        if any(
            may_be_missing(cell.removeprefix("#")) or (not cell and place in spelt_out) for place, cell in cells.items()
        ):
            return record._replace(flaw=UNKNOWN_FLAG)
        if "" in cells.values():
            source.account.doubts[EMPTY_FLAG].append(record.place)
        for place, cell in cells.items():
            if cell not in _YES and cell not in _NO:
                raise SentlabError(
                    f"{table.path}, {record.place} has {cell[:40]!r} in the column {names[place]!r}; write 0 or 1, "
                    "or name the labels' columns with --label, with commas between them"
                )
        return record._replace(listed=tuple(names[place] for place, cell in cells.items() if cell in _YES))

    layout = {LABEL_COLUMNS: json.dumps(list(names.values()), ensure_ascii=False)}
    source = table_records(table, columns)
    for place, cells in enumerate(sample.values if is_guessed else ()):
        is_free = place not in (*flags, *columns.places.values()) and not sample.is_bookkeeping(place)
        values = set(map(str.lower, cells))
        if is_free and len(values) <= _MOST_VALUES_OF_A_FLAG and not values.isdisjoint(_YES | _NO | _WITHHELD):
            source.account.doubts[OTHER_FLAGS].append(f"column {columns.names[place]!r}")
    return replace(source, task=MULTI_LABEL, complete=complete, layout=layout)


def _named_flags(table: Table, sample: Sample, wanted: ReadOptions) -> list[int]:
    """Return the columns that the user listed with commas, or that the training file had."""
    if wanted.label and ("," not in wanted.label or plain_name(wanted.label) in sample.names):
        return []
    names = wanted.label.split(",") if wanted.label else json.loads(wanted.trained_on.get(LABEL_COLUMNS, "[]"))
    places = {name: sample.place_of(name.strip()) for name in names}
    missing = [name for name, place in places.items() if place is None]
    if missing and (wanted.label or len(missing) < len(names)):
        kind = wanted.lacking if len(missing) == len(names) else SentlabError
        raise kind(f"{table.path} has no column named {missing[0].strip()!r}; give it one for each label")
    return [place for place in places.values() if place is not None]


def _likely_flags(table: Table, sample: Sample, wanted: ReadOptions) -> list[int]:
    """Return the columns of 0 and 1, unless another could be the label."""
    if not table.header or (wanted.task == LABEL and wanted.classes):
        return []
    taken = wanted.known_places(table, sample).values()
    free = [at for at, name in enumerate(sample.names) if name and not sample.is_bookkeeping(at) and at not in taken]
    flags = [place for place in free if _are_flags(sample.values[place])]
    others = [place for place in free if place not in flags and sample.values[place]]
    if wanted.task == MULTI_LABEL:
        return [] if any(sample.names[place] in NAMES["label"] for place in others) else flags
    is_named = any(name in NAMES["label"] for name in sample.names)
    rivals = (place for place in others if sample.names[place] not in NAMES["text"])
    return [] if is_named or any(looks_like_labels(sample.values[place]) for place in rivals) else flags


def _are_flags(cells: list[str]) -> bool:
    """A few cells may be mistyped. They are refused by their line, where a column passed over would go unnoticed."""
    cells = [cell for cell in cells if not may_be_missing(cell)]
    fitting = sum(cell in _YES or cell in _NO for cell in map(str.lower, cells))
    return bool(cells) and 10 * fitting >= 9 * len(cells)


def _counts(table: Table, flags: list[int]) -> Iterator[tuple[str, int]]:
    for row in even_rows(table):
        if row.cells:
            yield row.place, sum(row.cells[place].strip().lower() in _YES for place in flags)
