"""Write each corpus's vocabulary, and a matrix for it from each source of word vectors."""

from collections.abc import Callable, Iterable
from pathlib import Path

from sentlab.pipeline.corpora.corpus import Corpus
from sentlab.pipeline.corpora.published.catalog import recipe_for
from sentlab.pipeline.corpora.published.source import Source
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.vectors.embed import EmbedJob, embed
from sentlab.pipeline.vectors.sources import VectorSource
from sentlab.pipeline.vectors.vocabulary import Vocabulary
from sentlab.stages.context import Context, run_stage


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
