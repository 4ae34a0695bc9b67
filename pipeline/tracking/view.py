"""Bring MLflow up to date with results folders: after a study or an outage, on request, or on a colleague's machine."""

from pathlib import Path

from ..analysis.summary import Summary, summarise
from ..identity.spec import TrialSpec
from ..storage import digest, file_sha256, write_json, write_text
from ..studies.plan import Job
from ..studies.stored.journal import JournalEntry, entries
from ..studies.stored.results import PAGE, Results
from ..studies.stored.store import TrialStore
from ..user_folders.earlier import EARLIER, copies_in
from ..workspace import Workspace
from .arm_runs import log_arms, log_points, log_report, report_key
from .experiment import Experiment, is_put_off, warn_if_tracking_fails
from .trial_runs import TrialRuns


def log_study(results: Results, workspace: Workspace, summary: Summary) -> None:
    """Log a study that has just ended, and whatever MLflow missed before. If MLflow is out of reach, only warn."""
    if workspace.scratch or is_put_off(workspace, results.study):
        return
    receipt = workspace.state / "mlflow.receipt"
    with warn_if_tracking_fails(workspace):
        # Importing MLflow takes seconds, which a study that is only run again can do without.
        if not receipt.exists() or receipt.read_text() != _receipt_for(results, workspace):
            log_results(results, workspace, summary)
        log_backlog(workspace, results)
        write_text(receipt, _receipt_for(results, workspace) or "")


def _receipt_for(results: Results, workspace: Workspace) -> str | None:
    """Return a hash of the results and of the state of the workspace's database, or None if runs go elsewhere."""
    database = workspace.own_database
    if workspace.tracking_uri != workspace.own_tracking_uri or not database.exists():
        return None
    logged = [file_sha256(results.folder / name) for name in ("trials/study.json", PAGE)]
    written = database.stat()
    return digest([logged, workspace.experiment_prefix, str(database), written.st_size, written.st_mtime_ns])


def log_results(results: Results, workspace: Workspace, summary: Summary | None = None) -> None:
    """Log whatever MLflow lacks of a results folder. Doing it twice changes nothing."""
    study, summary = results.study, summary or summarise(results)
    jobs: dict[str, Job] = {}
    for row in study.rows:
        for trial in row.trials:
            spec = TrialSpec(**results.outcomes[trial].record["spec"])
            jobs.setdefault(trial, Job(spec, study.trial_title(row, spec), row.arm, row.model))
    experiment = Experiment(workspace, study.grid, study)
    TrialRuns(workspace, jobs, TrialStore(results.folder / "trials"), set(jobs)).catch_up(experiment)
    log_points(experiment, study)
    log_arms(experiment, study, summary)
    if (results.folder / PAGE).exists():
        log_report(experiment, study, summary, results.folder / PAGE)


def log_backlog(workspace: Workspace, just_logged: Results | None = None) -> None:
    """Log every study that MLflow has only in part. The caller holds the sweep's lock, so none is running."""
    done = {just_logged.folder.resolve()} if just_logged else set()
    for path, entry in entries(workspace).items():
        if entry.logged:
            continue
        if entry.ended and (folder := _results_of(entry, workspace)) and folder not in done:
            log_results(Results(folder), workspace)
            done.add(folder)
        if entry.failures or entry.put_off or not entry.ended:
            _log_remains(entry, workspace)
        write_json(path, entry.model_dump() | {"logged": True})


def _results_of(entry: JournalEntry, workspace: Workspace) -> Path | None:
    """Return the folder that has a study's results now, or else the one that it wrote, if that has any."""
    written = (workspace.state.parent / entry.results).resolve()
    newest_first = [folder for folder in (written, *copies_in(written / EARLIER)[::-1]) if Results(folder).has_trials]
    its_own = (folder for folder in newest_first if entry.report and report_key(Results(folder).study) == entry.report)
    return next(its_own, written if written in newest_first else None)


def _log_remains(entry: JournalEntry, workspace: Workspace) -> None:
    """End a study's open runs, and log the trials that its results lack: failed, left unused, or of a dropped arm."""
    store = TrialStore(workspace.trial_store)
    stored = {trial: TrialSpec(**store.outcome(trial).record["spec"]) for trial in filter(store.has, entry.trials)}
    jobs = {trial: Job(spec, *entry.trials[trial]) for trial, spec in stored.items()}
    runs = TrialRuns(workspace, jobs, store, set(jobs))
    runs.catch_up(Experiment(workspace, entry.grid))
    failed = [Job(TrialSpec(**spec), *entry.trials[trial]) for trial, spec in entry.failed_specs.items()]
    runs.add_failures([(job, entry.failures[job.spec.id].removeprefix(f"{job.title}: ")) for job in failed])
