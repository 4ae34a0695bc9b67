"""Prepare a study's data: parsed corpora, vocabularies, word vectors and trees."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
from filelock import FileLock

from ...catalog.recipe import Source
from ...catalog.recipes import recipe_for
from ...corpora.corpus import Corpus
from ...parsing.shapes import PARSED, make_trees
from ...seals import must_be_made, seal
from ...storage import atomic_folder, file_sha256, write_json, write_table
from ...training.dataset import SHAPES
from ...training.machine import one_core
from ...user_files.accounting import file_problems
from ...user_files.audit import problems
from ...vectors.embed import EmbedJob, embed
from ...vectors.sources import VectorSource
from ...vectors.vocabulary import Vocabulary
from ...workspace import Workspace
from ..design import Design
from .folders import CachedFolders, DataFolders
from .parsers import parser_for

log = logging.getLogger(__name__)

Key = TypeVar("Key")

_SCHEMA = pa.schema([(side, pa.list_(pa.int32())) for side in ("left", "right")])
_ROWS_AT_ONCE = 20_000


def prepare(design: Design, workspace: Workspace) -> CachedFolders:
    return prepare_data(design.corpora, design.vectors(), design.trees(), workspace)


def prepare_data(
    corpora: list[str], vectors: dict[VectorSource, list[str]], trees: list[tuple[str, str]], workspace: Workspace
) -> CachedFolders:
    """Do what DVC's data stages do, into a cache of its own, so that DVC's outputs are never touched."""
    folders, sources = CachedFolders(workspace.prepared), workspace.sources

    @cache
    def fetch(source: Source) -> Path:
        from ...catalog.download import locate  # slow to import, and seldom needed

        return locate(source, sources)

    # Another command would take what is not yet sealed for unfinished, and replace it.
    with FileLock(workspace.prepared.with_suffix(".lock")):
        _renew(corpora, folders.corpus, partial(parse, fetch=fetch, folders=folders))
        _renew(corpora, folders.vocabulary, partial(write_vocabularies, folders=folders))
        for source, used_on in vectors.items():
            write = partial(write_vectors, source, fetch=fetch, folders=folders)
            _renew(used_on, partial(folders.vectors, source=source), write)
        _renew(trees, lambda of: folders.trees(*of), partial(write_trees, folders=folders, sources=sources))
    return folders


def _renew(wanted: Iterable[Key], place_of: Callable[[Key], Path], write: Callable[[list[Key]], None]) -> None:
    """Write and seal whatever the cache lacks, or holds damaged."""
    if lacking := [key for key in wanted if must_be_made(place_of(key))]:
        write(lacking)
        for key in lacking:
            seal(place_of(key))


def parse(corpora: Iterable[str], fetch: Callable[[Source], Path], folders: DataFolders) -> None:
    for name in corpora:
        recipe = recipe_for(name)
        corpus = recipe.read([fetch(source) for source in recipe.sources])
        corpus.save(folders.corpus(name))
        log.info("%s: parsed %s sentences", name, f"{len(corpus.sentences):,}")


def warn_of_problems(corpora: Iterable[str], only_rows_left_out: bool = False) -> None:
    for own in filter(None, (recipe_for(name).own for name in corpora)):
        left_out = (problem for file in own.every_file for problem in file_problems(file))
        for problem in left_out if only_rows_left_out else problems(own):
            log.warning("%s %s", problem.what, problem.cure)


def write_vocabularies(corpora: Iterable[str], folders: DataFolders) -> None:
    for name in corpora:
        Vocabulary.of(Corpus.load(folders.corpus(name))).save(folders.vocabulary(name))


def write_vectors(
    source: VectorSource, corpora: list[str], fetch: Callable[[Source], Path], folders: DataFolders
) -> None:
    jobs = [
        EmbedJob(
            Corpus.load(folders.corpus(name)),
            Vocabulary.load(folders.vocabulary(name)),
            recipe_for(name).tokenise,
            folders.vectors(name, source),
        )
        for name in corpora
    ]
    embed(jobs, source, fetch(source.download) if source.download else None)


def write_trees(wanted: Iterable[tuple[str, str]], folders: DataFolders, sources: Sequence[Path]) -> None:
    for name, kind in wanted:
        corpus, parser = Corpus.load(folders.corpus(name)), parser_for(name, sources) if kind == PARSED else None
        leaves, tables = corpus.sentences["leaves" if corpus.info.has_trees else "tokens"], []
        for start in range(0, len(leaves), _ROWS_AT_ONCE):
            with one_core():
                trees = make_trees(leaves[start : start + _ROWS_AT_ONCE].to_pylist(), kind, parser)
            tables.append(pa.Table.from_pylist(list(map(vars, trees)), _SCHEMA))
        with atomic_folder(folders.trees(name, kind)) as scratch:
            write_table(scratch / SHAPES, pa.concat_tables(tables))
            about = {"hash": file_sha256(scratch / SHAPES)[:16], "parser": parser.about if parser else None}
            write_json(scratch / "trees.json", about)
            if parser:
                parser.save(scratch / "parser")
                log.info("%s: parsed by a parser trained on %s", name, parser.about["trained_on"])
