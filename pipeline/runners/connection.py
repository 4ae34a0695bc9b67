"""Join a Ray cluster or start one on loopback, and leave the caller's process as it was."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any
from unittest import mock

from ..borrowing import restoring_variables
from ..identity.code_hash import PACKAGE
from ..interruptions import stop_if_interrupted
from ..messages import SentlabError, option
from .cluster import Cluster, Node, this_machine, usable_cores
from .request import LOCAL, Request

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
# Ray gives each start 30 seconds, which a busy machine can miss.
_STARTS = 3
# Ray's sockets lie 70 bytes below its temporary folder, and a socket's path holds 103 on macOS.
_LONGEST_TEMPORARY_FOLDER = 33


@contextmanager
def connect(request: Request) -> Iterator[Cluster]:
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        raise SentlabError("this program is already connected to Ray; call ray.shutdown() first, or give workers=0")
    with ExitStack() as stack:
        # Ray sets variables too, such as one that takes over `breakpoint()`.
        stack.enter_context(restoring_variables("RAY_", "TUNE_", "PYTHON"))
        stack.callback(_disconnect)
        os.environ.update(_ENVIRONMENT)
        _start_local(request) if request.address == LOCAL else _join(request.address)
        yield _describe(request)


def _init(**options: Any) -> None:
    import ray

    # Ray would take SIGTERM over, and answer it with a silent exit.
    with mock.patch("ray._private.utils.set_sigterm_handler"):
        ray.init(**options)


def _disconnect() -> None:
    if "ray" in sys.modules:
        sys.modules["ray"].shutdown()


def _start_local(request: Request) -> None:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on every system, 0 binds to 127.0.0.1
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    if len(os.fsencode(os.environ.get("TMPDIR", ""))) > _LONGEST_TEMPORARY_FOLDER:
        os.environ.setdefault("RAY_TMPDIR", "/tmp")
    options: dict[str, Any] = {"address": LOCAL, "include_dashboard": False, "logging_level": logging.ERROR}
    if (python := shlex.quote(sys.executable)) != sys.executable:
        # Ray hands this path to a shell unquoted. Workers that it starts ahead of a job would miss the job's setting.
        options["runtime_env"] = {"py_executable": python}
        os.environ.update(RAY_enable_worker_prestart="0", RAY_prestart_worker_first_driver="0")
    if request.most_workers:
        options["num_cpus"] = usable_cores(request)
    for start in range(1, _STARTS + 1):
        try:
            return _start_once(options)
        except Exception as error:  # a time-out is a bare Exception
            _disconnect()
            stop_if_interrupted()
            if start == _STARTS:
                raise SentlabError(
                    f"Ray did not start in {_STARTS} tries; give {option('workers', 0)} to train without it. "
                    f"Ray says: {_last_line(error)}"
                ) from None


def _start_once(options: dict[str, Any]) -> None:
    from ray._private import node, ray_constants

    with (
        # Even with the dashboard and usage statistics off, this process asks cloud metadata addresses where it runs.
        mock.patch.object(node.Node, "start_api_server", autospec=True) as start_api_server,
        # Ray read its variable for this when it was imported, which the caller may have done long ago.
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        try:
            _init(**options)
        except BaseException:
            for call in start_api_server.call_args_list:
                _kill(call.args[0])
            raise


def _kill(node: Any) -> None:
    """End a node that is half started. `ray.shutdown` does not know it, and its agents would live on for a minute."""
    import psutil

    descendants = []
    for started in chain.from_iterable(node.all_processes.values()):
        with suppress(psutil.NoSuchProcess):
            descendants += psutil.Process(started.process.pid).children(recursive=True)
    node.kill_all_processes(check_alive=False, allow_graceful=False)
    for process in descendants:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _join(address: str) -> None:
    if "://" in address:
        # Over Ray Client, Tune moves its loop to the cluster, out of reach of the trial store.
        raise SentlabError(
            f"{address} is for Ray Client or the dashboard, but the study must run on a node; give HEAD:6379, "
            "from the head or after `ray start --address HEAD:6379 --num-cpus 0` here. See docs/guide/clusters.md"
        )
    os.environ.update(_PATIENCE | dict(os.environ))
    import ray

    code = {"py_modules": [str(PACKAGE)], "excludes": ["__pycache__"]}
    try:
        _init(address=address, runtime_env=code, logging_level=logging.ERROR, log_to_driver=False)
    except ray.exceptions.AuthenticationError:
        raise SentlabError(
            f"this machine and the Ray cluster at {address} share no token; copy ~/.ray/auth_token from the head, "
            "or set RAY_AUTH_MODE=disabled if the cluster was started with that. See docs/guide/clusters.md"
        ) from None
    except (ConnectionError, RuntimeError, ValueError, ImportError, ray.exceptions.RayError) as error:
        raise SentlabError(
            f"cannot join the Ray cluster at {address}; see docs/guide/clusters.md. Ray says: {_last_line(error)}"
        ) from None


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2][:300]


def _describe(request: Request) -> Cluster:
    import ray

    resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [Node(int(of.get("CPU", 0)), int(of.get("GPU", 0)), int(of.get("memory", 0) / 1e6)) for of in resources]
    if request.address == LOCAL and any(node.gpus for node in nodes):
        # Ray also counts GPUs that trials cannot use, such as Apple's.
        nodes = [node._replace(gpus=min(node.gpus, this_machine(request).gpus)) for node in nodes]
    return Cluster(request, nodes)
