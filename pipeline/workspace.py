"""The folder that a user works in: its settings, and where things are kept."""

import os
import subprocess
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, field_validator, model_validator

from .checking import checked, read_yaml
from .user_files.files import OwnFiles


class Params(BaseModel):
    """The content of params.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    grid: str = "sst2"
    corpora: dict[str, OwnFiles] = {}
    files: list[str] = []
    plugins: list[str] = []
    tracking_uri: str | None = None
    experiment_prefix: str | None = None
    upload_texts: bool = False
    address: str | None = None
    workers: StrictInt | None = Field(None, ge=0)
    gpu_share: float = Field(0.25, ge=0, le=1)
    require_gpu: bool = False
    wait_for_nodes: bool = False
    snapshot_seconds: float = Field(60, ge=0)

    @field_validator("corpora")
    @classmethod
    def _one_path_each(cls, corpora: dict[str, OwnFiles]) -> dict[str, OwnFiles]:
        if any(files.dev or files.test for files in corpora.values()):
            raise ValueError("DVC follows one `path` a corpus, so make it a folder of files named train, dev and test")
        if any(files.target_file for files in corpora.values()):
            raise ValueError(
                "DVC follows one `path` a corpus, so join parallel files into a table, and name its column as `target`"
            )
        return corpora

    @model_validator(mode="after")
    def _no_home_shorthand(self) -> Self:
        # dvc.yaml takes these paths as they are written, and every command must read the files that DVC follows.
        paths = (path for files in self.corpora.values() for path in files.paths.values())
        for path in [*map(str, paths), *self.files, *self.plugins]:
            if (in_full := os.path.expanduser(path)) != path:  # noqa: PTH111  (Path's raises for a name like ~old.csv)
                raise ValueError(f"DVC does not expand the ~ in {path}; write {in_full}")
        return self


@dataclass(frozen=True)
class Workspace:
    """A folder to work in. With `scratch`, all that a study writes goes there instead, and MLflow is left out."""

    root: Path
    scratch: Path | None = None
    shared_scratch: Path | None = None  # that outlasts `scratch`
    gpu_share: float | None = None  # in place of params.yaml's
    logs_on_request: bool = False  # MLflow gets a study's runs only from `sentlab ui` or `sentlab log`

    @staticmethod
    def find(start: Path | None = None) -> "Workspace":
        """Return the nearest folder with params.yaml and grids/ or, failing that, `start`, or the current one."""
        here = start or Path.cwd()
        return Workspace(next((folder for folder in (here, *here.parents) if _is_workspace(folder)), here))

    @property
    def exists(self) -> bool:
        return _is_workspace(self.root)

    @cached_property
    def params(self) -> Params:
        params = checked(Params, read_yaml(self.root / "params.yaml") or {}, "params.yaml") if self.exists else Params()
        return params if self.gpu_share is None else params.model_copy(update={"gpu_share": self.gpu_share})

    def using_gpus(self, share: float) -> "Workspace":
        """Return the workspace as a command with `--gpus` sees it."""
        return self if share == self.params.gpu_share else replace(self, gpu_share=share)

    def without_unasked_logging(self) -> "Workspace":
        """Return the workspace as `fit` sees it. Making a workspace, or setting a tracking URI, asks for MLflow."""
        return replace(self, logs_on_request=not self.exists and self.tracking_uri == self.own_tracking_uri)

    @property
    def plugins(self) -> list[Path]:
        return [self.root / plugin for plugin in self.params.plugins]

    @property
    def raw_corpora(self) -> Path:
        return self.root / "data" / "raw" / "corpora" / "pinned"

    @property
    def raw_vectors(self) -> Path:
        return self.root / "data" / "raw" / "vectors" / "pinned"

    @property
    def sources(self) -> list[Path]:
        """Return the folders where DVC keeps the source files that it has fetched."""
        return [self.raw_corpora, self.raw_vectors]

    @property
    def state(self) -> Path:
        """Return the folder for what must outlive a DVC rerun."""
        if self.scratch:
            return self.scratch / ".sentlab"
        # `dvc exp run --temp` works in a copy, and names the original in DVC_ROOT.
        original = Path(os.environ.get("DVC_ROOT", self.root))
        return (original if self.root.is_relative_to(original / ".dvc") else self.root) / ".sentlab"

    @property
    def trial_store(self) -> Path:
        return self.state / "trials"

    @property
    def prepared(self) -> Path:
        """Return the folder of the data that is prepared outside DVC."""
        return self.state / "data"

    @property
    def encoded(self) -> Path:
        """Return the cache of the vectors that frozen encoders gave texts."""
        return (self.shared_scratch / ".sentlab" if self.shared_scratch else self.state) / "encoded"

    @property
    def sweep_lock(self) -> Path:
        return self.state / "sweep.lock"

    @property
    def own_database(self) -> Path:
        return self.state / "mlflow.db"

    @property
    def tracking_uri(self) -> str:
        return os.environ.get("MLFLOW_TRACKING_URI") or self.params.tracking_uri or self.own_tracking_uri

    @property
    def own_tracking_uri(self) -> str:
        return sqlite_uri(self.own_database)

    @property
    def may_log_texts(self) -> bool:
        """Whether MLflow may have what quotes a user's rows: it is the workspace's own, or the user has asked."""
        asked = os.environ.get("SENTLAB_UPLOAD_TEXTS")
        params = checked(Params, {"upload_texts": asked}, "SENTLAB_UPLOAD_TEXTS") if asked else self.params
        return params.upload_texts or self.tracking_uri == self.own_tracking_uri

    @property
    def experiment_prefix(self) -> str:
        """Return what comes before a grid's name in the name of its MLflow experiment."""
        return os.environ.get("SENTLAB_EXPERIMENT_PREFIX") or self.params.experiment_prefix or ""

    @cached_property
    def git_commit(self) -> str | None:
        """Return the commit, with `-dirty` after it if tracked files have changed, or None outside git."""
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        try:
            return subprocess.run(command, cwd=self.root, capture_output=True, text=True).stdout.strip() or None
        except FileNotFoundError:
            return None


def sqlite_uri(database: Path) -> str:
    """Return a SQLite file's URI. SQLAlchemy decodes `%20` and the like in one, and ends its path at a `?`."""
    return "sqlite:///" + str(database).replace("%", "%25").replace("?", "%3F")


def _is_workspace(folder: Path) -> bool:
    return (folder / "params.yaml").is_file() and (folder / "grids").is_dir()
