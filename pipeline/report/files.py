"""Write every file of a study's report."""

import shutil
from importlib.metadata import version
from pathlib import Path

from ..analysis.assessment import WINNER
from ..analysis.summary import SUMMARY, Summary, summarise
from ..identity.code_hash import source_hash
from ..seals import is_intact, seal
from ..storage import atomic_folder, digest, file_sha256, write_json
from ..studies.stored.layouts import REPORT
from ..studies.stored.results import PAGE, Results
from ..user_folders.writing import rewriting
from .dvc_files import write_dvc_files
from .per_task.base import TaskReport, text_of
from .tables import write_tables


def write_report(results: Results, cache: Path | None = None) -> Summary:
    """Write the report of a results folder anew, all at once, and return the summary."""
    results.require_trials()
    with rewriting(results.folder, REPORT) as draft:
        # Read again, since another command may have written the folder before this one's turn came.
        return draft_report(Results(results.folder), draft.folder, cache)


def draft_report(results: Results, out: Path, cache: Path | None = None) -> Summary:
    """Write summary.json, DVC's files, the tables and report.html into the draft `out`, and return the summary.

    Drawing the page takes seconds, so `cache` keeps each grid's last one, for when the same study is run again.
    """
    summary = summarise(results)
    write_json(out / SUMMARY, summary.as_json())
    write_dvc_files(summary, out)
    write_tables(summary, out)
    kept = cache and cache / "pages" / digest(summary.grid) / f"{_all_that_the_page_shows(results, summary, out)}.html"
    if kept and kept.exists() and is_intact(kept.parent):
        shutil.copyfile(kept, out / PAGE)
        return summary
    from .page import write_page  # imports Jinja

    write_page(results, summary, out)
    if kept:
        with atomic_folder(kept.parent, durable=False) as scratch:
            shutil.copyfile(out / PAGE, scratch / kept.name)
            seal(scratch)
    return summary


def _all_that_the_page_shows(results: Results, summary: Summary, out: Path) -> str:
    """Return a hash of the results, and of the code and templates that draw them."""
    files = [*sorted(results.folder.glob("trials/**/*.*")), *sorted(results.home.glob("imported/*/*/*"))]
    files += [out / SUMMARY, results.folder / WINNER]
    tasks = map(TaskReport.on, summary.corpora.values())  # a plugin's are in no file of sentlab
    templates = [text_of(of) for task in tasks for of in (task.after_scores, task.at_the_end, task.of_saved_model)]
    hashes = [file_sha256(path) for path in files if path.is_file()]
    return digest([hashes, templates, source_hash(), version("matplotlib")])
