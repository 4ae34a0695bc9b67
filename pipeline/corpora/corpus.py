"""A parsed corpus, and its folder of Arrow tables.

`sentences` has a row per sentence: `split`, `text`, `tokens` and `label`, which is the target that the
task's `Form` describes, such as an index into the classes.
Pairs add `pair` and `pair_tokens`, of the second text.
A treebank adds `leaves`, `left`, `right`, `node_labels`, `node_starts` and `node_ends`: see `treebank.py`.
A corpus with `inputs` adds `cells`, a list with one for each. Its `text` joins those that are texts.
A user's own corpus adds `group`: rows that share one are never split between training and testing.
If `sentlab suggest` chose its rows it adds `picked`, for those that are no fair sample.

`unlabelled` has the `text` of each row that has no label, if a user's corpus has any. None is a test row's.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field

from ..forms.base import Form, Scoring, form_named
from ..migrations import FIRST_TASK
from ..portable.tasks import Input
from ..portable.text.tokens import KIM
from ..storage import Json, atomic_folder, digest, file_sha256, read_json, read_table, write_json, write_table

UNLABELLED = -1

TRAIN, DEV, TEST = "train", "dev", "test"
# A cross-validated corpus has no splits of its own.
POOL = "pool"
# A training tree whose root has no class (a neutral one, in a binary task) still holds phrases that do.
PHRASES_ONLY = "phrases-only"

_UNLABELLED_FILE = "unlabelled.arrow"


class CorpusInfo(BaseModel):
    """What is known of a corpus before it is read, so that a grid can be checked first."""

    model_config = ConfigDict(frozen=True)

    name: str
    classes: tuple[str, ...]
    credit: str
    folds: int = 1
    synthetic: bool = False
    own: bool = False
    tokeniser: str = KIM
    # Treebanks only: the name of each fine-grained node label, and its class or UNLABELLED.
    node_classes: tuple[str, ...] = ()
    class_of_node_label: tuple[int, ...] = ()
    bare_trees: bool = False  # only their roots have labels
    # The fields below are left out at their defaults, so that a corpus keeps the hash that stored studies have of it.
    # If set, the training rows are cut into so many parts, and the seeds take those in turn as their dev rows.
    dev_parts: int = Field(0, exclude_if=lambda parts: not parts)
    form: str = Field(FIRST_TASK, exclude_if=lambda form: form == FIRST_TASK)
    paired: bool = Field(False, exclude_if=lambda paired: not paired)
    # Its test rows were drawn from the user's one file, so a final model may learn from them too.
    test_is_drawn: bool = Field(False, exclude_if=lambda drawn: not drawn)
    scoring: Scoring | None = Field(None, exclude_if=lambda scoring: scoring is None)
    inputs: tuple[Input, ...] = Field((), exclude_if=lambda inputs: not inputs)  # if it has more than a text or pair
    other: str | None = Field(None, exclude_if=lambda other: other is None)  # the class that means "none of these"
    # What the user wrote of each class, beside its name, or "" if nothing. There are none without `--classes`.
    descriptions: tuple[str, ...] = Field((), exclude_if=lambda descriptions: not descriptions)
    only_named: tuple[str, ...] = Field((), exclude_if=lambda names: not names)  # listed, but in no training row
    # If set, a model trains on every row but a test file's, and answers each as it would without that row's group.
    # Those answers stand for the dev rows or, with no test file, for the test rows too.
    leave_one_out: Literal["dev", "test"] | None = Field(None, exclude_if=lambda which: which is None)

    @property
    def is_cross_validated(self) -> bool:
        return self.folds > 1 or self.leave_one_out == TEST

    @property
    def task_form(self) -> Form:
        return form_named(self.form, self.classes, self.scoring, self.other, self.only_named)

    @property
    def other_number(self) -> int | None:
        return None if self.other is None else self.classes.index(self.other)

    @property
    def has_listed_classes(self) -> bool:
        """Whether the user listed the classes, so that some may have no row."""
        return bool(self.descriptions)

    @property
    def has_trees(self) -> bool:
        return bool(self.class_of_node_label)

    @property
    def has_phrases(self) -> bool:
        return self.has_trees and not self.bare_trees


@dataclass(frozen=True)
class Corpus:
    info: CorpusInfo
    sentences: pa.Table
    phrases: pa.Table | None = None
    unlabelled: pa.Table | None = None

    @cached_property
    def unlabelled_texts(self) -> tuple[str, ...]:
        return () if self.unlabelled is None else tuple(self.unlabelled["text"].to_pylist())

    def rows(self, *splits: str) -> np.ndarray:
        return np.flatnonzero(pc.is_in(self.sentences["split"], pa.array(splits)).to_numpy())

    def final_rows(self) -> np.ndarray:
        """Return the rows that a model may learn from once it has been chosen and scored."""
        return self.rows(TRAIN, POOL, DEV, *([TEST] if self.info.test_is_drawn else []))

    @cached_property
    def targets(self) -> np.ndarray:
        return self.info.task_form.targets(self.sentences["label"])

    @cached_property
    def groups(self) -> np.ndarray:
        return self.sentences["group"].to_numpy()

    @cached_property
    def picked(self) -> np.ndarray:
        is_marked = "picked" in self.sentences.column_names
        return self.sentences["picked"].to_numpy() if is_marked else np.zeros(len(self.sentences), bool)

    def keys(self) -> pa.ChunkedArray:
        """Return a text for each row, which is equal for rows whose tokens are."""
        first = pc.binary_join(self.sentences["tokens"], " ")
        if not self.info.paired:
            return first
        return pc.binary_join_element_wise(first, pc.binary_join(self.sentences["pair_tokens"], " "), "\t")

    def save(self, folder: Path) -> None:
        with atomic_folder(folder) as scratch:
            write_table(scratch / "sentences.arrow", self.sentences)
            if self.phrases is not None:
                write_table(scratch / "phrases.arrow", self.phrases)
            if self.unlabelled is not None:
                write_table(scratch / _UNLABELLED_FILE, self.unlabelled)
            info = self.info.model_dump(mode="json", exclude={"name", "credit"})
            content = digest([info, [file_sha256(path) for path in sorted(scratch.iterdir())]])
            sizes = {count["values"]: count["counts"] for count in self.sentences["split"].value_counts().to_pylist()}
            facts: Json = {"info": self.info.model_dump(), "rows": sizes, "hash": content}
            if self.info.own:
                facts["unlabelled"] = len(self.unlabelled_texts)
            if self.picked.any():
                facts["picked"] = int(self.picked.sum())
            write_json(scratch / "corpus.json", facts)

    @staticmethod
    def load(folder: Path) -> "Corpus":
        info = CorpusInfo(**read_json(folder / "corpus.json")["info"])
        phrases = read_table(folder / "phrases.arrow", mapped=True) if info.has_trees and not info.own else None
        unlabelled = read_table(path, mapped=True) if (path := folder / _UNLABELLED_FILE).exists() else None
        return Corpus(info, read_table(folder / "sentences.arrow", mapped=True), phrases, unlabelled)
