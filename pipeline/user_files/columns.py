"""Which of a table's columns hold the texts, the features, the label, the group and the tree."""

import json
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from ..messages import IN_PYTHON, SentlabError, option
from ..portable.columns import InputColumn
from ..portable.rows import places_among, with_text_from
from ..portable.tasks import task_named
from .formats.header import NAMES, Hints, looks_like_labels, looks_like_text, named_as_texts, pair_among, plain_name
from .formats.objects import arrow_table
from .formats.rows import Table
from .formats.suggested import chosen_among
from .formats.tables import Sample, open_table
from .label_column import named_as_labels
from .labels import canonical
from .readers.signs import Sign

# Beside its columns' roles, a saved model remembers how several labels were written, and its several columns.
SEPARATOR, LABEL_COLUMNS, _INPUTS = "separator", "label_columns", "inputs"
_TREE, _PAIR, TARGET = "tree", "pair", "target"
_ROLES = ("text", _PAIR, "label", TARGET, "group", _TREE)
_PAIR_LABELS = ("gold label", "is duplicate", "entailment judgment")  # as in SNLI, Quora's questions and SICK
_MANY = 10  # so many values with no two alike are ids or texts
_LOOKS_LIKE = {"text": looks_like_text, "label": looks_like_labels}


class NoLabels(SentlabError):
    """A file that should be labelled is not."""


class Undecided(SentlabError):
    """No one column is clearly the one for a role."""


@dataclass(frozen=True)
class Columns:
    """A table's columns, and which of them has each role, such as "text" or "label".

    `names` are the header's cells, or numbers from 1 if there is no header. `places` maps a role to its column.
    """

    names: list[str]
    places: dict[str, int]
    has_header: bool
    flags: tuple[int, ...] = ()  # the columns that each say with 0 or 1 whether a label fits
    more_texts: tuple[int, ...] = ()  # that are read after the one in `places`
    features: tuple[int, ...] = ()

    @property
    def texts(self) -> tuple[int, ...]:
        return (self.places["text"], *self.more_texts)

    @property
    def inputs(self) -> tuple[int, ...]:
        """The texts and then the features, if a model reads more than one text or pair."""
        return (*self.texts, *self.features) if self.more_texts or self.features else ()

    @property
    def used(self) -> set[int]:
        return {*self.places.values(), *self.flags, *self.inputs}

    def input_name(self, place: int) -> str:
        return _input_names(self.names, self.has_header)[place]

    @property
    def by_role(self) -> dict[str, str]:
        return {role: self.names[place] for role, place in self.places.items()}

    @property
    def every_place(self) -> dict[str, tuple[int, ...]]:
        """Like `places`, but with all the texts, and the features."""
        found = {role: self.texts if role == "text" else (place,) for role, place in self.places.items()}
        return found | ({"feature": self.features} if self.features else {})

    @property
    def unused(self) -> frozenset[str]:
        """The plain names of the header's columns that are not the label."""
        labels = (self.places.get("label"), *self.flags)
        names = (name for place, name in enumerate(self.names) if self.has_header and place not in labels)
        return frozenset(map(plain_name, names)) - {""}

    @property
    def remembered(self) -> dict[str, str]:
        """What finds the same columns in another file: a name, or else a place among as many columns."""
        return {role: self.keys[place] for role, place in self.places.items()}

    @property
    def keys(self) -> list[str]:
        return _keys(self.names, self.has_header)

    def chosen(self, rows: Iterable[Sequence[str]]) -> int | None:
        """Return the spare column in which `sentlab suggest` said how these rows were chosen, if there is one."""
        place = chosen_among(list(map(plain_name, self.keys)), rows)
        return None if place in self.used else place


def _keys(names: list[str], has_header: bool) -> list[str]:
    return [name.strip() if has_header else f"{name} of {len(names)}" for name in names]


def _input_names(names: list[str], has_header: bool) -> list[str]:
    keys = enumerate(_keys(names, has_header), 1)
    return [(key or f"column {number}") if has_header else f"column {key}" for number, key in keys]


def remembered_inputs(inputs: Sequence[InputColumn]) -> dict[str, str]:
    return {_INPUTS: json.dumps(inputs, ensure_ascii=False)}


