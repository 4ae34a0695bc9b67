"""What `sentlab fit` prints."""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from sentlab.api.fitting import Choices, FitResult, fit_files, place_to_fit
from sentlab.api.from_names import as_unlabelled, fit_without_labels
from sentlab.commands.saved_models.file_flags import FileFlags
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.fitting.plans.like import Recipe
from sentlab.pipeline.fitting.plans.planning import Planner
from sentlab.pipeline.report.fitted.advice import headline, next_steps, what_columns_add, what_was_read
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial
from sentlab.pipeline.user_files.columns import NoLabels
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.workspace import Workspace


def fit(
    file: Path | None,
    reading: FileFlags,
    out: Path,
    choices: Choices,
    like: Path | None,
    request: Request,
    as_json: bool,
) -> None:
    (workspace, out), given = place_to_fit(out), asdict(reading) | {"like": like}
    try:
        if file:
            return _fit_labels(reading.files_at(file), out, choices, like, workspace, request, as_json)
    except NoLabels as error:
        given = as_unlabelled(file, given, error)
    result = fit_without_labels(given, choices, workspace, out)
    if as_json:
        return print(json.dumps(result.as_json()))
    model = shlex.quote(str(out / "model"))
    texts = shlex.quote(str(given["unlabelled"] or "FILE"))
    print(f"{result!r}\n\nThe report is {out / 'report.html'}. Next:\n  sentlab predict {model} {texts}")
    print(f"  sentlab suggest {texts} --model {model} --rows 100 --out NEXT.csv")


def _fit_labels(
    files: OwnFiles,
    out: Path,
    choices: Choices,
    like: Path | None,
    workspace: Workspace,
    request: Request,
    as_json: bool,
) -> None:
    if like:
        recipe = Recipe.of(like)
        files, choices = OwnFiles(**dict(files) | recipe.reading(dict(files))), recipe.choices(choices)
    command = shlex.join(["sentlab", *sys.argv[1:]])
    result = fit_files(files.under(Path.cwd()), choices, workspace, request, out, command)
    if as_json:
        print(json.dumps(result.as_json()))
    else:
        print_summary(result.summary)
        print("", *headline(result.assessment), "", *what_was_read(result.assessment), sep="\n")
        for sentence in what_columns_add(result.assessment):
            print(f"  {sentence}")
        print("", *(f"- {step}" for step in next_steps(result.assessment)), sep="\n")
        print(f"\nThe report is {out / 'report.html'}. Next:")
        where = "" if workspace.exists else f"cd {shlex.quote(os.path.relpath(out))} && "
        for line in (*_uses(result, out, is_own_list=not choices.overrides.models), f"{where}sentlab ui"):
            print(f"  {line}")
    require_every_trial(result.summary.failures)


def _uses(result: FitResult, out: Path, is_own_list: bool) -> Iterator[str]:
    model = shlex.quote(str(out / "model"))
    rest = {"generate": ' "A few words"', "predict": " FILE", "bundle": " --out DIR"}
    is_good = result.assessment.beats_guessing
    advised = {"serve": is_good, "bundle": is_good and is_own_list}
    for command in Planner.of(result.model.form.name).commands:
        if advised.get(command, True):
            yield f"sentlab {command} {model}{rest.get(command, '')}"
