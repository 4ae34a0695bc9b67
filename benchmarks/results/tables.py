"""The page's tables, in Markdown."""

from collections.abc import Callable, Sequence
from itertools import product

from benchmarks.results.claims import CLAIMS, VERDICTS, Gap, gaps
from benchmarks.results.studies import COMMANDS, OF_PAPERS, PROBES, KeptRow, KeptSummary, Rate
from sentlab.pipeline.analysis.typed import Interval
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.report.per_task.base import TaskReport
from sentlab.pipeline.report.tables import markdown_table
from sentlab.pipeline.report.wording import bin_name, bin_start, interval, percent, shown, signed

ABOVE, BELOW = "↑", "↓"
_EXCEPTIONS = "… and the reverse, where the paper's own table shows that"


def _by_corpus(first: str, summary: KeptSummary, lines: dict[str, dict[str, str]]) -> str:
    corpora = [corpus for corpus in summary.corpora if any(corpus in cells for cells in lines.values())]
    rows = [[name, *(cells.get(corpus, "") for corpus in corpora)] for name, cells in lines.items()]
    return markdown_table([first, *corpora], rows, set(corpora))


def _signed_points(gap: float) -> str:
    return signed(gap, "accuracy")


def _with_margin(score: Interval | Gap, number: Callable[[float], str] = percent) -> str:
    margin = max(score.high - score.mean, score.mean - score.low)
    return f"{number(score.mean)} ±{percent(margin)}"


def _standing(row: KeptRow, metric: str) -> str | None:
    """Return an arrow if our interval is below or above the published figure, "" if not, and None if there is none."""
    score, theirs = row.metrics[metric], row.published_score(metric)
    if theirs is None:
        return None
    return BELOW if theirs > score.high else ABOVE if theirs < score.low else ""


def scores(summary: KeptSummary, chosen: str | None = None, corpora: Sequence[str] = ()) -> str:
    """Return each arm's scores by a metric, by default the first of its corpus's task."""
    lines: dict[str, dict[str, str]] = {}
    for row in (row for row in summary.rows if not corpora or row.corpus in corpora):
        published = row.published_score(metric := chosen or next(iter(row.metrics)))
        theirs = "" if published is None else f"{_standing(row, metric)} ({percent(published)})"
        lines.setdefault(row.arm, {})[row.corpus] = _with_margin(row.metrics[metric]) + theirs
    return _by_corpus("Arm", summary, lines)


def with_costs(summary: KeptSummary, corpus: str) -> str:
    """Return each arm's scores on one corpus, with its size and the minutes of a trial."""
    rows = [row for row in summary.rows if row.corpus == corpus]
    first, *others = rows[0].metrics
    titles = [METRICS[metric].title for metric in (first, *others)]
    headings = [titles[0], "95% interval", *titles[1:], "Seeds", "Parameters", "Minutes"]
    cells = []
    for row in rows:
        assert row.cost
        scores = [shown(row.metrics[metric].mean, metric) for metric in (first, *others)]
        scores.insert(1, interval(row.metrics[first], first))
        cells.append([row.arm, *scores, str(row.seeds), f"{row.cost[0]:,}", f"{row.cost[1] / 60:.1f}"])
    return markdown_table([corpus, *headings], cells, set(headings))


def by_bin(summary: KeptSummary, title: str, corpora: Sequence[str], arms: Sequence[str] = ()) -> str:
    """Return the arms' scores in the bins of some corpora. `title` says what the bins are of."""
    lines: dict[str, dict[str, str]] = {}
    for row in (row for row in summary.rows if row.corpus in corpora and (not arms or row.arm in arms)):
        metric = next(iter(row.metrics))
        name = bin_start if row.corpus.startswith("memory") else bin_name
        lines.setdefault(row.arm, {}).update({name(bin): shown(bin["mean"], metric) for bin in row.bins})
    headings = list(next(iter(lines.values())))
    return markdown_table([title, *headings], [[arm, *cells.values()] for arm, cells in lines.items()], set(headings))


