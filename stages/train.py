"""Train the grid's missing trials into the trial store, then copy all of them into the results folder."""

from pipeline.errors import SentlabError
from pipeline.models.plugins import load_plugins
from pipeline.sweep.arms import Overrides
from pipeline.sweep.design import Design, design_study
from pipeline.sweep.evidence import write_results
from pipeline.sweep.folders import DataFolders
from pipeline.sweep.plan import plan_study
from pipeline.sweep.results import Results
from pipeline.sweep.sweep import one_sweep_at_a_time, run_sweep, trial_store
from pipeline.workspace import Workspace
from stages.context import Context, run_stage


def train(design: Design, folders: DataFolders, workspace: Workspace, results: Results, command: str) -> None:
    plan = plan_study(design, folders, workspace.git_commit)
    plan.study.command = command
    run_sweep(plan, workspace)
    write_results(results, plan, trial_store(workspace), design.grid.neighbours)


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
    design = checked_design(context)
    with one_sweep_at_a_time(context.workspace):
        train(
            design,
            context.data,
            context.workspace,
            Results(context.results),
            f"dvc repro  # with grid: {context.workspace.params.grid}",
        )


if __name__ == "__main__":
    run_stage(main)
