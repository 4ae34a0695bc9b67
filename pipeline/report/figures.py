"""The figures that any task can have. On the page, the filter `themed` shows one."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ..analysis.factors.attribution import Attribution
from ..analysis.factors.curves import LearningCurve
from ..analysis.intervals import goes_by_ratios
from ..analysis.rows import SummaryRow
from ..analysis.searches import SearchSummary
from ..analysis.typed import Interval
from ..catalog import memory
from ..metrics.metric import METRICS
from ..storage import Json
from .canvas import BLUE, GREY, INK, ORANGE, PAPER, as_svg, log_scale, new_axes, with_legend, wrapped
from .curves import size_name, sizes_of
from .verdict import change
from .wording import has_points, in_its_unit, like_the_best, signed

_NAME_BESIDE = 16  # characters
_MOST_CURVES, _CURVES_IN_A_PANEL = 6, (4, 3, 5)


def _rows_of_intervals(
    names: Sequence[str], scores: Sequence[Interval], colours: Sequence[str], label: str, metric: str
) -> Axes:
    scale = METRICS[metric].scale
    # Long names go above their rows, since beside them they would leave no room.
    lines = max(wrapped(name).count("\n") + 1 for name in names) if max(map(len, names)) > _NAME_BESIDE else 0
    axes = new_axes(1.1 + (0.25 + 0.15 * lines) * len(names))
    for y, (score, colour) in enumerate(zip(scores, colours, strict=True)):
        axes.plot([scale * score.low, scale * score.high], [y, y], color=colour, linewidth=1.6)
        axes.plot(scale * score.mean, y, "o", color=colour, markersize=5.5)
    if lines:
        axes.set_yticks([])
        above: Any = {"xycoords": ("axes fraction", "data"), "xytext": (0, 6), "textcoords": "offset points"}
        behind = {"facecolor": PAPER, "edgecolor": "none", "pad": 0}  # so that no grid line crosses a name
        for y, name in enumerate(names):
            axes.annotate(wrapped(name), (0, y), va="bottom", in_layout=False, bbox=behind, **above)
    else:
        axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.6, -0.9 if lines else -0.6), xlabel=label)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    if not has_points(metric):  # so that long numbers do not collide
        axes.locator_params(axis="x", nbins=4)
    return axes


@as_svg
def intervals(rows: list[SummaryRow], metric: str) -> Axes:
    scale, merit = METRICS[metric].scale, METRICS[metric].merit
    rows = sorted(rows, key=lambda row: -merit(row.metrics[metric].mean))
    scores, colours = [row.metrics[metric] for row in rows], [BLUE if like_the_best(row) else GREY for row in rows]
    axes = _rows_of_intervals([row.arm for row in rows], scores, colours, f"Test {in_its_unit(metric)}", metric)
    seeds = [(scale * value, y) for y, score in enumerate(scores) for value in score.by_seed]
    axes.plot(*zip(*seeds, strict=True), "|", color=INK, markersize=7, markeredgewidth=0.6, label="one seed")
    published = [row.published_score(metric) for row in rows]
    if papers := [(scale * score, y) for y, score in enumerate(published) if score is not None]:
        axes.plot(*zip(*papers, strict=True), "D", color=ORANGE, markerfacecolor="none", label="published")
    axes.plot([], [], "o-", color=BLUE, label="may be the best")
    if goes_by_ratios(metric) and max(score.high for score in scores) > 3 * min(score.low for score in scores):
        log_scale(axes.xaxis)
    axes.figure.legend(loc="outside upper right", ncols=2, columnspacing=1, handletextpad=0.4)
    return axes


@as_svg
def shares(found: Attribution) -> Axes:
    scale = METRICS[found.metric].scale
    ranked = sorted(found.shares, key=lambda share: -share.mean)
    names, scores = [*map(change, ranked), "whole gap"], [*ranked, found.gap]
    colours = [*(BLUE if share.clear else GREY for share in ranked), INK]
    label = f"{'Points of' if has_points(found.metric) else 'Change in'} {METRICS[found.metric].title}"
    axes = _rows_of_intervals(names, scores, colours, label, found.metric)
    axes.barh(range(len(names)), [scale * score.mean for score in scores], 0.36, color=colours, alpha=0.2)
    axes.axvline(0, color=INK, linewidth=0.8)
    for y, score in enumerate(scores):
        place: Any = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(signed(score.mean, found.metric, found.size), (scale * score.high, y), **place)
    axes.use_sticky_edges = False
    axes.margins(x=0.16)
    return axes


@as_svg
def learning_curves(rows: list[SummaryRow], metric: str) -> Axes:
    scale = METRICS[metric].scale

    def draw(axes: Axes, row: SummaryRow, style: Json) -> Any:
        if len(row.curve) < 2:
            return None
        epochs, scores = zip(*((epoch.epoch, scale * epoch.dev_score) for epoch in row.curve), strict=True)
        return axes.plot(epochs, scores, markersize=3, linewidth=1.2, **style)[0]

    axes = with_legend(rows, draw)
    axes.set(xlabel="Epoch", ylabel=f"Dev {in_its_unit(metric)}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return axes


def panels(curves: list[LearningCurve]) -> list[list[LearningCurve]]:
    """Cut many curves into panels, of equal sizes if that can be, so that a factor's levels stay together."""
    even = next((count for count in _CURVES_IN_A_PANEL if not len(curves) % count), _CURVES_IN_A_PANEL[0])
    count = len(curves) if len(curves) <= _MOST_CURVES else even
    return [curves[start : start + count] for start in range(0, len(curves), count)]


