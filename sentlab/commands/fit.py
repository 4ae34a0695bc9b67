"""What `sentlab fit` prints."""

import os
import shlex
import sys
from pathlib import Path

from sentlab.api.fitting import Choices, fit_files, place_to_fit
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.forms.base import LM
from sentlab.pipeline.report.advice import headline, next_steps
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial


def fit(files: OwnFiles, out: Path, choices: Choices, request: Request) -> None:
    workspace, out = place_to_fit(out)
    command = shlex.join(["sentlab", *sys.argv[1:]])
    result = fit_files(files.under(Path.cwd()), choices, workspace, request, out, command)
    print_summary(result.summary)
    model = shlex.quote(str(out / "model"))
    print("", *headline(result.assessment), sep="\n")
    if result.winner.model == "majority":
        print("It ignores the text: nothing beat always giving the commonest label. More rows may help.")
    print("", *(f"- {step}" for step in next_steps(result.assessment)), sep="\n")
    where = "" if workspace.exists else f"cd {shlex.quote(os.path.relpath(out))} && "
    print(f"\nThe report is {out / 'report.html'}. Next:")
    if result.assessment.task == LM:
        print(f'  sentlab generate {model} "A few words"')
    print(f"  sentlab predict {model} FILE\n  sentlab serve {model}")
    if result.model.form.has_classes and not choices.overrides.models:
        print(f"  sentlab bundle {model} --out DIR")
    print(f"  {where}sentlab ui")
    require_every_trial(result.summary.failures)
