"""Write report.html, one file that needs no network and runs no script."""

from contextvars import Context
from importlib import import_module
from operator import itemgetter
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..analysis.arms import arms_on
from ..analysis.assessment import ERRORS, SUSPECTS, WINNER, Assessment
from ..analysis.diagnostics import diagnose
from ..analysis.summary import Summary
from ..catalog import memory
from ..metrics.metric import METRICS
from ..storage import Json, write_text
from ..studies.stored.results import PAGE, Results
from ..studies.study import assignments
from . import curves, wording
from .findings import findings
from .fitted import advice
from .fitted.growth_chart import growth_chart
from .main_table import TEXT_COLUMNS, corpus_title, main_table, notes
from .matrices import matrices
from .per_task.base import TEMPLATES, TaskReport, text_of
from .verdict import change


class _Figures:
    """The module `figures`, which a page with no figure does without, since it imports matplotlib."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(".figures", __package__), name)


def _themed(svg: str) -> Markup:
    from .canvas import themed

    return Markup(themed(svg))  # matplotlib escapes the text that it writes into an SVG


def environment() -> Environment:
    found = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters["themed"] = _themed
    found.filters["compiled"] = lambda template: found.from_string(text_of(template))
    found.globals.update(words=wording, advice=advice, change=change, assignments=assignments)
    found.globals.update(figures=_Figures(), growth_chart=growth_chart)
    found.globals.update(main_table=main_table, notes=notes, METRICS=METRICS, TEXT_COLUMNS=TEXT_COLUMNS)
    found.globals.update(ERRORS=ERRORS, SUSPECTS=SUSPECTS, WINNER=WINNER)
    return found


def write_page(results: Results, summary: Summary, out: Path) -> None:
    sections, saved = [_section(results, summary, corpus) for corpus in summary.corpora], Assessment.of(results)
    facts = {"summary": summary, "study": results.study, "sections": sections, "memory": _of_memory(sections)}
    facts |= {"saved": saved, "task": saved and TaskReport.on(summary.corpora[saved.corpus])}
    # In a context of its own, so that the page names options as flags even when Python asked for it.
    write_text(out / PAGE, Context().run(environment().get_template("report.html").render, facts))


def _section(results: Results, summary: Summary, corpus: str) -> Json:
    rows, metric, arms = summary.rows_on(corpus), summary.metric_on(corpus), arms_on(results, corpus)
    task, diagnostics = TaskReport.on(summary.corpora[corpus]), list(map(diagnose, arms))
    of_its_task = task.section_of(arms, rows, diagnostics)
    has_seeds = not results.info(corpus).leave_one_out
    return of_its_task | {
        "name": corpus,
        "title": corpus_title(summary.corpora[corpus]),
        "metric": metric,
        "size": wording.size_in(rows, metric),
        "task": task,
        "classes": results.classes(corpus),
        "rows": rows,
        "trained": [row for row in rows if row.trained_on],
        "findings": findings(summary, corpus) + of_its_task.get("findings", []),
        "overlap": results.overlap(corpus),
        "diagnostics": diagnostics,
        "designs": curves.other_splits(summary, corpus),
        "curves": curves.curves_on(summary, corpus),
        "curve_table": curves.curve_table(summary, corpus),
        "share_tables": curves.share_tables(summary, corpus),
        "interaction_tables": curves.interaction_tables(summary, corpus),
        "matrices": matrices(summary, corpus, arms),
        "is_crowded": curves.is_crowded(summary, corpus),
        "searches": [found for found in summary.searches if found.corpus == corpus],
        "gaps": [pair for pair in summary.pairs if pair.corpus == corpus],
        "selection": [found for found in summary.selection if found.corpus == corpus and has_seeds],
    }


def _of_memory(sections: list[Json]) -> dict[str, Json]:
    """Return each arm's accuracy by distance: where it learnt the distances together, and where one at a time."""
    tests = [section for section in sections if "by_distance" in section["diagnostics"][0]]
    found = {}
    for name, is_mixed in {"together": True, "apart": False}.items():
        rows, arms = {}, dict[str, Json]()
        for section in (section for section in tests if (section["name"] == memory.MIXED) == is_mixed):
            for row, arm in zip(section["rows"], section["diagnostics"], strict=True):
                rows[row.arm] = row
                earlier = arms.get(row.arm, {}).get("by_distance", [])
                arms[row.arm] = arm | {"by_distance": sorted(earlier + arm["by_distance"], key=itemgetter("from"))}
        if arms:
            chart = _Figures().by_distance(list(rows.values()), list(arms.values()), is_mixed)
            found[name] = {"arms": list(arms.values()), "chart": chart}
    return found
