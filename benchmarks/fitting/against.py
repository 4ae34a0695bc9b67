"""The part `files`, for this checkout beside an older one whose `fit` has no --json."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.fitting.bench import Bench, heading, percent, row
from benchmarks.fitting.files import EXTRAS, USUAL, score_of


def measure(bench: Bench, cli: Path) -> Iterator[str]:
    other = replace(bench, cli=cli.absolute(), output_flags=())
    yield "Scores are in %: macro-F1 on davidson, and accuracy elsewhere.\n"
    yield heading("File", "Score", "Other's", "Gain", "CPU seconds", "Other's", "Ratio", "Peak MB", "Other's")
    scores, seconds = [], []
    for name in bench.chosen(USUAL, EXTRAS):
        costs = [each.fit_sample(name).cost for each in (bench, other)]
        scores.append([score_of(each, name) for each in (bench, other)])
        seconds.append([cost.cpu_seconds for cost in costs])
        yield row(name, *_cells(*scores[-1], *seconds[-1]), *(f"{cost.megabytes:,.0f}" for cost in costs))
    if scores:
        means, sums = map(fmean, zip(*scores, strict=True)), map(sum, zip(*seconds, strict=True))
        yield row("Mean score, total time", *_cells(*means, *sums), "", "")


def _cells(score: float, other_score: float, seconds: float, other_seconds: float) -> list[str]:
    times = f"{seconds:.1f}", f"{other_seconds:.1f}", f"{seconds / other_seconds:.2f}"
    return [percent(score), percent(other_score), f"{100 * (score - other_score):+.1f}", *times]
