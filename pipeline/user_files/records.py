"""A user's file as records, and an account of the lines that give none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..corpora.trees import Tree, read_named_tree, unescaped
from ..messages import SentlabError, option
from ..portable.columns import InputColumn
from ..portable.inputs import checked_text
from .columns import TARGET, Columns
from .formats.delimited import STRAY_QUOTE
from .formats.rows import Doubt, Table, TableRow
from .formats.tables import even_rows
from .readers.signs import Sign

HEADER, EMPTY, CONTINUED = "header", "empty", "continued"
UNLABELLED_ROW = "unlabelled"  # one that is used, though it has no label
NO_LABEL, NO_TEXT, NO_TARGET = "having no label", "having no text", "having no target"
_ABOVE_THE_HEADER = "standing above the header"
_BLANK_END = Doubt(
    "blank end", "the last rows have only empty cells, and get no answer", "If they are rows, add a column of ids."
)
_UNNAMED_CELL = Doubt(
    "unnamed cell",
    "a cell stands in a column with no name, so a text may have been cut",
    "Put quotes around text that holds the separator.",
)
_BROKEN = Doubt("broken character", "a character is broken, and was read as \ufffd", "The rest of the row is used.")


class CellListsSeveral(SentlabError):
    """A row has several labels, where one was expected."""


class Record(NamedTuple):
    place: str
    text: str
    label: str = ""
    group: str = ""
    tree: Tree | None = None
    node_names: list[str] | None = None  # that the tree's labels index
    cells: list[str] | None = None  # a table's whole row
    flaw: str | None = None  # why its label must not be used
    pair: str = ""  # the second text
    tokens: Sequence[str] | None = None  # the words to be tagged, if the file settles them
    listed: tuple[str, ...] | None = None  # in place of `label`: several labels, or a tag for each token
    word_lines: Sequence[int] = ()  # if each token has a line, or a row
    word_places: Sequence[tuple[int, int]] = ()  # in the text, if it came with spans and sentlab cut it into words
    target: str = ""  # what a sequence-to-sequence model is to write
    value: float | None = None  # in place of `label`: a number
    inputs: tuple[str, ...] | None = None  # the cells of a model of several columns; `text` joins those that are texts

    @property
    def labels(self) -> tuple[str, ...]:
        """Its one label, its several labels, or its tags."""
        return (self.label,) if self.label and self.listed is None else self.listed or ()

    def place_of(self, word: int) -> str:
        """Return where a token, counted from 0, is in the file."""
        if self.word_lines:
            return f"{self.place.rpartition(' ')[0]} {self.word_lines[word]}"
        return f"{self.place}, word {word + 1}"

    @property
    def number(self) -> int:
        """The number of its line or row, as `place` gives it."""
        return int(self.place.rpartition(" ")[2])


@dataclass
class Account:
    """The lines that are no record, and the records that may be misread. It fills as the records are read."""

    lines: Counter[str] = field(default_factory=Counter)  # HEADER, EMPTY, CONTINUED or UNLABELLED_ROW
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # places, by the reason
    cures: dict[str, str] = field(default_factory=dict)  # by the reason, where mending the rows will not do
    doubts: defaultdict[Doubt, list[str]] = field(default_factory=lambda: defaultdict(list))
    cut: list[str] = field(default_factory=list)  # the places of texts that were over the limit
    unread: defaultdict[InputColumn, list[str]] = field(default_factory=lambda: defaultdict(list))  # of features' cells
    bare: list[Record] = field(default_factory=list)  # those with a text that were left out for having no label

    def leave_out(self, record: Record, flaw: str) -> None:
        self.left_out[flaw].append(record.place)
        if flaw == NO_LABEL and record.text.strip():
            self.bare.append(record)

    @property
    def reasons(self) -> str:
        return "".join(f"; {len(places):,} left out for {flaw}" for flaw, places in self.left_out.items())

    def usable(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records that have no flaw, and note the others as left out."""
        for record in records:
            if record.flaw:
                self.leave_out(record, record.flaw)
            else:
                yield record


@dataclass(frozen=True)
class Records:
    name: str
    form: str
    rows: Iterator[Record]
    columns: Columns | None = None
    account: Account = field(default_factory=Account)
    table: Table | None = None
    task: str = ""  # whose reader opened the file
    # Reads a record's tokens and answer from its cells. It waits until the row is known to be worth reading.
    complete: Callable[[Record], Record] | None = None
    layout: dict[str, str] = field(default_factory=dict)  # what a like file is read by, beside the columns
    is_raw_text: bool = False  # whether sentlab, and not the file, cut the tagged texts into words
    has_word_lines: bool = False  # whether each line or row holds one word of a sentence
    encodings: Mapping[Path, str] = field(default_factory=dict)  # of the text files that are read


