"""Print tables to the terminal."""

from rich.console import Console

from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.report.text import UNFOLDED_WIDTH, show_summary


def plain_console() -> Console:
    """Return a console that never reads names as markup, and never folds a table that goes to a file or a pipe."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = UNFOLDED_WIDTH
    return console


def print_summary(summary: Summary) -> None:
    show_summary(summary, plain_console())
