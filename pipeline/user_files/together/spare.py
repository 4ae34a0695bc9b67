"""The columns of a user's table that neither the texts nor the answers come from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...messages import SentlabError
from ..columns import Columns
from ..formats.header import plain_name, words_of_name
from ..formats.suggested import LINE
from ..labelled import LabelledFile

NONE = "none"


@dataclass(frozen=True)
class Spare:
    name: str
    cells: list[str]  # of each row; empty where a file lacks the column

    @property
    def words(self) -> list[str]:
        return words_of_name(self.name)


def spare_places(file: LabelledFile, with_features: bool = False) -> dict[str, int]:
    """Return the place of each spare column, by its name."""
    columns = file.source.columns
    if not (columns and file.source.table):
        return {}
    used = columns.used.difference(columns.features if with_features else ())
    if file.chosen is not None:
        used |= {file.chosen, *line_places(file)}
    return {title_of_column(columns, place): place for place in range(len(columns.names)) if place not in used}


def line_places(file: LabelledFile) -> list[int]:
    """Return the column in which `sentlab suggest` gave each row's line, unless the user has it read."""
    if file.chosen is None or not (columns := file.source.columns):
        return []
    return [place for place, name in enumerate(columns.names) if plain_name(name) == LINE and place not in columns.used]


def title_of_column(columns: Columns, place: int) -> str:
    return (columns.names[place].strip() if columns.has_header else "") or f"column {place + 1}"


def spare_columns(files: Sequence[LabelledFile], with_features: bool = False) -> list[Spare]:
    """Return the first file's spare columns, with the cells of all the files."""

    def cells(file: LabelledFile, name: str) -> list[str]:
        place = {plain_name(other): at for other, at in spare_places(file, with_features).items()}.get(plain_name(name))
        return [row.cells[place].strip() if row.cells and place is not None else "" for row in file.rows]

    names = spare_places(files[0], with_features)
    return [Spare(name, [cell for file in files for cell in cells(file, name)]) for name in names]


def named(spares: Sequence[Spare], file: LabelledFile, name: str, flag: str) -> Spare:
    """Return the column that a user means by a name, or by a number from 1."""
    for spare in spares:
        if plain_name(name) in (plain_name(spare.name), str(spare_places(file, with_features=True)[spare.name] + 1)):
            return spare
    others = ", ".join(repr(spare.name) for spare in spares)
    cure = f"give {flag} one of: {others}" if spares else f"leave out {flag}"
    raise SentlabError(f"{file.path} has no column named {name!r} beside those that are read; {cure}")
