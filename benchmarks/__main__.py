from typing import Annotated

import typer

from benchmarks import steps
from pipeline.errors import errors_as_messages
from pipeline.training.machine import describe_machine


def main(
    only: Annotated[str, typer.Option(help="Run only the cases whose names hold this text.")] = "",
    compile: Annotated[bool, typer.Option(help="Also time the baseline under torch.compile.")] = True,
) -> None:
    """Time sentlab beside plain PyTorch, and print Markdown. Run it on an otherwise idle machine."""
    print(describe_machine("cpu")["hardware"])
    for line in steps.measure(only, compile):
        print(line, flush=True)


with errors_as_messages():
    typer.run(main)
