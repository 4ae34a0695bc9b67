"""How a summary's facts are put into words, the same in every table."""

from pipeline.storage import Json
from pipeline.sweep.study import assignments

_CLASSES = {2: "binary"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def interval(score: Json) -> str:
    return f"{percent(score['low'])}-{percent(score['high'])}"


def corpus_title(corpus: Json) -> str:
    info, rows = corpus["info"], corpus["rows"]
    tested = f"{info['folds']}-fold, {rows['pool']:,} rows" if info["folds"] > 1 else f"{rows['test']:,} test sentences"
    return f"{info['name']} ({info['credit']}; {tested})"


def trained_on(row: Json) -> str:
    facts = row["trained_on"]
    classes = _CLASSES.get(facts["classes"], f"{facts['classes']}-class")
    if facts["labels"] != facts["rows"]:
        return f"{facts['labels']:,} {classes} nodes" + (" (GLUE)" if facts["unit"] == "glue" else "")
    return f"{facts['rows']:,} {classes} {'GLUE phrases' if facts['unit'] == 'glue' else facts['unit']}"


def settings_shown(row: Json) -> str:
    """Tuned values, marked with a star, then fixed ones that are neither defaults nor told by the arm's name."""
    tuned = {key: row["settings"][key] for key in row["tuning"][0]["values"]} if row["tuning"] else {}
    changed = {} if row["levels"] else {key: value for key, value in row["changed"].items() if key != "unit"}
    return " ".join([*(f"{text}*" for text in assignments(tuned)), *assignments(changed)])


def notes(summary: Json, corpus: str) -> list[str]:
    rows = [row for row in summary["rows"] if row["corpus"] == corpus]
    seeds = rows[0]["seeds"]
    found = [
        f"Test accuracy in %, mean of {seeds} seeds. The interval counts seed and test-sample noise."
        if seeds > 1
        else "Test accuracy in %, one seed: seed variance is unknown, so the interval counts test-sample noise only."
    ]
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
    if summary["corpora"][corpus]["info"]["synthetic"]:
        found.append("This corpus is synthetic: its scores say nothing about real text.")
    if len(summary["machines"]) > 1:
        found.append("These trials mix devices or library versions; see `machines` in summary.json.")
    return found
