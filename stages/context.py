"""What a stage knows when DVC runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sentlab.pipeline.errors import SentlabError, errors_as_messages
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.studies.grid import Grid, load_grid
from sentlab.pipeline.workspace import Workspace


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
    def raw_corpora(self) -> Path:
        return self.data.root / "raw" / "corpora" / "pinned"

    @property
    def raw_vectors(self) -> Path:
        return self.data.root / "raw" / "vectors" / "pinned"

    @property
    def sources(self) -> list[Path]:
        return [self.raw_corpora, self.raw_vectors]

    @property
    def results(self) -> Path:
        return self.workspace.root / "results" / self.workspace.params.grid


def run_stage(stage: Callable[[Context], None]) -> None:
    with errors_as_messages():
        context = Context(Workspace.find())
        listed = {Path(file).resolve() for file in context.workspace.params.files}
        for source in context.grid.vectors:
            if source.file and source.file.resolve() not in listed:
                source.check()
                raise SentlabError(f"add {source.file} to `files` in params.yaml, so that DVC notices when it changes")
        stage(context)
