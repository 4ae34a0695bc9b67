"""A user's file as records, whether it is a table, fastText lines, bracketed trees or plain lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sentlab.pipeline.corpora.own.columns import Columns, Wanted
from sentlab.pipeline.corpora.own.tables import TABLE_SUFFIXES, Table, open_table, plain_name
from sentlab.pipeline.corpora.own.text_files import LONGEST_LINE, checked_text, file_lines
from sentlab.pipeline.corpora.trees import Tree, read_named_tree, unescaped
from sentlab.pipeline.errors import SentlabError

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)")
_LINES_LOOKED_AT = 20


class Record(NamedTuple):
    place: str
    text: str
    label: str = ""
    group: str = ""
    tree: Tree | None = None
    node_names: list[str] | None = None  # that the tree's labels index
    cells: list[str] | None = None  # a table's whole row

    @property
    def number(self) -> int:
        """The number of its line or row, as `place` gives it."""
        return int(self.place.rpartition(" ")[2])


@dataclass(frozen=True)
class Records:
    name: str
    form: str
    rows: Iterator[Record]
    columns: Columns | None = None


def read_records(path: Path, wanted: Wanted) -> Records:
    if not path.is_file():
        raise SentlabError(f"there is no file at {path.absolute()}; correct the path")
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".xls", ".ods", ".numbers") and (found := _lines(path, wanted)):
        if wanted.text or wanted.label or wanted.group or wanted.tree:
            raise SentlabError(f"{path} holds {found.form}, which have no columns to name; save it as a table")
        return found
    table = open_table(path, wanted.is_header)
    columns = wanted.find(table)
    return Records(str(path), table.form, _table_records(table, columns), columns)


def plain_records(name: str, lines: Iterable[str]) -> Records:
    places = ((f"line {number}", line.removesuffix("\n")) for number, line in enumerate(lines, 1))
    return Records(name, "plain lines", (Record(at, checked_text(line, f"{name}, {at}")) for at, line in places))


def _lines(path: Path, wanted: Wanted) -> Records | None:
    """Read the file as fastText lines, bracketed trees or plain lines, or return None if it is a table."""
    top = [line for line in islice(file_lines(path), _LINES_LOOKED_AT) if line.strip()]
    if 2 * sum(bool(_FASTTEXT_LABEL.search(line)) for line in top) > len(top):
        return Records(str(path), "fastText lines", _fasttext_records(path))
    opening = "".join(top)
    if all(line[0] in "( \t" for line in top) and re.match(r"\s*\(", opening) and re.search(r"\)\s*\)", opening):
        return Records(str(path), "bracketed trees", _tree_records(path))
    header = top and "\t" in top[0] and wanted.is_header(set(map(plain_name, top[0].split("\t"))))
    return None if wanted.labelled or wanted.text or header else plain_records(str(path), file_lines(path))


def _fasttext_records(path: Path) -> Iterator[Record]:
    for place, line, *_ in plain_records(str(path), file_lines(path)).rows:
        if len(labels := set(_FASTTEXT_LABEL.findall(line))) > 1:
            raise SentlabError(f"{path}, {place} has {len(labels)} labels; sentlab gives a sentence one, so keep one")
        if line.strip():
            yield Record(place, _FASTTEXT_LABEL.sub("", line).strip(), "".join(labels))


def _tree_records(path: Path) -> Iterator[Record]:
    """Yield a record for each tree in the file. A tree goes on over indented lines until its brackets close."""
    place, brackets = "", ""
    for number, line in enumerate(file_lines(path), 1):
        unclosed = brackets.count("(") > brackets.count(")") and len(brackets) < LONGEST_LINE
        if brackets and not (unclosed and line[0].isspace()):
            yield _with_tree(Record(place, ""), brackets, path, labels=True)
            brackets = ""
        if line.strip():
            place, brackets = place if brackets else f"line {number}", brackets + line
    if brackets:
        yield _with_tree(Record(place, ""), brackets, path, labels=True)


def _with_tree(record: Record, brackets: str, path: Path, labels: bool) -> Record:
    """Return the record with the tree that `brackets` spells, and that tree's text.

    `labels` says whether the nodes' names are classes, or another parser's categories.
    """
    try:
        tree, names = read_named_tree(brackets)
    except ValueError as error:
        raise SentlabError(f"{path}, {record.place}: {error}") from None
    text = checked_text(unescaped(" ".join(tree.leaves)), f"{path}, {record.place}")
    record = record._replace(text=text, tree=tree)
    return record._replace(label=names[tree.labels[-1]], node_names=names) if labels else record


def _table_records(table: Table, columns: Columns) -> Iterator[Record]:
    """Yield a record for each row below the header.

    Blank rows count only between others, and an empty line only if it can be a row: in a table of one column.
    """
    blanks: list[Record] = []
    for row in islice(table.even_rows(), 1 if columns.has_header else 0, None):
        cells = row.cells
        if not cells and len(columns.names) == 1:
            cells = [""]
        if row.is_blank:
            blanks += [Record(row.place, "", cells=cells)] if cells else []
            continue
        yield from blanks
        blanks.clear()
        found = {role: cells[place] for role, place in columns.places.items()}
        text = checked_text(found.get("text", ""), f"{table.path}, {row.place}")
        record = Record(row.place, text, found.get("label", ""), found.get("group", "").strip(), cells=cells)
        yield _with_tree(record, found["tree"], table.path, labels=False) if found.get("tree", "").strip() else record
