"""Copy the grid's pinned source files into data/raw, downloading those that are not at hand."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipe import Source
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.storage import atomic_folder, write_json
from sentlab.stages.context import Context, checked_design, run_as_a_module


def download(sources: Iterable[Source], out: Path) -> None:
    located = {source: locate(source) for source in dict.fromkeys(sources)}
    with atomic_folder(out) as scratch:
        for source, path in located.items():
            shutil.copyfile(path, scratch / source.name)
        write_json(scratch / "pins.json", {"sha256": {source.name: source.sha256 for source in located}})


def main(context: Context) -> None:
    checked_design(context)  # a mistyped setting should not wait for a download
    download(
        (source for name in context.grid.corpora for source in recipe_for(name).sources), context.workspace.raw_corpora
    )
    download((source.download for source in context.grid.vectors if source.download), context.workspace.raw_vectors)


if __name__ == "__main__":
    run_as_a_module(main)
