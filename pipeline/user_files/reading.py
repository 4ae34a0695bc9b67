"""Read a user's files into a corpus."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..corpora.corpus import DEV, TEST, TRAIN, Corpus
from ..corpora.splits import with_groups
from ..messages import SentlabError
from ..portable.columns import InputColumn
from .columns import NoLabels, ReadOptions, inputs_among
from .few_labels.class_files import ClassList, read_class_list
from .few_labels.class_names import NamedClasses, named_classes
from .few_labels.picked import picked_rows
from .few_labels.unlabelled import Unlabelled, bare_rows, read_unlabelled
from .files import OwnFiles, title_of
from .labelled import LabelledFile, read_held_out, read_labelled
from .labels import alike, canonical, unified
from .readers.base import Reader, all_readers
from .records import Record, Records
from .together.dates import Dates, UnclearDates, dates_of
from .together.grouping import Together, linked, together
from .together.sources import numbered
from .together.spare import NONE, line_places, spare_places, title_of_column
from .together.split_column import SplitColumn, marked_splits

_READ_OPTIONS = (
    *("label", "pair", "tree", "target", "target_file", "order"),
    *("header", "encoding", "tokenised", "keep_na", "other", "in_memory"),
)


@dataclass(frozen=True)
class OwnCorpus:
    options: OwnFiles
    shards: dict[str, list[LabelledFile]]  # the files of each split; most have one
    fingerprint: str  # of the files as they were when read
    without_labels: dict[str, list[Path]]  # the files that were found in a folder, but are of no use
    marked: SplitColumn | None = None  # the splits that a column of the training file gives
    listed: ClassList | None = None
    sampled: Unlabelled | None = None  # before near-copies are looked for

    @cached_property
    def splits(self) -> list[str]:
        """Return each row's split, as the user's files give it."""
        splits = [split for split, shards in self.shards.items() for file in shards for _ in file.rows]
        return self.marked.splits + splits[len(self.marked.splits) :] if self.marked else splits

    @cached_property
    def files(self) -> dict[str, LabelledFile]:
        """Return each split as one file."""
        rows: dict[str, list[Record]] = {split: [] for split in (TRAIN, DEV, TEST)}
        for row, split in zip(self.rows, self.splits, strict=True):
            rows[split].append(row)
        firsts = {split: self.shards.get(split, self.shards[TRAIN])[0] for split in rows}
        return {split: replace(firsts[split], rows=its) for split, its in rows.items() if its}

    @property
    def source(self) -> Records:
        """How the first training file was read."""
        return self.shards[TRAIN][0].source

    @property
    def reader(self) -> Reader:
        return self.shards[TRAIN][0].reader

    @property
    def every_file(self) -> list[LabelledFile]:
        return [file for shards in self.shards.values() for file in shards]

    @property
    def columns(self) -> dict[str, str]:
        """Return what a saved model remembers of the training file's columns."""
        return self.shards[TRAIN][0].remembered

    @property
    def inputs(self) -> list[InputColumn]:
        """The columns that a model reads, if they are more than one text or pair."""
        return inputs_among(self.columns)

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        """Return the columns of the training file that are used, by what they give."""
        found = self.source.columns
        roles = (
            {role: [title_of_column(found, at) for at in its] for role, its in found.every_place.items()}
            if found
            else {}
        )
        if found and found.flags:
            roles["label"] = [title_of_column(found, place) for place in found.flags]
        if not self.options.group:
            roles["group"] = [source.column for source in self.together.grouping]
        if self.marked:
            roles["split"] = [self.marked.column]
        if found and (chosen := self.shards[TRAIN][0].chosen) is not None:
            roles["sampling"] = [title_of_column(found, chosen)]
        with suppress(UnclearDates):
            roles["time"] = [self.dates.column.name] if self.dates else []
        return {role: names for role, names in roles.items() if names}

    @property
    def columns_left_out(self) -> list[str]:
        used = {name for names in self.roles.values() for name in names}
        first, columns = self.shards[TRAIN][0], self.source.columns
        lines = [title_of_column(columns, place) for place in line_places(first)] if columns else []
        spare = (*spare_places(first), *lines, *self.options.columns_not_saved)
        return [name for name in spare if name not in used]

    @cached_property
    def rows(self) -> list[Record]:
        """Return the rows of all files, in the corpus's order."""
        return [record for shards in self.shards.values() for record in _joined(shards)]

    @cached_property
    def alike_labels(self) -> list[list[str]]:
        return alike(label for record in self.rows for label in record.labels)

    @property
    def merged(self) -> dict[str, str]:
        """Return the class of each label that --merge-labels spells otherwise."""
        return {label: labels[0] for labels in self.alike_labels for label in labels[1:] if self.options.merge_labels}

    @cached_property
    def labels(self) -> set[str]:
        """The classes that some row has."""
        merged = self.merged
        return {merged.get(label, label) for file in self.every_file for label in file.labels}

    @cached_property
    def named(self) -> NamedClasses | None:
        options = self.options
        return named_classes(self.listed, self.labels, options.merge_labels, options.other) if self.listed else None

    @cached_property
    def unlabelled(self) -> Unlabelled | None:
        if not self.sampled:
            return None
        # Without test rows, each training row is tested in turn. If those are a few templates, every text is near one.
        all_are_tested = TEST not in self.files and not self.together.templates
        rows = zip(self.rows, self.splits, strict=True)
        return self.sampled.apart_from([row.text for row, split in rows if split != TRAIN or all_are_tested])

    @cached_property
    def together(self) -> Together:
        keys, taught = self._ungrouped.keys().to_pylist(), np.flatnonzero(np.array(self.splits) == TRAIN)
        return together(self.every_file, keys, taught, self.options.group, self.merged)

    @cached_property
    def dates(self) -> Dates | None:
        """Return when each row was written, if a column says. Raise UnclearDates if it could say two things."""
        return dates_of(self.every_file, self.options.time)

    @cached_property
    def corpus(self) -> Corpus:
        options, corpus = self.options, self._ungrouped
        if options.as_stored_by_0_2:
            named = [row.group if options.group else "" for row in self.rows]
            groups = pa.array(linked(self.together.same, numbered(named)))
            corpus = replace(corpus, sentences=corpus.sentences.append_column("group", groups))
        else:
            corpus = with_groups(corpus, self.together.groups, self.together.copies)
        if any(file.chosen is not None for file in self.shards[TRAIN]):
            picked = np.concatenate(list(map(picked_rows, self.every_file))) & (np.array(self.splits) == TRAIN)
            corpus = replace(corpus, sentences=corpus.sentences.append_column("picked", pa.array(picked)))
        if self.named:
            taught = corpus.info.task_form.counts(corpus.targets[corpus.final_rows()])
            untaught = (name for name, rows in zip(corpus.info.classes, taught, strict=True) if not rows)
            only_named = tuple(name for name in untaught if name in self.named.descriptions and name != options.other)
            corpus = replace(corpus, info=corpus.info.model_copy(update={"only_named": only_named}))
        if self.unlabelled and self.unlabelled.texts:
            corpus = replace(corpus, unlabelled=pa.table({"text": pa.array(self.unlabelled.texts, pa.large_string())}))
        return self.reader.with_splits(corpus, options)

    @cached_property
    def _ungrouped(self) -> Corpus:
        return self.reader.corpus(self)

    def place(self, row: int, word: int | None = None) -> str:
        """Return where a row of the corpus is in the files, or one of its words."""
        for file in self.every_file:
            if row < len(file.rows):
                place = file.rows[row].place if word is None else file.rows[row].place_of(word)
                return f"{title_of(file.path)}, {place}" if len(self.every_file) > 1 else place
            row -= len(file.rows)
        raise IndexError(row)

    def split_as(self, options: OwnFiles) -> "OwnCorpus | None":
        """Return these rows under options that differ only in how they are split, unless the files have changed."""
        splitting = {name: getattr(options, name) for name in ("dev_in_turn", "one_split", "leave_one_out")}
        is_only_split_anew = options != self.options and options == self.options.model_copy(update=splitting)
        if not is_only_split_anew or self.options.fingerprint() != self.fingerprint:
            return None
        return replace(self, options=options, fingerprint=options.fingerprint())