@as_svg
def by_rows(panel: list[LearningCurve], curves: list[LearningCurve]) -> Axes:
    """Draw some of the `curves`, on axes that suit them all."""
    metric, sizes = curves[0].metric, sizes_of(curves)
    scale = METRICS[metric].scale
    levels = zip(*(curve.name.split("+")[:-1] for curve in panel), strict=False)
    shared = [same[0] for same in takewhile(lambda parts: len(set(parts)) == 1, levels)]

    def draw(axes: Axes, curve: LearningCurve, style: Json) -> Any:
        # A little apart, since equal scores would hide each other.
        shift = 0.05 * (panel.index(curve) - (len(panel) - 1) / 2)
        places = [sizes.index(point.rows_per_class) + shift for point in curve.points]
        mean, low, high = (scale * np.array([(point.mean, point.low, point.high) for point in curve.points])).T
        axes.vlines(places, low, high, style["color"], linewidth=0.9, alpha=0.6)
        return axes.plot(places, mean, markersize=4, linewidth=1.2, **style)[0]

    axes = with_legend(panel, draw, 2.7, lambda curve: "+".join(curve.name.split("+")[len(shared) :]))
    ends = [scale * end for curve in curves for point in curve.points for end in (point.low, point.high)]
    axes.update_datalim([(0, min(ends)), (len(sizes) - 1, max(ends))])
    axes.autoscale_view()
    axes.set_xticks(range(len(sizes)), map(size_name, sizes), rotation=90 * (len(sizes) > 8))
    axes.set(xlabel="Rows a class", ylabel=f"Test {in_its_unit(metric)}", xlim=(-0.3, len(sizes) - 0.7))
    axes.set_title(wrapped("+".join(shared)), fontsize=10)
    return axes


