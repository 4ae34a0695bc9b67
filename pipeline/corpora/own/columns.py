"""Which of a table's columns hold the text, the label, the group and the tree."""

from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from sentlab.pipeline.corpora.own.tables import Table, plain_name
from sentlab.pipeline.errors import SentlabError

# The first of each wins over the others. Two of the others make the choice the user's.
_NAMES = {
    "text": (
        *("text", "sentence", "review", "review text", "comment", "comment text", "question", "tweet", "message"),
        *("content", "body", "utterance", "phrase", "query", "headline", "document", "feedback"),
    ),
    "label": (
        *("label", "labels", "class", "category", "sentiment", "target", "intent", "topic", "tag", "polarity"),
        *("rating", "stars", "emotion"),
    ),
}
_TREE = "tree"
_ROWS_LOOKED_AT = 1000


@dataclass(frozen=True)
class Columns:
    """A table's columns, and which of them has each role, such as "text" or "label".

    `names` are the header's cells, or numbers from 1 if there is no header. `places` maps a role to its column.
    """

    names: list[str]
    places: dict[str, int]
    has_header: bool


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named."""

    text: str | None = None
    label: str | None = None
    group: str | None = None
    tree: str | None = None
    labelled: bool = True

    def is_header(self, names: set[str]) -> bool:
        given = {plain_name(name) for name in (self.text, self.label) if name and not name.isdecimal()}
        return given <= names if given else not names.isdisjoint((*_NAMES["text"], _NAMES["label"][0], _TREE))

    def find(self, table: Table) -> Columns:
        header, *body = (row.cells for row in islice(table.even_rows(), _ROWS_LOOKED_AT) if not row.is_blank)
        names = list(map(plain_name, header))
        asked = {role: name for role in ("text", "label", "group", _TREE) if (name := getattr(self, role))}
        places = {role: _named(name, names, role, table) for role, name in asked.items()}
        values = [[row[place].strip() for row in body if row[place].strip()] for place in range(len(names))]
        if _TREE in names and all(value.startswith("(") for value in values[names.index(_TREE)]):
            places.setdefault(_TREE, names.index(_TREE))
        needed = ("text", "label") if self.labelled else ("text",)
        roles = [role for role in needed if role not in places]
        for role in roles:
            found = [place for place, name in enumerate(names) if name in _NAMES[role] and place not in places.values()]
            found = [place for place in found if names[place] == role] or found
            if len(found) > 1:
                raise _undecided(role, table)
            places |= {role: found[0]} if found else {}
        named = any(not asked.get(role, "").isdecimal() for role in places)
        for role in (role for role in roles if role not in places and (role, _TREE in places) != ("text", True)):
            free = {place: cells for place, cells in enumerate(values) if cells and place not in places.values()}
            free = {place: cells for place, cells in free.items() if role == "label" or not "".join(cells).isdecimal()}
            found = list(free) if len(free) == 1 else [place for place in free if _LOOKS_LIKE[role](free[place])]
            if len(found) != 1:
                raise _undecided(role, table)
            places[role] = found[0]
        # A first row is data if one of its cells comes again in a column of few values.
        few = [place for place, cells in enumerate(values) if cells and _looks_like_labels(cells)]
        repeats = any(header[place].strip() in values[place] for place in {*few, *_label(places)})
        has_header = named or table.names_its_columns or not repeats
        return Columns(header if has_header else [str(n + 1) for n in range(len(header))], places, has_header)


def _label(places: dict[str, int]) -> list[int]:
    return [places["label"]] if "label" in places else []


def _named(name: str, names: list[str], role: str, table: Table) -> int:
    if names.count(plain_name(name)) == 1:
        return names.index(plain_name(name))
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    problem = "several columns" if plain_name(name) in names else "no column"
    raise SentlabError(f"{table.path} has {problem} named {name!r}; give --{role} one of: {_listed(table)}")


def _undecided(role: str, table: Table) -> SentlabError:
    return SentlabError(f"{table.path}: which column holds the {role}? Give --{role} one of: {_listed(table)}")


def _listed(table: Table) -> str:
    return ", ".join(f"{name.strip()[:40]!r} ({number})" for number, name in enumerate(table.header.cells, 1))


def _looks_like_text(cells: list[str]) -> bool:
    # Ids and dates are distinct too, but hold few letters, or neither spaces nor another script.
    wordy = fmean((" " in cell or not cell.isascii()) and 2 * sum(map(str.isdigit, cell)) < len(cell) for cell in cells)
    return wordy > 0.5 and not _looks_like_labels(cells)


def _looks_like_labels(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


_LOOKS_LIKE = {"text": _looks_like_text, "label": _looks_like_labels}
