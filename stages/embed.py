"""Write each corpus's vocabulary, and a matrix for it from each source of word vectors."""

from sentlab.pipeline.studies.preparing.preparation import write_vectors, write_vocabularies
from sentlab.stages.context import Context, run_as_a_module


def main(context: Context) -> None:
    write_vocabularies(context.grid.corpora, context.data)
    for source in context.grid.vectors:
        write_vectors(
            source, context.grid.corpora, lambda pinned: context.workspace.raw_vectors / pinned.name, context.data
        )


if __name__ == "__main__":
    run_as_a_module(main)
