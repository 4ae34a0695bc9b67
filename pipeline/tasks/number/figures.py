"""The figure of a number."""

from matplotlib.axes import Axes

from ...report.canvas import BLUE, INK, as_svg, new_axes


@as_svg
def predicted_against_true(truth: list[float], values: list[float]) -> Axes:
    axes, ends = new_axes(3.8), [min(*truth, *values), max(*truth, *values)]
    axes.plot(ends, ends, color=INK, linewidth=0.8)
    axes.plot(truth, values, "o", color=BLUE, markersize=3, markeredgewidth=0, alpha=0.35 if truth[200:] else 0.7)
    axes.set(xlabel="True value", ylabel="Predicted value", aspect="equal")
    axes.locator_params(nbins=5)
    axes.grid()
    return axes
