"""A user's file as records, whether it is a table, fastText lines, bracketed trees or plain lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..corpora.trees import Tree, read_named_tree, unescaped
from ..forms.base import LABEL, MULTI_LABEL
from ..messages import SentlabError
from ..portable.inputs import LONGEST_LINE, checked_text
from .columns import TARGET, Columns, ReadOptions
from .formats.delimited import STRAY_QUOTE
from .formats.rows import Table, TableRow
from .formats.tables import DELIMITED, NOT_DELIMITED, even_rows, open_table
from .formats.text_files import file_lines, suffix_of
from .labels import FASTTEXT_PREFIX

HEADER, EMPTY, CONTINUED = "header", "empty", "continued"
ABOVE_THE_HEADER, UNNAMED_CELL, BROKEN_CHARACTER = "standing above the header", "unnamed cell", "broken character"
BLANK_END, OTHER_TAGS, OTHER_FLAGS = "blank end", "other tags", "other flags"
SPLIT_AT_SPACES, SPLIT_WORD = "split at spaces", "split word"
NO_ENCODING, EMPTY_FLAG, AMONG_LABELS = "no encoding", "empty flag", "NA among labels"
RESPELT_TAGS, TAGS_IN_MISC, UTF_16_OFFSETS, EMPTY_TOKEN = "respelt tags", "tags in misc", "UTF-16", "empty token"
NO_WORD, UNKNOWN_UNIT = "having no word", "having spans that may count UTF-16 units or characters"
MISSING_LABEL, UNKNOWN_FLAG = "having a label such as NA", "having neither 0 nor 1 in a label's column"
NO_LABEL, NO_TEXT, NO_TARGET = "having no label", "having no text", "having no target"

_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S*)")
_FASTTEXT_CELL = re.compile(rf'"?{FASTTEXT_PREFIX}([^\s,;|"]*)"?[,;|](?!{FASTTEXT_PREFIX})')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_LINES_LOOKED_AT = 20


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

    @property
    def labels(self) -> tuple[str, ...]:
        """Its one label, its several labels, or its tags."""
        return (self.label,) if self.listed is None else self.listed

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

    lines: Counter[str] = field(default_factory=Counter)  # HEADER, EMPTY or CONTINUED
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # places, by the reason
    doubts: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class Records:
    name: str
    form: str
    rows: Iterator[Record]
    columns: Columns | None = None
    account: Account = field(default_factory=Account)
    table: Table | None = None
    task: str = LABEL
    # Reads a record's tokens and `listed` from its cells. It waits until the row is known to be worth reading.
    complete: Callable[[Record], Record] | None = None
    layout: Mapping[str, str] = field(default_factory=dict)  # what a like file is read by, beside the columns
    is_raw_text: bool = False  # whether sentlab, and not the file, cut the tagged texts into words
    encodings: Mapping[Path, str] = field(default_factory=dict)  # of the text files that are read


def read_records(path: Path, wanted: ReadOptions) -> Records:
    """Return a file's texts or pairs, each with its one label if that is wanted. `open_records` reads every task."""
    require_file(path)
    if suffix_of(path) not in NOT_DELIMITED and (found := line_records(path, wanted)):
        return found
    table = open_table(path, wanted.hints, wanted.encoding)
    return table_records(table, wanted.find(table))


def require_file(path: Path) -> None:
    if not path.is_file():
        raise SentlabError(f"there is no file at {path.absolute()}; correct the path")


def line_records(path: Path, wanted: ReadOptions) -> Records | None:
    """Return the records of a text file that is no table, or None if it is one."""
    found = _lines(path, wanted)
    if not found or not (wanted.text or wanted.label or wanted.group or wanted.tree or wanted.pair or wanted.paired):
        return found
    if suffix_of(path) not in DELIMITED:
        raise SentlabError(f"{path} holds {found.form}, which have no columns to name; save it as a table")
    return None


def table_records(table: Table, columns: Columns) -> Records:
    account = Account()
    return Records(str(table.path), table.form, _table_records(table, columns, account), columns, account, table)


def plain_records(name: str, lines: Iterable[str]) -> Records:
    places = ((f"line {number}", line.removesuffix("\n")) for number, line in enumerate(lines, 1))
    return Records(name, "plain lines", (Record(at, checked_text(line, f"{name}, {at}")) for at, line in places))


def _lines(path: Path, wanted: ReadOptions) -> Records | None:
    """Read the file as fastText lines, bracketed trees or plain lines, or return None if it is a table."""
    lines = partial(file_lines, path, wanted.encoding)
    top, account = [_unquoted(line) for line in islice(lines(), _LINES_LOOKED_AT) if line.strip()], Account()
    if not top:
        return None if wanted.labelled or suffix_of(path) in DELIMITED else plain_records(str(path), lines())
    first, *others = (re.split(r"\t|[,;|](?! )", line.replace('"', "")) for line in top)
    is_split = len(first) > 1 and 2 * sum(len(cells) > 1 for cells in others) >= len(others)
    has_header = wanted.header or (is_split and wanted.hints.names_in(first) > 0 and wanted.header is None)
    is_named_a_table = suffix_of(path) in DELIMITED
    if has_header or (is_named_a_table and all("\t" in line for line in top)):
        return None
    if 2 * sum(bool(_FASTTEXT_LABEL.search(line) or _FASTTEXT_CELL.match(line)) for line in top) > len(top):
        as_cells = 2 * sum(bool(_FASTTEXT_CELL.match(line)) for line in top) > len(top)
        if not is_named_a_table or FASTTEXT_PREFIX in top[0]:
            task = MULTI_LABEL if wanted.task == MULTI_LABEL else LABEL
            records = _fasttext_records(path, wanted, as_cells, task == MULTI_LABEL, account)
            return Records(str(path), "fastText lines", records, None, account, task=task)
    if is_named_a_table:
        return None
    opening = "".join(top)
    if all(line[:1] in "( \t" for line in top) and re.match(r"\s*\(", opening) and re.search(r"\)\s*\)", opening):
        return Records(str(path), "bracketed trees", _tree_records(path, wanted, account), None, account)
    # Lines that are all cut by tabs as the training file's were have its labels in them.
    is_as_in_training = all(wanted.trained_on.get("text", "").endswith(f" of {line.count(chr(9)) + 1}") for line in top)
    if wanted.labelled or wanted.text or wanted.pair or wanted.paired or is_as_in_training:
        return None
    return plain_records(str(path), lines())


