"""The reader of a task whose models write.

Its corpus has one split for every seed and arm, since a model's vocabulary follows from its training rows.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np

from ...corpora.corpus import DEV, TEST, TRAIN, Corpus, CorpusInfo
from ...corpora.splits import hold_out, with_drawn_splits
from ...corpora.splittable import add_other_texts
from ...messages import SentlabError, option
from ...randomness import stream
from ...storage import Json
from ..columns import NoLabels, ReadOptions
from ..files import OwnFiles
from ..formats.header import ROWS_LOOKED_AT
from ..formats.rows import Table, TableRow
from ..formats.tables import even_rows
from ..reading import OwnCorpus
from ..records import EMPTY, NO_TARGET, Account, Record, Records
from .base import Reader

_TRANSLATION = "translation"
# A split that is drawn takes one row in ten, or from a large file about this many.
_FEWEST_PARTS, _ROWS_HELD_OUT = 10, 1000
_FEWEST_GROUPS_HELD_OUT = 3


class GenerationReader(Reader):
    longest: ClassVar[int]  # in characters. Attention's time and memory grow with the square of the length.

    def check_options(self, wanted: ReadOptions) -> None:
        super().check_options(wanted)
        for name in (name for name in ("label", "pair", "tree") if getattr(wanted, name)):
            has_a_twin = "target" in self.own_options and name != "tree"
            cure = f"give {option('target')} instead" if has_a_twin else "leave it out"
            raise SentlabError(f"{option(name)} does not apply to {self.title}; {cure}")

    def check_columns(self, source: Records, wanted: ReadOptions) -> None:
        """A column of trees does no harm, since only their words are read."""

    def require_rows(self, rows: list[Record], source: Records) -> None:
        if not rows:
            kind = NoLabels if NO_TARGET in source.account.left_out else SentlabError
            raise kind(f"{source.name} has no row that can be used{source.account.reasons}")

    def info(self, own: OwnCorpus) -> CorpusInfo:
        return super().info(own).model_copy(update={"folds": 1, "dev_parts": 0})

    def with_splits(self, corpus: Corpus, options: OwnFiles) -> Corpus:
        """Draw whichever of dev and test the files lack from the training rows."""
        test_parts = options.folds if options.one_split else None
        splits, rows = corpus.sentences["split"].to_numpy().copy(), corpus.rows(TRAIN)
        lacking = [split for split in (TEST, DEV) if split not in splits]
        for split in lacking:
            parts = (split == TEST and test_parts) or max(_FEWEST_PARTS, len(rows) // _ROWS_HELD_OUT)
            groups = len(np.unique(corpus.groups[rows]))
            parts = min(parts, groups // _FEWEST_GROUPS_HELD_OUT)
            if parts > 1:
                # The last part, since the first takes the largest group.
                rows, held = hold_out(corpus, rows, parts, parts - 1, stream(0, f"{split} rows"))
                splits[held] = split
        return with_drawn_splits(corpus, splits, test_is_drawn=TEST in lacking)

    def check_splits(self, corpus: Corpus, seeds: int) -> None:
        tested = np.unique(corpus.groups[corpus.rows(TEST)])
        if not (len(corpus.rows(TRAIN)) and len(corpus.rows(DEV)) and len(tested) > 1):
            raise SentlabError(
                f"{corpus.info.name} is too small to split: it needs different texts to train on, to choose on and to "
                f"test on; {add_other_texts()}"
            )


def with_languages_apart(table: Table) -> Table:
    """Give each language a column, where Hugging Face has them all in one object named `translation`."""
    if not table.header or _TRANSLATION not in table.names:
        return table
    at = table.names.index(_TRANSLATION)

    def languages(row: TableRow) -> Json:
        with suppress(IndexError, ValueError):
            if isinstance(found := json.loads(row.cells[at]), dict):
                return found
        return {}

    names = list(dict.fromkeys(name for row in islice(table.rows(), ROWS_LOOKED_AT) for name in languages(row)))

    def rows() -> Iterator[TableRow]:
        for row in even_rows(table):
            found = languages(row)
            texts = [str(found.get(name) or "") for name in names]
            yield row._replace(cells=row.cells and [*row.cells[:at], *texts, *row.cells[at + 1 :]])

    header = table.header._replace(cells=[*table.names[:at], *names, *table.names[at + 1 :]])
    return replace(table, header=header, width=len(header.cells), rows=rows) if names else table


def not_blank(records: Iterator[Record], account: Account) -> Iterator[Record]:
    for record in records:
        if record.text.strip() or record.target.strip():
            yield record
        else:
            account.lines[EMPTY] += 1
