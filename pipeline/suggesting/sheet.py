"""The table that a labeller fills in: its columns, and its rows from the user's file and from earlier rounds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..messages import SentlabError, option
from ..user_files.formats.header import plain_name
from ..user_files.formats.suggested import CHOSEN, LINE
from ..user_files.records import Record
from .texts import TextFile

log = logging.getLogger(__name__)

_OURS = (LINE, CHOSEN)


@dataclass(frozen=True)
class Sheet:
    """`line` and `chosen` come first, then the file's own columns, and then any column for labels that it lacks."""

    file: TextFile

    @cached_property
    def names(self) -> list[str]:
        names = list(_OURS)
        for given in (*self.file.names, *self.file.lacking_labels):
            name = given
            while plain_name(name) in map(plain_name, names):
                name = f"original_{name}"
            if name != given:
                log.warning("the column %r is written as %r, since another has its name", given, name)
            names.append(name)
        return names

    @cached_property
    def labels(self) -> list[int]:
        added = range(len(_OURS) + len(self.file.names), len(self.names))
        return [*self.places_of(self.file.labels), *added]

    def places_of(self, columns: Sequence[int]) -> list[int]:
        """Return where some of the file's columns are."""
        return [len(_OURS) + place for place in columns]

    def new_row(self, row: Record, chosen: str) -> list[str]:
        cells = [str(row.number), chosen, *(row.cells or ()), *[""] * len(self.file.lacking_labels)]
        return ["" if place in self.labels else cell for place, cell in enumerate(cells)]

    def earlier_rows(self, earlier: TextFile, rows: Sequence[Record]) -> list[list[str]]:
        """Return another file's rows under these columns."""
        if earlier.path == self.file.path and earlier.names == self.file.names and not earlier.files.in_memory:
            own = [[str(row.number), earlier.how_chosen(row), *(row.cells or ())] for row in rows]
            return [cells + [""] * (len(self.names) - len(cells)) for cells in own]
        theirs = list(map(plain_name, earlier.names))
        by_role = {
            ours: its
            for role, places in self.file.read.items()
            for ours, its in zip(self.places_of(places), earlier.read.get(role, ()), strict=False)
        }
        by_role |= {self.labels[0]: earlier.labels[0]} if len(self.labels) == len(earlier.labels) == 1 else {}
        by_name = {at: theirs.index(name) for at, name in enumerate(map(plain_name, self.names)) if name in theirs}
        sources = {at: its for at, its in by_name.items() if its not in by_role.values()} | by_role
        if not {*earlier.labels} <= {*sources.values()}:
            raise SentlabError(
                f"{earlier.path} has other columns of labels than {self.file.title}; name them with {option('label')}"
            )
        if lost := [repr(name) for place, name in enumerate(earlier.names) if place not in sources.values()]:
            log.warning("%s: columns that %s lacks are not copied: %s", earlier.title, self.file.title, ", ".join(lost))
        places = [sources.get(place) for place in range(len(self.names))]
        return [["" if place is None else (row.cells or [])[place] for place in places] for row in rows]
