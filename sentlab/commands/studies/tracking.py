"""The commands for MLflow: `log` fills in its runs, and `ui` serves them on loopback."""

import os
import shlex
import sys

from sentlab.pipeline.messages import SentlabError, without_credentials
from sentlab.pipeline.portable.server.ports import first_free_port, listen
from sentlab.pipeline.progress import long_step
from sentlab.pipeline.studies.stored.journal import a_sweep_is_running, entries, one_sweep_at_a_time
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.tracking.experiment import (
    QUIET_ENVIRONMENT,
    VIEW,
    an_upload_failed,
    open_client,
    warn_if_tracking_fails,
)
from sentlab.pipeline.tracking.ui_server import LOG_CONFIG
from sentlab.pipeline.tracking.view import log_backlog, log_results
from sentlab.pipeline.workspace import Workspace

_HOST = "127.0.0.1"
_USUAL_PORT = 5000  # MLflow's own default, which AirPlay holds on macOS


def log(workspace: Workspace, results: Results | None) -> None:
    """Bring MLflow up to date. Unlike after a study, its being out of reach is an error here."""
    try:
        with one_sweep_at_a_time(workspace), long_step("logging runs"):
            if results:
                log_results(results, workspace)
            log_backlog(workspace, results)
    except SentlabError:
        raise
    except Exception as error:  # MLflow raises many kinds
        raise SentlabError(f"cannot log to MLflow at {workspace.tracking_uri}; is it running? {error}"[:500]) from None
    but = " but for some files" if an_upload_failed(workspace) else ""
    print(f"MLflow is up to date{but}; `sentlab ui` shows it.")


def _log_what_waits(workspace: Workspace) -> None:
    if all(entry.logged for entry in entries(workspace).values()):
        return
    if not a_sweep_is_running(workspace):
        with warn_if_tracking_fails(workspace), one_sweep_at_a_time(workspace), long_step("logging runs"):
            log_backlog(workspace)
    elif any(entry.put_off and not entry.logged for entry in entries(workspace).values()):
        print("A study is running here. When it has ended, `sentlab log` adds the missing runs.", file=sys.stderr)


def serve_ui(workspace: Workspace, port: int | None) -> None:
    """Become the MLflow server, unless the runs are on one already."""
    uri = workspace.tracking_uri
    if uri.startswith("http"):
        print(f"This workspace logs to an MLflow server. Open {without_credentials(uri)}")
        return
    if port is None:
        port = first_free_port(_HOST, _USUAL_PORT, "--port")
    else:
        listen(_HOST, port, "--port").close()
    _log_what_waits(workspace)
    experiments = [found for found in open_client(workspace).search_experiments() if found.name != "Default"]
    for experiment in experiments:
        page = f"#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
        print(f"{experiment.name}: http://{_HOST}:{port}/{page}")
    if experiments:
        print('To keep the score columns after Back or a reload, press "Override saved view" there.', file=sys.stderr)
    else:
        print(f"No runs yet; `sentlab demo` makes some. They will be at http://{_HOST}:{port}")
    print("Starting MLflow; Ctrl-C stops it.", file=sys.stderr)
    sys.stdout.flush()
    # Through the environment, where a password in it is not shown to other users of the machine.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    # Ctrl-C reaches uvicorn twice, and so cuts its lifespan task short with a traceback. Only MLflow's assistant and
    # its jobs need that task.
    quiet = shlex.join(["--lifespan", "off", "--log-level", "warning", "--log-config", str(LOG_CONFIG)])
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", f"--uvicorn-opts={quiet}"]
    options += ["--artifacts-destination", (workspace.state / "artifacts").as_uri()]
    os.execve(
        sys.executable, [sys.executable, "-m", "mlflow", "server", *options], os.environ | QUIET_ENVIRONMENT | settings
    )
