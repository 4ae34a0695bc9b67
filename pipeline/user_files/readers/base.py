"""What the core needs of a task in order to read a user's files."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...corpora.corpus import DEV, POOL, TEST, TRAIN, Corpus, CorpusInfo
from ...corpora.sentences import Sentence, build_corpus
from ...corpora.splits import leaving_one_out, with_one_split
from ...corpora.splittable import CorpusRules
from ...messages import SentlabError, option
from ...portable.tasks import Input, all_tasks, task_named
from ...portable.text.tokens import ANY_SCRIPT, AS_SPACED, TOKENISERS
from ...storage import Json
from ..columns import NoLabels, ReadOptions
from ..files import OwnFiles
from ..formats.rows import Table
from ..formats.tables import NOT_DELIMITED, Sample
from ..formats.text_files import suffix_of
from ..records import NO_LABEL, Record, Records, table_records
from .line_files import line_records
from .signs import Sign

if TYPE_CHECKING:
    from ..accounting import Problem
    from ..labelled import LabelledFile
    from ..reading import OwnCorpus

_TOKENS_SHOWN = 20


class Reader(CorpusRules):
    """A task's way from files to a corpus. The methods are in the order of that way.

    A new one needs `summary` and `target`, and most change `open_table`. By default a file is a table of texts or
    pairs with one more column, whose rows are cross-validated.
    """

    # Where no task is given, the readers are asked to claim a file, the surest first. 0 is for one that takes any.
    certainty: ClassVar[int] = 0
    own_options: ClassVar[tuple[str, ...]] = ()  # of `target`, `order`, `other`, `classes` and `unlabelled`
    suits: ClassVar[tuple[Sign, ...]] = ()  # other readers' messages point to it when they see these
    reads_trees: ClassVar[bool] = False

    summary: ClassVar[str]  # what follows "The task is"
    answer_key: ClassVar[str | None] = "label"  # what `check` and `load_corpus` call a row's answer
    row_name: ClassVar[str] = "row"
    noun: ClassVar[str] = "label"
    unit: ClassVar[str] = "row"  # what has one `noun`
    conflict_cure: ClassVar[str] = "No model can get them all right; decide on one answer."

    @property
    def title(self) -> str:
        return task_named(self.task).title

    # Claiming a file

    def claims_options(self, wanted: ReadOptions) -> bool:
        """Say whether the options can mean no other task."""
        return False

    def claim_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        """Return a text file's records if they are of this task. No reader has yet been offered it as a table."""
        return None

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
        return None

    def claims_after(self, error: SentlabError) -> bool:
        """Say whether what stopped another reader shows the files to be of this task."""
        return False

    # Opening a file that is known to be of this task. Unless `wanted.labelled`, only its texts are read.

    def check_options(self, wanted: ReadOptions) -> None:
        given = {"target": wanted.target or wanted.target_file, "order": wanted.order, "other": wanted.other}
        for name, value in (given | _for_few_labels(wanted)).items():
            if value and name not in self.own_options:
                users = " or ".join(reader.title for reader in all_readers() if name in reader.own_options)
                why = f"is for {users}, and the task is" if users else "does not apply to"
                raise SentlabError(f"{option(name)} {why} {self.title}; leave it out")
        if wanted.has_inputs and not task_named(self.task).emits.is_for_whole_texts:
            raise SentlabError(
                f"the task is {self.title}, whose models read only one column; "
                f"give {option('text')} once, and leave out {option('feature')}"
            )

    def open(self, path: Path, wanted: ReadOptions) -> Records:
        if suffix_of(path) not in NOT_DELIMITED and (found := self.open_lines(path, wanted)):
            return found
        return self.open_table(table := wanted.table_at(path), Sample.of(table), wanted)

    def open_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        """Return a text file's records, or None to have it opened as a table."""
        if (found := line_records(path, wanted)) and wanted.labelled:
            raise self.unsuited(found)
        return found

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        """Return a table's records. To parse each row's `label`, give them a `complete`."""
        return table_records(table, wanted.find(table))

    def unsuited(self, source: Records) -> SentlabError:
        asked = option("task", self.task)
        return SentlabError(f"{source.name} holds {source.form}, which do not suit {asked}; leave it out")

    def check_columns(self, source: Records, wanted: ReadOptions) -> None:
        roles, reads_pairs = source.columns.places if source.columns else {}, task_named(self.task).reads_pairs
        has_pair, has_tree = wanted.pair or "pair" in roles, wanted.tree or "tree" in roles
        if wanted.has_inputs and (has_pair or has_tree):
            cure = f"give each text as {option('text')}, and leave out {option('pair')}"
            raise SentlabError(
                f"{source.name} would be read as {'pairs of texts' if has_pair else 'trees'}, which can have no other "
                f"text and no feature; {cure if has_pair else 'take out the column of trees'}"
            )
        if has_pair and (has_tree or not reads_pairs):
            raise SentlabError(
                f"{source.name} would be read as pairs of texts with {'trees' if reads_pairs else self.title}, but a "
                f"pair can have only one label and no tree; name one text with {option('text')} and leave out "
                f"{option('pair')}, or give each pair one label"
            )
        for name in (name for name, value in _for_few_labels(wanted).items() if value and has_pair):
            raise SentlabError(
                f"{option(name)} is for single texts, and {source.name} would be read as pairs; leave it out"
            )
        if has_tree and not self.reads_trees:
            raise SentlabError(
                f"{source.name} would be read as trees with {self.title}, but a tree can have only one label; "
                "take out the column of trees"
            )

    # Reading a labelled file

    def read_rows(self, records: Iterator[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        """Return the rows that can be used, and account for the others. Each of `records` has a text."""
        return list(source.account.usable(self.completed(records, source)))

    def completed(self, records: Iterator[Record], source: Records) -> Iterator[Record]:
        """Yield each record with its answer read from its cells, or with a flaw."""
        return ((source.complete(row) if source.complete else row)._replace(label="") for row in records)

    def require_rows(self, rows: list[Record], source: Records) -> None:
        if not rows:
            kind = NoLabels if NO_LABEL in source.account.left_out else SentlabError
            raise kind(f"{source.name} has no row with both a text and a label{source.account.reasons}")

    def takes_unlabelled(self, source: Records) -> bool:
        """Say whether a training file's rows that have no label are kept, as unlabelled texts."""
        return "unlabelled" in self.own_options and not (source.columns and "pair" in source.columns.places)

    def check_held_out(self, file: "LabelledFile", wanted: ReadOptions) -> None:
        """Raise NoLabels if the answers of a file to score on only stand in for withheld ones."""

    def match_model(self, file: "LabelledFile", classes: Collection[str]) -> None:
        """Bring a file that a saved model is scored on in line with that model's classes."""

    # Making a corpus of the files

    def match_training(self, shards: dict[str, list["LabelledFile"]], options: OwnFiles) -> None:
        """Bring the held-out files in line with those of training."""

    def check_files(self, own: "OwnCorpus") -> None:
        """Refuse files that cannot be used together."""

    def classes(self, own: "OwnCorpus") -> Sequence[str]:
        return ()

    def tokeniser(self, own: "OwnCorpus") -> str:
        return ANY_SCRIPT

    def target(self, row: Record, numbers: Mapping[str, int]) -> Any:
        """Return what the corpus's column `label` holds for a row. `numbers` gives each label's class."""
        raise NotImplementedError

    def info(self, own: "OwnCorpus") -> CorpusInfo:
        options, is_fixed, classes = own.options, TEST in own.files, tuple(self.classes(own))
        return CorpusInfo(
            name=options.name,
            classes=classes,
            descriptions=tuple(own.named.descriptions.get(name, "") for name in classes) if own.named else (),
            credit="your own data",
            folds=1 if is_fixed else options.folds,
            tokeniser=AS_SPACED if options.tokenised else self.tokeniser(own),
            own=True,
            dev_parts=options.folds if options.dev_in_turn and is_fixed and DEV not in own.files else 0,
            form=self.task,
            paired="pair" in own.columns,
            inputs=tuple(Input(column.name, column.kind) for column in own.inputs),
        )

    def corpus(self, own: "OwnCorpus") -> Corpus:
        info = self.info(own)
        numbers = {label: number for number, label in enumerate(info.classes)}
        numbers |= {label: numbers[kept] for label, kept in own.merged.items()}
        splits = [POOL if split == TRAIN and info.folds > 1 else split for split in own.splits]
        return self.build(info, splits, own.rows, numbers)

    def build(self, info: CorpusInfo, splits: list[str], rows: list[Record], numbers: Mapping[str, int]) -> Corpus:
        sentences = (
            Sentence(split, row.text.strip(), self.target(row, numbers), row.pair.strip(), row.tokens, row.inputs)
            for split, row in zip(splits, rows, strict=True)
        )
        return build_corpus(info, sentences, TOKENISERS[info.tokeniser])

    def same_answers(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray | None:
        """Return a number that rows with one answer share, if that helps to tell which are near-copies."""
        return None

    def strata(self, rows: list[Record], merged: Mapping[str, str]) -> np.ndarray | None:
        """Return each row's stratum, if no grouping may leave one of them in a single group."""
        return None

    def with_splits(self, corpus: Corpus, options: OwnFiles) -> Corpus:
        """Return the corpus, whose rows now have their groups, with any splits that all trials share."""
        if options.leave_one_out:
            return leaving_one_out(corpus)
        return with_one_split(corpus) if options.one_split and corpus.info.folds > 1 else corpus

    # Telling the user

    def problems(self, own: "OwnCorpus") -> Iterator["Problem"]:
        yield from ()

    def hints(self, own: "OwnCorpus") -> Iterator["Problem"]:
        """Yield what this task has to say of files that another task's reader has read."""
        yield from ()

    def answer_columns(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        """Return these rows' answers as numbers that a feature might give away, with a column for each label."""
        return corpus.targets[rows].reshape(len(rows), -1).astype(float)

    def problems_in_scoring(self, file: "LabelledFile") -> Iterator["Problem"]:
        """Yield the rows of a file to score on that nobody may have labelled yet."""
        yield from ()

    def task_line(self, paired: bool) -> str | None:
        return f"The task is {self.summary}."

    def label_counts(self, corpus: Corpus) -> dict[str, int]:
        return {}

    def notes(self, corpus: Corpus) -> list[str]:
        """Return the lines that `check` prints below the labels' counts."""
        return []

    def show_example(self, example: Json, answer: Any) -> str:
        texts = "  ||  ".join(shortened(example[name]) for name in ("tokens", "pair_tokens") if name in example)
        return f"{answer}: {texts}" if self.answer_key else texts

    def input_columns(self, info: CorpusInfo) -> dict[str, str]:
        """Return the corpus's columns that a model reads, each with a name from which `fit` can tell the task."""
        return {"text": "text_a", "pair": "text_b"} if info.paired else {"text": "text"}


def _for_few_labels(wanted: ReadOptions) -> dict[str, bool]:
    return {"classes": bool(wanted.listed), "unlabelled": wanted.has_unlabelled}


def reader_of(task: str) -> Reader:
    return Reader.of(task)()


def all_readers() -> list[Reader]:
    """Return the readers, the surest first."""
    found = filter(None, (Reader.find(task.name) for task in all_tasks()))
    return sorted((kind() for kind in found), key=lambda reader: -reader.certainty)


def shortened(tokens: list[str]) -> str:
    return " · ".join(tokens[:_TOKENS_SHOWN]) + (" ..." if len(tokens) > _TOKENS_SHOWN else "")
