"""The chart of scores on more and more rows. Most of `fit`'s reports have no other, so it does without matplotlib."""

from math import ceil, floor, log10

import numpy as np
from markupsafe import Markup, escape

from ...analysis.assessment import Assessment, Growth
from ...metrics.metric import METRICS
from ..wording import in_its_unit

# In points, as in the other figures.
_WIDTH, _HEIGHT = 288, 187
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 280, 22, 150
_MEASURED, _ESTIMATED = "var(--accent)", "#d55e00"


def growth_chart(assessment: Assessment, growth: Growth) -> Markup:
    """Return an SVG of the measured scores, and of the range that twice the rows should reach."""
    metric, twice = METRICS[assessment.metric], 2 * assessment.trained_rows
    points = [(point.rows, metric.scale * point.score) for point in growth.points]
    gains = metric.scale * np.array([metric.merit(growth.low), metric.merit(growth.high)])
    ends = np.clip(points[-1][1] + gains, *np.multiply(metric.scale, metric.bounds))
    scores = [*(score for _, score in points), *ends]
    across, up = _ticks(0, 1.05 * twice), _ticks(min(scores), max(scores))

    def x(rows: float) -> float:
        return round(float(np.interp(rows, (0, across[-1]), (_LEFT, _RIGHT - 16))), 1)

    def y(score: float) -> float:
        return round(float(np.interp(score, (up[0], up[-1]), (_BOTTOM, _TOP))), 1)

    title = f"Held-out {in_its_unit(assessment.metric)}"
    parts = [
        *(_line(f"M{x(rows)} {_TOP}V{_BOTTOM}", "var(--faint)") for rows in across),
        *(_line(f"M{_LEFT} {y(score)}H{_RIGHT}", "var(--faint)") for score in up),
        *(_text(f"{rows:,.0f}", x(rows), _BOTTOM + 14) for rows in across),
        *(_text(f"{score:,g}", _LEFT - 5, y(score) + 3, "end") for score in up),
        _line(f"M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}", "var(--ink)"),
        _line("M" + "L".join(f"{x(rows)} {y(score)}" for rows, score in points), _MEASURED, 1.5),
        *(f'<circle cx="{x(rows)}" cy="{y(score)}" r="3.5" style="fill: {_MEASURED}"/>' for rows, score in points),
        _line(f"M{x(twice) - 4} {y(ends[0])}h8h-4V{y(ends[1])}h4h-8", _ESTIMATED, 2),
        _line("M140 9h14", _MEASURED, 1.5) + _text("measured", 158, 12, "start"),
        _line("M218 9h14", _ESTIMATED, 2) + _text("estimate", 236, 12, "start"),
        _text("Labelled rows", (_LEFT + _RIGHT) / 2, _HEIGHT - 6),
        f'<g transform="rotate(-90)">{_text(title, -(_TOP + _BOTTOM) / 2, 11)}</g>',
    ]
    size = f'width="{_WIDTH}pt" height="{_HEIGHT}pt" viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return Markup(f'<svg {size} style="font-size: 10px">{"".join(parts)}</svg>')


def _ticks(low: float, high: float) -> list[float]:
    """Return a few round numbers that span the range."""
    span = high - low or abs(high) / 10 or 1
    unit = 10 ** floor(log10(span / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= span / 5 or times == 10)
    first = floor(low / step)
    return [step * number for number in range(first, max(ceil(high / step), first + 1) + 1)]


def _line(path: str, colour: str, width: float = 0.8) -> str:
    return f'<path d="{path}" style="fill: none; stroke: {colour}; stroke-width: {width}"/>'


def _text(words: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" style="fill: var(--ink)">{escape(words)}</text>'
