"""The flags and help of the commands that make and look after a workspace."""

from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace, in git or not, where `dvc repro` runs the sst2 grid.

    Example: sentlab init my-study
    """
    from sentlab.commands.workspaces.init import init_workspace

    init_workspace(folder)
    print(f"Made a workspace in {folder}. Run `dvc repro` there; params.yaml names the grid.")


def status() -> None:
    """Show running and past studies, their trials done, failed and left, and the store's size.

    Example: sentlab status
    """
    from sentlab.commands.workspaces.status import print_status
    from sentlab.pipeline.workspace import Workspace

    print_status(Workspace.find())


def prune(
    folder: Annotated[Path, typer.Argument(help="A workspace, a results folder or a saved model.")] = Path(),
    yes: Annotated[bool, typer.Option("--yes", help="Delete them; without this, only count.")] = False,
) -> None:
    """Delete earlier copies, caches, and the stored trials and data that no results folder uses.

    Example: sentlab prune --yes
    """
    from sentlab.commands.workspaces.prune import prune

    prune(folder, yes)


def upgrade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A workspace, a results folder or a saved model.")],
) -> None:
    """Rewrite what an earlier sentlab stored for DVC and MLflow.

    Example: sentlab upgrade my-study
    """
    from sentlab.api.upgrading import upgrade

    changed = upgrade(folder)
    print("\n".join(f"Rewrote {path}" for path in changed) or f"Nothing in {folder} needs upgrading.")
