from typing import Any

from matplotlib.axes import Axes

from ...analysis.rows import SummaryRow
from ...report.canvas import BLUE, ORANGE, as_svg, log_scale, new_axes
from ...report.figures import in_bins
from ...storage import Json


@as_svg
def by_frequency(rows: list[SummaryRow], arms: list[Json]) -> Axes:
    of_known_words = {arm["arm"]: [bin for bin in arm["by_frequency"] if bin["from"]] for arm in arms}
    axes = in_bins(rows, of_known_words, "perplexity")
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
