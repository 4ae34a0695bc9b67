"""A study's MLflow experiment. Only the driver writes to it."""

import json
import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..corpora.corpus import CorpusInfo
from ..messages import SentlabError, without_credentials
from ..portable.tasks import is_built_in
from ..storage import Json
from ..studies.study import Study, as_exact_text
from ..workspace import Workspace
from .own_database import prepare_database

log = logging.getLogger(__name__)

# MLflow, client and server, calls home unless told not to.
QUIET_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
# Its defaults would retry a dead server for minutes.
_PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
QUIETENED_LOGGERS = ("mlflow", "urllib3")
KEY, NOTE = "sentlab.id", "mlflow.note.content"
LACKS_FILE = "sentlab.lacks_file"  # the tag of a run whose upload failed
# A command, or a call from Python, has one Workspace object, and warns once of each kind of failure.
_WARNED_OF: dict[str, Workspace] = {}

# MLflow's list of runs shows no scores until asked. This saved view asks.
VIEW = "scores"
_COLUMNS = ("test_accuracy", "test_low", "test_high", "published", "dev_accuracy", "test_macro_f1")


class UnusableSetting(SentlabError):
    """A setting with which logging fails however often it is tried."""


def is_put_off(workspace: Workspace, study: Study) -> bool:
    """Say whether a study's runs wait until they are asked for. Those of a user's task cannot: they need its code."""
    tasks = (CorpusInfo(**corpus["info"]).form for corpus in study.corpora.values())
    return workspace.logs_on_request and all(map(is_built_in, tasks))


def open_client(workspace: Workspace) -> Any:
    os.environ.update(QUIET_ENVIRONMENT | {name: os.environ.get(name, value) for name, value in _PATIENCE.items()})
    import mlflow  # noqa: F401  (the import sets its logger's level, so it comes first)

    for chatty in QUIETENED_LOGGERS:
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # Two processes that create the database at once both crash.
    with FileLock(workspace.state / "mlflow.lock"):
        if workspace.tracking_uri == workspace.own_tracking_uri:
            prepare_database(workspace.own_database)
        return _client(workspace.tracking_uri)


def _client(uri: str) -> Any:
    """Return MLflow's client, or raise UnusableSetting."""
    from mlflow import MlflowClient
    from mlflow.environment_variables import MLFLOW_ALLOW_FILE_STORE
    from mlflow.exceptions import MlflowException
    from mlflow.utils.uri import is_local_uri

    setting = "MLFLOW_TRACKING_URI" if os.environ.get("MLFLOW_TRACKING_URI") else "`tracking_uri` in params.yaml"
    cure = f"unset {setting} to use the workspace's database, or set it to sqlite:///FILE or http://SERVER"
    if is_local_uri(uri) and not MLFLOW_ALLOW_FILE_STORE.get():
        raise UnusableSetting(f"cannot use {uri}, since MLflow no longer keeps runs in a folder; {cure}")
    try:
        return MlflowClient(uri)
    except MlflowException as error:
        # Its class differs between versions of MLflow, and one of the classes is private.
        if not hasattr(error, "supported_uri_schemes"):
            raise
        raise UnusableSetting(f"cannot use {uri}, since MLflow knows no such kind of address; {cure}") from None
    except ModuleNotFoundError as error:
        raise UnusableSetting(f"cannot use {uri} without the module {error.name}; install it, or {cure}") from None


