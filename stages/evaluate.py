"""Choose each arm's settings on dev, score them on test, and write and print the summary."""

from pipeline.analysis.summary import summarise
from pipeline.report.arm_runs import log_arms
from pipeline.report.dvc_files import write_dvc_files
from pipeline.report.terminal import print_summary
from pipeline.storage import write_json
from pipeline.sweep.results import Results
from pipeline.sweep.tracking import Experiment, warn_if_tracking_fails
from pipeline.workspace import Workspace
from stages.context import Context, run_stage


def evaluate(results: Results, workspace: Workspace) -> None:
    study, summary = results.study, summarise(results)
    write_json(results.folder / "summary.json", summary)
    write_dvc_files(summary, results.folder)
    with warn_if_tracking_fails(workspace):
        log_arms(Experiment(workspace, study.grid, study.description), study, summary)
    print_summary(summary)


def main(context: Context) -> None:
    evaluate(Results(context.results), context.workspace)


if __name__ == "__main__":
    run_stage(main)
