"""Choose each arm's settings on dev, score them on test, and write the summary, the tables and the report."""

from pipeline.analysis.summary import summarise
from pipeline.report.arm_runs import log_arms, log_report
from pipeline.report.dvc_files import write_dvc_files
from pipeline.report.page import PAGE, write_page
from pipeline.report.tables import write_tables
from pipeline.report.terminal import print_summary
from pipeline.storage import Json, write_json
from pipeline.sweep.results import Results
from pipeline.sweep.tracking import Experiment, warn_if_tracking_fails
from pipeline.workspace import Workspace
from stages.context import Context, run_stage


def report(results: Results) -> Json:
    summary = summarise(results)
    write_json(results.folder / "summary.json", summary)
    write_dvc_files(summary, results.folder)
    write_tables(summary, results.folder)
    write_page(results, summary)
    print_summary(summary)
    return summary


def evaluate(results: Results, workspace: Workspace) -> None:
    study, summary = results.study, report(results)
    with warn_if_tracking_fails(workspace):
        experiment = Experiment(workspace, study.grid, study.description)
        log_arms(experiment, study, summary)
        log_report(experiment, study, summary, results.folder / PAGE)


def main(context: Context) -> None:
    evaluate(Results(context.results), context.workspace)


if __name__ == "__main__":
    run_stage(main)
