"""One round of labelling: a random share, for a fair score, and then the rows that should teach most."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from ..corpora.splits import FEWEST_FAIR_ROWS
from ..fitting.folder import home_of, study_of, training_rows
from ..messages import SentlabError, counted, option
from ..portable.ridge.features import PASSAGE
from ..randomness import stream
from ..user_files.formats.suggested import PICKED, RANDOM
from ..user_files.records import Record
from ..user_folders.privacy import as_private_as
from ..workspace import Workspace
from .covering import covering_order, weights_of
from .likeness import cosines_among
from .margins import has_margins, margins_of
from .sampling import HAS_A_LABEL, Drawn, Key, draw, key_of
from .sheet import Sheet
from .texts import TextFile
from .writing import Rows, check_free, write_rows

log = logging.getLogger(__name__)

_RANDOM_SHARE, _FEWEST_RANDOM = 0.25, FEWEST_FAIR_ROWS + 3  # some may be near-copies, which count once
# The texts to pick from. Long ones are slow to encode, so there are fewer of them.
_POOL, _POOL_FOR_EACH_ROW, _SMALLEST_POOL, _CHARACTERS = 3000, 3, 1000, 600_000
_MOST_COVERED = 2000


class Asked(BaseModel):
    rows: int = Field(ge=1, le=2000, strict=True)
    random_share: float | None = Field(None, ge=0, le=1)
    seed: int = Field(0, ge=0)
    encoder: str | None = None

    @property
    def random_rows(self) -> int:
        if self.random_share is not None:
            return round(self.random_share * self.rows)
        return max(round(_RANDOM_SHARE * self.rows), min(_FEWEST_RANDOM, self.rows // 2))


@dataclass(frozen=True)
class Round:
    sheet: Sheet
    new: list[list[str]]  # in a random order
    earlier: list[list[str]]  # the rows of earlier rounds, which follow them in a file
    drawn: Drawn
    picked_from: int  # distinct texts
    is_a_sample: bool  # whether the file has more of those
    by_margins: bool
    labelled_elsewhere: int  # texts that the file or the model has a label for, and that are not among `earlier`


def suggest_round(
    file: TextFile, earlier: Sequence[TextFile], asked: Asked, workspace: Workspace, out: Path | None
) -> Round:
    """Choose the rows, and write them if there is an `out`."""
    model = file.model
    if model and not model.task_info.emits.is_for_whole_texts:
        raise SentlabError(
            f"{model.task_info.model} gives a text no label to be unsure of; "
            f"leave out {option('model')}, and the rows are chosen for their variety alone"
        )
    if out:
        check_free(out)
    study = study_of(model) if model else None
    if study and not workspace.exists and os.access((home := home_of(study)).state, os.W_OK):
        workspace = home  # where `fit` keeps its vectors
    with as_private_as([of.path for of in (file, *earlier)], workspace.state):
        found = _choose(file, earlier, asked, workspace, model_has_a_cache=study is not None)
        if out:
            write_rows(out, Rows(found.sheet.names, found.new + found.earlier, found.sheet.labels))
    return found


def _choose(
    file: TextFile, earlier: Sequence[TextFile], asked: Asked, workspace: Workspace, model_has_a_cache: bool
) -> Round:
    sheet, model, seed = Sheet(file), file.model, asked.seed
    copied, done, fair = _earlier_rounds(sheet, earlier, seed)
    taught = {key_of(row, seed): row for row in training_rows(model).values()} if model else {}
    size = max(_POOL, _POOL_FOR_EACH_ROW * asked.rows)
    drawn = draw(file, size + 1, asked.random_rows, _MOST_COVERED, done.keys() | taught.keys(), seed)
    _require_rows(file, drawn)
    labelled = {key_of(row, seed): row for row in drawn.covered} | taught
    pool, picked, by_margins = drawn.pool, list[Record](), False
    if len(pool) <= asked.rows:
        if len(pool) < asked.rows:
            log.warning("%s has only %s left to label", file.title, counted(len(pool), "different text"))
        random = pool  # all of them are as fair a sample as any
    else:
        random, pool = drawn.random, _affordable(pool[:size], asked.rows)
    if wanted := min(asked.rows, len(pool)) - len(random):
        # Picks that kept away from the random rows would leave each of those alone when it is held out to be scored.
        covered = [row for key, row in sorted((labelled | done).items()) if key not in fair][:_MOST_COVERED]
        cosines = cosines_among(_texts(pool), _texts(covered), asked.encoder, workspace)
        by_margins, weights = bool(model and has_margins(model)), np.ones(len(pool), np.float32)
        if model and by_margins:
            weights = weights_of(margins_of(model, pool, workspace if model_has_a_cache else None))
        taken = {key_of(row, seed) for row in random}
        in_order = (pool[place] for place in covering_order(*cosines, weights))
        picked = list(islice((row for row in in_order if key_of(row, seed) not in taken), wanted))
    new = [sheet.new_row(row, how) for how, rows in ((RANDOM, random), (PICKED, picked)) for row in rows]
    new = [new[place] for place in stream(seed, "order of suggestions").permutation(len(new))]
    elsewhere = len(labelled.keys() - done.keys())
    if len(drawn.covered) == _MOST_COVERED and elsewhere:  # only a sample of them was kept
        elsewhere = max(elsewhere, drawn.passed_over[HAS_A_LABEL])
    return Round(sheet, new, copied, drawn, len(pool), len(drawn.pool) > len(pool), by_margins, elsewhere)


def _earlier_rounds(
    sheet: Sheet, files: Sequence[TextFile], seed: int
) -> tuple[list[list[str]], dict[Key, Record], set[Key]]:
    """Return their rows as the sheet has them, a row for each of their texts, and those texts that were random.

    A round's file holds the rounds before it, so a text comes from the last file that has a label for it.
    """
    cells, done, labelled, fair = dict[Key, list[list[str]]](), dict[Key, Record](), set[Key](), set[Key]()
    for file in files:
        rows = [row for row in file.rows() if row.text.strip() and (file.has_label(row) or file.how_chosen(row))]
        if not rows:
            raise SentlabError(
                f"{file.path} has no labels; if it has, name their column with {option('label')}, "
                f"or else leave it out of {option('labelled')}"
            )
        keys, own = [key_of(row, seed) for row in rows], dict[Key, list[list[str]]]()
        with_labels = {key for key, row in zip(keys, rows, strict=True) if file.has_label(row)}
        for key, row, copy in zip(keys, rows, sheet.earlier_rows(file, rows), strict=True):
            if key in with_labels or key not in labelled:
                own.setdefault(key, []).append(copy)
            done[key] = row
            fair |= {key} if file.how_chosen(row) == RANDOM else set()
        cells, labelled = cells | own, labelled | with_labels
    return [row for rows in cells.values() for row in rows], done, fair


def _require_rows(file: TextFile, drawn: Drawn) -> None:
    if drawn.pool:
        return
    if drawn.passed_over[HAS_A_LABEL] and drawn.passed_over.total() == drawn.rows:
        columns = " or ".join(repr(file.names[place]) for place in file.labels)
        raise SentlabError(
            f"every text of {file.title} has a label in {columns}, so none is left to suggest; "
            f"if those are not the labels, give {option('label')} the name of a new column"
        )
    why = "no text" if drawn.passed_over.total() == drawn.rows else "only texts that are labelled already"
    raise SentlabError(f"{file.title} has {why}; give a file of texts that have no label yet")


def _affordable(pool: list[Record], rows: int) -> list[Record]:
    characters = np.cumsum([min(len(text), PASSAGE) for text in _texts(pool)])
    return pool[: max(int(np.sum(characters <= _CHARACTERS)), _SMALLEST_POOL, _POOL_FOR_EACH_ROW * rows)]


def _texts(rows: Sequence[Record]) -> list[str]:
    return [f"{row.text} {row.pair}" if row.pair else row.text for row in rows]
