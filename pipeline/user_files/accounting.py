"""What became of each line of a file, and what the user should know of how it was read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..messages import counted, option
from ..portable.inputs import were_cut
from ..portable.rows import were_unread
from ..storage import Json
from .columns import ReadOptions
from .files import title_of
from .formats.header import plain_name
from .formats.objects import LONGEST_JSON
from .formats.text_files import UTF_8, file_lines
from .labelled import LabelledFile
from .records import CONTINUED, EMPTY, HEADER, UNLABELLED_ROW, Records

_SHOWN = 5


class Problem(NamedTuple):
    kind: str
    rows: int
    what: str
    cure: str


def some(items: list[str], shown: int = _SHOWN) -> str:
    listed = "; ".join(items[:shown])
    return f"{listed}; and {len(items) - shown:,} more" if len(items) > shown else listed


def line_counts(file: LabelledFile) -> Json:
    """Count a file's lines by what they are. The total is counted apart from these, so that a lost line would show."""
    table, lines = file.source.table, file.source.account.lines
    if table and table.unit == "row":
        total = len(table.above) + (table.header.lines if table.header else 0) + sum(1 for _ in table.rows())
    else:
        total = sum(1 for _ in file_lines(file.path, file.source.encodings.get(file.path)))
    return {
        "unit": table.unit if table else "line",
        "total": total,
        "rows": len(file.rows),
        "left_out": sum(map(len, file.source.account.left_out.values())),
        **{kind: lines[kind] for kind in (HEADER, EMPTY, CONTINUED, UNLABELLED_ROW)},
    }


def reading_problems(path: Path, source: Records) -> Iterator[Problem]:
    """Yield what was left out of a file that has been read to its end, and what may be misread."""
    name, table = title_of(path), source.table
    for flaw, places in source.account.left_out.items():
        what = f"{name}: {counted(len(places), 'row')} left out for {flaw}: {some(places)}."
        cure = "Split them into sentences." if flaw.startswith("having over") else "Mend or delete them."
        yield Problem(flaw, len(places), what, source.account.cures.get(flaw, cure))
    for doubt, places in source.account.doubts.items():
        yield Problem(doubt.kind, len(places), f"{name}, {some(places)}: {doubt.what}.", doubt.cure)
    if places := source.account.cut:
        what = f"{name}: {were_cut(len(places))}: {some(places)}."
        yield Problem("long texts", len(places), what, "Only the start of such a text is read.")
    for column, places in source.account.unread.items():
        what = f"{name}: {were_unread(column, len(places))}: {some(places)}."
        yield Problem("unread cells", len(places), what, f"Write a {column.kind} there, or empty the cell.")
    if table and table.unread_sheets:
        what = f"{name} has other sheets, which were not read: {some(list(table.unread_sheets))}."
        yield Problem("other sheets", 0, what, "To read one, save it as its own file.")
    for file, encoding in source.encodings.items():
        if encoding != UTF_8:
            yield _other_encoding(file, encoding)


def _other_encoding(path: Path, encoding: str) -> Problem:
    what = f"{path.name} is not UTF-8, and was read as {encoding}"
    line = next((line for line in file_lines(path, encoding, LONGEST_JSON) if not line.isascii()), "")
    if word := next((word for word in re.split(r'[ \t\n,;|"]', line) if not word.isascii()), ""):
        what += f", which gives {word[:40]!r}"
    return Problem("encoding", 0, f"{what}.", f"If letters look wrong, name the right one with {option('encoding')}.")


def file_problems(file: LabelledFile) -> Iterator[Problem]:
    return reading_problems(file.path, file.source)


def columns_read(source: Records, trained_on: Mapping[str, str], asked: ReadOptions) -> str:
    """Say which columns a saved model is given, and if its own is not among them."""
    if not source.columns:
        return ""
    columns = source.columns
    shown = [repr(name) if columns.has_header else f"column {name}" for name in columns.names]
    names = {role: " and ".join(shown[place] for place in places) for role, places in columns.every_place.items()}
    said = f"{source.name}: {', '.join(f'{role} from {name}' for role, name in names.items())}."
    if source.has_word_lines and not source.table and not asked.labelled:
        return f"{said} It is read as a word on each line; if each line is a text, pipe the file in instead."
    for role, name in columns.remembered.items():
        if not getattr(asked, role, True) and plain_name(trained_on.get(role, name)) != plain_name(name):
            said += f" It lacks the {role} column of training, {trained_on[role]!r}; "
            said += f"give {option(role)} to choose another."
    return said
