"""All the stages in one process, on a cache of their own, so that DVC's outputs are never touched."""

import os
import shlex
import sys
from datetime import datetime
from functools import cache
from itertools import count
from pathlib import Path

from pipeline.corpora.source import Source
from pipeline.errors import SentlabError
from pipeline.models.plugins import load_plugins
from pipeline.storage import LEFTOVERS
from pipeline.sweep.arms import Overrides
from pipeline.sweep.cluster import Request
from pipeline.sweep.design import Design, design_study
from pipeline.sweep.folders import CachedFolders
from pipeline.sweep.grid import load_grid
from pipeline.sweep.journal import one_sweep_at_a_time
from pipeline.sweep.results import Results
from pipeline.sweep.sweep import Sweep
from pipeline.workspace import Workspace
from stages.context import Context
from stages.embed import write_vectors, write_vocabularies
from stages.evaluate import evaluate
from stages.parse import parse, warn_of_problems
from stages.train import require_every_trial, train
from stages.trees import write_trees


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


def prepare(design: Design, workspace: Workspace) -> CachedFolders:
    folders, sources = CachedFolders(workspace.state / "data"), Context(workspace).sources

    @cache
    def fetch(source: Source) -> Path:
        from pipeline.corpora.download import locate  # slow to import, and seldom needed

        return locate(source, sources)

    parse([name for name in design.corpora if not folders.corpus(name).exists()], fetch, folders)
    write_vocabularies([name for name in design.corpora if not folders.vocabulary(name).exists()], folders)
    for source, corpora in design.vectors().items():
        if missing := [name for name in corpora if not folders.vectors(name, source).exists()]:
            write_vectors(source, missing, fetch, folders)
    write_trees([wanted for wanted in design.trees() if not folders.trees(*wanted).exists()], folders, sources)
    return folders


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
