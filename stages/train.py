"""Train the grid's missing trials into the trial store, then copy all of them into the results folder."""

from sentlab.pipeline.runners.request import requested
from sentlab.pipeline.runners.sweep import require_every_trial, train
from sentlab.pipeline.studies.stored.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.stored.layouts import TRIALS
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_folders.writing import rewriting
from sentlab.stages.context import Context, checked_design, run_as_a_module


def main(context: Context) -> None:
    design, workspace = checked_design(context), context.workspace
    command = f"dvc repro  # with grid: {workspace.params.grid}"
    with one_sweep_at_a_time(workspace), rewriting(context.results, TRIALS) as draft:
        drafted = Results(draft.folder, context.results)
        study = train(design, context.data, workspace, requested(workspace.params), drafted, command)
        if not study.rows or Results(context.results).has_trials:  # as a rule, DVC has deleted them
            require_every_trial(study.failures)
    require_every_trial(study.failures)


if __name__ == "__main__":
    run_as_a_module(main)
