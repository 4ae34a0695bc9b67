"""What a stage knows when DVC runs it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sentlab.commands.program import as_a_command
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import Design, design_study
from sentlab.pipeline.studies.grid import Grid, load_grid
from sentlab.pipeline.studies.preparing.folders import DataFolders
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    workspace: Workspace

    @cached_property
    def grid(self) -> Grid:
        return load_grid(self.workspace.params.grid, self.workspace)

    @property
    def data(self) -> DataFolders:
        return DataFolders(self.workspace.root / "data")

    @property
    def results(self) -> Path:
        return self.workspace.root / "results" / self.workspace.params.grid


def checked_design(context: Context) -> Design:
    design = design_study(context.grid, Overrides())
    for source in design.vectors():
        if source not in context.grid.vectors:
            raise SentlabError(
                f"an arm uses {source.source!r}; add it to the grid's `vectors`, so that DVC prepares it"
            )
    _check_encoders_are_followed(design, context.workspace)
    return design


def _check_encoders_are_followed(design: Design, workspace: Workspace) -> None:
    listed = [Path(file).resolve() for file in workspace.params.files]
    encoders = {str(c.settings["encoder"]) for row in design.rows for c in row.candidates if c.settings.get("encoder")}
    for encoder in sorted(encoders):
        folder = Path(encoder).expanduser()
        if not folder.is_dir() or any(map(folder.resolve().is_relative_to, listed)):
            continue
        cure = f"add {folder} to `files` in params.yaml, so that DVC notices when that encoder changes"
        if not folder.is_absolute():
            raise SentlabError(cure)
        log.warning("%s", cure)  # version 0.1.0 ran such a grid


def _check_corpora_are_followed(context: Context) -> None:
    """dvc.yaml can name no key that some corpus lacks, so it hashes each one's `path` and nothing else."""
    root, corpora = context.workspace.root, context.workspace.params.corpora
    followed = [(root / files.path).resolve() for files in corpora.values()]
    for name in sorted(corpora.keys() & set(context.grid.corpora)):
        for key, file in corpora[name].beside.items():
            if not any(map((root / file).resolve().is_relative_to, followed)):
                raise SentlabError(
                    f"DVC would not notice when {file} changes; put it in a folder that is the `path` of {name}, "
                    f"or add `{name}-{key}: {{path: {file}}}` to `corpora` in params.yaml"
                )


def run_stage(stage: Callable[[Context], None]) -> None:
    context = Context(Workspace.find())
    if not context.workspace.exists:
        raise SentlabError("a stage runs in a workspace; go to one, or make one with `sentlab init DIR`")
    load_plugins(context.workspace.plugins)
    listed = {Path(file).resolve() for file in context.workspace.params.files}
    for source in context.grid.vectors:
        if source.file and source.file.resolve() not in listed:
            source.check()
            raise SentlabError(f"add {source.file} to `files` in params.yaml, so that DVC notices when it changes")
    _check_corpora_are_followed(context)
    stage(context)


def run_as_a_module(stage: Callable[[Context], None]) -> None:
    """Answer `python -m sentlab.stages.NAME`, which the workspaces of version 0.2.0 have stored."""
    with as_a_command():
        run_stage(stage)
