"""A file whose rows may or may not have a label. It is read as its rows are needed, and as often."""

import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..messages import SentlabError, option
from ..saved_models.classifier import Classifier
from ..user_files.accounting import reading_problems
from ..user_files.columns import LABEL_COLUMNS, ReadOptions, undecided
from ..user_files.files import OwnFiles, title_of
from ..user_files.for_models import read_to_predict
from ..user_files.formats.header import plain_name
from ..user_files.formats.sizes import with_progress
from ..user_files.formats.suggested import CHOSEN, PICKED, RANDOM
from ..user_files.formats.tables import Sample
from ..user_files.label_column import named_as_labels
from ..user_files.labels import labels_in, loosely, may_be_missing, missing_among
from ..user_files.opening import open_records
from ..user_files.readers.base import all_readers
from ..user_files.records import Record, Records

log = logging.getLogger(__name__)

TEXT_ROLE, LABEL_ROLE = "text", "label"  # which also name the columns of a file that does not


def usual_task() -> str:
    """Return the task of a file that no other task claims."""
    return next(reader.task for reader in all_readers() if not reader.certainty)


@dataclass(frozen=True)
class TextFile:
    files: OwnFiles  # of which only `path` is read
    model: Classifier | None
    _labels: dict[str, bool] = field(default_factory=dict)  # whether each cell that may mean "missing" is a label

    @property
    def path(self) -> Path:
        return self.files.path

    @property
    def title(self) -> str:
        return title_of(self.path)

    @cached_property
    def names(self) -> list[str]:
        """A name for each of a row's `cells`, though the file may have no header, or be no table."""
        if not (columns := self._source.columns):
            return [TEXT_ROLE, self._wanted_labels[0] if len(self._wanted_labels) == 1 else LABEL_ROLE]
        if columns.has_header:
            return [name.strip() or f"column {number}" for number, name in enumerate(columns.names, 1)]
        roles = {place: role for role, place in columns.places.items()}
        roles |= dict.fromkeys(self.labels, LABEL_ROLE) if len(self.labels) == 1 else {}
        return [roles.get(place, f"column {place + 1}") for place in range(len(columns.names))]

    @property
    def read(self) -> dict[str, tuple[int, ...]]:
        """The columns that a model reads, by their role."""
        return self._source.columns.every_place if self._source.columns else {TEXT_ROLE: (0,)}

    @cached_property
    def labels(self) -> list[int]:
        """The column of labels, or one for each of several labels, or none."""
        table, columns, sample = self._source.table, self._source.columns, self._sample
        if not (table and columns and sample):
            return [1]
        if not (given := self.files.label) and not table.header:
            known = replace(self._options, labelled=True, trained_on=self._trained_on).known_places(table, sample)
            return [known[LABEL_ROLE]] if LABEL_ROLE in known else []
        places = [place for name in self._wanted_labels if (place := sample.place_of(name)) is not None]
        if not columns.used.isdisjoint(places):
            raise SentlabError(f"{self.path}: the text and the label are one column; give another as {option('label')}")
        if places or given:
            return places
        found = named_as_labels(sample, [at for at in range(table.width) if at not in columns.used], is_held_out=True)
        if self.model and self.model.labels:  # a column such as "category" may be about something else
            classes = set(map(loosely, self.model.classes))
            found = [at for at in found if not (of := sample.values[at]) or classes & {*map(loosely, of)}]
        if len(found) > 1:
            raise undecided(LABEL_ROLE, table, sample.body)
        return found

    @property
    def lacking_labels(self) -> list[str]:
        """The names of the columns that must be added for a labeller to fill in."""
        if len(self._wanted_labels) < 2:
            return [] if self.labels else self._wanted_labels
        present = set(map(plain_name, self.names))
        return [name for name in self._wanted_labels if plain_name(name) not in present]

    def rows(self) -> Iterator[Record]:
        """Yield every row, with its `cells`. Then say what may have been misread, unless that has been said."""
        source, width = self._open(), len(self.names)
        for row in with_progress(source.rows, self.path, 0):
            if row.cells is None:
                row = row._replace(cells=[row.text, json.dumps(row.listed) if row.listed else row.label])
            elif len(row.cells) < width:
                row = row._replace(cells=row.cells + [""] * (width - len(row.cells)))
            yield row
        for problem in reading_problems(self.path, source):
            if problem.what not in self._said:
                self._said.add(problem.what)
                log.warning("%s %s", problem.what, problem.cure)

    def has_label(self, row: Record) -> bool:
        assert row.cells
        return any(self._is_a_label(row.cells[place]) for place in self.labels)

    def how_chosen(self, row: Record) -> str:
        """Return RANDOM or PICKED if the row is from an earlier round, and "" if it is not."""
        cell = row.cells[self._chosen].strip().lower() if row.cells and self._chosen is not None else ""
        return cell if cell in (RANDOM, PICKED) else ""

    @cached_property
    def _said(self) -> set[str]:
        return set()

    @cached_property
    def _chosen(self) -> int | None:
        return self._sample.named([CHOSEN], None) if self._sample else None

    def _is_a_label(self, cell: str) -> bool:
        if not (cell := cell.strip()):
            return False
        if may_be_missing(cell) and not self.files.keep_na:
            if cell not in self._labels:
                others = {of for place in self.labels for of in self._sample.values[place]} if self._sample else set()
                is_a_class = bool(self.model and cell in self.model.classes)
                self._labels[cell] = is_a_class or cell not in missing_among({cell, *others})
            return self._labels[cell]
        try:
            return bool(labels_in(cell))
        except ValueError:  # spans, or some other answer
            return True

    @cached_property
    def _wanted_labels(self) -> list[str]:
        """The names of the labels' columns, as the user or else the model gives them."""
        if given := self.files.label:
            is_one = self._sample and self._sample.place_of(given) is not None
            return [given] if is_one else [name.strip() for name in given.split(",")]
        name = self._trained_on.get(LABEL_ROLE, LABEL_ROLE)
        # A model of a file with no header knows only its label's place, as in "2 of 2".
        return json.loads(self._trained_on.get(LABEL_COLUMNS, "[]")) or [LABEL_ROLE if name[:1].isdecimal() else name]

    @property
    def _trained_on(self) -> dict[str, str]:
        return self.model.columns if self.model else {}

    @cached_property
    def _source(self) -> Records:
        return self._open()

    @cached_property
    def _sample(self) -> Sample | None:
        return Sample.of(self._source.table) if self._source.table else None

    @property
    def _options(self) -> ReadOptions:
        files, texts = self.files, self.files.texts
        how = {name: getattr(files, name) for name in ("pair", "header", "encoding", "in_memory")}
        return ReadOptions(next(iter(texts), None), labelled=False, more_texts=texts[1:], **how)

    def _open(self) -> Records:
        if self.model:
            return read_to_predict(self.path, self._options, self.model.task, self.model.paired, self.model.columns)
        return open_records(self.path, replace(self._options, task=usual_task()))
