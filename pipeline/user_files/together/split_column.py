"""A column that says which rows are to train on, to choose on and to test on."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from ...corpora.corpus import DEV, TEST, TRAIN
from ...messages import SentlabError
from ..labelled import LabelledFile
from .spare import Spare, spare_columns

_SPLITS = {
    **dict.fromkeys(("train", "training", "trn"), TRAIN),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation", "trial"), DEV),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation", "holdout", "heldout"), TEST),
}
_NAMES = {"split", "splits", "set", "subset", "partition", "fold"}
_IS_SO = {**dict.fromkeys(("true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False)}


class SplitColumn(NamedTuple):
    column: str
    files: list[LabelledFile]  # without the rows that are left out
    splits: list[str]


def marked_splits(files: list[LabelledFile], given: Collection[str]) -> SplitColumn | None:
    """Return each row's split, if a column has them. The splits that are `given` as files take none of these rows."""
    if not (column := _split_column(files)):
        return None
    splits = [_SPLITS.get(cell.lower(), "") for cell in column.cells]
    if TRAIN not in splits:
        raise SentlabError(
            f"the column {column.name!r} of {files[0].path} marks no row as train; mark some, or take the column out"
        )
    flaws = {split: f"being marked as {split}, where another file is the {split} split" for split in given}
    flaws[""] = f"having neither train, dev nor test in the column {column.name!r}"
    kept, each = [], iter(splits)
    for file in files:
        rows = []
        for row, split in zip(file.rows, each, strict=False):
            if split in flaws:
                file.source.account.left_out[flaws[split]].append(row.place)
            else:
                rows.append(row)
        kept.append(replace(file, rows=rows))
    return SplitColumn(column.name, kept, [split for split in splits if split not in flaws])


def splits_of_bare_rows(file: LabelledFile) -> list[str]:
    """Return the split that a column gives each row with no label, or "". No labelled row may have that split."""
    bare = file.source.account.bare
    column = _split_column([replace(file, rows=[*bare, *file.rows])])
    return [_SPLITS.get(cell.lower(), "") for cell in column.cells[: len(bare)]] if column else [""] * len(bare)


def _split_column(files: list[LabelledFile]) -> Spare | None:
    return next(filter(_holds_splits, map(_in_words, spare_columns(files))), None)


def _in_words(column: Spare) -> Spare:
    """Spell out the splits of a column such as is_test, whose cells say yes or no."""
    split = _SPLITS.get(column.words[1]) if len(column.words) == 2 and column.words[0] == "is" else None
    # is_valid and is_trial are as often about the row itself.
    if split not in (TRAIN, TEST):
        return column
    names = {True: split, False: TEST if split == TRAIN else TRAIN, None: ""}
    return replace(column, cells=[names[_IS_SO.get(cell.lower())] for cell in column.cells])


def _holds_splits(column: Spare) -> bool:
    """A file of one split, such as test.csv, may say so in every row, and is still the user's to train on."""
    counts = Counter(_SPLITS.get(cell.lower()) for cell in column.cells if cell)
    others = counts.pop(None, 0)
    if _NAMES.isdisjoint(column.words):
        return TRAIN in counts and len(counts) > 1 and not others
    return len(counts) > 1
