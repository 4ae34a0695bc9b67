"""What sentlab reads from a user's data, and what is wrong with it."""

from html import escape
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console

from sentlab.api.calls import python_call
from sentlab.api.frames import Column, as_files
from sentlab.pipeline.analysis.typed import TypedResult
from sentlab.pipeline.corpora.splittable import check_splits, usual_seeds
from sentlab.pipeline.forms.base import LABEL, LM, MULTI_LABEL, SEQ2SEQ, TAGS
from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.report.text import as_string, new_table
from sentlab.pipeline.report.wording import printable
from sentlab.pipeline.storage import Json
from sentlab.pipeline.tasks.tags.reading.word_tables import A_WORD_A_ROW
from sentlab.pipeline.user_files.audit import describe
from sentlab.pipeline.user_files.columns import SEPARATOR
from sentlab.pipeline.user_files.files import FRAME, OwnFiles
from sentlab.pipeline.user_files.reading import read_own

_LABELS_SHOWN, _TOKENS_SHOWN, _CHARACTERS_SHOWN = 30, 20, 120
_TASKS = {
    LABEL: "one label for each pair of texts",
    MULTI_LABEL: "any number of labels for each text",
    TAGS: "a tag for each word",
    LM: "to predict the next word of a line",
    SEQ2SEQ: "to write a target for each text",
}


class TokenCounts(TypedResult):
    """How many tokens the rows have."""

    min: int
    median: int
    p95: int
    max: int


class LineCounts(TypedResult):
    """What became of a file's lines, or of its rows if it has no lines. The other counts add up to `total`."""

    unit: str
    total: int
    header: int  # and a CoNLL file's comments
    rows: int
    continued: int  # a row's lines after its first
    empty: int
    left_out: int

    def __str__(self) -> str:
        return self.as_sum(by_words=False)

    def as_sum(self, by_words: bool) -> str:
        """Say how the lines add up. With `by_words`, each line holds one word of a sentence."""
        read = {"in the header": self.header, "read": self.rows, "continuing a row": self.continued}
        if by_words:
            read = {"in comments or the header": self.header, "with a word": self.rows + self.continued}
        parts = read | {
            "empty": self.empty,
            "left out": self.left_out,
        }
        terms = " + ".join(f"{count:,} {what}" for what, count in parts.items() if count)
        return f"{counted(self.total, self.unit)} = {terms}"


class FileRead(TypedResult):
    """One split's file, and the column that each role (text, pair, label, group, tree) was read from."""

    path: str
    form: str
    rows: int
    columns: dict[str, str]
    lines: LineCounts


class Example(TypedResult):
    """A row as it was read. It has `label`, `labels`, `tags` or `target`, as its task does."""

    text: str
    tokens: list[str]
    label: str | None = None
    labels: list[str] | None = None
    tags: list[str] | None = None
    pair: str | None = None
    pair_tokens: list[str] | None = None
    target: str | None = None

    def __str__(self) -> str:
        if self.target:
            return f"{self.text[:_CHARACTERS_SHOWN]}  ->  {self.target[:_CHARACTERS_SHOWN]}"
        if (self.label, self.labels, self.tags) == (None, None, None):
            return _shortened(self.tokens)
        if self.tags:
            return _shortened([f"{token}/{tag}" for token, tag in zip(self.tokens, self.tags, strict=True)])
        texts = (_shortened(tokens) for tokens in (self.tokens, self.pair_tokens) if tokens is not None)
        return f"{self.label or ', '.join(self.labels or ['no label'])}: {'  ||  '.join(texts)}"


def _shortened(tokens: list[str]) -> str:
    return " · ".join(tokens[:_TOKENS_SHOWN]) + (" ..." if len(tokens) > _TOKENS_SHOWN else "")


class Problem(TypedResult):
    """Something that is wrong with so many rows, and what to do about it."""

    kind: str
    rows: int
    what: str
    cure: str


