"""Join a Ray cluster or start one on loopback, and say what each trial asks of it."""

import logging
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

from sentlab.pipeline.errors import SentlabError, stop_on_signal
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.training.code import PACKAGE
from sentlab.pipeline.workspace import Params

# Ray reads these as it is imported.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it answers SIGTERM with a stack trace and an abort
    "RAY_AIR_NEW_OUTPUT": "0",  # the newer display prints a banner even when told to be silent
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Tune would swallow Ctrl-C and return as if it had finished
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # a failed point has no score, and must not end its search
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",  # the trial store is what a sweep resumes from
}
# Ray would try an address that is not there for many minutes.
_PATIENCE = {"RAY_NUM_REDIS_GET_RETRIES": "1", "RAY_py_gcs_connect_timeout_s": "5"}
LOCAL = "local"


@dataclass(frozen=True)
class Request:
    """Where to run, and with what."""

    address: str = LOCAL
    gpu_share: float = 0.25
    require_gpu: bool = False
    wait_for_nodes: bool = False


def requested(params: Params, address: str | None = None, gpus: float | None = None, wait: bool = False) -> Request:
    """A flag comes first, then the environment, then params.yaml."""
    return Request(
        address or os.environ.get("RAY_ADDRESS") or params.address or LOCAL,
        params.gpu_share if gpus is None else gpus,
        params.require_gpu or bool(gpus),
        params.wait_for_nodes or wait,
    )


@dataclass(frozen=True)
class Cluster:
    request: Request
    nodes: int
    cpus: int
    gpus: int

    def __str__(self) -> str:
        counts = {"node": self.nodes, "CPU": self.cpus, "GPU": self.gpus}
        return ", ".join(f"{count} {name}{'s' * (count != 1)}" for name, count in counts.items())

    def gpus_for(self, model: str) -> float:
        """Every trial also takes one CPU."""
        wanted = entry_for(model).model.uses_gpu and (self.gpus or self.request.require_gpu)
        return self.request.gpu_share if wanted else 0

    def check(self, models: set[str]) -> None:
        """Tune would wait for ever for what is not there."""
        lacking = "a CPU" if not self.cpus else "a GPU" if not self.gpus and any(map(self.gpus_for, models)) else None
        if lacking and not (self.request.wait_for_nodes and self.request.address != LOCAL):
            where = "this machine" if self.request.address == LOCAL else f"the cluster at {self.request.address}"
            cure = "add --wait if an autoscaler will supply it" if self.request.address != LOCAL else "use a cluster"
            raise SentlabError(
                f"the trials need {lacking}, and {where} has {self}; {cure}" + ", or give --gpus 0" * bool(self.cpus)
            )


@contextmanager
def connect(request: Request) -> Iterator[Cluster]:
    os.environ.update(_ENVIRONMENT)
    try:
        _start_local() if request.address == LOCAL else _join(request.address)
        signal.signal(signal.SIGTERM, stop_on_signal)  # Ray has put its own in place
        yield _describe(request)
    finally:
        import ray

        ray.shutdown()


def _start_local() -> None:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on every system, 0 binds to 127.0.0.1
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    runtime_env = None
    if (python := shlex.quote(sys.executable)) != sys.executable:
        # Ray hands this path to a shell unquoted. Workers that it starts ahead of a job would miss the job's setting.
        runtime_env = {"py_executable": python}
        os.environ.update(RAY_enable_worker_prestart="0", RAY_prestart_worker_first_driver="0")
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, this process asks cloud metadata addresses where it runs.
    with mock.patch.object(Node, "start_api_server"):
        ray.init(address=LOCAL, include_dashboard=False, runtime_env=runtime_env, logging_level=logging.ERROR)


def _join(address: str) -> None:
    if "://" in address:
        # Over Ray Client, Tune moves its loop to the cluster, out of reach of the trial store.
        raise SentlabError(
            f"{address} is for Ray Client or the dashboard, but the sweep must run on a node; give HEAD:6379, "
            "from the head or after `ray start --address HEAD:6379 --num-cpus 0` here. See docs/clusters.md"
        )
    os.environ.update(_PATIENCE | dict(os.environ))
    import ray

    code = {"py_modules": [str(PACKAGE)], "excludes": ["__pycache__"]}
    try:
        ray.init(address=address, runtime_env=code, logging_level=logging.ERROR, log_to_driver=False)
    except ray.exceptions.AuthenticationError:
        raise SentlabError(
            f"this machine and the Ray cluster at {address} share no token; copy ~/.ray/auth_token from the head, "
            "or set RAY_AUTH_MODE=disabled if the cluster was started with that. See docs/clusters.md"
        ) from None
    except (ConnectionError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
        cause = str(error).strip().rpartition("\n")[2][:300]
        raise SentlabError(
            f"cannot join the Ray cluster at {address}; see docs/clusters.md. Ray says: {cause}"
        ) from None


def _describe(request: Request) -> Cluster:
    import ray

    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    usable = [node for node in nodes if node.get("CPU", 0) >= 1]
    return Cluster(request, len(nodes), *(int(sum(node.get(name, 0) for node in usable)) for name in ("CPU", "GPU")))


def this_machine(request: Request) -> Cluster:
    """What local Ray would find, without starting it."""
    import torch

    return Cluster(request, 1, os.cpu_count() or 1, torch.cuda.device_count())