def inputs_among(remembered: Mapping[str, str]) -> list[InputColumn]:
    """Return the training file's several columns, or none if it had only one text or pair."""
    return [InputColumn(*column) for column in json.loads(remembered.get(_INPUTS, "[]"))]


@dataclass(frozen=True)
class ReadOptions:
    """The columns that the user named, and those that the training file had."""

    text: str | None = None
    label: str | None = None
    group: str | None = None
    tree: str | None = None
    labelled: bool = True
    header: bool | None = None
    trained_on: Mapping[str, str] = field(default_factory=dict)  # as `Columns.remembered` gives them
    classes: frozenset[str] = frozenset()  # of the training file
    not_labels: frozenset[str] = frozenset()  # the plain names of the training file's other columns
    pair: str | None = None
    task: str | None = None  # by default the file decides
    paired: bool | None = None  # by default the columns' names decide
    split_cells: bool = False  # whether separators in a cell part several labels
    tokenised: bool = False
    target: str | None = None
    target_file: Path | None = None
    encoding: str | None = None  # of a text file; by default its bytes decide
    encodings: Mapping[Path, str] = field(default_factory=dict)  # of that and of `target_file`, once settled
    keep_na: bool = False  # whether labels such as NA are classes; by default the other labels decide
    order: tuple[str, ...] = ()  # of the classes, from the lowest
    other: str | None = None  # the label that means "none of these"
    listed: frozenset[str] = frozenset()  # the names that `--classes` gives
    has_unlabelled: bool = False  # whether `--unlabelled` is given
    more_texts: tuple[str, ...] = ()  # that are read after `text`
    features: tuple[str, ...] = ()
    is_held_out: bool = False  # whether the file is to be scored on
    # A reader's own test of whether a column's cells could be its labels. By default they must look like classes.
    fits_label: Callable[[list[str]], bool] | None = None
    in_memory: Mapping[Path, pa.Table] = field(default_factory=dict)  # tables that stand in for files

    def table_at(self, path: Path) -> Table:
        if path in self.in_memory:
            return arrow_table(path, self.in_memory[path])
        return open_table(path, self.hints, self.encoding)

    @property
    def has_inputs(self) -> bool:
        """Whether more is read than one text or pair."""
        return bool(self.more_texts or self.features or _INPUTS in self.trained_on)

    @property
    def hints(self) -> Hints:
        # A label with commas may list several columns.
        named = (self.text, self.pair, self.target, None if "," in (self.label or "") else self.label)
        given = {
            plain_name(name) for name in (*named, *self.more_texts, *self.features) if name and not name.isdecimal()
        }
        known = [name for role, name in self.trained_on.items() if role in _ROLES]
        known += [column.name for column in inputs_among(self.trained_on)]
        expected = {plain_name(name) for name in known if not name.isdecimal()} - {""}
        return Hints(frozenset(given), frozenset(expected), self.header)

    @property
    def lacking(self) -> type[SentlabError]:
        """The kind of error for a file without labels. Only a held-out file may be set aside for that."""
        return NoLabels if self.is_held_out else SentlabError

    def known_places(self, table: Table, sample: Sample) -> dict[str, int]:
        """Return the columns that the user named, or that the training file had. Nothing is guessed or refused."""
        asked = {role: sample.place_of(name) for role in _ROLES if (name := getattr(self, role))}
        if None in (place for role, place in asked.items() if role != "label" or "," not in (self.label or "")):
            return self._as_in_training(table, self._asked_for(table, sample))
        return self._as_in_training(table, {role: place for role, place in asked.items() if place is not None})

    def input_places(self, table: Table, sample: Sample) -> tuple[list[int], list[int]]:
        """Return the columns of the texts that are known, and of the features, if there are several columns."""
        if inputs := inputs_among(self.trained_on):
            names = _input_names(table.names, bool(table.header))
            asked = names[self._place("text", self.text, table, sample)] if self.text else None
            places = places_among(names, with_text_from(inputs, asked, option("text")), str(table.path))
            count = sum(column.kind == "text" for column in inputs)
            return places[:count], places[count:]
        if not self.has_inputs:
            return [], []
        named = {"text": [*filter(None, [self.text]), *self.more_texts], "feature": self.features}
        texts, features = ([self._place(role, name, table, sample) for name in its] for role, its in named.items())
        label = sample.place_of(self.label) if self.label else None
        if twice := [place for place in (*texts, *features) if [*texts, *features, label].count(place) > 1]:
            raise SentlabError(
                f"{table.path}: the column {table.names[twice[0]].strip()!r} is named twice; "
                f"give it once, as {option('text')}, {option('feature')} or {option('label')}"
            )
        return texts, features

    def _as_in_training(self, table: Table, places: dict[str, int]) -> dict[str, int]:
        keys = list(map(plain_name, _keys(table.names, bool(table.header))))
        for role in ("text", _PAIR, "label", TARGET, _TREE) if self.labelled else ("text", _PAIR, _TREE):
            key = plain_name(self.trained_on.get(role, ""))
            if key and keys.count(key) == 1 and keys.index(key) not in places.values():
                places.setdefault(role, keys.index(key))
        return places

    def find(self, table: Table, settled: Mapping[str, int] | None = None, ignored: Collection[int] = ()) -> Columns:
        """Return each role's column. Those of `settled` are known already, and `ignored` ones have no role."""
        sample = Sample.of(table)
        names, body, values = sample.names, sample.body, sample.values
        texts, features = self.input_places(table, sample)
        others = [place for place in range(table.width) if place not in (*texts, *features)]
        may_be = {
            "text": [place for place in others if place not in ignored],
            "label": [place for place in others if names[place] not in self.not_labels],
        }
        known = self._asked_for(table, sample) | dict(settled or {}) | ({"text": texts[0]} if texts else {})
        places = self._as_in_training(table, known)
        places |= self._pair(table, sample, places)
        needed = ("text", "label") if self.labelled else ("text",)
        if _TREE in names and all(value.startswith("(") for value in values[names.index(_TREE)]):
            places.setdefault(_TREE, names.index(_TREE))
        for role in (role for role in needed if role not in places):
            unused = [place for place in may_be[role] if place not in places.values()]
            if role == "text":
                found = named_as_texts(names, unused)
            else:
                found = named_as_labels(sample, unused, self.is_held_out)
            if role == "label" and _PAIR in places and not found:
                found = [place for place in unused if names[place] in _PAIR_LABELS]
            if len(found) > 1:
                raise Undecided(f"{undecided(role, table, body)}{self._or_together(role, table, found)}")
            places |= {role: found[0]} if found else {}
        for role in (role for role in needed if role not in places and (role, _TREE in places) != ("text", True)):
            # A stray delimiter puts a few cells into a column that has no name.
            free = {
                place: cells
                for place, cells in enumerate(values)
                if cells and place in may_be[role] and place not in places.values() and not sample.is_bookkeeping(place)
                if names[place] or 10 * len(cells) > len(body)
            }
            places[role] = self._by_cells(role, free, table, body)
        return Columns(table.names, places, bool(table.header), more_texts=tuple(texts[1:]), features=tuple(features))

    def _or_together(self, role: str, table: Table, found: list[int]) -> str:
        """Return the other cure, where several columns could be the text."""
        may_join = not self.trained_on and (not self.task or task_named(self.task).emits.is_for_whole_texts)
        if role != "text" or len(found) < 2 or not may_join:
            return ""
        return f". To read several together, give {as_texts(table, found)}"

    def _pair(self, table: Table, sample: Sample, places: dict[str, int]) -> dict[str, int]:
        """Return the columns of a pair's texts that are not yet in `places`."""
        both, missing = pair_among(sample.names), [role for role in ("text", _PAIR) if role not in places]
        if not (self.paired or _PAIR in places):
            is_open = self.paired is None and self.labelled and not self.trained_on and len(missing) == 2
            if not (both and is_open and sample.named(NAMES["text"], None) is None):
                return {}
        free = [place for place in both or () if place not in places.values()]
        if len(free) != len(missing) and _PAIR in missing:
            free = [at for at in range(table.width) if at not in places.values() and not sample.is_bookkeeping(at)]
            if len(free) > len(missing):
                free = [at for at in free if 2 * sum(" " in cell for cell in sample.values[at]) > len(sample.body)]
            if len(free) != len(missing):
                raise SentlabError(
                    f"{table.path}: a pair needs two columns of text; "
                    f"give {option('text')} and {option('pair')} each one of: {_listed(table, sample.body)}"
                )
        return dict(zip(missing, free, strict=True)) if len(free) == len(missing) else {}

    def _asked_for(self, table: Table, sample: Sample) -> dict[str, int]:
        body = sample.body
        places = {role: self._place(role, name, table, sample) for role in _ROLES if (name := getattr(self, role))}
        if "label" in places and places["label"] in (places.get("text"), places.get(_PAIR), places.get(_TREE)):
            raise SentlabError(
                f"{table.path}: the text and the label are one column; choose from {_listed(table, body)}"
            )
        if _PAIR in places and places[_PAIR] == places.get("text"):
            raise SentlabError(
                f"{table.path}: {option('text')} and {option('pair')} are one column; "
                f"choose from {_listed(table, body)}"
            )
        return places

    def _place(self, role: str, name: str, table: Table, sample: Sample) -> int:
        if (place := sample.place_of(name)) is not None:
            return place
        free = (cells for at, cells in enumerate(sample.values) if sample.names[at] not in self.not_labels)
        is_unlabelled = self.is_held_out and not any(map(self._are_labels, free))
        problem = "several columns" if plain_name(name) in sample.names else "no column"
        raise (NoLabels if role == "label" and is_unlabelled else SentlabError)(
            f"{table.path} has {problem} named {name!r}; give {option(role)} one of: {_listed(table, sample.body)}"
        )

    def _are_labels(self, cells: list[str]) -> bool:
        if self.fits_label:
            return self.fits_label(cells)
        known = set(map(canonical, self.classes))
        return 2 * sum(canonical(cell) in known for cell in cells) > len(cells)

    def _by_cells(self, role: str, free: dict[int, list[str]], table: Table, body: list[list[str]]) -> int:
        if role == "text":
            free = {place: cells for place, cells in free.items() if not "".join(cells).isdecimal()}
        elif self.classes or self.fits_label:
            # Row numbers begin with 0 and 1 too, so a few matching cells are not enough.
            free = {place: cells for place, cells in free.items() if self._are_labels(cells)}
        else:
            free = {place: cells for place, cells in free.items() if len(cells) < _MANY or len(set(cells)) < len(cells)}
        if role == "label" and not free:
            hint = f". For a model that writes a column, give {option('target')}"
            hint = "" if self.is_held_out else f"{hint}; for a language model, give {Sign.BARE_TEXTS.task_option}"
            raise NoLabels(
                f"{table.path} has no labels; if it has, give {option('label')} one of: {_listed(table, body)}{hint}"
            )
        is_judged = len(free) == 1 or (role == "label" and self.fits_label and not self.classes)
        found = list(free) if is_judged else [place for place in free if _LOOKS_LIKE[role](free[place])]
        if len(found) != 1:
            flags = [place for place in found if set(map(canonical, free[place])) <= {"0", "1"}]
            hint = f". If each column of 0 and 1 is a label, give {Sign.SEVERAL_LABELS.task_option}"
            hint = hint if len(flags) > 1 else self._or_together(role, table, found)
            raise Undecided(f"{undecided(role, table, body)}{hint}")
        return found[0]


def undecided(role: str, table: Table, body: list[list[str]]) -> SentlabError:
    listed = _listed(table, body)
    return SentlabError(f"{table.path}: which column holds the {role}? Give {option(role)} one of: {listed}")


def as_texts(table: Table, places: Sequence[int]) -> str:
    """Return the options that read these columns together."""
    names = [(table.names[place].strip() if table.header else "") or str(place + 1) for place in places]
    return option("text", names) if IN_PYTHON.get() else " ".join(option("text", shlex.quote(name)) for name in names)


def _listed(table: Table, body: list[list[str]]) -> str:
    if table.header:
        return ", ".join(f"{name.strip()[:40]!r} ({number})" for number, name in enumerate(table.names, 1))
    return ", ".join(f"{number} (such as {cell.strip()[:40]!r})" for number, cell in enumerate(body[0], 1))