def _joined(shards: list[LabelledFile]) -> list[Record]:
    if len(shards) == 1:
        return shards[0].rows
    return [row._replace(place=f"{shard.path.name}, {row.place}") for shard in shards for row in shard.rows]


def read_own(options: OwnFiles) -> OwnCorpus:
    before = _stamps(options)
    own = _read_as_its_task(options)
    if options.time not in (None, NONE):
        _ = own.dates  # so that a wrong column is refused before any training
    # The fingerprint names the cache of what was parsed, so both must be of the same bytes.
    if _stamps(options) != before or options.fingerprint() != own.fingerprint:
        raise SentlabError(f"{options.path} changed while it was being read; run this again once it is written")
    return own


def _stamps(options: OwnFiles) -> list[int]:
    """Return when each file was last written, which shows even a change that was undone."""
    return [path.stat().st_mtime_ns for path in options.every_file() if path not in options.in_memory]


def _read_as_its_task(options: OwnFiles) -> OwnCorpus:
    try:
        return _read(options, options.task)
    except SentlabError as error:
        # The row that shows the task may be the last of the last file, so it is found only by reading them all.
        if options.task or not (heirs := [reader for reader in all_readers() if reader.claims_after(error)]):
            raise
    return _read(options, heirs[0].task)


def _read(options: OwnFiles, task: str | None) -> OwnCorpus:
    fingerprint, paths = options.fingerprint(), options.shards()
    shared = {name: getattr(options, name) for name in _READ_OPTIONS}
    group = None if options.group == NONE else options.group
    listed = None
    if options.classes is not None:
        listed = read_class_list(options.classes, options.in_memory, options.encoding, bool(options.header))
    names = frozenset(entry.name for entry in listed.entries) if listed else frozenset[str]()
    wanted = ReadOptions(**shared, group=group, task=task, split_cells=bool(options.task), listed=names)
    text = next(iter(options.texts), None)
    named = replace(wanted, text=text, more_texts=options.texts[1:], features=options.feature)
    first = read_labelled(paths[TRAIN][0], replace(named, has_unlabelled=bool(options.unlabelled)))
    # The other files have several columns under the same names, wherever they stand.
    wanted = wanted if named.has_inputs else named
    wanted = replace(wanted, trained_on=first.remembered, task=first.source.task, paired="pair" in first.remembered)
    shards = {TRAIN: [first, *(read_labelled(path, wanted) for path in paths.pop(TRAIN)[1:])]}
    classes = {label for file in shards[TRAIN] for label in file.labels} | set(first.names_by_number)
    others = first.source.columns.unused if first.source.columns else frozenset[str]()
    wanted, without_labels = replace(wanted, classes=frozenset(classes), not_labels=others), {}
    for split, files in paths.items():
        try:
            shards[split] = [
                read_held_out(path, replace(wanted, target_file=options.targets_of(path))) for path in files
            ]
        except NoLabels:
            if getattr(options, split):
                raise NoLabels(
                    f"{files[0]} has no labels, so it cannot be the {split} file; `sentlab predict` can label it"
                ) from None
            without_labels[split] = files
    first.reader.match_training(shards, options)
    if marked := None if options.as_stored_by_0_2 else marked_splits(shards[TRAIN], shards.keys() - {TRAIN}):
        shards[TRAIN] = marked.files
    every_file = [file for files in shards.values() for file in files]
    if len({bool(row.tree) for file in every_file for row in file.rows[:1]}) > 1:
        raise SentlabError(f"only some of {', '.join(str(f.path) for f in every_file)} have trees; give all or none")
    _spell_alike(every_file)
    own = OwnCorpus(options, shards, fingerprint, without_labels, marked, listed)
    own.reader.check_files(own)
    return _with_unlabelled(own) if own.reader.takes_unlabelled(own.source) else own


def _with_unlabelled(own: OwnCorpus) -> OwnCorpus:
    options = own.options
    bare = {} if options.labelled_only else bare_rows(own.shards[TRAIN])
    if not (bare or options.unlabelled):
        return own
    shared = {name: getattr(options, name) for name in ("header", "encoding", "in_memory")}
    wanted = ReadOptions(**shared, task=own.reader.task, trained_on=own.columns)
    tested = (row.text for split, file in own.files.items() if split != TRAIN for row in file.rows)
    labelled = (row.text for row in own.files[TRAIN].rows)
    return replace(own, sampled=read_unlabelled(options.unlabelled, wanted, bare, labelled, tested))


def _spell_alike(files: list[LabelledFile]) -> None:
    """Give each class one spelling in all files. One may have the names of classes that another only numbers."""
    names = {number: name for file in files for number, name in file.names_by_number.items()}
    for file in files:
        if names and not file.names_by_number and not file.labels <= set(names.values()):
            file.respell({label: names.get(canonical(label), label) for label in file.labels})
    spellings = unified(label for file in files for label in file.labels)
    for file in files:
        file.respell(spellings)