def difference(summary: KeptSummary, corpus: str, a: str, b: str) -> str:
    """Return arm a's score minus arm b's, with its interval."""
    pair = next(pair for pair in summary.pairs if pair.corpus == corpus and {pair.a, pair.b} == {a, b})
    metric = next(iter(next(row for row in summary.rows if row.corpus == corpus).metrics))
    sign = 1 if pair.a == a else -1
    low, high = sorted((sign * pair.low, sign * pair.high))
    return f"{signed(sign * pair.difference, metric)} ({signed(low, metric)} to {signed(high, metric)})"


def claimed_gaps(name: str, summary: KeptSummary) -> str:
    def cell(gap: Gap) -> str:
        return _with_margin(gap, _signed_points) + (
            "" if gap.published is None else f" ({_signed_points(gap.published)})"
        )

    lines = {
        f"{claim.better} minus {claim.worse}": {corpus: cell(gap) for corpus, gap in gaps(claim, summary).items()}
        for claim in CLAIMS
        if name in claim.studies
    }
    return _by_corpus("Gap", summary, lines)


def overstatements(summary: KeptSummary, model: str) -> str:
    found = [entry for entry in summary.selection if entry.variants_of == model]
    cells = {entry.corpus: _with_margin(entry.overstatement, _signed_points) for entry in found}
    return _by_corpus("Gap", summary, {"best on test minus best on dev": cells})


def _rate(row: KeptRow, probe: str) -> Rate:
    rate = row.probes[probe]
    assert rate is not None, f"{row.corpus} has no {probe} cases"
    return rate


def probes(summary: KeptSummary, corpus: str) -> str:
    rows = [row for row in summary.rows if row.corpus == corpus]
    headings = [f"{title} ({_rate(rows[0], probe).cases} cases)" for probe, title in PROBES.items()]
    cells = [[row.arm, *(_with_margin(_rate(row, probe)) for probe in PROBES)] for row in rows]
    return markdown_table(["Arm", *headings], cells, set(headings))


def verdicts(summaries: dict[str, KeptSummary]) -> str:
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


def reproduced(summaries: dict[str, KeptSummary]) -> str:
    rows = []
    for name in OF_PAPERS:
        marks = {f"{row.arm} on {row.corpus}": _standing(row, "accuracy") for row in summaries[name].rows}
        compared = [mark for mark in marks.values() if mark is not None]
        outside = ("; ".join(arm for arm in marks if marks[arm] == mark) for mark in (BELOW, ABOVE))
        rows.append([name, f"{compared.count('')} of {len(compared)}", *outside])
    return markdown_table(["Study", "Inside our interval", "We are below", "We are above"], rows, set())


def cost(name: str, summary: KeptSummary) -> str:
    """Return a sentence with a study's command, and what it took."""
    counts = sorted({row.seeds for row in summary.rows})
    seeds = f"{counts[0]} to {counts[-1]}" if counts[1:] else str(counts[0])
    processors = " and ".join(dict.fromkeys(machine["hardware"] for machine in summary.machines))
    return (
        f"`{COMMANDS[name]}` has {seeds} seeds and {summary.trials} trials. "
        f"It took {round(summary.seconds / 60)} [core-minutes](README.md#cost) on an {processors}."
    )


def coverage(summary: KeptSummary, source: str) -> str:
    shares = (f"{corpus} {about[source]['word_coverage']:.0%}" for corpus, about in summary.vectors.items())
    return ", ".join(shares)


def headline(summary: KeptSummary, arms: tuple[str, ...]) -> str:
    numbers, rows = ["Test accuracy", "95% interval", "Published"], []
    for row in (row for row in summary.rows if row.arm in arms):
        assert row.published and row.published.accuracy
        score = row.metrics["accuracy"]
        figures = percent(score.mean), interval(score, "accuracy"), percent(row.published.accuracy)
        data = row.trained_on
        rows.append([row.arm, *figures, TaskReport.of(data.task)().trained_on(data, data.unit)])
    return markdown_table(["Binary SST", *numbers, "Trained on"], rows, set(numbers))
