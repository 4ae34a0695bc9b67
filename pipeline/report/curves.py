"""The tables and sentences of a study whose arms differ in their rows a class, the same in the page and the files."""

from collections.abc import Iterable
from typing import NamedTuple

from ..analysis.factors.attribution import Attribution, Effect
from ..analysis.factors.curves import LearningCurve, size_order
from ..analysis.intervals import ALPHA
from ..analysis.summary import Summary
from ..messages import counted
from ..metrics.metric import METRICS
from ..studies.study import ROWS_PER_CLASS
from .verdict import change
from .wording import has_points, in_its_unit, in_points, interval, listed, shown, signed, signed_interval, size_in

_MOST_ARMS = 16


class Cell(NamedTuple):
    value: str = ""
    interval: str = ""
    clear: bool = False

    def __str__(self) -> str:
        return f"{self.value} ({self.interval}){' *' * self.clear}" if self.value else ""


class Table(NamedTuple):
    """It has a column for each number of rows a class."""

    title: str
    note: str
    sizes: list[int | None]
    rows: list[tuple[str, list[Cell]]]

    @property
    def headings(self) -> list[str]:
        return list(map(size_name, self.sizes))


def size_name(rows: int | None) -> str:
    return "all" if rows is None else f"{rows:,}"


def with_size(rows: int | None) -> str:
    return "With all rows" if rows is None else f"With {counted(rows, 'row')} a class"


def in_order(sizes: Iterable[int | None]) -> list[int | None]:
    return sorted(set(sizes), key=size_order)


def sizes_of(curves: list[LearningCurve]) -> list[int | None]:
    return in_order(point.rows_per_class for curve in curves for point in curve.points)


def curves_on(summary: Summary, corpus: str) -> list[LearningCurve]:
    return [curve for curve in summary.learning_curves if curve.corpus == corpus]


def is_crowded(summary: Summary, corpus: str) -> bool:
    """Say whether the curves have too many arms for one matrix of gaps, or for a figure with a line for each."""
    return bool(curves_on(summary, corpus)) and len(summary.rows_on(corpus)) > _MOST_ARMS


def curve_table(summary: Summary, corpus: str) -> Table | None:
    if not (curves := curves_on(summary, corpus)):
        return None
    metric, sizes, rows = summary.metric_on(corpus), sizes_of(curves), []
    size = size_in(summary.rows_on(corpus), metric)
    for curve in curves:
        points = {point.rows_per_class: point for point in curve.points}
        cells = {count: Cell(shown(at.mean, metric, size), interval(at, metric, size)) for count, at in points.items()}
        rows.append((curve.name, [cells.get(count, Cell()) for count in sizes]))
    note = f"Test {in_its_unit(metric, ' in ')}, with its 95% interval."
    note = " ".join([note, *sampling_notes(summary, corpus)])
    return Table("Learning curves", note, sizes, rows)


def splits_by_size(summary: Summary, corpus: str) -> list[dict[int | None, Attribution]]:
    """Return each set of attributions that split the same gap at several numbers of rows a class."""
    curve_of = {at.arm: (curve.name, at.rows_per_class) for curve in curves_on(summary, corpus) for at in curve.points}
    sets: dict[tuple[str, ...], dict[int | None, Attribution]] = {}
    for found in (found for found in summary.attribution if found.corpus == corpus and found.start in curve_of):
        (start, size), (end, last_size) = curve_of[found.start], curve_of[found.end]
        if size == last_size:
            sets.setdefault((start, end, *map(change, found.shares)), {})[size] = found
    return [{size: same[size] for size in in_order(same)} for same in sets.values() if len(same) > 1]


def other_splits(summary: Summary, corpus: str) -> list[Attribution]:
    """Return the attributions that no table by rows a class has."""
    tabled = [found for same in splits_by_size(summary, corpus) for found in same.values()]
    return [found for found in summary.attribution if found.corpus == corpus and found not in tabled]


def share_tables(summary: Summary, corpus: str) -> list[Table]:
    names = {point.arm: curve.name for curve in curves_on(summary, corpus) for point in curve.points}
    tables = []
    for same in splits_by_size(summary, corpus):
        first, splits = next(iter(same.values())), same.values()
        rows = [
            (change(share), [_cell(found.shares[place], found) for found in splits])
            for place, share in enumerate(first.shares)
        ]
        # The gap's verdict is that of one pair among all, and so would not go with the shares'.
        rows += [("whole gap", [_cell(of.gap, of)._replace(clear=False) for of in splits])] * (len(rows) > 1)
        unit = f"{'points of ' * has_points(first.metric)}{METRICS[first.metric].title}"
        note = f"Each factor's share of the gap from {names[first.start]} to {names[first.end]}, in {unit}. "
        note += "With one seed, none was tested." if first.gap.p is None else "A marked share can be told from zero."
        tables.append(Table("Where the gain comes from", note, list(same), rows))
    return tables


def interaction_tables(summary: Summary, corpus: str) -> list[Table]:
    note = "How much more one change gives after the other has been made, averaged over the remaining factors."
    tables = []
    for same in splits_by_size(summary, corpus):
        rows = [
            (listed(pair.factors), [_cell(found.interactions[place], found) for found in same.values()])
            for place, pair in enumerate(next(iter(same.values())).interactions)
        ]
        tables += [Table("Interactions", note, list(same), rows)] if rows else []
    return tables


def _cell(effect: Effect, of: Attribution) -> Cell:
    return Cell(signed(effect.mean, of.metric, of.size), signed_interval(effect, of.metric, of.size), effect.clear)


def split_sentences(summary: Summary, corpus: str) -> list[str]:
    """Return a sentence for each split that a table by rows a class has."""
    sentences = []
    for size, found in (item for same in splits_by_size(summary, corpus) for item in same.items()):
        gap, factors = _cell(found.gap, found), listed([share.factor for share in found.shares])
        amount = in_points(f"{gap.value} ({gap.interval})", found.metric)
        sentence = f"{with_size(size)}, changing {factors} moves {METRICS[found.metric].title} by {amount}"
        clear = [f"{share.factor} ({_cell(share, found).value})" for share in found.shares if share.clear]
        if found.gap.p is None:
            sentence += "; with one seed, nothing was tested"
        elif found.shares[1:]:
            sentence += f". Clear shares: {listed(clear)}" if clear else ". No share can be told from zero"
        elif not clear:
            sentence += ", which is within the noise"
        sentences.append(f"{sentence}.")
    return sentences


def many_pairs(summary: Summary, corpus: str) -> list[str]:
    """Return what a crowded study says of its pairs of arms, in place of naming them."""
    tested = [pair for pair in summary.pairs if pair.corpus == corpus and pair.p_alone is not None]
    if not tested or not is_crowded(summary, corpus):
        return []
    clear, alone = sum(bool(pair.winner) for pair in tested), sum((pair.p_alone or 0) < ALPHA for pair in tested)
    return [
        f"Of {len(tested):,} pairs of arms, {alone:,} would differ if compared alone, and {clear:,} do after "
        "correcting for so many. With few seeds that hides even large gaps, so go by the intervals and the shares."
    ]


def sampling_notes(summary: Summary, corpus: str) -> list[str]:
    if all(row.settings.get(ROWS_PER_CLASS) is None for row in summary.rows_on(corpus)):
        return []
    return [
        "Each seed draws its own rows of each class, the same for every arm. All the dev rows still choose epochs "
        "and settings, and calibrate; someone with so few labels would have no such rows.",
    ]
