"""The main table as Markdown, CSV and LaTeX. In each, names and labels stay text."""

import csv
import io
import re
from pathlib import Path

from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..storage import Json, write_text
from ..user_files.spreadsheet import as_plain_cell
from .curves import Table, curve_table, interaction_tables, share_tables
from .latex import latex_table
from .main_table import TEXT_COLUMNS, corpus_title, main_table, notes


def write_tables(summary: Summary, folder: Path) -> None:
    for name, table in {"table.md": _markdown, "table.tex": latex_table}.items():
        write_text(folder / name, "\n".join(table(summary, corpus) for corpus in summary.corpora))
    records, text = [table_record(row, summary.metric_on(row.corpus)) for row in summary.rows], io.StringIO()
    writer = csv.DictWriter(text, records[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: as_plain_cell(value) for key, value in record.items()} for record in records)
    # With a byte-order mark, or Excel would not read it as UTF-8.
    write_text(folder / "table.csv", text.getvalue(), "utf-8-sig")


def table_record(row: SummaryRow, metric: str) -> Json:
    """Return an arm's row of table.csv."""
    score, standing = row.metrics[metric], row.against_best
    return {
        "corpus": row.corpus,
        "arm": row.arm,
        "model": row.model,
        "seeds": row.seeds,
        "metric": metric,
        "mean": score.mean,
        "sd": score.sd,
        "low": score.low,
        "high": score.high,
        "published": row.published_score(metric),
        "best_on_dev": standing is None,
        "difference_from_best": standing.difference if standing else None,
        "p_holm": standing.p if standing else None,
        "training_unit": row.trained_on.unit if row.trained_on else None,
        "training_labels": row.trained_on.labels if row.trained_on else None,
    }


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", text).replace("\n", " ")


def markdown_table(headings: list[str], rows: list[list[str]], numeric: set[str]) -> str:
    head, *body = (f"| {' | '.join(map(markdown_text, cells))} |" for cells in (headings, *rows))
    return "\n".join([head, f"|{'|'.join('--:' if name in numeric else '---' for name in headings)}|", *body])


def _markdown(summary: Summary, corpus: str) -> str:
    headings, rows = main_table(summary, corpus)
    table = markdown_table(headings, rows, set(headings) - TEXT_COLUMNS)
    title, remarks = markdown_text(corpus_title(summary.corpora[corpus])), " ".join(notes(summary, corpus))
    by_size = [curve_table(summary, corpus), *share_tables(summary, corpus), *interaction_tables(summary, corpus)]
    main = f"**{title}**\n\n{table}\n\n{markdown_text(remarks)}\n"
    return "\n".join([main, *map(_markdown_by_size, filter(None, by_size))])


def _markdown_by_size(table: Table) -> str:
    rows = [[name, *map(str, cells)] for name, cells in table.rows]
    body = markdown_table(["rows a class", *table.headings], rows, set(table.headings))
    return f"**{table.title}**\n\n{body}\n\n{markdown_text(table.note)}\n"
