"""The command that dvc.yaml calls, so that it stores no module's path."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

Stage = Literal["download", "fingerprint", "parse", "embed", "trees", "train", "evaluate"]


def stage(
    name: Annotated[Stage, typer.Argument(metavar="NAME", help="As dvc.yaml gives it.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="For fingerprint: what to hash, and where to.", show_default=False),
    ] = None,
) -> None:
    """Run one of a workspace's stages, as `dvc repro` does.

    Example: sentlab stage evaluate
    """
    if len(paths or ()) != (2 if name == "fingerprint" else 0):
        raise typer.BadParameter("fingerprint takes two paths, and the other stages take nothing.")
    main = import_module(f"sentlab.stages.{name}").main
    if paths:
        return main(*paths)
    from sentlab.stages.context import run_stage

    run_stage(main)
