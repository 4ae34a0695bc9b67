"""The data stages in one process, on a cache of their own, so that DVC's outputs are never touched."""

from functools import cache
from pathlib import Path

from pipeline.corpora.source import Source
from pipeline.sweep.design import Design
from pipeline.sweep.folders import CachedFolders
from pipeline.workspace import Workspace
from stages.context import Context
from stages.embed import write_vectors, write_vocabularies
from stages.parse import parse
from stages.trees import write_trees


def prepare(design: Design, workspace: Workspace) -> CachedFolders:
    folders, sources = CachedFolders(workspace.state / "data"), Context(workspace).sources

    @cache
    def fetch(source: Source) -> Path:
        from pipeline.corpora.download import locate  # slow to import, and seldom needed

        return locate(source, sources)

    parse([name for name in design.corpora if not folders.corpus(name).exists()], fetch, folders)
    write_vocabularies([name for name in design.corpora if not folders.vocabulary(name).exists()], folders)
    for source, corpora in design.vectors().items():
        if missing := [name for name in corpora if not folders.vectors(name, source).exists()]:
            write_vectors(source, missing, fetch, folders)
    write_trees([wanted for wanted in design.trees() if not folders.trees(*wanted).exists()], folders, sources)
    return folders
