"""Find the columns that each say with 0 or 1 whether a label fits. A reader of one label refuses such a table."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from ...messages import SentlabError
from ..columns import LABEL_COLUMNS, ReadOptions
from ..formats.header import NAMES, looks_like_labels, plain_name
from ..formats.rows import Table
from ..formats.tables import Sample, even_rows
from ..labels import may_be_missing

YES, NO = {"1", "1.0", "true", "yes", "y", "x", "✓", "✔"}, {"0", "0.0", "false", "no", "n", ""}


class Flags(NamedTuple):
    places: list[int]
    is_guessed: bool
    several: tuple[str, int] | None = None  # the place of the first row with several labels, and how many it has


def flag_columns(table: Table, sample: Sample, wanted: ReadOptions, are_expected: bool) -> Flags | None:
    """Return two or more such columns, or None. Unless they are named or expected, some row must have several."""
    places = _named_flags(table, sample, wanted)
    if is_guessed := not places:
        places = [] if wanted.label else _likely_flags(table, sample, wanted, are_expected)
    if len(places) < 2:
        return None
    if are_expected:
        return Flags(places, is_guessed)
    several = next(((place, count) for place, count in _counts(table, places) if count > 1), None)
    return Flags(places, is_guessed, several) if several or not is_guessed else None


def _named_flags(table: Table, sample: Sample, wanted: ReadOptions) -> list[int]:
    """Return the columns that the user listed with commas, or that the training file had."""
    if wanted.label and ("," not in wanted.label or plain_name(wanted.label) in sample.names):
        return []
    names = wanted.label.split(",") if wanted.label else json.loads(wanted.trained_on.get(LABEL_COLUMNS, "[]"))
    places = {name: sample.place_of(name.strip()) for name in names}
    missing = [name for name, place in places.items() if place is None]
    if missing and (wanted.label or len(missing) < len(names)):
        kind = wanted.lacking if len(missing) == len(names) else SentlabError
        raise kind(f"{table.path} has no column named {missing[0].strip()!r}; give it one for each label")
    return [place for place in places.values() if place is not None]


def _likely_flags(table: Table, sample: Sample, wanted: ReadOptions, are_expected: bool) -> list[int]:
    """Return the columns of 0 and 1, unless another could be the label."""
    if not table.header or (wanted.is_held_out and not are_expected):
        return []
    inputs = [place for places in wanted.input_places(table, sample) for place in places]
    taken = [*wanted.known_places(table, sample).values(), *inputs]
    free = [at for at, name in enumerate(sample.names) if name and not sample.is_bookkeeping(at) and at not in taken]
    flags = [place for place in free if _are_flags(sample.values[place])]
    others = [place for place in free if place not in flags and sample.values[place]]
    if are_expected:
        return [] if any(sample.names[place] in NAMES["label"] for place in others) else flags
    is_named = any(name in NAMES["label"] for place, name in enumerate(sample.names) if place not in inputs)
    rivals = (place for place in others if sample.names[place] not in NAMES["text"])
    return [] if is_named or any(looks_like_labels(sample.values[place]) for place in rivals) else flags


def _are_flags(cells: list[str]) -> bool:
    """A few cells may be mistyped. They are refused by their line, where a column passed over would go unnoticed."""
    cells = [cell for cell in cells if not may_be_missing(cell)]
    fitting = sum(cell in YES or cell in NO for cell in map(str.lower, cells))
    return bool(cells) and 10 * fitting >= 9 * len(cells)


def _counts(table: Table, flags: list[int]) -> Iterator[tuple[str, int]]:
    for row in even_rows(table):
        if row.cells:
            yield row.place, sum(row.cells[place].strip().lower() in YES for place in flags)