@as_svg
def cost(rows: list[SummaryRow], metric: str) -> Axes:
    scale = METRICS[metric].scale

    def draw(axes: Axes, row: SummaryRow, style: Json) -> Any:
        assert row.seconds is not None
        score = row.metrics[metric]
        axes.vlines(row.seconds, scale * score.low, scale * score.high, style["color"], linewidth=0.9, alpha=0.5)
        return axes.plot(row.seconds, scale * score.mean, style["marker"], color=style["color"])[0]

    axes = with_legend(rows, draw)
    axes.set(xscale="log", xlabel="Seconds to train one trial", ylabel=f"Test {in_its_unit(metric)}")
    if goes_by_ratios(metric):
        log_scale(axes.yaxis)
    times = [row.seconds for row in rows if row.seconds is not None]
    plain = FuncFormatter(lambda value, _: f"{value:g}")
    axes.xaxis.set_major_formatter(plain)
    axes.xaxis.set_minor_formatter(plain if max(times) < 3 * min(times) else NullFormatter())
    return axes


@as_svg
def budget(search: SearchSummary, metric: str) -> Axes:
    scale = METRICS[metric].scale
    axes, points = new_axes(2.6), np.arange(1, len(search.best_so_far) + 1)
    mean = scale * np.array([best.mean for best in search.expected_best])
    sd = scale * np.array([best.sd for best in search.expected_best])
    # No draw can beat the best point.
    best = scale * search.best_so_far[-1]
    limits = (-np.inf, best) if METRICS[metric].higher_is_better else (best, np.inf)
    axes.fill_between(points, *np.clip([mean - sd, mean + sd], *limits), color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(points, mean, color=BLUE, label="expected")
    axes.step(
        points, scale * np.array(search.best_so_far), where="post", color=ORANGE, linewidth=1, label="this search"
    )
    axes.set(xlabel="Points tried", ylabel=f"Best dev {in_its_unit(metric)}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="lower right" if METRICS[metric].higher_is_better else "upper right")
    axes.grid()
    return axes


def in_bins(rows: list[SummaryRow], bins: dict[str, list[Json]], metric: str) -> Axes:
    """Draw each arm's score in its bins, with their intervals."""
    scale = METRICS[metric].scale

    def draw(axes: Axes, row: SummaryRow, style: Json) -> Any:
        centres = [bin["centre"] for bin in bins[row.arm]]
        mean, low, high = ([scale * bin[part] for bin in bins[row.arm]] for part in ("mean", "low", "high"))
        axes.vlines(centres, low, high, style["color"], linewidth=0.9, alpha=0.4)
        return axes.plot(centres, mean, markersize=4, linewidth=1.2, **style)[0]

    axes = with_legend(rows, draw, 2.9)
    axes.set(ylabel=f"Test {in_its_unit(metric)}")
    return axes


@as_svg
def by_length(rows: list[SummaryRow], bins: dict[str, list[Json]], metric: str, label: str) -> Axes:
    axes = in_bins(rows, bins, metric)
    axes.set(xlabel=label)
    return axes


@as_svg
def by_distance(rows: list[SummaryRow], arms: list[Json], is_mixed: bool) -> Axes:
    axes = in_bins(rows, {arm["arm"]: arm["by_distance"] for arm in arms}, "accuracy")
    distances = [*memory.TRAINED_DISTANCES, *(memory.LONGER_DISTANCES if is_mixed else ())]
    axes.set(xscale="log", xlabel="Words back to the answer", ylim=(0, 104))
    axes.set_xticks(distances[::2], map(str, distances[::2]))
    axes.minorticks_off()
    axes.axhline(100 / len(memory.KEYS), color=GREY, linewidth=0.8)
    left, right = axes.get_xlim()
    small: Any = {"fontsize": 8, "va": "bottom", "textcoords": "offset points"}
    if is_mixed:
        axes.axvspan(1.2 * memory.TRAINED_DISTANCES[-1], right, color=GREY, alpha=0.15, linewidth=0)
        axes.annotate("never\ntrained", (right, 1), (-2, 0), ha="right", **small)
        axes.set(xlim=(left, right))
    for arm in (arm for arm in arms if left < (arm["reach"] or 0) < right):
        axes.axvline(arm["reach"], color=INK, linewidth=0.8, linestyle=":")
        axes.annotate(f"{arm['arm'][:20]}\nsees {arm['reach']}", (arm["reach"], 1), (2, 0), **small)
    return axes
