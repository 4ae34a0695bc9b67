"""The figures of language models, of sequence-to-sequence, and of the test of memory."""

from typing import Any

from matplotlib.axes import Axes

from ..analysis.rows import SummaryRow
from ..catalog import memory
from ..metrics.metric import METRICS
from ..storage import Json
from .canvas import BLUE, GREY, INK, ORANGE, as_svg, log_scale, new_axes, with_legend
from .wording import in_its_unit


def _lines(rows: list[SummaryRow], bins: dict[str, list[Json]], metric: str) -> Axes:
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
def by_length(rows: list[SummaryRow], arms: list[Json], side: str, metric: str) -> Axes:
    axes = _lines(rows, {arm["arm"]: arm[f"by_{side}_length"] for arm in arms}, metric)
    axes.set(xlabel=f"Length of the {side}")
    return axes


@as_svg
def by_frequency(rows: list[SummaryRow], arms: list[Json]) -> Axes:
    axes = _lines(rows, {arm["arm"]: [bin for bin in arm["by_frequency"] if bin["from"]] for arm in arms}, "perplexity")
    axes.set(xlabel="Times that training had the word")
    log_scale(axes.xaxis)
    log_scale(axes.yaxis)
    return axes


@as_svg
def table_sizes(counting: list[Json], networks: list[int]) -> Axes:
    """Draw how an n-gram model grows with the words that it looks back, beside the sizes of the networks."""
    axes, orders = new_axes(2.9), [level["n"] for level in counting]
    sizes = [sum(level["size"] for level in counting[:n]) for n in orders]
    axes.plot(orders, sizes, "o-", color=BLUE, label="counts, up to n")
    if networks:
        axes.axhspan(min(networks), max(networks), color=ORANGE, alpha=0.3, linewidth=1, label="neural arms")
    for level, size in zip(counting, sizes, strict=True):
        below: Any = {"xytext": (0, -14), "textcoords": "offset points", "ha": "center", "fontsize": 9}
        axes.annotate(f"{level['unseen']:.0%}", (level["n"], size), **below)
    axes.set(xlabel="n, the words in an n-gram", ylabel="Numbers stored", xticks=orders)
    axes.margins(0.1, 0.15)
    log_scale(axes.yaxis)
    axes.legend(loc="lower right")
    axes.grid()
    return axes


@as_svg
def by_distance(rows: list[SummaryRow], arms: list[Json], is_mixed: bool) -> Axes:
    axes = _lines(rows, {arm["arm"]: arm["by_distance"] for arm in arms}, "accuracy")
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
