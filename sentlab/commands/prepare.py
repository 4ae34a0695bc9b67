"""The data stages in one process, on a cache of their own, so that DVC's outputs are never touched."""

from functools import cache
from pathlib import Path

from sentlab.pipeline.corpora.published.source import Source
from sentlab.pipeline.studies.design import Design
from sentlab.pipeline.studies.folders import CachedFolders
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.context import Context
from sentlab.stages.embed import write_vectors, write_vocabularies
from sentlab.stages.parse import parse
from sentlab.stages.trees import write_trees


def prepare(design: Design, workspace: Workspace) -> CachedFolders:
    folders, sources = CachedFolders(workspace.state / "data"), Context(workspace).sources

    @cache
    def fetch(source: Source) -> Path:
        from sentlab.pipeline.corpora.published.download import locate  # slow to import, and seldom needed

        return locate(source, sources)

    parse([name for name in design.corpora if not folders.corpus(name).exists()], fetch, folders)
    write_vocabularies([name for name in design.corpora if not folders.vocabulary(name).exists()], folders)
    for source, corpora in design.vectors().items():
        if missing := [name for name in corpora if not folders.vectors(name, source).exists()]:
            write_vectors(source, missing, fetch, folders)
    write_trees([wanted for wanted in design.trees() if not folders.trees(*wanted).exists()], folders, sources)
    return folders
