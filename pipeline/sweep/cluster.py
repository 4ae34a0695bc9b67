"""Start Ray on this machine, on loopback only."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from pipeline.training.code import ROOT

# Ray reads these as it is imported, and its workers inherit them.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on every system, 0 binds to 127.0.0.1
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_AIR_NEW_OUTPUT": "0",  # the newer display prints a banner even when told to be silent
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Tune would swallow Ctrl-C and return as if it had finished
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",  # the trial store is what a sweep resumes from
}


@contextmanager
def local_ray() -> Iterator[None]:
    os.environ.update(_ENVIRONMENT)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, this process asks cloud metadata addresses where it runs.
    with mock.patch.object(Node, "start_api_server"):
        ray.init(address="local", include_dashboard=False, logging_level=logging.ERROR)
    try:
        yield
    finally:
        ray.shutdown()
