"""Run a study outside DVC, into a results folder of its own."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sentlab.api import calls
from sentlab.api.calls import AnyPath, Changes, Names, Plugins
from sentlab.api.study_result import StudyResult
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.fitting.folder import describes_a_fit
from sentlab.pipeline.messages import SentlabError, option
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.report.files import draft_report
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial, train_into
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import Design, design_study, remembered_design
from sentlab.pipeline.studies.grid import checked_grid, load_grid
from sentlab.pipeline.studies.preparing.preparation import prepare, warn_of_problems
from sentlab.pipeline.studies.stored.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.stored.layouts import STUDY
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tracking.view import log_study
from sentlab.pipeline.user_folders.manifest import Layout
from sentlab.pipeline.user_folders.privacy import as_private_as
from sentlab.pipeline.user_folders.writing import check_folder, rewriting
from sentlab.pipeline.workspace import Workspace

AnyGrid = AnyPath | Mapping[str, Any] | None


def tune(
    grid: AnyGrid = None,
    *,
    corpora: Names = None,
    arms: Names = None,
    models: Names = None,
    vectors: AnyPath | None = None,
    seeds: int | str | None = None,
    most_seeds: int | None = None,
    set: Changes = None,
    plugins: Plugins = None,
    out: AnyPath | None = None,
    workers: int | None = None,
    address: str | None = None,
    gpus: float | None = None,
    wait: bool = False,
) -> StudyResult:
    """Run a study: prepare its data, train the trials that are missing, and return its scores.

    Args:
        grid: A grid's name, its file, or a dict of what that file would hold. Default: params.yaml's, or sst2.
        corpora: Replace the grid's corpora.
        arms: Keep only these arms.
        models: Replace the arms by these models, with their default settings.
        vectors: Replace the grid's default word vectors.
        seeds: Train each arm this many times or, with "auto", until its score is precise.
        most_seeds: The limit of automatic seeds. Default: 20.
        set: Change settings, such as `{"epochs": 2, "rntn.dim": 30}`.
        plugins: Files that register models, beside those in params.yaml.
        out: The results folder. Without it, all is temporary and nothing is logged to MLflow.
        workers: Train through Ray, with at most this many trials at once. Default, or 0: in this process.
        address: Train on this Ray cluster.
        gpus: Require this share of a GPU for each neural trial.
        wait: Wait for an autoscaler if the cluster lacks resources.
    """
    keywords = dict(locals())
    with calls.python_call():
        request = calls.request_for(workers, address, gpus, wait)
        design, command = design_for(grid, calls.overrides_of(keywords), Workspace.find(), plugins)
        workspace, folder = calls.place_to_work(out)
        check_out(folder, workspace)
        with one_sweep_at_a_time(workspace):
            result = run_study(design, workspace, request, folder, command)
        require_every_trial(result.summary.failures)
        return replace(result, _plugins=calls.plugin_paths(workspace, plugins))


def design_for(
    grid: AnyGrid, overrides: Overrides, workspace: Workspace, plugins: Plugins = None, cache: Path | None = None
) -> tuple[Design, str]:
    """Return a study's design, and the command that repeats it."""
    load_plugins(calls.plugin_paths(workspace, plugins))
    if isinstance(grid, Mapping):
        design = design_study(checked_grid(dict(grid), Path("grid"), workspace), overrides)
        command = f"sentlab.tune({design.grid.model_dump(exclude_unset=True)!r})"
        if overrides.arms or overrides.changes:
            command = f"{command[:-1]}, arms={list(overrides.arms)}, set={list(map(str, overrides.changes))})"
    else:
        name = (calls.as_list(grid) or [workspace.params.grid])[0]
        loaded = load_grid(name, workspace)
        design = remembered_design(loaded, overrides, cache) if cache else design_study(loaded, overrides)
        command = shlex.join(["sentlab", "tune", "--grid", name, *overrides.flags()])
    warn_of_problems(design.corpora)
    return design, command


def run_study(design: Design, workspace: Workspace, request: Request, folder: Path, command: str) -> StudyResult:
    """Train, report and log a study. The caller holds the sweep's lock, and checks the summary's `failures`."""
    own = filter(None, (recipe_for(name).own for name in design.corpora))
    with as_private_as([file.path for corpus in own for file in corpus.every_file], workspace.state):
        with rewriting(folder, STUDY) as draft:
            draft.keep_earlier = describes_a_fit(Results(folder))
            drafted = Results(draft.folder, folder.absolute())
            train_into(drafted, design, prepare(design, workspace), workspace, request, command)
            summary = draft_report(drafted, draft.folder, workspace.prepared)
        log_study(Results(drafted.home), workspace, summary)
    return StudyResult(drafted.home, summary, _workspace=workspace)


def check_out(out: Path, workspace: Workspace, layout: Layout = STUDY) -> None:
    """Refuse a results folder that is DVC's, or where a user's files are in the way."""
    owned = [workspace.root / "results", workspace.root / "data"] if (workspace.root / "dvc.yaml").exists() else []
    if any(out.resolve().is_relative_to(folder.resolve()) for folder in owned):
        raise SentlabError(f"{out} is among DVC's outputs; give {option('out')} a folder outside results/ and data/")
    check_folder(out, layout)
