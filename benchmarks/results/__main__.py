from pathlib import Path
from typing import Annotated

import typer

from benchmarks.results.pages import pages, picture
from benchmarks.results.studies import keep, load_summaries
from sentlab.commands.program import as_a_command
from sentlab.pipeline.storage import write_text
from sentlab.pipeline.studies.stored.results import Results


def main(
    folders: Annotated[list[Path] | None, typer.Argument(help="Results that replace the kept summaries.")] = None,
) -> None:
    """Write the pages of docs/results, and the README's table, from the kept summaries.

    Example: python -m benchmarks.results studies/2026-01-31-093000-socher
    """
    for folder in folders or ():
        keep(Results(folder))
    summaries = load_summaries()
    for path, text in (pages(summaries) | picture(summaries)).items():
        write_text(path, text)
        print(f"Wrote {path}")


with as_a_command():
    typer.run(main)
