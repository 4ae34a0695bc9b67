"""Bring MLflow up to date with results folders: after a study, after an outage, or on a colleague's machine."""

from ..analysis.summary import Summary, summarise
from ..identity.spec import TrialSpec
from ..storage import digest, file_sha256, write_json, write_text
from ..studies.plan import Job
from ..studies.stored.journal import JournalEntry, entries
from ..studies.stored.results import PAGE, Results
from ..studies.stored.store import TrialStore
from ..workspace import Workspace
from .arm_runs import log_arms, log_points, log_report
from .experiment import Experiment, warn_if_tracking_fails
from .trial_runs import TrialRuns


def log_study(results: Results, workspace: Workspace, summary: Summary) -> None:
    """Log a study that has just ended, and whatever MLflow missed before. If MLflow is out of reach, only warn."""
    if workspace.scratch:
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
        folder = (workspace.state.parent / entry.results).resolve()
        if entry.logged:
            continue
        if folder not in done and entry.ended and (folder / "trials" / "study.json").exists():
            log_results(Results(folder), workspace)
            done.add(folder)
        if entry.failures or not entry.ended:
            _log_remains(entry, workspace)
        write_json(path, entry.model_dump() | {"logged": True})


def _log_remains(entry: JournalEntry, workspace: Workspace) -> None:
    """End the open runs of a study that did not finish, and log the trials that it did store."""
    store = TrialStore(workspace.trial_store)
    stored = {trial: TrialSpec(**store.outcome(trial).record["spec"]) for trial in filter(store.has, entry.trials)}
    jobs = {trial: Job(spec, *entry.trials[trial]) for trial, spec in stored.items()}
    TrialRuns(workspace, jobs, store, set(jobs)).catch_up(Experiment(workspace, entry.grid))
