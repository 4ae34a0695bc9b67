"""Read a user's files into a corpus."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..corpora.corpus import DEV, POOL, TEST, TRAIN, UNLABELLED, Corpus, CorpusInfo
from ..corpora.sentences import Sentence, build_corpus
from ..corpora.splits import with_groups, with_one_split
from ..corpora.treebank import build_trees
from ..corpora.trees import Tree
from ..forms.base import LABEL, MULTI_LABEL, SEQ2SEQ, TAGS, Form
from ..messages import SentlabError
from ..portable.text.tokens import ANY_SCRIPT, AS_SPACED, CASED, LIKE_TRAINING, TOKENISERS, word_places
from .columns import NoLabels, ReadOptions
from .files import OwnFiles
from .generation_corpus import with_held_out_rows, writing_corpus
from .labelled import LabelledFile, read_held_out, read_labelled, require_prefixes
from .labels import alike, canonical, unified
from .records import CellListsSeveral, Record
from .together.dates import Dates, UnclearDates, dates_of
from .together.grouping import Together, linked, together
from .together.sources import numbered
from .together.spare import NONE, spare_places, title_of_column
from .together.split_column import Marked, marked_splits


@dataclass(frozen=True)
class OwnCorpus:
    options: OwnFiles
    shards: dict[str, list[LabelledFile]]  # the files of each split; most have one
    fingerprint: str  # of the files as they were when read
    unlabelled: dict[str, list[Path]]  # the files that were found in a folder, but are of no use
    marked: Marked | None = None  # the splits that a column of the training file gives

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
    def every_file(self) -> list[LabelledFile]:
        return [file for shards in self.shards.values() for file in shards]

    @property
    def columns(self) -> dict[str, str]:
        """Return what a saved model remembers of the training file's columns."""
        return self.shards[TRAIN][0].remembered

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        """Return the columns of the training file that are used, by what they give."""
        found = self.shards[TRAIN][0].source.columns
        roles = {role: [title_of_column(found, at)] for role, at in found.places.items()} if found else {}
        if found and found.flags:
            roles["label"] = [title_of_column(found, place) for place in found.flags]
        if not self.options.group:
            roles["group"] = [source.column for source in self.together.grouping]
        if self.marked:
            roles["split"] = [self.marked.column]
        with suppress(UnclearDates):
            roles["time"] = [self.dates.column.name] if self.dates else []
        return {role: names for role, names in roles.items() if names}

    @property
    def columns_left_out(self) -> list[str]:
        used = {name for names in self.roles.values() for name in names}
        spare = (*spare_places(self.shards[TRAIN][0]), *self.options.columns_not_saved)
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
        if not corpus.info.task_form.has_classes:
            return with_held_out_rows(corpus, options.folds if options.one_split else None)
        return with_one_split(corpus) if options.one_split and TEST not in self.files else corpus

    @cached_property
    def _ungrouped(self) -> Corpus:
        return self._with_classes() if Form.of(self.shards[TRAIN][0].source.task).has_classes else self._to_write()

    def _to_write(self) -> Corpus:
        options, form = self.options, self.shards[TRAIN][0].source.task
        info = CorpusInfo(name=options.name, classes=(), credit="your own data", own=True, form=form)
        return writing_corpus(info, self.splits, self.rows, options.tokenised)

    def _with_classes(self) -> Corpus:
        merged = self.merged
        classes = sorted(
            {merged.get(label, label) for file in self.every_file for label in file.labels}, key=_natural_order
        )
        number = {label: n for n, label in enumerate(classes)}
        number |= {label: number[kept] for label, kept in merged.items()}
        fixed = TEST in self.files
        splits = [POOL if s == TRAIN and not fixed else s for s in self.splits]
        info = CorpusInfo(
            name=self.options.name,
            classes=tuple(classes),
            credit="your own data",
            folds=1 if fixed else self.options.folds,
            tokeniser=self._tokeniser(),
            own=True,
            dev_parts=self.options.folds if self.options.dev_in_turn and fixed and DEV not in self.files else 0,
            form=self.shards[TRAIN][0].source.task,
            paired="pair" in self.columns,
        )
        return self._treebank(info, splits, number) if self.rows[0].tree else self._flat(info, splits, number)

    def _tokeniser(self) -> str:
        source = self.shards[TRAIN][0].source
        if self.options.tokenised:
            return AS_SPACED
        if source.task != TAGS:
            return ANY_SCRIPT
        return CASED if source.is_raw_text else LIKE_TRAINING

    def _flat(self, info: CorpusInfo, splits: list[str], number: dict[str, int]) -> Corpus:
        def target(record: Record) -> int | list[int]:
            if info.form == LABEL:
                return number[record.label]
            numbers = [number[label] for label in record.labels]
            return numbers if info.form == TAGS else sorted(set(numbers))

        rows = zip(splits, self.rows, strict=True)
        sentences = (
            Sentence(split, row.text.strip(), target(row), row.pair.strip(), row.tokens) for split, row in rows
        )
        return build_corpus(info, sentences, TOKENISERS[info.tokeniser])

    def _treebank(self, info: CorpusInfo, splits: list[str], number: dict[str, int]) -> Corpus:
        """Build a corpus of trees. A node has a class if its name is one that some root has."""
        trees = list(_labelled_trees(self.rows, number))
        nodes = {"node_classes": info.classes, "class_of_node_label": tuple(range(len(info.classes)))}
        bare = all(label == UNLABELLED for tree in trees for label in tree.labels[:-1])
        info = info.model_copy(update=nodes | {"bare_trees": bare})
        return Corpus(info, build_trees(info, zip(splits, trees, strict=True), TOKENISERS[info.tokeniser]))


