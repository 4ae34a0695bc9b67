"""Tables as plain text, for a terminal or a string."""

import io
from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.table import Table

from ..analysis.summary import Summary
from .main_table import TEXT_COLUMNS, corpus_title, main_table, notes
from .verdict import attribution_sentences, interaction_sentences

UNFOLDED_WIDTH = 250


def as_string(show: Callable[[Console], None]) -> str:
    """Return what `show` writes to a console."""
    text = io.StringIO()
    plain = {"markup": False, "highlight": False, "emoji": False, "force_terminal": False, "force_jupyter": False}
    show(Console(file=text, width=UNFOLDED_WIDTH, **plain))  # type: ignore[arg-type]
    return "\n".join(line.rstrip() for line in text.getvalue().strip("\n").split("\n"))


def new_table(**columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, justify in columns.items():
        table.add_column(
            heading, justify="right" if justify == "right" else "left", overflow="fold", no_wrap=justify != "wrap"
        )
    return table


def show_summary(summary: Summary, console: Console) -> None:
    for name, corpus in summary.corpora.items():
        headings, rows = main_table(summary, name)
        table = new_table(**{heading: "wrap" if heading in TEXT_COLUMNS else "right" for heading in headings})
        for row in rows:
            table.add_row(*row)
        console.print(f"\n{corpus_title(corpus)}\n", style="bold")
        console.print(table)
        console.print("\n" + "\n".join(notes(summary, name)), style="dim", soft_wrap=True)
        for found in (found for found in summary.attribution if found.corpus == name):
            console.print("", *attribution_sentences(found), *interaction_sentences(found), sep="\n", soft_wrap=True)
