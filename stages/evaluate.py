"""Choose each arm's settings on dev, score them on test, and write the summary, the tables and the report."""

from sentlab.commands.terminal import print_summary
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.stored.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tracking.view import log_study
from sentlab.stages.context import Context, run_as_a_module


def main(context: Context) -> None:
    results = Results(context.results)
    with one_sweep_at_a_time(context.workspace):
        summary = write_report(results)
        print_summary(summary)
        log_study(results, context.workspace, summary)


if __name__ == "__main__":
    run_as_a_module(main)
