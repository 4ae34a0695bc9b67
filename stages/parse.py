"""Read each corpus's source files into Arrow tables."""

from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.studies.preparing.preparation import parse, warn_of_problems
from sentlab.stages.context import Context, run_as_a_module


def main(context: Context) -> None:
    warn_of_problems(context.grid.corpora)
    # `download` has fetched them, unless a corpus of the user's went by a published one's name until now.
    parse(context.grid.corpora, lambda source: locate(source, context.workspace.sources), context.data)


if __name__ == "__main__":
    run_as_a_module(main)
