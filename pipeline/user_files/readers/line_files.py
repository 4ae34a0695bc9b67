"""Text files that are no table: fastText lines, bracketed trees or plain lines."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ...messages import SentlabError
from ...portable.inputs import LONGEST_LINE
from ..columns import ReadOptions
from ..formats.tables import DELIMITED
from ..formats.text_files import file_lines, suffix_of
from ..labels import FASTTEXT_PREFIX
from ..records import CONTINUED, EMPTY, Account, Record, Records, plain_records, several_labels, with_tree

FASTTEXT = "fastText lines"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S*)")
_FASTTEXT_CELL = re.compile(rf'"?{FASTTEXT_PREFIX}([^\s,;|"]*)"?[,;|](?!{FASTTEXT_PREFIX})')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_LINES_LOOKED_AT = 20


def line_records(path: Path, wanted: ReadOptions, several: bool = False) -> Records | None:
    """Return a file's records, or None if it is a table. With `several`, a line lists labels."""
    found = _lines(path, wanted, several)
    named = wanted.text or wanted.label or wanted.group or wanted.tree or wanted.pair
    if not found or not (named or wanted.paired or wanted.has_inputs):
        return found
    if suffix_of(path) not in DELIMITED:
        raise SentlabError(f"{path} holds {found.form}, which have no columns to name; save it as a table")
    return None


def _lines(path: Path, wanted: ReadOptions, several: bool) -> Records | None:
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
            records = _fasttext_records(path, wanted, as_cells, several, account)
            return Records(str(path), FASTTEXT, records, None, account)
    if is_named_a_table:
        return None
    opening = "".join(top)
    if all(line[:1] in "( \t" for line in top) and re.match(r"\s*\(", opening) and re.search(r"\)\s*\)", opening):
        return Records(str(path), "bracketed trees", _tree_records(path, wanted, account), None, account)
    # Lines that are all cut by tabs as the training file's were have its labels in them.
    is_as_in_training = all(wanted.trained_on.get("text", "").endswith(f" of {line.count(chr(9)) + 1}") for line in top)
    if wanted.labelled or wanted.text or wanted.pair or wanted.paired or wanted.has_inputs or is_as_in_training:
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


def _tree_records(path: Path, wanted: ReadOptions, account: Account) -> Iterator[Record]:
    """Yield a record for each tree in the file. A tree goes on over indented lines until its brackets close."""
    place, brackets, unclosed = "", "", 0
    for number, line in enumerate(file_lines(path, wanted.encoding), 1):
        if brackets and not (unclosed > 0 and len(brackets) < LONGEST_LINE and line[0].isspace()):
            yield with_tree(Record(place, ""), brackets, path, labels=True)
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
        yield with_tree(Record(place, ""), brackets, path, labels=True)
