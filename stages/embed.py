"""Write each corpus's vocabulary, and a matrix for it from each source of word vectors."""

from collections.abc import Callable, Iterable
from pathlib import Path

from pipeline.corpora.catalog import recipe_for
from pipeline.corpora.corpus import Corpus
from pipeline.corpora.source import Source
from pipeline.sweep.folders import DataFolders
from pipeline.vectors.embed import EmbedJob, embed
from pipeline.vectors.sources import VectorSource
from pipeline.vectors.vocabulary import Vocabulary
from stages.context import Context, run_stage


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


def main(context: Context) -> None:
    write_vocabularies(context.grid.corpora, context.data)
    for source in context.grid.vectors:
        write_vectors(source, context.grid.corpora, lambda pinned: context.raw_vectors / pinned.name, context.data)


if __name__ == "__main__":
    run_stage(main)
