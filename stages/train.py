"""Train the grid's missing trials into the trial store, then copy all of them into the results folder."""

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.runners.cluster import Request, requested
from sentlab.pipeline.runners.sweep import Sweep
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import Design, design_study
from sentlab.pipeline.studies.evidence import write_results
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.studies.journal import Journal, one_sweep_at_a_time
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.studies.study import Study
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.context import Context, run_stage


def train(
    design: Design, folders: DataFolders, workspace: Workspace, request: Request, results: Results, command: str
) -> Study:
    """The results hold the arms whose trials all finished. If there are none, nothing is written."""
    with Journal(workspace, design.grid.name, results.folder) as journal:
        with Sweep(design, folders, workspace, request) as sweep:
            plan = sweep.run(journal)
        plan.study.command = command
        if plan.study.rows:
            write_results(results, plan, sweep.store, design.grid.neighbours)
    return plan.study


def require_every_trial(study: Study) -> None:
    if study.failures:
        first, count = study.failures[0], len({failure.trial for failure in study.failures})
        raise SentlabError(
            f"{count} trial{'s' * (count > 1)} did not finish, such as {first.trial}: {first.reason}\n"
            "Finished trials are kept; the same command trains only the rest."
        )


def checked_design(context: Context) -> Design:
    load_plugins(context.workspace.plugins)
    design = design_study(context.grid, Overrides())
    for source in design.vectors():
        if source not in context.grid.vectors:
            raise SentlabError(
                f"an arm uses {source.source!r}; add it to the grid's `vectors`, so that DVC prepares it"
            )
    return design


def main(context: Context) -> None:
    design, workspace = checked_design(context), context.workspace
    command = f"dvc repro  # with grid: {workspace.params.grid}"
    with one_sweep_at_a_time(workspace):
        study = train(design, context.data, workspace, requested(workspace.params), Results(context.results), command)
    require_every_trial(study)


if __name__ == "__main__":
    run_stage(main)
