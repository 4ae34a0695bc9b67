"""The results table, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from pipeline.report.wording import corpus_title, interval, notes, percent, settings_shown, trained_on
from pipeline.storage import Json


def plain_console() -> Console:
    """Names are never read as markup, and a table that goes to a file or a pipe is never folded."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console


def new_table(**columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, justify in columns.items():
        table.add_column(
            heading, justify="right" if justify == "right" else "left", overflow="fold", no_wrap=justify != "wrap"
        )
    return table


def print_summary(summary: Json) -> None:
    console = plain_console()
    for name, corpus in summary["corpora"].items():
        rows = [row for row in summary["rows"] if row["corpus"] == name]
        cells = [_cells(row) for row in rows]
        headings = [heading for heading in _JUSTIFY if any(row[heading] for row in cells)]
        table = new_table(**{heading: _JUSTIFY[heading] for heading in headings})
        for row in cells:
            table.add_row(*(row[heading] for heading in headings))
        console.print(f"\n{corpus_title(corpus)}\n", style="bold")
        console.print(table)
        console.print("\n" + "\n".join(notes(summary, name)), style="dim")


_JUSTIFY = {
    "arm": "left",
    "test": "right",
    "95% interval": "right",
    "paper": "right",
    "nodes": "right",
    "trained on": "wrap",
    "settings": "wrap",
}


def _cells(row: Json) -> dict[str, str]:
    metrics = row["metrics"]
    return {
        "arm": row["arm"],
        "test": percent(metrics["accuracy"]["mean"]),
        "95% interval": interval(metrics["accuracy"]),
        "paper": percent(row["published"]["accuracy"]) if row["published"] else "",
        "nodes": percent(metrics["node_accuracy"]["mean"]) if "node_accuracy" in metrics else "",
        "trained on": trained_on(row),
        "settings": settings_shown(row),
    }
