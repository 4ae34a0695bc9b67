"""What a Ray cluster or this machine has, and what each trial asks of it."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from ..messages import SentlabError, counted, option
from ..models.registry import entry_for
from ..studies.plan import Job
from .request import LOCAL, Request

_ANY_NODES_MEGABYTES = 1000


class Node(NamedTuple):
    cpus: int
    gpus: int
    megabytes: int | None  # that trials may use, if Ray has said


@dataclass(frozen=True)
class Cluster:
    request: Request
    nodes: list[Node]

    @property
    def cpus(self) -> int:
        return sum(node.cpus for node in self.nodes)

    @property
    def gpus(self) -> int:
        return sum(node.gpus for node in self.nodes if node.cpus)

    def __str__(self) -> str:
        return f"{counted(len(self.nodes), 'node')}, {counted(self.cpus, 'CPU')}, {counted(self.gpus, 'GPU')}"

    def gpus_for(self, model: str) -> float:
        """Return the share of a GPU that a trial of this model takes, beside its one CPU."""
        wanted = entry_for(model).model.uses_gpu and (self.gpus or self.request.require_gpu)
        return self.request.gpu_share if wanted else 0

    def megabytes_for(self, job: Job) -> int:
        """Return the memory that a job asks for. One that looks too large for any node gets the largest to itself."""
        nodes = [node for node in self.nodes if node.cpus and node.gpus >= self.gpus_for(job.spec.model)]
        # Of nodes that have yet to join, nothing is known, and asking for too much would mean waiting for ever.
        return min(job.megabytes, max((node.megabytes or 0 for node in nodes), default=_ANY_NODES_MEGABYTES))

    def room_for(self, job: Job) -> int:
        """Return how many such jobs the CPUs and the memory hold at once."""
        each = self.megabytes_for(job)
        return sum(min(node.cpus, node.megabytes // each) if node.megabytes else node.cpus for node in self.nodes)

    def check(self, models: set[str]) -> None:
        """Refuse trials that need what is not there, for which Tune would wait for ever."""
        lacking = "a CPU" if not self.cpus else "a GPU" if not self.gpus and any(map(self.gpus_for, models)) else None
        is_local = self.request.address == LOCAL
        if not lacking or (self.request.wait_for_nodes and not is_local):
            return
        where = "this machine" if is_local else f"the cluster at {self.request.address}"
        cure = "use a cluster" if is_local else f"add {option('wait', True)} if an autoscaler will supply it"
        if self.cpus:
            cure += f", or give {option('gpus', 0)}"
        raise SentlabError(f"the trials need {lacking}, and {where} has {self}; {cure}")


def usable_cores(request: Request) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 1 if request.use_ray == "never" else min(cores, request.most_workers or cores)


def this_machine(request: Request) -> Cluster:
    """Return what a local Ray would find, without starting it."""
    import torch

    return Cluster(request, [Node(usable_cores(request), torch.cuda.device_count(), None)])
