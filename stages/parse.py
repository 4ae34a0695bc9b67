"""Read each corpus's source files into Arrow tables."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from sentlab.pipeline.corpora.own.audit import problems
from sentlab.pipeline.corpora.own.reading import read_own
from sentlab.pipeline.corpora.published.catalog import recipe_for
from sentlab.pipeline.corpora.published.source import Source
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.stages.context import Context, run_stage


def parse(corpora: Iterable[str], fetch: Callable[[Source], Path], folders: DataFolders) -> None:
    for name in corpora:
        recipe = recipe_for(name)
        corpus = recipe.read([fetch(source) for source in recipe.sources])
        corpus.save(folders.corpus(name))
        print(f"{name}: parsed {len(corpus.sentences):,} sentences", file=sys.stderr)


def warn_of_problems(corpora: Iterable[str]) -> None:
    for files in filter(None, (recipe_for(name).own for name in corpora)):
        for problem in problems(read_own(files)):
            print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)


def main(context: Context) -> None:
    warn_of_problems(context.grid.corpora)
    parse(context.grid.corpora, lambda source: context.raw_corpora / source.name, context.data)


if __name__ == "__main__":
    run_stage(main)
