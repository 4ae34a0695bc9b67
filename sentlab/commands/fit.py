"""What `sentlab fit` prints."""

import os
import shlex
import sys
from pathlib import Path

from sentlab.api.fitting import Choices, fit_files, place_to_fit
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.report.wording import METRICS, interval, percent
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial


def fit(files: OwnFiles, out: Path, choices: Choices, request: Request) -> None:
    workspace, out = place_to_fit(out)
    command = shlex.join(["sentlab", *sys.argv[1:]])
    result = fit_files(files.under(Path.cwd()), choices, workspace, request, out, command)
    print_summary(result.summary)
    winner, metric, model = result.winner, result.summary.metric, shlex.quote(str(out / "model"))
    score = winner.metrics[metric]
    scored = f"{percent(score.mean)}% {METRICS[metric]} on rows it had not seen (95% interval {interval(score)})"
    print(f"\n{winner.arm} is best on dev, and had {scored}.")
    if winner.model == "majority":
        print("It ignores the text: nothing beat always giving the commonest label. More rows may help.")
    where = "" if workspace.exists else f"cd {shlex.quote(os.path.relpath(out))} && "
    print(f"\nThe report is {out / 'report.html'}. Next:")
    print(f"  sentlab predict {model} FILE\n  sentlab serve {model}\n  {where}sentlab ui")
    require_every_trial(result.summary.failures)
