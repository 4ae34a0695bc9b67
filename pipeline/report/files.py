"""Write every file of a study's report."""

import shutil
from importlib.metadata import version
from pathlib import Path

from sentlab.pipeline.analysis.assessment import WINNER
from sentlab.pipeline.analysis.summary import SUMMARY, Summary, summarise
from sentlab.pipeline.report.dvc_files import write_dvc_files
from sentlab.pipeline.report.tables import write_tables
from sentlab.pipeline.storage import atomic_file, atomic_folder, digest, file_sha256, write_json
from sentlab.pipeline.studies.results import PAGE, Results
from sentlab.pipeline.training.code import source_hash


def write_report(results: Results, cache: Path | None = None) -> Summary:
    """Write summary.json, DVC's files, the tables and report.html into a results folder, and return the summary.

    Drawing the page takes seconds, so `cache` keeps each grid's last one, for when the same study is run again.
    """
    summary = summarise(results)
    write_json(results.folder / SUMMARY, summary.as_json())
    write_dvc_files(summary, results.folder)
    write_tables(summary, results.folder)
    kept = cache and cache / "pages" / digest(summary.grid) / f"{_all_that_the_page_shows(results)}.html"
    if kept and kept.exists():
        with atomic_file(results.folder / PAGE) as scratch:
            shutil.copyfile(kept, scratch)
        return summary
    from sentlab.pipeline.report.page import write_page  # imports matplotlib

    write_page(results, summary)
    if kept:
        with atomic_folder(kept.parent) as scratch:
            shutil.copyfile(results.folder / PAGE, scratch / kept.name)
    return summary


def _all_that_the_page_shows(results: Results) -> str:
    """Return a hash of the results, and of the code and templates that draw them."""
    files = [*results.folder.glob("trials/**/*.*"), *results.folder.glob("imported/*/*/*"), results.folder / SUMMARY]
    files += results.folder.glob(WINNER)
    return digest([[file_sha256(path) for path in sorted(files)], source_hash(), version("matplotlib")])
