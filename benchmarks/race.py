"""Time several contestants in turn, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

ROUNDS = 5

# Sets a contestant up and warms it, and returns what runs one round.
Contestant = Callable[[], Callable[[int], object]]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float
    added_megabytes: float = 0


def megabytes(field: str = "VmHWM") -> float:
    """Return this process's memory, by default its peak. getrusage would count its parent's too."""
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


def alone(function: Callable[..., object], *arguments: object) -> Timing:
    """Time one call in a new interpreter. Importing the function's module is not timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_timed, function, *arguments).result()


def _timed(function: Callable[..., object], *arguments: object) -> Timing:
    before, started = megabytes("VmRSS"), time.perf_counter()
    function(*arguments)
    return Timing(time.perf_counter() - started, megabytes(), megabytes() - before)


def race(contestants: dict[str, Contestant]) -> dict[str, Timing]:
    """Return each contestant's median round and peak memory.

    Rounds alternate, so a drift in the machine's speed falls on everyone.
    """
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
    line.send(megabytes())
