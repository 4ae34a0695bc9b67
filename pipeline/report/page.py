"""Write report.html, one file that needs no network and runs no script."""

from operator import itemgetter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..analysis.arms import ScoredArm, TrainedArm, arms_on
from ..analysis.assessment import ERRORS, SUSPECTS, WINNER, Assessment
from ..analysis.diagnosing.language import counting
from ..analysis.diagnosing.seq2seq import examples
from ..analysis.diagnostics import diagnose, negation_example
from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..catalog import memory
from ..forms.base import LM, SEQ2SEQ
from ..storage import Json, write_text
from ..studies.stored.results import PAGE, Results
from ..studies.study import assignments
from ..training.outcome import NEGATED_POSITIVE
from . import advice, canvas, figures, sequence_figures, wording
from .findings import findings, negation
from .main_table import NUMERIC_COLUMNS, main_table, notes
from .verdict import change


def write_page(results: Results, summary: Summary, out: Path) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=wording, advice=advice, change=change, assignments=assignments)
    environment.globals.update(main_table=main_table, notes=notes, numeric=NUMERIC_COLUMNS)
    environment.globals.update(ERRORS=ERRORS, SUSPECTS=SUSPECTS, WINNER=WINNER)
    sections = [_section(results, summary, corpus) for corpus in summary.corpora]
    saved = Assessment.of(results)
    growth = saved and saved.growth and _shown(figures.more_labels(saved, saved.growth))
    page = environment.get_template("report.html").render(
        summary=summary, study=results.study, sections=sections, saved=saved, growth=growth, memory=_of_memory(sections)
    )
    write_text(out / PAGE, page)


def _shown(svg: str) -> Markup:
    return Markup(canvas.themed(svg))  # matplotlib escapes the text that it writes into an SVG


def _section(results: Results, summary: Summary, corpus: str) -> Json:
    rows, metric = summary.rows_on(corpus), summary.metric_on(corpus)
    trained = [row for row in rows if row.trained_on]
    curved = [row for row in rows if len(row.curve) > 1]
    designs = [found for found in summary.attribution if found.corpus == corpus]
    arms = arms_on(results, corpus)
    diagnostics = list(map(diagnose, arms))
    negated = _negation(arms, diagnostics)
    return {
        "name": corpus,
        "title": wording.corpus_title(summary.corpora[corpus]),
        "metric": metric,
        "task": results.info(corpus).task,
        "classes": results.classes(corpus),
        "rows": rows,
        "trained": trained,
        "findings": findings(summary, corpus) + ([negated["finding"]] if negated else []),
        "negation": negated,
        "overlap": results.overlap(corpus),
        "diagnostics": diagnostics,
        "intervals": _shown(figures.intervals(rows, metric)),
        "designs": [(found, _shown(figures.shares(found))) for found in designs],
        "searches": [
            (found, _shown(figures.budget(found, metric))) for found in summary.searches if found.corpus == corpus
        ],
        "curves": curved and _shown(figures.learning_curves(trained, metric)),
        "cost": len(trained) > 1 and _shown(figures.cost(trained, metric)),
        "pairs": [pair for pair in summary.pairs if pair.corpus == corpus],
        "selection": [found for found in summary.selection if found.corpus == corpus],
        **_of_its_form(arms, rows, diagnostics),
    }


def _of_its_form(arms: list[ScoredArm], rows: list[SummaryRow], diagnostics: list[Json]) -> Json:
    """Return the parts of a section that only some corpora have."""
    first = arms[0]
    if first.form.name == LM:
        trained = [(arm, row) for arm, row in zip(arms, rows, strict=True) if isinstance(arm, TrainedArm)]
        # An arm that is kept from long sentences has seen fewer n-grams than the corpus has.
        levels = counting(max(trained, key=lambda pair: pair[1].trained_on.rows if pair[1].trained_on else 0)[0])
        networks = [row.parameters.trainable for row in rows if row.parameters and row.parameters.embedding]
        return {
            "counting": levels,
            "networks": networks,
            "table_sizes": _shown(sequence_figures.table_sizes(levels, networks)),
            "by_frequency": _shown(sequence_figures.by_frequency(rows, diagnostics)),
        }
    if first.form.name == SEQ2SEQ:
        sides = [side for side in ("source", "target") if len(diagnostics[0][f"by_{side}_length"]) > 1]
        charts = {side: _shown(sequence_figures.by_length(rows, diagnostics, side, first.metric)) for side in sides}
        return {"by_length": charts, "examples": examples(arms)}
    return {}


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
            chart = sequence_figures.by_distance(list(rows.values()), list(arms.values()), is_mixed)
            found[name] = {"arms": list(arms.values()), "chart": _shown(chart)}
    return found


def _negation(arms: list[ScoredArm], diagnostics: list[Json]) -> Json | None:
    """Contrast the arms that follow a "not" most and least often. Only a sentiment treebank has that probe."""
    probed = [(arm, found) for arm, found in zip(arms, diagnostics, strict=True) if found.get(NEGATED_POSITIVE)]
    if not probed:
        return None
    probed.sort(key=lambda pair: pair[1][NEGATED_POSITIVE]["mean"])
    (worse, worst), (better, best) = probed[0], probed[-1]
    example = negation_example(better, worse)
    return {"finding": negation(best, worst), "better": better.name, "worse": worse.name, "example": example}
