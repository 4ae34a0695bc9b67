"""A file as rows of text cells, whatever its format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

WIDE = 100  # cells; a longer row may be mostly padding


class Doubt(NamedTuple):
    """A way in which a file may be misread."""

    kind: str
    what: str
    cure: str


class TableRow(NamedTuple):
    place: str
    cells: list[str]  # none, for an empty line
    lines: int = 1  # that it takes in the file
    doubt: Doubt | None = None
    unusable: Mapping[str, str] | None = None  # why a column's cell is no label, by the column's name

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


def without_padding(values: Sequence[Any], empty: Any) -> list[Any]:
    """Cut off a row's last cells if they are empty. A style on a whole row makes a spreadsheet save 16,384."""
    filled = (place for place, value in enumerate(values, 1) if value != empty)
    return list(values[: max(islice(filled, len(values) - values.count(empty)), default=1)])


@dataclass(frozen=True)
class Table:
    """A file's header, if it has one, and what lies above and below that. `rows()` reads as rows are needed."""

    path: Path
    form: str
    header: TableRow | None
    width: int
    rows: Callable[[], Iterator[TableRow]]
    above: Sequence[TableRow] = ()
    unit: str = "line"  # what the places count
    holds_objects: bool = False  # then a blank row is a row, and not a spreadsheet's padding
    class_names: Mapping[str, list[str]] = field(default_factory=dict)  # that a column's numbers were turned into
    unread_sheets: Sequence[str] = ()
    questions: Sequence[str] = ()  # the columns that hold what Label Studio asked about whole texts

    @property
    def names(self) -> list[str]:
        """The header's cells, or numbers from 1 if there is no header."""
        return self.header.cells if self.header else [str(number + 1) for number in range(self.width)]
