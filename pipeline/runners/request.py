"""Where a study is asked to run, and with what."""

import os
from dataclasses import dataclass
from typing import Literal

from ..messages import SentlabError, option
from ..workspace import Params

LOCAL = "local"

UseRay = Literal["always", "if it pays", "never"]


@dataclass(frozen=True)
class Request:
    address: str = LOCAL
    gpu_share: float = 0.25
    require_gpu: bool = False
    wait_for_nodes: bool = False
    use_ray: UseRay = "always"
    most_workers: int | None = None  # of Ray's
    lists_trials: bool = True  # with a line and a bar for each, beside the bar for them all


def requested(
    params: Params,
    address: str | None = None,
    gpus: float | None = None,
    wait: bool = False,
    workers: int | None = None,
    default: UseRay = "always",
) -> Request:
    """Combine the flags, the environment and params.yaml, of which the first to say wins, with a caller's default."""
    if workers == 0 and address:
        raise SentlabError(
            f"{option('workers', 0)} trains in this process, and {option('address')} on a Ray cluster; give only one"
        )
    configured = os.environ.get("RAY_ADDRESS") or params.address
    use_ray = default
    if workers or address:
        use_ray = "always"
    elif workers == 0 or (params.workers == 0 and not os.environ.get("RAY_ADDRESS")):
        use_ray = "never"
    elif configured and default == "if it pays":
        use_ray = "always"
    return Request(
        LOCAL if use_ray == "never" else address or configured or LOCAL,
        params.gpu_share if gpus is None else gpus,
        params.require_gpu or bool(gpus),
        params.wait_for_nodes or wait,
        use_ray,
        workers or params.workers or None,
    )
