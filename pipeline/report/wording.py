"""How a summary's facts are put into words, the same in every table."""

from itertools import groupby

from pipeline.storage import Json
from pipeline.sweep.study import assignments

METRICS = {"accuracy": "accuracy", "macro_f1": "macro-F1", "node_accuracy": "node accuracy"}
NUMERIC_COLUMNS = {"test", "95% interval", "vs best", "paper", "nodes"}
_CLASSES = {2: "binary"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def interval(score: Json) -> str:
    return f"{percent(score['low'])}-{percent(score['high'])}"


def signed(fraction: float) -> str:
    return f"{100 * fraction:+z.1f}"


def signed_interval(gap: Json) -> str:
    return f"{signed(gap['low'])} to {signed(gap['high'])}"


def points(fraction: float) -> str:
    return f"{percent(abs(fraction))} points"


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def rows_on(summary: Json, corpus: str) -> list[Json]:
    return [row for row in summary["rows"] if row["corpus"] == corpus]


def best_row(rows: list[Json]) -> Json:
    return next(row for row in rows if not row["against_best"])


def like_the_best(row: Json) -> bool:
    return not row["against_best"] or row["against_best"]["winner"] != row["against_best"]["b"]


def by_bin(arms: list[Json], key: str) -> tuple[list[Json], dict[str, str]]:
    """Each arm's bins of lengths under their names, and those names as headings, in order."""

    def name(bin: Json) -> str:
        first, below = max(bin["from"], 1), bin["below"]
        return f"{first}+" if below is None else f"{first}-{below - 1}" if below - 1 > first else str(first)

    bins = sorted((bin for arm in arms for bin in arm[key]), key=lambda bin: bin["from"])
    rows = [{"arm": arm["arm"], **{f"length {name(bin)}": bin for bin in arm[key]}} for arm in arms]
    return rows, {f"length {name(bin)}": name(bin) for bin in bins}


def corpus_title(corpus: Json) -> str:
    info, rows = corpus["info"], corpus["rows"]
    tested = f"{info['folds']}-fold, {rows['pool']:,} rows" if info["folds"] > 1 else f"{rows['test']:,} test sentences"
    return f"{info['name']} ({info['credit']}; {tested})"


def trained_on(row: Json) -> str:
    if not (facts := row["trained_on"]):
        return "unknown (imported)"
    classes = _CLASSES.get(facts["classes"], f"{facts['classes']}-class")
    if facts["labels"] != facts["rows"]:
        return f"{facts['labels']:,} {classes} nodes" + (" (GLUE)" if facts["unit"] == "glue" else "")
    return f"{facts['rows']:,} {classes} {'GLUE phrases' if facts['unit'] == 'glue' else facts['unit']}"


def settings_shown(row: Json) -> str:
    """Tuned values, marked with a star, then fixed ones that are neither defaults nor told by the arm's name."""
    tuned = {key: row["settings"][key] for key in row["tuning"][0]["values"]} if row["tuning"] else {}
    changed = {} if row["levels"] else {key: value for key, value in row["changed"].items() if key != "unit"}
    return " ".join([*(f"{text}*" for text in assignments(tuned)), *assignments(changed)])


def main_table(summary: Json, corpus: str) -> tuple[list[str], list[list[str]]]:
    """Headings and cells, without the columns that would be empty."""
    rows = rows_on(summary, corpus)
    cells = [_cells(row, summary["metric"], len(rows) > 1) for row in rows]
    headings = [heading for heading in cells[0] if any(row[heading] for row in cells)]
    return headings, [[row[heading] for heading in headings] for row in cells]


def _cells(row: Json, metric: str, has_rivals: bool) -> dict[str, str]:
    metrics, published = row["metrics"], (row["published"] or {}).get(metric)
    return {
        "arm": row["arm"],
        "test": percent(metrics[metric]["mean"]),
        "95% interval": interval(metrics[metric]),
        "vs best": _standing(row["against_best"]) if has_rivals else "",
        "paper": percent(published) if published else "",
        "nodes": percent(metrics["node_accuracy"]["mean"]) if "node_accuracy" in metrics else "",
        "trained on": trained_on(row),
        "settings": settings_shown(row),
    }


def _standing(against_best: Json | None) -> str:
    if not against_best:
        return "best"
    mark = "? " if against_best["p"] is None else "" if against_best["winner"] else "~ "
    return mark + signed(against_best["difference"])


def failures(summary: Json) -> list[str]:
    """A sentence for each arm that is left out."""
    by_arm = groupby(summary["failures"], lambda failure: (failure["arm"], failure["corpus"]))
    sentences = []
    for (arm, corpus), (first, *others) in by_arm:
        more = f" and {len(others)} more" if others else ""
        sentences.append(f"{arm} on {corpus} is left out: {first['trial']}{more} failed: {first['reason']}")
    return sentences


def parser_scores(about: Json) -> str:
    sentence = f"by a parser trained on {about['trained_on']}"
    if scores := about["bracket_f1"].get("test"):
        by_rule = ", ".join(f"{kind} {percent(f1)}" for kind, f1 in scores.items() if kind != "parsed")
        sentence += f", whose test trees it gets with a bracket F1 of {percent(scores['parsed'])} ({by_rule})"
    return sentence + "."


def notes(summary: Json, corpus: str) -> list[str]:
    rows = rows_on(summary, corpus)
    seeds, metric = rows[0]["seeds"], METRICS[summary["metric"]]
    found = [
        f"Test {metric} in %, mean of {seeds} seeds. The interval counts seed and test-sample noise."
        if seeds > 1
        else f"Test {metric} in %, one seed: seed variance is unknown, so the interval counts test-sample noise only."
    ]
    if standings := [row["against_best"] for row in rows if row["against_best"]]:
        marks = {
            "~ cannot be told from it (paired, Holm-corrected)": any(other["p"] is not None for other in standings),
            "? has one seed and is not judged": any(other["p"] is None for other in standings),
        }
        found.append("; ".join(["The best is named by dev", *(mark for mark in marks if marks[mark])]) + ".")
    if any(row["tuning"] for row in rows):
        found.append(
            "* Chosen on dev"
            + ("; each fold chooses, and the commonest choice is shown." if rows[0]["folds"] > 1 else ".")
        )
    if papers := sorted({row["published"]["paper"] for row in rows if row["published"]}):
        found.append(f"Paper: as published in {', '.join(papers)}, with the authors' own vectors.")
    for source, about in summary["vectors"].get(corpus, {}).items():
        leak = "; trained on the test folds' text, without labels" if about["saw_test_text"] else ""
        found.append(f"Vectors: {source} covers {about['word_coverage']:.0%} of the words{leak}.")
    for kind, about in summary["trees"].get(corpus, {}).items():
        found.append(f"Trees, {kind}: " + (parser_scores(about["parser"]) if about["parser"] else "made by rule."))
    if summary["corpora"][corpus]["info"]["synthetic"]:
        found.append("This corpus is synthetic: its scores say nothing about real text.")
    if len(summary["machines"]) > 1:
        found.append("These trials mix devices or library versions; see `machines` in summary.json.")
    return found + failures(summary)
