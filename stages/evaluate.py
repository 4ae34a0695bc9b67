"""Choose each arm's settings on dev, score them on test, and write the summary, the tables and the report."""

from pipeline.analysis.summary import summarise
from pipeline.errors import SentlabError
from pipeline.report.dvc_files import write_dvc_files
from pipeline.report.mlflow_view import log_backlog, log_results
from pipeline.report.page import write_page
from pipeline.report.tables import write_tables
from pipeline.report.terminal import print_summary
from pipeline.storage import Json, write_json
from pipeline.sweep.journal import one_sweep_at_a_time
from pipeline.sweep.results import Results
from pipeline.sweep.tracking import warn_if_tracking_fails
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
