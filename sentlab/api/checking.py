"""What sentlab reads from a user's data, and what is wrong with it."""

from collections.abc import Callable, Sequence
from html import escape
from os import PathLike
from typing import Any

from pydantic import ConfigDict, Field
from rich.console import Console

from sentlab.api.calls import Plugins, plugin_paths, python_call
from sentlab.pipeline.analysis.typed import TypedResult
from sentlab.pipeline.corpora.corpus import Corpus
from sentlab.pipeline.corpora.splittable import check_some_split, check_splits, usual_seeds
from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.report.text import as_string, new_table
from sentlab.pipeline.report.wording import printable
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.audit import describe
from sentlab.pipeline.user_files.columns import SEPARATOR
from sentlab.pipeline.user_files.files import FRAME, OwnFiles
from sentlab.pipeline.user_files.frames import Column, in_memory
from sentlab.pipeline.user_files.readers.base import reader_of
from sentlab.pipeline.user_files.reading import read_own
from sentlab.pipeline.workspace import Workspace

_LABELS_SHOWN = 30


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
    unlabelled: int = 0  # rows of a training file that have no label

    def __str__(self) -> str:
        return self.as_sum(by_words=False)

    def as_sum(self, by_words: bool) -> str:
        """Say how the lines add up. With `by_words`, each line holds one word of a sentence."""
        read = {"in the header": self.header, "read": self.rows, "continuing a row": self.continued}
        if by_words:
            read = {"in comments or the header": self.header, "with a word": self.rows + self.continued}
        parts = read | {"unlabelled": self.unlabelled, "empty": self.empty, "left out": self.left_out}
        terms = " + ".join(f"{count:,} {what}" for what, count in parts.items() if count)
        return f"{counted(self.total, self.unit)} = {terms}"


class FileRead(TypedResult):
    """One split's file, and the column that each role (text, feature, label and so on) was read from."""

    path: str
    form: str
    rows: int
    columns: dict[str, str]
    lines: LineCounts
    has_word_lines: bool = Field(False, exclude=True, repr=False)


class Example(TypedResult):
    """A row as it was read. It has `label`, `labels`, `tags`, `target` or another answer, as its task does."""

    model_config = ConfigDict(extra="allow")

    text: str
    tokens: list[str]
    label: str | float | None = None
    labels: list[str] | None = None
    tags: list[str] | None = None
    pair: str | None = None
    pair_tokens: list[str] | None = None
    target: str | None = None
    shown: str = Field("", exclude=True, repr=False)

    def __str__(self) -> str:
        return self.shown


class Problem(TypedResult):
    """Something that is wrong with so many rows, and what to do about it."""

    kind: str
    rows: int
    what: str
    cure: str


class CheckResult(TypedResult):
    """What was read: the rows, how many have each label, and any problems. Print it to read it.

    Attributes:
        task: The task, such as "label" or "tags".
        paired: Whether each row has two texts.
        inputs: With several texts or a feature, each column's kind: "text", "category", "number" or "date".
        rows: The number of rows that were read. For tags, a row is a sentence.
        unlabelled_rows: The number of unlabelled texts that are kept.
        labels: How many rows have each label, or how many words have each tag.
        tokens: The `min`, `median`, `p95` and `max` of the tokens in a row.
        files: For each split, its file, the columns that were read, and what became of its lines.
        examples: A few rows, as they were read.
        problems: Each has a `kind`, the number of `rows` that it touches, `what` is wrong and the `cure`.
        notes: Anything else that the task has to say of the rows.
    """

    task: str
    paired: bool = False
    inputs: dict[str, str] = Field(default_factory=dict)
    rows: int
    unlabelled_rows: int = 0
    labels: dict[str, int]
    tokens: TokenCounts
    folds: int
    files: dict[str, FileRead]
    examples: list[Example]
    problems: list[Problem]
    notes: list[str] = Field(default_factory=list)

    def __str__(self) -> str:
        return as_string(self._show)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x: auto">{escape(str(self))}</pre>'

    def _show(self, console: Console) -> None:
        console.soft_wrap, reader = True, reader_of(self.task)
        for split, file in self.files.items():
            columns = "".join(
                f"; labels parted by {name!r}" if role == SEPARATOR else f"; {role} from {name!r}"
                for role, name in file.columns.items()
            )
            unit = f"{reader.row_name}s"
            read = f"{file.path}: {file.rows:,} {unit} of {file.form}"
            if file.path.endswith(FRAME):
                read = f"{file.rows:,} {unit} of a DataFrame"
            console.print(f"{split}: {read}{columns}" if len(self.files) > 1 else read + columns)
            console.print(f"  {file.lines.as_sum(file.has_word_lines)}")
        if said := reader.task_line(self.paired):
            console.print(said)
        columns_shown: Json = {reader.noun: "wrap", f"{reader.unit}s": "right", "share": "right"}
        table = new_table(**columns_shown)
        total = self.rows if reader.unit == reader.row_name else sum(self.labels.values())
        for label, rows in sorted(self.labels.items(), key=lambda item: -item[1])[:_LABELS_SHOWN]:
            table.add_row(printable(label), f"{rows:,}", f"{rows / total:.1%}")
        if self.labels:
            console.print("", table)
        if len(self.labels) > _LABELS_SHOWN:
            console.print(
                f"and {len(self.labels) - _LABELS_SHOWN} rarer labels, which --json or, in Python, `labels` lists"
            )
        for note in self.notes:
            console.print(f"\n{printable(note)}")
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
    text: Column | Sequence[Column] = None,
    feature: Column | Sequence[Column] = None,
    label: Column = None,
    group: Column = None,
    time: Column = None,
    tree: Column = None,
    pair: Column = None,
    target: Column | PathLike[str] = None,
    task: str | None = None,
    order: Sequence[str] = (),
    header: bool | None = None,
    encoding: str | None = None,
    dev: Any = None,
    test: Any = None,
    classes: Any = None,
    unlabelled: Any = None,
    unlabeled: Any = None,
    folds: int | None = None,
    tokenised: bool = False,
    merge_labels: bool = True,
    keep_na: bool = False,
    plugins: Plugins = None,
) -> CheckResult:
    """Read a file or a DataFrame as `fit` would, and say what is wrong with it. The keywords are those of `fit`."""
    keywords = dict(locals())
    with python_call():
        load_plugins(plugin_paths(Workspace.find(), plugins))
        with in_memory(keywords) as files:
            return check_files(files)


def check_files(files: OwnFiles) -> CheckResult:
    own = read_own(files.model_copy(update={"dev_in_turn": True}))  # as `fit` does
    found = describe(own)
    if refusal := _refusal(check_splits, own.corpus):
        kind, what = "no folds", "`fit` can use only models that leave one out, as it does with an encoder"
        may_leave_out = "folds" not in files.model_fields_set
        if worse := (_refusal(check_some_split, own.corpus) if may_leave_out else refusal):
            kind, what, refusal = "fit refuses", "`fit` will refuse this", worse
        cause, _, cure = refusal.rpartition("; ")
        cure = f"For the others, {cure}" if kind == "no folds" else cure[0].upper() + cure[1:]
        found["problems"].append({"kind": kind, "rows": 0, "what": f"{what}, since {cause}.", "cure": f"{cure}."})
    return CheckResult(**found)


def _refusal(check: Callable[[Corpus, int], None], corpus: Corpus) -> str:
    try:
        check(corpus, usual_seeds(corpus))
    except SentlabError as error:
        return str(error).replace(FRAME, "the DataFrame")
    return ""
