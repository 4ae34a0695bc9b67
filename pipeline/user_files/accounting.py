"""What became of each line of a file, and what the user should know of how it was read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..forms.base import TAGS
from ..messages import counted
from ..storage import Json
from .columns import ReadOptions
from .files import title_of
from .formats.delimited import STRAY_QUOTE
from .formats.header import GUESSED_HEADER, plain_name
from .formats.labelling_tools import ONE_SPAN_JUDGED
from .formats.objects import LONGEST_JSON
from .formats.text_files import UTF_8, file_lines
from .labelled import LabelledFile
from .records import (
    ABOVE_THE_HEADER,
    AMONG_LABELS,
    BLANK_END,
    BROKEN_CHARACTER,
    CONTINUED,
    EMPTY,
    EMPTY_FLAG,
    EMPTY_TOKEN,
    HEADER,
    MISSING_LABEL,
    NO_ENCODING,
    OTHER_FLAGS,
    OTHER_TAGS,
    RESPELT_TAGS,
    SPLIT_AT_SPACES,
    SPLIT_WORD,
    TAGS_IN_MISC,
    UNKNOWN_UNIT,
    UNNAMED_CELL,
    UTF_16_OFFSETS,
    Records,
)

_SHOWN = 5
_CURES = {
    ABOVE_THE_HEADER: "A title does no harm; move a row below the header.",
    MISSING_LABEL: "If that is a class, train with --keep-na.",
    ONE_SPAN_JUDGED: "They say nothing of their other words; label whole texts with ner.correct or ner.manual.",
    UNKNOWN_UNIT: "The two differ after an emoji; give some of these spans their `text`, which settles it.",
}
_DOUBTS = {
    GUESSED_HEADER: ("this was taken for the header", "If it is a row, give --no-header."),
    BLANK_END: ("the last rows have only empty cells, and get no answer", "If they are rows, add a column of ids."),
    STRAY_QUOTE: (
        "quotes join what look like several rows into one",
        'If a " there is part of a text, put that cell in quotes and write the " as "".',
    ),
    UNNAMED_CELL: (
        "a cell stands in a column with no name, so a text may have been cut",
        "Put quotes around text that holds the separator.",
    ),
    OTHER_TAGS: ("it has tags that mark spans, but another column is read", "To read it, give its number as --label."),
    OTHER_FLAGS: (
        "it has few values, but not just 0 and 1, so it is not read as a label",
        "If it is one, write 0 or 1 in it.",
    ),
    SPLIT_AT_SPACES: ("its cells were split into labels at spaces", 'If a name has a space, write ["like this"].'),
    SPLIT_WORD: (
        "a span starts or ends inside what the model reads as one word",
        "That word was split for scoring, so the score may be a little higher than `predict` would earn.",
    ),
    EMPTY_FLAG: ("an empty cell in a label's column is read as 0", "If nobody has judged it yet, delete the row."),
    AMONG_LABELS: ("a label such as NA stands among others, and is dropped", "If it is a class, give --keep-na."),
    RESPELT_TAGS: ("its tags are read as spans", "A model's answers have the second spelling."),
    TAGS_IN_MISC: ("the spans there are read as the tags", "For parts of speech, give --label upos."),
    UTF_16_OFFSETS: (
        "spans are read in UTF-16 units, in which an emoji counts twice",
        "A model's answers count it once.",
    ),
    EMPTY_TOKEN: ("an empty token is dropped, with its tag", "The rest of the sentence is used."),
    NO_ENCODING: ("it is no text file, so --encoding does not apply to it", "Its letters are read as they were saved."),
    BROKEN_CHARACTER: ("a character is broken, and was read as \ufffd", "The rest of the row is used."),
}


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
        "left_out": sum(map(len, file.left_out.values())),
        **{kind: lines[kind] for kind in (HEADER, EMPTY, CONTINUED)},
    }


def reading_problems(path: Path, source: Records) -> Iterator[Problem]:
    """Yield what was left out of a file that has been read to its end, and what may be misread."""
    name, table = title_of(path), source.table
    for flaw, places in source.account.left_out.items():
        what = f"{name}: {counted(len(places), 'row')} left out for {flaw}: {some(places)}."
        cure = "Split them into sentences." if flaw.startswith("having over") else "Mend or delete them."
        yield Problem(flaw, len(places), what, _CURES.get(flaw, cure))
    for doubt, places in source.account.doubts.items():
        what, cure = _DOUBTS[doubt]
        yield Problem(doubt, len(places), f"{name}, {some(places)}: {what}.", cure)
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
    return Problem("encoding", 0, f"{what}.", "If letters look wrong, name the right one with --encoding.")


def file_problems(file: LabelledFile) -> Iterator[Problem]:
    return reading_problems(file.path, file.source)


def columns_read(source: Records, trained_on: Mapping[str, str], asked: ReadOptions) -> str:
    """Say which columns a saved model is given, and if its own is not among them."""
    if not source.columns:
        return ""
    columns = source.columns
    names = {role: repr(name) if columns.has_header else f"column {name}" for role, name in columns.by_role.items()}
    said = f"{source.name}: {', '.join(f'{role} from {name}' for role, name in names.items())}."
    if source.task == TAGS and not source.table and not asked.labelled:
        return f"{said} It is read as a word on each line; if each line is a text, pipe the file in instead."
    for role, name in columns.remembered.items():
        if not getattr(asked, role, True) and plain_name(trained_on.get(role, name)) != plain_name(name):
            said += f" It lacks the {role} column of training, {trained_on[role]!r}; give --{role} to choose another."
    return said
