"""The flags that say how to read a user's file."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sentlab.commands.flags import flag, load_workspace_plugins
from sentlab.pipeline.portable.tasks import all_tasks, task_named

if TYPE_CHECKING:
    from sentlab.pipeline.user_files.files import OwnFiles

_DATA = typer.Argument(
    metavar="FILE",
    help="CSV, TSV, JSON Lines, Parquet, xlsx, CoNLL, fastText lines or bracketed trees; "
    "or a folder of such files named train, dev and test.",
)
Data = Annotated[Path, _DATA]
MaybeData = Annotated[Path | None, _DATA]
Text = Annotated[str | None, flag("The column of sentences, by name or number.", "COL", "--text")]
Texts = Annotated[
    list[str] | None,
    flag("The column of texts, by name or number. Repeat it for several, such as a title and a body.", "COL", "--text"),
]
Features = Annotated[
    list[str] | None, flag("Also read this column of categories, numbers or dates. Repeatable.", "COL", "--feature")
]
Label = Annotated[str | None, flag("The column of labels.", "COL", "--label")]
Pair = Annotated[str | None, flag("The column of second texts, if a label is about two.", "COL", "--pair")]
Target = Annotated[
    str | None, flag("What to write for each text: a column, or a file of parallel lines.", "COL|FILE", "--target")
]
Tree = Annotated[str | None, flag("A column of another parser's bracketed trees.", "COL", "--tree")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a table's first row names its columns. Default: by its cells."),
]
Encoding = Annotated[str | None, flag("A text file's encoding. Default: by its bytes.", "NAME", "--encoding")]
_NAMES, _TITLES = "|".join(task.name for task in all_tasks()), "; ".join(task.title for task in all_tasks())
# It takes any name, since a plugin may add a task.
Task = Annotated[str | None, flag(f"What to learn: {_TITLES}. Default: by the file.", f"<{_NAMES}>")]
Order = Annotated[str | None, flag("Ordered classes, from the lowest, such as low,medium,high.", "A,B,C", "--order")]
Other = Annotated[str | None, flag("The label that means 'none of these'. The model declines such texts.", "LABEL")]
Group = Annotated[
    str | None,
    flag(
        "Keep rows that share this column's value in one fold. Default: an author or the like.", "COL|none", "--group"
    ),
]
Time = Annotated[
    str | None, flag("Also test on the latest rows by this column. Default: one of dates.", "COL|none", "--time")
]
KeepNa = Annotated[bool, typer.Option("--keep-na", help="Read labels such as NA and null as classes, not as missing.")]
Dev = Annotated[Path | None, flag("Rows to choose on. Default: held-out training rows.", "FILE", "--dev")]
Test = Annotated[Path | None, flag("Rows to test on. Default: cross-validation.", "FILE", "--test")]
Classes = Annotated[
    Path | None, flag("The classes: a name on each line, or a table of names and descriptions.", "FILE", "--classes")
]
Unlabelled = Annotated[
    Path | None, flag("More texts, with no labels. At most 10,000 are kept.", "FILE", "--unlabelled", "--unlabeled")
]
Folds = Annotated[
    int | None,
    typer.Option(
        "--folds", min=2, max=20, metavar="N", help="Folds of cross-validation. Default: leave-one-out, or 5."
    ),
]
Tokenised = Annotated[bool, typer.Option("--tokenised", help="Split the text at spaces, and change nothing else.")]
Merge = Annotated[
    bool, typer.Option("--merge-labels/--no-merge-labels", help="Merge labels that differ only in case or spaces.")
]


@dataclass(frozen=True)
class FileFlags:
    """What `check` and `fit` share. Each is a flag of both, and a field of `OwnFiles`."""

    text: Texts = None
    feature: Features = None
    label: Label = None
    pair: Pair = None
    target: Target = None
    task: Task = None
    order: Order = None
    other: Other = None
    group: Group = None
    time: Time = None
    tree: Tree = None
    header: Header = None
    encoding: Encoding = None
    dev: Dev = None
    test: Test = None
    classes: Classes = None
    unlabelled: Unlabelled = None
    folds: Folds = None
    tokenised: Tokenised = False
    merge_labels: Merge = True
    keep_na: KeepNa = False

    def files_at(self, path: Path) -> "OwnFiles":
        from sentlab.pipeline.user_files.files import OwnFiles

        load_workspace_plugins()  # which may add a task
        if self.task is not None:
            task_named(self.task)
        return OwnFiles(path=path, **{name: value for name, value in asdict(self).items() if value is not None})


def with_file_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of `FileFlags` in place of the command's parameter `reading`."""
    shared = signature(FileFlags).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        reading = FileFlags(**{name: given.pop(name) for name in shared})
        command(reading=reading, **given)

    groups = (shared.values() if name == "reading" else [own] for name, own in signature(command).parameters.items())
    run.__signature__ = Signature([parameter for group in groups for parameter in group])  # type: ignore[attr-defined]
    return run
