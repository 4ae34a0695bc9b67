"""What `sentlab tune` prints."""

import os
import sys
from datetime import datetime
from itertools import count
from pathlib import Path

from sentlab.api.study_result import StudyResult
from sentlab.api.tuning import check_out, design_for, run_study
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import Sweep, require_every_trial
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import Design
from sentlab.pipeline.studies.preparing.preparation import prepare
from sentlab.pipeline.studies.stored.journal import one_sweep_at_a_time
from sentlab.pipeline.workspace import Workspace


def tune(grid: str | None, overrides: Overrides, out: Path | None, request: Request, dry_run: bool) -> None:
    if dry_run:
        workspace, design, _ = _designed(grid, overrides, out)
        with Sweep(design, prepare(design, workspace), workspace, request) as sweep:
            for line in sweep.dry_run():
                print(line)
        return
    result = run_grid(grid, overrides, out, request)
    print_summary(result.summary)
    print(f"\nResults are in {os.path.relpath(result.folder)}; open report.html there.", file=sys.stderr)
    require_every_trial(result.summary.failures)


def run_grid(grid: str | None, overrides: Overrides, out: Path | None, request: Request) -> StudyResult:
    workspace, design, command = _designed(grid, overrides, out)
    with one_sweep_at_a_time(workspace):
        return run_study(design, workspace, request, out or _new_folder(workspace, design.grid.name), command)


def _designed(grid: str | None, overrides: Overrides, out: Path | None) -> tuple[Workspace, Design, str]:
    workspace = Workspace.find()
    if out is not None:
        check_out(out, workspace)
    return workspace, *design_for(grid, overrides, workspace, cache=workspace.prepared)


def _new_folder(workspace: Workspace, grid: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{grid}"
    folders = (workspace.root / "studies" / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not folder.exists())
