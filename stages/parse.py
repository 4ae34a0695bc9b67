"""Read each corpus's source files into Arrow tables."""

from sentlab.pipeline.studies.preparation import parse, warn_of_problems
from sentlab.stages.context import Context, run_stage


def main(context: Context) -> None:
    warn_of_problems(context.grid.corpora)
    parse(context.grid.corpora, lambda source: context.workspace.raw_corpora / source.name, context.data)


if __name__ == "__main__":
    run_stage(main)
