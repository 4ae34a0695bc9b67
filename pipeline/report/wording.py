"""How a summary's facts are put into words, the same everywhere."""

import re
from collections.abc import Callable
from itertools import groupby
from math import floor, log10

from ..analysis.comparison import Judgement
from ..analysis.intervals import is_error, size_of
from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..analysis.typed import Interval
from ..messages import counted
from ..metrics import metric as facts
from ..storage import Json

METRICS = {name: metric.title for name, metric in facts.METRICS.items()}
_FIGURES_OF_AN_ERROR, _MOST_DECIMALS = 3, 10
_ARMS_IN_A_TITLE, _ARMS_WARNED_APART = 4, 2
_LONGEST_LIST = 200  # characters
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


def share(fraction: float) -> str:
    """Return a whole percentage, unless rounding would hide that some rows are left."""
    return f"{min(fraction, 0.999):.1%}" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def decimals(metric: str, size: float) -> int:
    """Return the decimals of a metric's scores and gaps. For an error, they give three figures of a score's `size`."""
    if not (is_error(metric) and size):
        return facts.METRICS[metric].decimals
    return min(max(0, _FIGURES_OF_AN_ERROR - 1 - floor(log10(abs(size)))), _MOST_DECIMALS)


def size_in(rows: list[SummaryRow], metric: str) -> float:
    """Return the `size` that gives all these arms' scores and gaps the same decimals."""
    return size_of(row.metrics[metric].mean for row in rows)


def rounded(score: float, metric: str) -> float:
    """Return a score for the narrow columns of DVC and MLflow."""
    return round(score, max(4, decimals(metric, score) + 1))


def shown(score: float, metric: str, size: float | None = None) -> str:
    return f"{score:z,.{decimals(metric, size or score)}f}" if is_error(metric) else facts.METRICS[metric].format(score)


def with_unit(score: float, metric: str, size: float | None = None) -> str:
    return shown(score, metric, size) + "%" * facts.METRICS[metric].is_percentage


def in_its_unit(metric: str, joint: str = ", ") -> str:
    """Return a metric's title for a table or an axis, such as "accuracy, %"."""
    return facts.METRICS[metric].title + f"{joint}%" * facts.METRICS[metric].is_percentage


def ends(score: Interval | Json, metric: str, size: float | None = None) -> list[str]:
    size = size or (score["mean"] if isinstance(score, dict) else score.mean)
    return [shown(end, metric, size) for end in _bounds(score)]


def interval(score: Interval | Json, metric: str, size: float | None = None) -> str:
    # A dash would be taken for a minus sign.
    return (" to " if facts.METRICS[metric].bounds[0] < 0 else "-").join(ends(score, metric, size))


def signed(gap: float, metric: str, size: float | None = None) -> str:
    return f"{facts.METRICS[metric].scale * gap:+z{',' * is_error(metric)}.{decimals(metric, size or gap)}f}"


def signed_interval(gap: Interval | Judgement | Json, metric: str, size: float | None = None) -> str:
    size = size or getattr(gap, "size", None) or max(map(abs, _bounds(gap)))
    return " to ".join(signed(end, metric, size) for end in _bounds(gap))


def has_points(metric: str) -> bool:
    """Say whether a metric's gaps are called points. Those of an error or a correlation are plain numbers."""
    return facts.METRICS[metric].bounds[0] >= 0 and not is_error(metric)


def in_points(gap: str, metric: str) -> str:
    return f"{gap} points" if has_points(metric) else gap


def points(gap: float, metric: str = "accuracy", size: float | None = None) -> str:
    return in_points(shown(abs(gap), metric, size), metric)


def points_of(gap: float, metric: str, size: float | None = None) -> str:
    """Return a gap with its metric, such as "2.0 points of accuracy" or "0.012 in kappa"."""
    return f"{points(gap, metric, size)} {'of' if has_points(metric) else 'in'} {facts.METRICS[metric].title}"


def margin_of(judged: Judgement) -> str:
    """Return a comparison's margin as it was given, since a rounded one would claim more than was tested."""
    margin = round((judged.margin or 0) * facts.METRICS[judged.metric].scale, 9)
    return f"{margin} points" if has_points(judged.metric) else f"{margin:,.9f}".rstrip("0").rstrip(".")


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


def bin_start(bin: Json) -> str:
    return f"{bin['from']:,}"


def by_bin(arms: list[Json], key: str, name: Callable[[Json], str] = bin_name) -> tuple[list[Json], dict[str, str]]:
    """Return a row for each arm with its bins by key, and each key's heading, the lowest first."""
    bins = sorted((bin for arm in arms for bin in arm[key]), key=lambda bin: bin["from"])
    keys = {name(bin): f"bin {place}" for place, bin in enumerate(bins)}  # Jinja would split a name at its dots
    rows = [{"arm": arm["arm"], **{keys[name(bin)]: bin for bin in arm[key]}} for arm in arms]
    return rows, {place: heading for heading, place in keys.items()}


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


def mixture(members: dict[str, float]) -> str:
    """Return an ensemble's members, such as "60% hybrid + 40% tfidf"."""
    return " + ".join(f"{members[arm]:.0%} {arm}" for arm in sorted(members, key=lambda arm: -members[arm]))


def trial_warnings(rows: list[SummaryRow]) -> list[str]:
    """Return a sentence for each kind of trouble that an arm's trials had, or one for many arms that share it."""
    sentences = []
    for code in dict.fromkeys(code for row in rows for code in row.warnings):
        counts = {row.arm: row.warnings[code] for row in rows if row.warnings.get(code)}
        if len(counts) > _ARMS_WARNED_APART:
            names, first = listed(list(counts)), next(iter(counts))
            names = names if len(names) <= _LONGEST_LIST else f"{len(counts)} arms, such as {first}"
            counts = {names: sum(counts.values())}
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
