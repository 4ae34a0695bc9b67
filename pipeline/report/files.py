"""Write every file of a study's report."""

from sentlab.pipeline.analysis.summary import SUMMARY, Summary, summarise
from sentlab.pipeline.report.dvc_files import write_dvc_files
from sentlab.pipeline.report.page import write_page
from sentlab.pipeline.report.tables import write_tables
from sentlab.pipeline.storage import write_json
from sentlab.pipeline.studies.results import Results


def write_report(results: Results) -> Summary:
    """Write summary.json, DVC's files, the tables and report.html into a results folder, and return the summary."""
    summary = summarise(results)
    write_json(results.folder / SUMMARY, summary.as_json())
    write_dvc_files(summary, results.folder)
    write_tables(summary, results.folder)
    write_page(results, summary)
    return summary