@contextmanager
def warn_if_tracking_fails(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except UnusableSetting as error:
        _warn_once(workspace, "logging", f"{error}. Then `sentlab log` fills in the runs.")
    except Exception as error:  # whatever went wrong, the trial store has everything
        cure = "Nothing is lost: once that is put right, the next study, or `sentlab log`, fills in the runs."
        _warn_once(workspace, "logging", f"cannot log to MLflow at {workspace.tracking_uri} ({_cause(error)}). {cure}")


def an_upload_failed(workspace: Workspace) -> bool:
    return _WARNED_OF.get("upload") is workspace


def _warn_once(workspace: Workspace, kind: str, message: str) -> None:
    if _WARNED_OF.get(kind) is not workspace:
        _WARNED_OF[kind] = workspace
        log.warning("%s", without_credentials(message))


def _cause(error: Exception) -> str:
    first_line = str(error).partition("\n")[0]
    # Before it is cut short, which could hide where a password ends.
    return without_credentials(f"{type(error).__name__}: {first_line}")[:250]


class Experiment:
    """A grid's experiment. Each run carries a key, so that logging a thing twice finds the first run."""

    def __init__(self, workspace: Workspace, grid: str, study: Study | None = None) -> None:
        is_published = study is not None and not any(corpus["info"].get("own") for corpus in study.corpora.values())
        self.may_quote = is_published or workspace.may_log_texts
        description, metrics = (study.description, [row.metric for row in study.rows]) if study else ("", [])
        name = workspace.experiment_prefix + grid
        if workspace.tracking_uri.startswith("databricks") and not name.startswith("/"):
            raise UnusableSetting(
                f"Databricks refuses the experiment name {name!r}, which is no absolute path; set `experiment_prefix` "
                "in params.yaml, or SENTLAB_EXPERIMENT_PREFIX, to a folder there, such as /Users/you@example.com/"
            )
        self.workspace, self.client = workspace, open_client(workspace)
        found = self.client.get_experiment_by_name(name)
        if found is None:
            # Without a location, a database's artifacts would go to ./mlruns, wherever that is.
            served = workspace.tracking_uri.startswith(("http", "databricks"))
            location = None if served else (workspace.state / "artifacts" / grid).as_uri()
            tags = {"mlflow.experimentKind": "custom_model_development", NOTE: description}
            tags[f"mlflow.sharedViewState.{VIEW}"] = json.dumps(_view_of(metrics))
            self.id = self.client.create_experiment(name, location, tags)
        else:
            self.id = found.experiment_id
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(self.id)

    def runs(self, kind: str) -> dict[str, Any]:
        """Return the active runs of this kind, by key."""
        runs, token = {}, None
        while True:
            page = self.client.search_runs([self.id], f"tags.kind = '{kind}'", max_results=1000, page_token=token)
            runs.update({run.data.tags[KEY]: run for run in page if KEY in run.data.tags})
            if not (token := page.token):
                return runs

    def create(self, kind: str, key: str, name: str, tags: Mapping[str, Any], started_at: float) -> str:
        texts = {"kind": kind, KEY: key} | {tag: str(value) for tag, value in tags.items() if value is not None}
        return self.client.create_run(self.id, int(started_at * 1000), texts, name).info.run_id

    def rename(self, run: Any, former: str, name: str) -> None:
        """Rename a run that still has the name that an earlier version gave it. A name that the user chose stays."""
        if run.info.run_name == former != name:
            self.client.update_run(run.info.run_id, name=name)

    def upload(self, run: str, file: Path, again: bool = False) -> None:
        """Attach a file to a run, or tag the run and warn: files often go to another service than scores do.

        With `again`, the run has that tag from an earlier try.
        """
        if not self.may_quote:
            return
        try:
            self.client.log_artifact(run, file)
        except Exception as error:  # each kind of artifact store raises its own
            self.client.set_tag(run, LACKS_FILE, file.name)
            cure = "Scores are still logged, and `sentlab log RESULTS` tries the files again."
            _warn_once(self.workspace, "upload", f"cannot upload {file.name} to MLflow ({_cause(error)}). {cure}")
        else:
            if again:
                self.client.delete_tag(run, LACKS_FILE)

    def reason(self, failure: str) -> str:
        """Return why a trial failed, if MLflow may know. An error can quote a row."""
        return failure if self.may_quote else "The reason was printed where the study ran."

    def name_dataset(self, run: str, corpus: str, content_hash: str) -> None:
        from mlflow.entities import Dataset, DatasetInput

        self.client.log_inputs(run, [DatasetInput(Dataset(corpus, content_hash, "code", "{}"))])

    def log(self, run: str, params: Json, scores: Mapping[str, float], curve: list[Json], metric: str) -> None:
        from mlflow.entities import Metric, Param

        now = int(time.time() * 1000)
        metrics = [Metric(name, value, now, 0) for name, value in scores.items()]
        # MLflow's tables show a curve's last point, so these names say that it is no final score.
        for key, name in {"train_loss": "by_epoch/train_loss", "dev_score": f"by_epoch/dev_{metric}"}.items():
            metrics += [Metric(name, epoch[key], now, epoch["epoch"]) for epoch in curve if epoch[key] is not None]
        self.client.log_batch(run, metrics, [Param(key, as_exact_text(value)) for key, value in params.items()])


def _view_of(metrics: Sequence[str]) -> Json:
    others = [metric for metric in dict.fromkeys(metrics) if metric != "accuracy"]
    own = [name for metric in others for name in (f"test_{metric}", f"{metric}_low", f"{metric}_high", f"dev_{metric}")]
    return {"selectedColumns": [f"metrics.`{name}`" for name in dict.fromkeys([*own, *_COLUMNS])]}


def source_tags(commit: str | None) -> Json:
    return {"mlflow.source.git.commit": commit, "mlflow.source.name": "sentlab"}