def table_records(table: Table, columns: Columns) -> Records:
    account = Account()
    return Records(str(table.path), table.form, _table_records(table, columns, account), columns, account, table)


def plain_records(name: str, lines: Iterable[str]) -> Records:
    rows = (Record(f"line {number}", line.removesuffix("\n")) for number, line in enumerate(lines, 1))
    return Records(name, "plain lines", rows)


def several_labels(path: Path, place: str, count: int) -> SentlabError:
    return CellListsSeveral(
        f"{path}, {place} has {count} labels, but the task is one label for each text; "
        f"keep one, or train with {Sign.SEVERAL_LABELS.task_option}"
    )


def no_class(path: Path, record: Record) -> SentlabError:
    return SentlabError(
        f"{path}, {record.place}: the label is {record.label[:60]}, not a class's name; "
        f"name another column with {option('label')}, or give {Sign.SPANS.task_option} if every row has spans"
    )


def with_tree(record: Record, brackets: str, path: Path, labels: bool) -> Record:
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


def _table_records(table: Table, columns: Columns, account: Account) -> Iterator[Record]:
    """Yield a record for each row below the header.

    A blank row counts only if a filled one follows, and an empty line only in a table of one column.
    """
    account_for_the_top(table, account)
    text, label, group, tree = (columns.places.get(role) for role in ("text", "label", "group", "tree"))
    pair, target = columns.places.get("pair"), columns.places.get(TARGET)
    unnamed = _unnamed_columns(table, columns)
    waiting: list[TableRow] = []
    for row in even_rows(table):
        if row.lines > 1:
            account.lines[CONTINUED] += row.lines - 1
        if not row.cells and (table.width > 1 or table.holds_objects):
            account.lines[EMPTY] += 1
            continue
        # pandas writes an empty text as "", and a spreadsheet pads its last rows with delimiters.
        if row.is_blank and not table.holds_objects and (row.cells != [""] or table.unit == "row"):
            waiting.append(row)
            continue
        if waiting:
            yield from (Record(blank.place, "", cells=blank.cells or [""]) for blank in waiting)
            waiting.clear()
        place, cells = row.place, row.cells
        record = Record(
            place,
            "" if text is None else cells[text],
            "" if label is None else cells[label],
            "" if group is None else cells[group].strip(),
            cells=cells,
            flaw=row.unusable.get(columns.names[label]) if row.unusable and label is not None else None,
            pair="" if pair is None else cells[pair],
            target="" if target is None else cells[target],
        )
        if row.doubt:
            account.doubts[row.doubt].append(f"lines {record.number} to {record.number + row.lines - 1}")
        if unnamed and any(cells[column].strip() for column in unnamed):
            account.doubts[_UNNAMED_CELL].append(place)
        read = (record.text, record.label, record.pair, record.target, *(cells[column] for column in columns.inputs))
        if any("\ufffd" in cell for cell in read):
            account.doubts[_BROKEN].append(place)
        if tree is not None and cells[tree].strip():
            record = with_tree(record, cells[tree], table.path, labels=False)
        yield record
    account.lines[EMPTY] += len(waiting)
    is_labelled = label is not None or columns.flags
    if not is_labelled and table.unit == "line" and (padding := [row.place for row in waiting if row.cells]):
        account.doubts[_BLANK_END] = padding
    if table.width == 1 and len(account.doubts.get(STRAY_QUOTE, ())) > 2:
        del account.doubts[STRAY_QUOTE]  # in one column, only its rarity makes a text of several lines suspect


def account_for_the_top(table: Table, account: Account) -> None:
    for row in table.above:
        account.lines[CONTINUED] += row.lines - 1
        if row.is_blank:
            account.lines[EMPTY] += 1
        else:
            account.left_out[_ABOVE_THE_HEADER].append(row.place)
            account.cures[_ABOVE_THE_HEADER] = "A title does no harm; move a row below the header."
    if table.header:
        account.lines[HEADER] += table.header.lines
        if table.header.doubt:
            account.doubts[table.header.doubt].append(table.header.place)


def _unnamed_columns(table: Table, columns: Columns) -> list[int]:
    """Return the last columns, if they have no name and are mostly empty. A stray delimiter pushes text into them."""
    rows = [row.cells for row in islice(even_rows(table), 100) if not row.is_blank]
    unnamed = []
    for place in range(table.width - 1, max(columns.used, default=-1), -1):
        if (table.header and table.names[place].strip()) or 2 * sum(bool(row[place]) for row in rows) > len(rows):
            break
        unnamed.append(place)
    return unnamed
