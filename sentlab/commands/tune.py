"""Run a study outside DVC, into a results folder of its own."""

import os
import shlex
import sys
from datetime import datetime
from itertools import count
from pathlib import Path

from sentlab.commands.prepare import prepare
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.runners.cluster import Request
from sentlab.pipeline.runners.sweep import Sweep
from sentlab.pipeline.storage import LEFTOVERS
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import load_grid
from sentlab.pipeline.studies.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.evaluate import evaluate
from sentlab.stages.parse import warn_of_problems
from sentlab.stages.train import require_every_trial, train


def tune(
    grid_name: str | None, overrides: Overrides, out: Path | None, request: Request, dry_run: bool = False
) -> None:
    workspace = Workspace.find()
    grid_name = grid_name or workspace.params.grid
    load_plugins(workspace.plugins)
    design = design_study(load_grid(grid_name, workspace), overrides)
    warn_of_problems(design.corpora)
    if out is not None:
        check_out(out, workspace)
    if dry_run:
        with Sweep(design, prepare(design, workspace), workspace, request) as sweep:
            for line in sweep.dry_run():
                print(line)
        return
    command = shlex.join(["sentlab", "tune", "--grid", grid_name, *overrides.flags()])
    with one_sweep_at_a_time(workspace):
        results = Results(out or _new_folder(workspace, design.grid.name))
        study = train(design, prepare(design, workspace), workspace, request, results, command)
        if study.rows:
            evaluate(results, workspace)
            print(f"\nResults are in {os.path.relpath(results.folder)}; open report.html there.", file=sys.stderr)
    require_every_trial(study)


def check_out(out: Path, workspace: Workspace) -> None:
    owned = [workspace.root / "results", workspace.root / "data"] if (workspace.root / "dvc.yaml").exists() else []
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in owned):
        raise SentlabError(f"{out} is among DVC's outputs; give --out a folder outside results/ and data/")
    if (
        out.exists()
        and not (out / "trials" / "study.json").exists()
        and (out.is_file() or any(not path.match(LEFTOVERS) and path.name != ".sentlab" for path in out.iterdir()))
    ):
        raise SentlabError(f"{out} holds something other than results; give --out a new or empty folder")


def _new_folder(workspace: Workspace, grid: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{grid}"
    folders = (workspace.root / "studies" / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not folder.exists())
