"""Time several contestants in turn, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from statistics import median

ROUNDS = 5

# Sets a contestant up and warms it, and returns what runs one round.
Contestant = Callable[[], Callable[[int], object]]


@dataclass(frozen=True)
class Timing:
    seconds: float  # the median round
    peak_megabytes: float


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def race(contestants: dict[str, Contestant]) -> dict[str, Timing]:
    """Rounds alternate, so a drift in the machine's speed falls on everyone."""
    context = multiprocessing.get_context("fork")
    lines = {}
    for name, contestant in contestants.items():
        lines[name], theirs = context.Pipe()
        context.Process(target=_compete, args=(contestant, theirs)).start()
        theirs.close()
        lines[name].recv()
    rounds = [{name: _ask(line, index) for name, line in lines.items()} for index in range(ROUNDS)]
    return {name: Timing(median(times[name] for times in rounds), _ask(line, None)) for name, line in lines.items()}


def _ask(line: Connection, index: int | None) -> float:
    line.send(index)
    return line.recv()


def _compete(contestant: Contestant, line: Connection) -> None:
    run_round = contestant()
    line.send("ready")
    while (index := line.recv()) is not None:
        started = time.perf_counter()
        run_round(index)
        line.send(time.perf_counter() - started)
    line.send(megabytes(resource.getrusage(resource.RUSAGE_SELF)))
