"""What `check` and `fit` say of rows that belong together, and of the columns that decide a split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ...corpora.corpus import TEST
from ...messages import counted, option
from ..accounting import Problem, some
from ..reading import OwnCorpus
from .dates import UnclearDates
from .grouping import DOCUMENTS
from .sources import SourceColumn

Sets = list[list[int]]


def decisions(own: OwnCorpus) -> Iterator[Problem]:
    """Yield what the spare columns were taken to mean."""
    if own.marked:
        sizes = ", ".join(f"{rows:,} {split}" for split, rows in Counter(own.marked.splits).items())
        what = f"The column {own.marked.column!r} gives the splits: {sizes}."
        yield Problem("split column", 0, what, "To have sentlab split the rows, take the column out.")
    for source in () if own.options.group else own.together.grouping:
        what = f"Rows are grouped by {title_of_source(source)}, in {len(np.unique(source.numbers)):,} groups."
        yield Problem("groups", 0, what, f"Scores are then for new groups; {option('group', 'none')} overrules that.")
    if (doubted := own.together.in_doubt) and not doubted.groups_rows:
        what = f"Rows are not grouped by {title_of_source(doubted)}, which may be a category or a source."
        yield Problem("possible groups", 0, what, f"`fit` scores both ways; {option('group')} settles it.")
    try:
        if own.dates:
            what = f"The column {own.dates.column.name!r} holds dates."
            yield Problem(
                "dates", 0, what, f"`fit` also tests on the latest rows; {option('time', 'none')} overrules that."
            )
    except UnclearDates as error:
        cause, _, cure = str(error).rpartition("; ")
        yield Problem("unclear dates", 0, f"The latest rows are not tested apart, since {cause}.", f"To be, {cure}.")


def title_of_source(source: SourceColumn) -> str:
    return source.column if source.column == DOCUMENTS else f"the column {source.column!r}"


def repeats(own: OwnCorpus) -> Iterator[Problem]:
    """Yield how the rows are split, the copies and near-copies, and what two splits share."""
    yield from decisions(own)
    together, reader, splits = own.together, own.reader, own.splits
    text = "pair of texts" if own.corpus.info.paired else "text"
    same, firsts = _sets(together.same), np.unique(together.same)
    near = [firsts[places].tolist() for places in _sets(together.copies[firsts])]

    def place(row: int) -> str:
        return f"{splits[row]} {own.rows[row].place}" if len(own.files) > 1 else own.rows[row].place

    def places(rows: Sequence[int]) -> str:
        return " = ".join([*map(place, rows[:3]), *["..."] * (len(rows) > 3)])

    def problem(kind: str, sets: Sets, count: int, what: str, cure: str) -> Iterator[Problem]:
        if sets:
            shown = some([*map(places, sets[:3]), *[""] * (len(sets) - 3)], 3)
            yield Problem(kind, count, f"{counted(count, 'row')} {what}: {shown}.", cure)

    for kind, sets, what in (
        ("duplicates", same, f"with an earlier row's {text}"),
        ("near-copies", near, f"with nearly an earlier row's {text}"),
    ):
        cure = "They are kept in one fold, so they cannot leak, and count once in a score."
        if any(len({splits[row] for row in rows}) > 1 for rows in sets):
            cure = "Copies within one split do no harm; those in two are listed below."
        yield from problem(kind, sets, sum(len(rows) - 1 for rows in sets), what, cure)
    if together.templates:
        what = f"The rows are near-copies of only {counted(together.templates, 'text')}, too few to hold any out."
        yield Problem("templates", len(own.rows), what, "Scores hold only for more texts of those patterns.")

    labels = own.corpus.sentences["label"].to_pylist()
    mixed = [rows for rows in same if any(labels[row] != labels[rows[0]] for row in rows)]
    what = f"with the same {text} but different {reader.noun}s"
    yield from problem("conflicts", mixed, sum(map(len, mixed)), what, reader.conflict_cure)

    for shared, numbers in {f"{text}, or nearly,": together.copies, "group": together.origins}.items():
        sets = _sets(numbers) if len(own.files) > 1 else []
        for first, second in combinations(own.files, 2):
            pairs = [[[row for row in rows if splits[row] == split] for split in (second, first)] for rows in sets]
            pairs = [pair for pair in pairs if all(pair)]
            what, cure = f"of {second} with a {shared} that {first} has too", "That flatters dev; move or delete them."
            if second == TEST:
                cure = "The score for new texts leaves them out."
            yield from problem("overlap", [[a[0], b[0]] for a, b in pairs], sum(len(a) for a, _ in pairs), what, cure)


def _sets(numbers: np.ndarray) -> Sets:
    """Return the places that share each number, where two or more do, in the order of their first."""
    sets: dict[int, list[int]] = {}
    for place in np.flatnonzero(np.bincount(numbers)[numbers] > 1).tolist():
        sets.setdefault(numbers[place], []).append(place)
    return list(sets.values())
