"""Write report.html, one file that needs no network and runs no script."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sentlab.pipeline.analysis.arms import arms_on
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.report import figures, wording
from sentlab.pipeline.report.findings import findings
from sentlab.pipeline.report.main_table import NUMERIC_COLUMNS, main_table, notes
from sentlab.pipeline.report.verdict import change
from sentlab.pipeline.storage import Json, write_text
from sentlab.pipeline.studies.results import PAGE, Results
from sentlab.pipeline.studies.study import assignments


def write_page(results: Results, summary: Summary) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=wording, change=change, assignments=assignments)
    environment.globals.update(main_table=main_table, notes=notes, numeric=NUMERIC_COLUMNS)
    sections = [_section(results, summary, corpus) for corpus in summary.corpora]
    page = environment.get_template("report.html").render(summary=summary, study=results.study, sections=sections)
    write_text(results.folder / PAGE, page)


def _section(results: Results, summary: Summary, corpus: str) -> Json:
    rows, metric = summary.rows_on(corpus), summary.metric
    trained = [row for row in rows if row.trained_on]
    curved = [row for row in rows if len(row.curve) > 1]
    designs = [found for found in summary.attribution if found.corpus == corpus]
    # matplotlib escapes the text that it writes into an SVG.
    return {
        "name": corpus,
        "title": wording.corpus_title(summary.corpora[corpus]),
        "classes": results.classes(corpus),
        "rows": rows,
        "trained": trained,
        "findings": findings(summary, corpus),
        "overlap": results.overlap(corpus),
        "diagnostics": list(map(diagnose, arms_on(results, corpus))),
        "intervals": Markup(figures.intervals(rows, metric)),
        "designs": [(found, Markup(figures.shares(found))) for found in designs],
        "searches": [
            (found, Markup(figures.budget(found, metric))) for found in summary.searches if found.corpus == corpus
        ],
        "curves": curved and Markup(figures.learning_curves(trained, metric)),
        "cost": len(trained) > 1 and Markup(figures.cost(trained, metric)),
        "pairs": [pair for pair in summary.pairs if pair.corpus == corpus],
        "selection": [found for found in summary.selection if found.corpus == corpus],
    }
