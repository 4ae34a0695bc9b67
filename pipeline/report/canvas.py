"""What the report's figures share. In their SVG, text stays text, so it can be selected and any script shows."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from itertools import cycle, product
from operator import attrgetter
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..storage import Json

Drawn = TypeVar("Drawn")

# In inches and characters. So narrow that a phone shows the text at about 12 pixels.
_WIDTH, _LINE = 4.0, 40
BLUE, GREY, ORANGE, INK = "#0072b2", "#8a8f98", "#d55e00", "#222222"
PAPER, _GRID = "#ffffff", "#e6e8eb"
_THEMED = {BLUE: "accent", INK: "ink", PAPER: "paper", _GRID: "faint"}  # by their names in style.css
# Okabe and Ito's, which most colour-blind readers can tell apart.
_COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sentlab",
    "text.parse_math": False,
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    "grid.color": _GRID,
    "legend.frameon": False,
}


def as_svg(draw: Callable[..., Axes]) -> Callable[..., str]:
    @wraps(draw)
    def drawn(*arguments: Any) -> str:
        with mpl.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # the browser finds the glyphs
            file = io.StringIO()
            figure: Any = draw(*arguments).figure
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return "<svg" + file.getvalue().partition("<svg")[2]

    return drawn


def themed(svg: str) -> str:
    """Return a figure whose colours follow the page's light or dark theme."""

    def recoloured(tag: re.Match[str]) -> str:
        return re.sub("|".join(f"(?<=: ){key}" for key in _THEMED), lambda key: f"var(--{_THEMED[key[0]]})", tag[0])

    return re.sub("<[^>]*style=[^>]*>", recoloured, svg)


def new_axes(height: float) -> Axes:
    return Figure((_WIDTH, height), layout="constrained").subplots()


def log_scale(axis: Axis) -> None:
    """Space an axis by ratios, and label it in plain numbers."""
    assert axis.axes
    axis.axes.set(**{"xscale" if isinstance(axis, XAxis) else "yscale": "log"})
    low, high = axis.get_view_interval()
    if high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)) if high > 3 * low else MaxNLocator(5))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 10 else f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def wrapped(name: str) -> str:
    return "\n".join(textwrap.wrap(name, _LINE))


def _styles() -> Iterator[Json]:
    looks = product([("-", "o"), ("--", "s"), (":", "^"), ("-.", "v")], _COLOURS)
    return ({"linestyle": line, "marker": marker, "color": colour} for (line, marker), colour in cycle(looks))


def with_legend(
    rows: Sequence[Drawn],
    draw: Callable[[Axes, Drawn, Json], Any],
    height: float = 2.5,
    name: Callable[[Drawn], str] = attrgetter("arm"),
) -> Axes:
    """Draw each arm in the style that it has in every figure, and add a legend.

    `draw` returns the arm's line, or None to leave it out.
    """
    axes = new_axes(1)
    lines = [(draw(axes, row, style), wrapped(name(row))) for row, style in zip(rows, _styles(), strict=False)]
    # Named here, since a label that starts with an underscore would be left out.
    drawn, names = zip(*((line, name) for line, name in lines if line), strict=True)
    columns = max(1, min(4, 48 // (7 + max(map(len, names)))))
    figure: Any = axes.figure
    figure.set_figheight(height + 0.22 * np.ceil(sum(name.count("\n") + 1 for name in names) / columns))
    figure.legend(drawn, names, loc="outside lower center", ncols=columns, columnspacing=1)
    axes.grid()
    return axes