def _fasttext_records(
    path: Path, wanted: ReadOptions, as_cells: bool, several: bool, account: Account
) -> Iterator[Record]:
    """Yield a record for each line. With `as_cells`, a delimiter follows the label, and the text may be quoted."""
    for place, line, *_ in plain_records(str(path), file_lines(path, wanted.encoding)).rows:
        line = _unquoted(line)
        if as_cells and (cell := _FASTTEXT_CELL.match(line)):
            line = f"{FASTTEXT_PREFIX}{cell[1]} {_unquoted(line[cell.end() :])}"
        labels, text = dict.fromkeys(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line).strip()
        if not line.strip():
            account.lines[EMPTY] += 1
        elif several:
            yield Record(place, text, listed=tuple(filter(None, (label.rstrip(",;|") for label in labels))))
        elif len(labels) > 1:
            raise several_labels(path, place, len(labels))
        else:
            yield Record(place, text, "".join(labels))


def _unquoted(line: str) -> str:
    """Undo the quotes that a CSV writer puts around a whole cell."""
    return line.strip()[1:-1].replace('""', '"') if _QUOTED.fullmatch(line.strip()) else line


def several_labels(path: Path, place: str, count: int) -> SentlabError:
    return CellListsSeveral(
        f"{path}, {place} has {count} labels, but the task is one label for each text; "
        "keep one, or train with --task multi-label"
    )


def no_class(path: Path, record: Record) -> SentlabError:
    return SentlabError(
        f"{path}, {record.place}: the label is {record.label[:60]}, not a class's name; "
        "name another column with --label, or give --task tags if every row has spans"
    )


def _tree_records(path: Path, wanted: ReadOptions, account: Account) -> Iterator[Record]:
    """Yield a record for each tree in the file. A tree goes on over indented lines until its brackets close."""
    place, brackets, unclosed = "", "", 0
    for number, line in enumerate(file_lines(path, wanted.encoding), 1):
        if brackets and not (unclosed > 0 and len(brackets) < LONGEST_LINE and line[0].isspace()):
            yield _with_tree(Record(place, ""), brackets, path, labels=True)
            brackets, unclosed = "", 0
        if not line.strip():
            account.lines[EMPTY] += 1
            continue
        if brackets:
            account.lines[CONTINUED] += 1
        else:
            place = f"line {number}"
        brackets, unclosed = brackets + line, unclosed + line.count("(") - line.count(")")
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
            "" if text is None else checked_text(cells[text], f"{table.path}, {place}"),
            "" if label is None else cells[label],
            "" if group is None else cells[group].strip(),
            cells=cells,
            flaw=row.unusable.get(columns.names[label]) if row.unusable and label is not None else None,
            pair="" if pair is None else checked_text(cells[pair], f"{table.path}, {place}"),
            target="" if target is None else checked_text(cells[target], f"{table.path}, {place}"),
        )
        if row.note:
            account.doubts[row.note].append(f"lines {record.number} to {record.number + row.lines - 1}")
        if unnamed and any(cells[column].strip() for column in unnamed):
            account.doubts[UNNAMED_CELL].append(place)
        if any("\ufffd" in cell for cell in (record.text, record.label, record.pair, record.target)):
            account.doubts[BROKEN_CHARACTER].append(place)
        if tree is not None and cells[tree].strip():
            record = _with_tree(record, cells[tree], table.path, labels=False)
        yield record
    account.lines[EMPTY] += len(waiting)
    is_labelled = label is not None or columns.flags
    if not is_labelled and table.unit == "line" and (padding := [row.place for row in waiting if row.cells]):
        account.doubts[BLANK_END] = padding
    if table.width == 1 and len(account.doubts.get(STRAY_QUOTE, ())) > 2:
        del account.doubts[STRAY_QUOTE]  # in one column, only its rarity makes a text of several lines suspect


def account_for_the_top(table: Table, account: Account) -> None:
    for row in table.above:
        account.lines[CONTINUED] += row.lines - 1
        if row.is_blank:
            account.lines[EMPTY] += 1
        else:
            account.left_out[ABOVE_THE_HEADER].append(row.place)
    if table.header:
        account.lines[HEADER] += table.header.lines
        if table.header.note:
            account.doubts[table.header.note].append(table.header.place)


def _unnamed_columns(table: Table, columns: Columns) -> list[int]:
    """Return the last columns, if they have no name and are mostly empty. A stray delimiter pushes text into them."""
    rows = [row.cells for row in islice(even_rows(table), 100) if not row.is_blank]
    unnamed = []
    for place in range(table.width - 1, max(*columns.places.values(), *columns.flags, -1), -1):
        if (table.header and table.names[place].strip()) or 2 * sum(bool(row[place]) for row in rows) > len(rows):
            break
        unnamed.append(place)
    return unnamed
