from typing import Annotated

import typer

from benchmarks.fitting import PARTS, measure
from sentlab.commands.program import as_a_command
from sentlab.pipeline.messages import unknown
from sentlab.pipeline.training.machine import describe_machine


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Some of {', '.join(PARTS)}. Default: all.")] = None,
    only: Annotated[str, typer.Option(help="Run only these files, with commas between their names.")] = "",
    flags: Annotated[str, typer.Option(help="More flags for every fit.")] = "",
) -> None:
    """Time and score `sentlab fit`, and print Markdown. It needs SENTLAB_MIRROR, and an otherwise idle Linux machine.

    Example: python -m benchmarks.fitting files scope --only clinc150
    """
    for part in set(parts or ()) - set(PARTS):
        raise unknown("part", part, PARTS)
    print(describe_machine("cpu")["hardware"], end="\n\n")
    for line in measure(only, parts or PARTS, flags):
        print(line, flush=True)


with as_a_command():
    typer.run(main)
