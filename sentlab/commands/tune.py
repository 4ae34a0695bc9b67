"""What `sentlab tune` prints."""

import os
import sys
from datetime import datetime
from itertools import count
from pathlib import Path

from sentlab.api.tuning import check_out, design_for, run_study
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import Sweep, require_every_trial
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.preparation import prepare
from sentlab.pipeline.workspace import Workspace


def tune(grid: str | None, overrides: Overrides, out: Path | None, request: Request, dry_run: bool = False) -> None:
    workspace = Workspace.find()
    if out is not None:
        check_out(out, workspace)
    design, command = design_for(grid, overrides, workspace, cache=workspace.prepared)
    if dry_run:
        with Sweep(design, prepare(design, workspace), workspace, request) as sweep:
            for line in sweep.dry_run():
                print(line)
        return
    with one_sweep_at_a_time(workspace):
        result = run_study(design, workspace, request, out or _new_folder(workspace, design.grid.name), command)
    print_summary(result.summary)
    print(f"\nResults are in {os.path.relpath(result.folder)}; open report.html there.", file=sys.stderr)
    require_every_trial(result.summary.failures)


def _new_folder(workspace: Workspace, grid: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{grid}"
    folders = (workspace.root / "studies" / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not folder.exists())
