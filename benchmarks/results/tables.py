"""The page's tables, in Markdown."""

from collections.abc import Callable
from itertools import product

from benchmarks.results.claims import CLAIMS, VERDICTS, Gap, gaps
from benchmarks.results.studies import COMMANDS, OF_PAPERS, PROBES
from sentlab.pipeline.report.tables import markdown_table
from sentlab.pipeline.report.wording import interval, percent, signed, trained_on
from sentlab.pipeline.storage import Json

ABOVE, BELOW = "↑", "↓"
_EXCEPTIONS = "… and the reverse, where the paper's own table shows that"


def _by_corpus(first: str, summary: Json, lines: dict[str, dict[str, str]]) -> str:
    corpora = [corpus for corpus in summary["corpora"] if any(corpus in cells for cells in lines.values())]
    rows = [[name, *(cells.get(corpus, "") for corpus in corpora)] for name, cells in lines.items()]
    return markdown_table([first, *corpora], rows, set(corpora))


def _with_margin(score: Json, number: Callable[[float], str] = percent) -> str:
    margin = max(score["high"] - score["mean"], score["mean"] - score["low"])
    return f"{number(score['mean'])} ±{percent(margin)}"


def _standing(row: Json, metric: str) -> str | None:
    """None without a published figure, and empty if that is inside our interval."""
    score, theirs = row["metrics"][metric], (row["published"] or {}).get(metric)
    return theirs and (BELOW if theirs > score["high"] else ABOVE if theirs < score["low"] else "")


def scores(summary: Json, metric: str = "accuracy") -> str:
    lines: dict[str, dict[str, str]] = {}
    for row in summary["rows"]:
        mark = _standing(row, metric)
        theirs = "" if mark is None else f"{mark} ({percent(row['published'][metric])})"
        lines.setdefault(row["arm"], {})[row["corpus"]] = _with_margin(row["metrics"][metric]) + theirs
    return _by_corpus("Arm", summary, lines)


def claimed_gaps(name: str, summary: Json) -> str:
    def cell(gap: Gap) -> str:
        return _with_margin(gap._asdict(), signed) + ("" if gap.published is None else f" ({signed(gap.published)})")

    lines = {
        f"{claim.better} minus {claim.worse}": {corpus: cell(gap) for corpus, gap in gaps(claim, summary).items()}
        for claim in CLAIMS
        if name in claim.studies
    }
    return _by_corpus("Gap", summary, lines)


def overstatements(summary: Json, model: str) -> str:
    found = [entry for entry in summary["selection"] if entry["variants_of"] == model]
    cells = {entry["corpus"]: _with_margin(entry["overstatement"], signed) for entry in found}
    return _by_corpus("Gap", summary, {"best on test minus best on dev": cells})


def probes(summary: Json, corpus: str) -> str:
    rows = [row for row in summary["rows"] if row["corpus"] == corpus]
    headings = [f"{title} ({rows[0]['probes'][probe]['cases']} cases)" for probe, title in PROBES.items()]
    cells = [[row["arm"], *(_with_margin(row["probes"][probe]) for probe in PROBES)] for row in rows]
    return markdown_table(["Arm", *headings], cells, set(headings))


def verdicts(summaries: dict[str, Json]) -> str:
    rows = []
    for claim, excepted in product(CLAIMS, (False, True)):
        words = _EXCEPTIONS if excepted else claim.words
        for name in claim.studies:
            found = gaps(claim, summaries[name]).items()
            if judged := {corpus: gap.verdict for corpus, gap in found if gap.is_exception == excepted}:
                corpora = (", ".join(corpus for corpus in judged if judged[corpus] == kind) for kind in VERDICTS)
                rows.append([words, name, *corpora])
                words = ""
    return markdown_table(["Claim", "Study", *VERDICTS], rows, set())


def reproduced(summaries: dict[str, Json]) -> str:
    rows = []
    for name in OF_PAPERS:
        marks = {f"{row['arm']} on {row['corpus']}": _standing(row, "accuracy") for row in summaries[name]["rows"]}
        compared = [mark for mark in marks.values() if mark is not None]
        outside = ("; ".join(arm for arm in marks if marks[arm] == mark) for mark in (BELOW, ABOVE))
        rows.append([name, f"{compared.count('')} of {len(compared)}", *outside])
    return markdown_table(["Study", "Inside our interval", "We are below", "We are above"], rows, set())


def costs(summaries: dict[str, Json]) -> str:
    numbers, rows = ["Seeds", "Trials", "Core-minutes"], []
    for name, summary in summaries.items():
        figures = summary["rows"][0]["seeds"], summary["trials"], round(summary["seconds"] / 60)
        processors = "; ".join(dict.fromkeys(machine["hardware"] for machine in summary["machines"]))
        # Not through markdown_table, which would escape the backticks.
        rows.append(f"| {name} | `{COMMANDS[name]}` | {' | '.join(map(str, figures))} | {processors} |")
    return "\n".join([markdown_table(["Study", "Command", *numbers, "Processor"], [], set(numbers)), *rows])


def coverage(summary: Json, source: str) -> str:
    shares = (f"{corpus} {about[source]['word_coverage']:.0%}" for corpus, about in summary["vectors"].items())
    return ", ".join(shares)


def headline(summary: Json, arms: tuple[str, ...]) -> str:
    numbers, rows = ["Test accuracy", "95% interval", "Published"], []
    for row in (row for row in summary["rows"] if row["arm"] in arms):
        score = row["metrics"]["accuracy"]
        figures = percent(score["mean"]), interval(score), percent(row["published"]["accuracy"])
        rows.append([row["arm"], *figures, trained_on(row)])
    return markdown_table(["Binary SST", *numbers, "Trained on"], rows, set(numbers))
