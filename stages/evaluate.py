"""Choose each arm's settings on dev, score them on test, and write the summary, the tables and the report."""

from sentlab.commands.terminal import print_summary
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.tracking.experiment import warn_if_tracking_fails
from sentlab.pipeline.tracking.view import log_backlog, log_results
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.context import Context, run_stage


def report(results: Results) -> Summary:
    summary = write_report(results)
    print_summary(summary)
    return summary


def evaluate(results: Results, workspace: Workspace) -> None:
    summary = report(results)
    with warn_if_tracking_fails(workspace):
        log_results(results, workspace, summary)
        log_backlog(workspace, results)


def log(workspace: Workspace, results: Results | None) -> None:
    """Unlike after a study, MLflow being out of reach is an error here."""
    try:
        with one_sweep_at_a_time(workspace):
            if results:
                log_results(results, workspace)
            log_backlog(workspace, results)
    except SentlabError:
        raise
    except Exception as error:  # MLflow raises many kinds
        raise SentlabError(f"cannot log to MLflow at {workspace.tracking_uri}; is it running? {error}"[:500]) from None
    print("MLflow is up to date; `sentlab ui` shows it.")


def main(context: Context) -> None:
    with one_sweep_at_a_time(context.workspace):
        evaluate(Results(context.results), context.workspace)


if __name__ == "__main__":
    run_stage(main)
