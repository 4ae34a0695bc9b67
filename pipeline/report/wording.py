"""How a summary's facts are put into words, the same everywhere."""

import re
from collections.abc import Callable
from itertools import groupby

from ..analysis.comparison import Judgement
from ..analysis.rows import SummaryRow, TrainedOn
from ..analysis.summary import Summary
from ..analysis.typed import Interval
from ..forms.base import LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS
from ..messages import counted
from ..metrics import metric as facts
from ..storage import Json

METRICS = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "micro_f1": "micro-F1",
    "node_accuracy": "node accuracy",
    "span_f1": "span F1",
    "token_accuracy": "token accuracy",
    "perplexity": "perplexity",
    "bleu": "BLEU",
    "chrf": "chrF",
    "exact_match": "exact match",
}
_CLASSES = {2: "binary"}
_ARMS_IN_A_TITLE, _ARMS_WARNED_APART = 4, 2
_WARNINGS = {
    "at_chance": "it ended not clearly better than chance on dev, and that is averaged into its score",
    "cut_short": "dev was still improving at the last epoch; raise `epochs`",
}


def printable(text: str) -> str:
    """Return text that is safe to print, quoted if it has control characters or spaces at either end."""
    return repr(text) if text != text.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", text) else text


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def _bounds(found: Interval | Judgement | Json) -> tuple[float, float]:
    # Diagnostics are dicts.
    return (found["low"], found["high"]) if isinstance(found, dict) else (found.low, found.high)


def shown(score: float, metric: str) -> str:
    return facts.METRICS[metric].format(score)


def with_unit(score: float, metric: str) -> str:
    return facts.METRICS[metric].with_unit(score)


def in_its_unit(metric: str, joint: str = ", ") -> str:
    """Return a metric's title for a table or an axis, such as "accuracy, %"."""
    return f"{METRICS[metric]}{joint}%" if facts.METRICS[metric].is_percentage else METRICS[metric]


def interval(score: Interval | Json, metric: str = "accuracy") -> str:
    low, high = _bounds(score)
    return f"{shown(low, metric)}-{shown(high, metric)}"


def signed(gap: float, metric: str = "accuracy") -> str:
    return f"{facts.METRICS[metric].scale * gap:+z.1f}"


def signed_interval(gap: Interval | Judgement | Json, metric: str = "accuracy") -> str:
    low, high = _bounds(gap)
    return f"{signed(low, metric)} to {signed(high, metric)}"


def points(gap: float, metric: str = "accuracy") -> str:
    return f"{shown(abs(gap), metric)} points"


def margin_of(judged: Judgement) -> str:
    """Return a comparison's margin as it was given, since a rounded one would claim more than was tested."""
    return f"{round((judged.margin or 0) * facts.METRICS[judged.metric].scale, 9)} points"


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def like_the_best(row: SummaryRow) -> bool:
    """Return whether an arm is the best, or was compared with it and is not clearly behind."""
    standing = row.against_best
    return not standing or (standing.p is not None and standing.winner != standing.b)


def bin_name(bin: Json) -> str:
    first, below = max(bin["from"], 1), bin["below"]
    return f"{first:,}+" if below is None else f"{first:,}-{below - 1:,}" if below - 1 > first else f"{first:,}"


def frequency_name(bin: Json) -> str:
    return bin_name(bin) if bin["from"] else "unknown"


def ngram_name(bin: Json) -> str:
    return f"{bin['from']}-gram"


def bin_start(bin: Json) -> str:
    return f"{bin['from']:,}"


def by_bin(arms: list[Json], key: str, name: Callable[[Json], str] = bin_name) -> tuple[list[Json], dict[str, str]]:
    """Return a row for each arm with its bins by key, and each key's heading, the lowest first."""
    bins = sorted((bin for arm in arms for bin in arm[key]), key=lambda bin: bin["from"])
    rows = [{"arm": arm["arm"], **{f"bin {name(bin)}": bin for bin in arm[key]}} for arm in arms]
    return rows, {f"bin {name(bin)}": name(bin) for bin in bins}


