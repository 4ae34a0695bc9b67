from typing import Annotated

import typer

from benchmarks.honesty import measure
from benchmarks.honesty.files import KINDS
from sentlab.commands.program import as_a_command
from sentlab.pipeline.messages import unknown


def main(
    only: Annotated[str, typer.Option(help="Run only the cases whose names hold this text.")] = "",
    kind: Annotated[str | None, typer.Option(help=f"One kind of file: {', '.join(KINDS)}.")] = None,
    files: Annotated[int | None, typer.Option(min=1, help="How many files each case has, of all corpora.")] = None,
) -> None:
    """Set what `fit` expects beside what its model gets, and print Markdown.

    Example: python -m benchmarks.honesty --only "300 rows" --kind plain --files 24
    """
    if kind and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    for line in measure(only, kind, files):
        print(line, flush=True)


with as_a_command():
    typer.run(main)
