"""The cells and notes of a study's main table, the same in the terminal, the page and the files."""

from typing import Any

from ..analysis.comparison import Standing
from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..metrics.metric import METRICS
from ..storage import Json
from ..studies.study import ROWS_PER_CLASS, assignments
from .curves import many_pairs, sampling_notes
from .per_task.base import TaskReport
from .wording import (
    failures,
    in_its_unit,
    interval,
    listed,
    margin_of,
    mixture,
    parser_scores,
    percent,
    shown,
    signed,
    size_in,
    trial_warnings,
)

_DEV = "dev, the rows held out of training for that"
TEXT_COLUMNS = {"arm", "trained on", "settings"}


def corpus_title(corpus: Json) -> str:
    info, rows = corpus["info"], corpus["rows"]
    unit = "pairs" if info.get("paired") else TaskReport.on(corpus).rows_are
    how = f"{info['folds']}-fold" if info["folds"] > 1 else "leave-one-out"
    tested = f"{how}, {rows['pool']:,} rows" if "pool" in rows else f"{rows['test']:,} test {unit}"
    return f"{info['name']} ({info['credit']}; {tested})"


def trained_on(row: SummaryRow, corpus: Json) -> str:
    if not (data := row.trained_on):
        return "as its members" if row.members else "unknown (imported)"
    return TaskReport.on(corpus).trained_on(data, "pairs" if corpus["info"].get("paired") else data.unit)


def settings_shown(row: SummaryRow, rows: list[SummaryRow]) -> str:
    """Return the tuned values, starred, and then the fixed ones that are neither defaults nor in the arm's name."""
    if row.members:
        return mixture(row.members)
    tuned = {key: row.settings[key] for key in row.tuning[0].values} if row.tuning else {}
    # What varies among the arms of one crossed design is a factor, and so in their names.
    design = [
        {ROWS_PER_CLASS: None} | other.settings for other in rows if row.levels and _design(other) == _design(row)
    ]
    changed = {
        key: _shortened(key, value)
        for key, value in row.changed.items()
        if key != "unit" and all(other.get(key, value) == value for other in design)
    }
    return " ".join([*(f"{text}*" for text in assignments(tuned)), *assignments(changed)])


