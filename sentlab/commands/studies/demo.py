"""What `sentlab demo` prints: one study's table, in words for someone who has not read the manual."""

import os
from pathlib import Path

from sentlab.commands.studies.tune import run_grid
from sentlab.commands.terminal import plain_console
from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.report.text import new_table
from sentlab.pipeline.report.wording import interval, listed, percent
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial
from sentlab.pipeline.studies.arms import Overrides

_READS = {
    "nb": "counts of words",
    "svm": "weighted words",
    "binb": "counts of word pairs",
    "vecavg": "the mean word vector",
    "cnn-rand": "windows of words",
    "cnn-static": "windows of words",
    "cnn-non-static": "windows of words",
    "cnn-multichannel": "windows of words",
    "tree-rnn": "the sentence's tree",
    "rntn": "the sentence's tree",
}
_NEXT = """Try next (in a clone, after `source .venv/bin/activate`):
  sentlab ui                          browse these trials in MLflow
  sentlab fit YOURS.csv --out yours   find the best model for a file of your own
  sentlab tune --grid sst2            these models on real film reviews"""


def demo(out: Path | None, request: Request) -> None:
    result = run_grid("demo", Overrides(), out, request)
    require_every_trial(result.summary.failures)
    print_demo(result.summary)
    print(f"\nThe full report is {os.path.relpath(result.report)}.\n\n{_NEXT}")


def print_demo(summary: Summary) -> None:
    (corpus,) = summary.corpora
    best, rows = summary.best(corpus), summary.rows_on(corpus)
    table = new_table(**{"model": "left", "reads": "left", "% right": "right", "interval": "right", "verdict": "left"})
    for row in sorted(rows, key=lambda row: (row is not best, -row.metrics[summary.metric].mean)):
        score = row.metrics[summary.metric]
        table.add_row(
            row.arm, _READS.get(row.arm, ""), percent(score.mean), interval(score, summary.metric), _verdict(row)
        )
    console = plain_console()
    console.print('\nIs a made-up review, such as "the plot is not bad", positive or negative?\n', style="bold")
    console.print(table)
    if rivals := [row.arm for row in rows if row.against_best and row.against_best.winner != best.arm]:
        console.print(f"\n{best.arm} is the best, but is not clearly ahead of {listed(rivals)}.", style="bold")
    else:
        console.print(f"\n{best.arm} wins: it is ahead of every other model by more than luck explains.", style="bold")
    console.print(
        "Each model was trained several times, and tested on sentences that it had not seen. Its true score very "
        "likely lies in its interval. Intervals can overlap though a gap is clear, since all the models answered the "
        "same sentences. The sentences are synthetic, so these scores say nothing about real text.",
        width=min(console.width, 80),
    )


def _verdict(row: SummaryRow) -> str:
    if not (standing := row.against_best):
        return "best"
    if standing.winner:
        return "clearly ahead" if standing.winner == row.arm else "clearly behind"
    return "no different" if standing.equivalent else "may be luck"