def weakest_first(classes: list[Json]) -> list[Json]:
    """Return an arm's classes that occur or are predicted, the lowest F1 first."""
    return sorted((found for found in classes if found["f1"]), key=lambda found: found["f1"]["mean"])


def study_title(summary: Summary) -> str:
    """Return the grid's name if the study has its description. One that lacks it may be only a part of the grid."""
    if summary.description:
        return summary.grid
    arms = list(dict.fromkeys(row.arm for row in summary.rows))
    corpora = [corpus["info"]["name"] for corpus in summary.corpora.values()]
    return f"{listed(arms) if len(arms) <= _ARMS_IN_A_TITLE else counted(len(arms), 'arm')} on {listed(corpora)}"


def corpus_title(corpus: Json) -> str:
    info, rows = corpus["info"], corpus["rows"]
    unit = "pairs" if info.get("paired") or info.get("form") == SEQ2SEQ else "sentences"
    tested = f"{info['folds']}-fold, {rows['pool']:,} rows" if info["folds"] > 1 else f"{rows['test']:,} test {unit}"
    return f"{info['name']} ({info['credit']}; {tested})"


def trained_on(data: TrainedOn | None) -> str:
    if data is None:
        return "unknown (imported)"
    if data.task == TAGS:
        return f"{data.labels:,} tagged words"
    if data.task == LM:
        return f"{data.labels:,} words"
    if data.task == SEQ2SEQ:
        return f"{data.rows:,} pairs"
    if data.task == MULTI_LABEL:
        return f"{data.rows:,} texts, {data.classes} labels"
    classes = _CLASSES.get(data.classes, f"{data.classes}-class")
    if data.labels != data.rows:
        return f"{data.labels:,} {classes} nodes" + (" (GLUE)" if data.unit == "glue" else "")
    unit = PAIRS if data.task == PAIRS else {"glue": "GLUE phrases"}.get(data.unit, data.unit)
    return f"{data.rows:,} {classes} {unit}"


def mixture(members: dict[str, float]) -> str:
    """Return an ensemble's members, such as "60% hybrid + 40% tfidf"."""
    return " + ".join(f"{members[arm]:.0%} {arm}" for arm in sorted(members, key=lambda arm: -members[arm]))


def trial_warnings(rows: list[SummaryRow]) -> list[str]:
    """Return a sentence for each kind of trouble that an arm's trials had, or one for many arms that share it."""
    sentences = []
    for code in dict.fromkeys(code for row in rows for code in row.warnings):
        counts = {row.arm: row.warnings[code] for row in rows if row.warnings.get(code)}
        if len(counts) > _ARMS_WARNED_APART:
            counts = {listed(list(counts)): sum(counts.values())}
        what = _WARNINGS.get(code, code)
        sentences += [f"{arms}: in {counted(count, 'trial')}, {what}." for arms, count in counts.items()]
    return sentences


def failures(summary: Summary) -> list[str]:
    """Return a sentence for each arm that is left out because a trial failed."""
    by_arm = groupby(summary.failures, lambda failure: (failure.arm, failure.corpus))
    sentences = []
    for (arm, corpus), (first, *others) in by_arm:
        more = f" and {len(others)} more" if others else ""
        sentences.append(f"{arm} on {corpus} is left out: {first.trial}{more} failed: {first.reason}")
    return sentences


def parser_scores(about: Json) -> str:
    sentence = f"by a parser trained on {about['trained_on']}"
    if scores := about["bracket_f1"].get("test"):
        by_rule = ", ".join(f"{kind} {percent(f1)}" for kind, f1 in scores.items() if kind != "parsed")
        sentence += f", whose test trees it gets with a bracket F1 of {percent(scores['parsed'])} ({by_rule})"
    return sentence + "."