def _labelled_trees(records: list[Record], number: dict[str, int]) -> Iterator[Tree]:
    for record in records:
        assert record.tree is not None
        classes = [number.get(name, UNLABELLED) for name in record.node_names or ()]
        labels = [classes[label] if classes and label != UNLABELLED else UNLABELLED for label in record.tree.labels]
        yield replace(record.tree, labels=[*labels[:-1], number[record.label]])


def _natural_order(label: str) -> tuple[float, str]:
    digits = label.strip().removeprefix("-").replace(".", "", 1)
    return (float(label) if digits.isascii() and digits.isdigit() else np.inf), label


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
    return [path.stat().st_mtime_ns for paths in options.shards().values() for path in paths]


def _read_as_its_task(options: OwnFiles) -> OwnCorpus:
    try:
        return _read(options, options.task or (SEQ2SEQ if options.target or options.target_file else None))
    except CellListsSeveral:
        if options.task:
            raise
    # The row that lists several may be the last of the last file, so it is found only by reading them all.
    return _read(options, MULTI_LABEL)


def _read(options: OwnFiles, task: str | None) -> OwnCorpus:
    fingerprint, paths = options.fingerprint(), options.shards()
    group = None if options.group == NONE else options.group
    wanted = ReadOptions(
        options.text, options.label, group, options.tree, header=options.header, encoding=options.encoding
    )
    wanted = replace(wanted, pair=options.pair, task=task, tokenised=options.tokenised, keep_na=options.keep_na)
    wanted = replace(
        wanted, split_cells=options.task == MULTI_LABEL, target=options.target, target_file=options.target_file
    )
    first = read_labelled(paths[TRAIN][0], wanted)
    wanted = replace(wanted, trained_on=first.remembered, task=first.source.task, paired="pair" in first.remembered)
    shards = {TRAIN: [first, *(read_labelled(path, wanted) for path in paths.pop(TRAIN)[1:])]}
    classes = {label for file in shards[TRAIN] for label in file.labels} | set(first.names_by_number)
    others = first.source.columns.unused if first.source.columns else frozenset[str]()
    wanted, unlabelled = replace(wanted, classes=frozenset(classes), not_labels=others), {}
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
            unlabelled[split] = files
    if first.source.task == TAGS and not (first.source.is_raw_text or options.tokenised):
        _cut_like_training(shards)
    if marked := None if options.as_stored_by_0_2 else marked_splits(shards[TRAIN], shards.keys() - {TRAIN}):
        shards[TRAIN] = marked.files
    every_file = [file for files in shards.values() for file in files]
    if len({bool(row.tree) for file in every_file for row in file.rows[:1]}) > 1:
        raise SentlabError(f"only some of {', '.join(str(f.path) for f in every_file)} have trees; give all or none")
    _spell_alike(every_file)
    own = OwnCorpus(options, shards, fingerprint, unlabelled, marked)
    merged = own.merged if options.merge_labels else {}
    require_prefixes(shards[TRAIN], merged=merged)
    require_prefixes(every_file, {merged.get(tag, tag) for file in shards[TRAIN] for tag in file.labels}, merged)
    return own


def _cut_like_training(shards: dict[str, list[LabelledFile]]) -> None:
    """Cut held-out texts with spans as a saved model would, where the training file came cut into words."""
    known = {word for file in shards[TRAIN] for row in file.rows for word in row.tokens or ()}
    for files in shards.values():
        files[:] = [file.cut_by(lambda text: word_places(text, LIKE_TRAINING, known)) for file in files]


def _spell_alike(files: list[LabelledFile]) -> None:
    """Give each class one spelling in all files. One may have the names of classes that another only numbers."""
    names = {number: name for file in files for number, name in file.names_by_number.items()}
    for file in files:
        if names and not file.names_by_number and not file.labels <= set(names.values()):
            file.respell({label: names.get(canonical(label), label) for label in file.labels})
    spellings = unified(label for file in files for label in file.labels)
    for file in files:
        file.respell(spellings)