def _shortened(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return f"({len(value)} given)"
    return value.rpartition("/")[2] if key.endswith("encoder") and value else value


def _design(row: SummaryRow) -> tuple[str, list[str]]:
    return row.arm.removesuffix("+".join(row.levels.values())), list(row.levels)


def main_table(summary: Summary, corpus: str) -> tuple[list[str], list[list[str]]]:
    """Return the table's headings and cells, without the columns that would be empty."""
    rows = summary.rows_on(corpus)
    cells = [_cells(row, summary.metric_on(corpus), rows, summary.corpora[corpus]) for row in rows]
    headings = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    return headings, [[row[heading] for heading in headings] for row in cells]


def _cells(row: SummaryRow, metric: str, rows: list[SummaryRow], corpus: Json) -> dict[str, str]:
    metrics, published, size = row.metrics, row.published_score(metric), size_in(rows, metric)
    published_nodes = row.published_score("node_accuracy")
    beside = (name for name in TaskReport.on(corpus).beside if name != metric)
    return {
        "arm": row.arm,
        "test": shown(metrics[metric].mean, metric, size),
        "95% interval": interval(metrics[metric], metric, size),
        "seeds": str(row.seeds) if len({other.seeds for other in rows if other.trained_on}) > 1 else "",
        "vs best": _standing(row, size) if len(rows) > 1 else "",
        "published": shown(published, metric, size) if published else "",
        **{METRICS[name].title: shown(metrics[name].mean, name, size_in(rows, name)) for name in beside},
        "nodes": percent(metrics["node_accuracy"].mean) if "node_accuracy" in metrics else "",
        "published nodes": percent(published_nodes) if published_nodes else "",
        "trained on": trained_on(row, corpus),
        "settings": settings_shown(row, rows),
    }


def _standing(row: SummaryRow, size: float) -> str:
    if not (against_best := row.against_best):
        return "best"
    return f"{mark_of(against_best)} {signed(against_best.difference, against_best.metric, size)}".lstrip()


def mark_of(standing: Standing) -> str:
    if standing.p is None:
        return "?"
    if standing.winner:
        return ""
    return "=" if standing.equivalent else "~"


def notes(summary: Summary, corpus: str) -> list[str]:
    rows, task = summary.rows_on(corpus), TaskReport.on(summary.corpora[corpus])
    found = [what_is_shown(summary, corpus)]
    if counted_rows := summary.corpora[corpus].get("counted_rows"):
        why = "are not new, such as copies" + ", or that were not chosen at random" * (
            "picked" in summary.corpora[corpus]
        )
        found.append(f"Scores count {counted_rows:,} of the rows, leaving out those that {why}.")
    found += task.how_to_read(summary, corpus) + sampling_notes(summary, corpus)
    if standings := [row.against_best for row in rows if row.against_best]:
        margin, is_left_out = margin_of(standings[0]), summary.corpora[corpus]["info"].get("leave_one_out")
        marks = {
            f"= marks an arm that is no different from it, to within {margin}": "=" in map(mark_of, standings),
            "~ marks a gap to it that may be luck": any(other.is_open for other in standings),
            "? has one seed and is not judged"
            if summary.best(corpus).seeds > 1
            else "? is not judged, since the best has one seed": any(other.p is None for other in standings),
        }
        found.append(
            "; ".join(
                [
                    f"The best is chosen on {'held-out answers' if is_left_out else _DEV}",
                    *(mark for mark in marks if marks[mark]),
                ]
            )
            + "."
        )
    found += many_pairs(summary, corpus) + _why_seeds_stopped(rows) + trial_warnings(rows)
    if any(row.members for row in rows):
        found.append(f"An ensemble mixes the {task.pooled} of other arms, in the shares shown.")
    if any(row.tuning for row in rows):
        by_fold = (rows[0].folds or 1) > 1
        found.append(
            "* Chosen on dev" + ("; each fold chooses, and the commonest choice is shown." if by_fold else ".")
        )
    if any("node_accuracy" in row.metrics for row in rows):
        found.append("Nodes: accuracy on every labelled phrase of the test trees, single words included.")
    found += task.how_scored(summary.corpora[corpus]) + papers(rows, summary.metric_on(corpus))
    for source, about in summary.vectors.get(corpus, {}).items():
        leak = "; trained on the test folds' text, without labels" if about["saw_test_text"] else ""
        found.append(f"Vectors: {source} covers {about['word_coverage']:.0%} of the words{leak}.")
    for kind, about in summary.trees.get(corpus, {}).items():
        found.append(f"Trees, {kind}: " + (parser_scores(about["parser"]) if about["parser"] else "made by rule."))
    if summary.corpora[corpus]["info"]["synthetic"]:
        found.append("This corpus is synthetic: its scores say nothing about real text.")
    if len(summary.machines) > 1:
        found.append("These trials mix devices or library versions; see `machines` in summary.json.")
    return found + failures(summary)


def what_is_shown(summary: Summary, corpus: str) -> str:
    title = in_its_unit(summary.metric_on(corpus), " in ")
    seeds = sorted({summary.best(corpus).seeds, *(row.seeds for row in summary.rows_on(corpus) if row.trained_on)})
    if summary.corpora[corpus]["info"].get("leave_one_out"):
        return f"Test {title}. These models have no randomness, so the interval counts only the test rows' luck."
    if seeds == [1]:
        return f"Test {title}, one seed: seed variance is unknown, so the interval counts only the test rows' luck."
    counts = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
    luck = (
        "of the test rows and, if there are several, of the seeds"
        if 1 in seeds
        else "of the seeds and of the test rows"
    )
    return f"Test {title}, mean of {counts} seeds (repeats of training). The interval counts the luck {luck}."


def _why_seeds_stopped(rows: list[SummaryRow]) -> list[str]:
    if not any(row.seeds_stopped for row in rows):
        return []
    sentence = "Seeds were added until their luck widened each interval, and that of each gap, by under a fifth"
    if short := [row for row in rows if row.seeds_stopped == "limit"]:
        sentence += f"; {listed([row.arm for row in short])} met the limit of {short[0].seeds} first"
    if fixed := [row.arm for row in rows if row.trained_on and not row.seeds_stopped]:
        sentence += f"; the grid allows none to be added to {listed(fixed)}"
    return [f"{sentence}."]


def papers(rows: list[SummaryRow], metric: str) -> list[str]:
    compared = [row for row in rows if row.published_score(metric) or row.published_score("node_accuracy")]
    if not (papers := sorted({row.published.paper for row in compared if row.published})):
        return []
    pretrained = [row.arm for row in compared if row.settings.get("vectors") not in (None, "random")]
    vectors = f"; for {listed(pretrained)}, with the authors' own vectors" if pretrained else ""
    return [f"Published: in {', '.join(papers)}{vectors}."]
