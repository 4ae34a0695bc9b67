from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from sentlab.commands.program import as_a_command
from sentlab.pipeline.features.sources import ENGLISH
from sentlab.pipeline.training.machine import describe_machine


class Part(StrEnum):
    STEPS = "steps"
    TAGGING = "tagging"
    LANGUAGE = "language"
    DECODING = "decoding"
    STREAMING = "streaming"
    SWEEP = "sweep"
    MANY = "many"
    SCALING = "scaling"
    VECTORS = "vectors"
    PEERS = "peers"
    FITTING = "fitting"
    REGRESSION = "regression"
    BUNDLE = "bundle"
    SERVER = "server"
    COVERAGE = "coverage"
    PRECISION = "precision"
    HONESTY = "honesty"
    GROUPING = "grouping"
    GPU = "gpu"


_OF_MODELS = (Part.STEPS, Part.TAGGING, Part.LANGUAGE, Part.DECODING, Part.STREAMING)


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="Default: all but gpu.")] = None,
    only: Annotated[str, typer.Option(help="Run only the cases whose names hold this text.")] = "",
    compile: Annotated[bool, typer.Option(help="Also time the steps' baselines under torch.compile.")] = True,
    encoder: Annotated[str, typer.Option(help="The encoder that gpu checks: a name or a folder.")] = ENGLISH,
    on_cpu: Annotated[bool, typer.Option("--on-cpu", help="For gpu: let the CPU stand in for it.")] = False,
    fitted: Annotated[Path | None, typer.Option(help="For bundle: a folder of `fit` on banking77, to reuse.")] = None,
) -> None:
    """Time sentlab beside plain baselines, and print Markdown. Run it on an otherwise idle Linux machine.

    Example: python -m benchmarks steps --only rntn
    """
    print(describe_machine("cpu")["hardware"])
    options: dict[Part, list[object]] = {
        Part.STEPS: [only, compile],
        Part.PEERS: [only],
        Part.FITTING: [only],
        Part.REGRESSION: [only],
        Part.HONESTY: [only],
        Part.BUNDLE: [fitted],
        Part.GPU: [only, encoder, on_cpu],
    }
    for part in parts or [part for part in Part if part != Part.GPU]:
        print()
        package = "benchmarks.models" if part in _OF_MODELS else "benchmarks"
        for line in import_module(f"{package}.{part}").measure(*options.get(part, [])):
            print(line, flush=True)


with as_a_command():
    typer.run(main)