class CheckResult(TypedResult):
    """What was read: the rows, how many have each label, and any problems. Print it to read it.

    Attributes:
        task: The task form: "label", "multi-label", "tags", "lm" or "seq2seq".
        paired: Whether each row has two texts.
        rows: The number of rows that were read. For tags, a row is a sentence.
        labels: How many rows have each label, or how many words have each tag.
        tokens: The `min`, `median`, `p95` and `max` of the tokens in a row.
        files: For each split, its file, the columns that were read, and what became of its lines.
        examples: A few rows, as they were read.
        problems: Each has a `kind`, the number of `rows` that it touches, `what` is wrong and the `cure`.
    """

    task: str = LABEL
    paired: bool = False
    rows: int
    labels: dict[str, int]
    tokens: TokenCounts
    folds: int
    files: dict[str, FileRead]
    examples: list[Example]
    problems: list[Problem]

    def __str__(self) -> str:
        return as_string(self._show)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x: auto">{escape(str(self))}</pre>'

    def _show(self, console: Console) -> None:
        console.soft_wrap = True
        for split, file in self.files.items():
            columns = "".join(
                f"; labels parted by {name!r}" if role == SEPARATOR else f"; {role} from {name!r}"
                for role, name in file.columns.items()
            )
            unit = "sentences" if self.task == TAGS else "rows"
            read = f"{file.path}: {file.rows:,} {unit} of {file.form}"
            if file.path.endswith(FRAME):
                read = f"{file.rows:,} {unit} of a DataFrame"
            console.print(f"{split}: {read}{columns}" if len(self.files) > 1 else read + columns)
            console.print(f"  {file.lines.as_sum(file.form.startswith('CoNLL') or A_WORD_A_ROW in file.form)}")
        if self.task != LABEL or self.paired:
            console.print(f"The task is {_TASKS[self.task]}.")
        table, total = new_table(label="wrap", rows="right", share="right"), self.rows
        if self.task == TAGS:
            table, total = new_table(tag="wrap", words="right", share="right"), sum(self.labels.values())
        for label, rows in sorted(self.labels.items(), key=lambda item: -item[1])[:_LABELS_SHOWN]:
            table.add_row(printable(label), f"{rows:,}", f"{rows / total:.1%}")
        if self.labels:
            console.print("", table)
        if len(self.labels) > _LABELS_SHOWN:
            console.print(
                f"and {len(self.labels) - _LABELS_SHOWN} rarer labels, which --json or, in Python, `labels` lists"
            )
        lengths = "{min} to {max}; the median is {median}, and 95% have at most {p95}".format(**self.tokens.as_json())
        console.print(f"\nTokens in {'the first text' if self.paired else 'a row'}: {lengths}.")
        for example in self.examples:
            console.print(f"  {printable(str(example))}")
        for problem in self.problems:
            console.print(f"\n- {printable(problem.what)}\n  {problem.cure}")
        if not self.problems:
            console.print("\nNo empty rows, duplicates, conflicting labels or overlap were found.")


def check(
    data: Any,
    *,
    text: Column = None,
    label: Column = None,
    group: Column = None,
    time: Column = None,
    tree: Column = None,
    pair: Column = None,
    target: Column | PathLike[str] = None,
    task: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    dev: Any = None,
    test: Any = None,
    folds: int = 5,
    tokenised: bool = False,
    merge_labels: bool = True,
    keep_na: bool = False,
) -> CheckResult:
    """Read a file or a DataFrame as `fit` would, and say what is wrong with it. The keywords are those of `fit`."""
    tables = {"path": data, "dev": dev, "test": test}
    columns: Json = {"text": text, "label": label, "group": group, "tree": tree, "pair": pair, "target": target}
    columns |= {"time": time}
    options: Json = {
        "header": header,
        "folds": folds,
        "tokenised": tokenised,
        "merge_labels": merge_labels,
        "task": task,
    }
    options |= {"encoding": encoding, "keep_na": keep_na}
    with python_call(), TemporaryDirectory() as scratch, as_files(tables, columns, options, Path(scratch)) as files:
        return check_files(files)


def check_files(files: OwnFiles) -> CheckResult:
    own = read_own(files.model_copy(update={"dev_in_turn": True}))  # as `fit` does
    found = describe(own)
    try:
        check_splits(own.corpus, usual_seeds(own.corpus))
    except SentlabError as error:
        cause, _, cure = str(error).replace(FRAME, "the DataFrame").rpartition("; ")
        what, cure = f"`fit` will refuse this, since {cause}.", f"{cure[0].upper()}{cure[1:]}."
        found["problems"].append({"kind": "fit refuses", "rows": 0, "what": what, "cure": cure})
    return CheckResult(**found)
