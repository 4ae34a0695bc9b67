"""The time of `fit` beside that of its peers, in one run, on the first sample."""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from benchmarks.few_labels.systems import FIT, MPNET, NLI, NO_LABELS, SYSTEMS, Places, Run, carry_out
from benchmarks.fitting.bench import heading, row
from sentlab.pipeline.storage import Json

USUAL = ("trec", "cr")
_CLOCKS = ("seconds", "cpu_seconds")


def training(line: Json) -> np.ndarray:
    return np.array([line["cost"][clock] for clock in _CLOCKS])


def training_and_answering(line: Json) -> np.ndarray:
    """Only the answers are scaled up to all test rows; a model is loaded once."""
    answering = np.array([line["answering"][clock] for clock in _CLOCKS])
    return training(line) + answering * line["test_rows"] / len(line["right"])


_RACES: list[tuple[str, str, Callable[[Json], np.ndarray], str]] = [
    (FIT, MPNET, training, "From a new process to a trained model, encoding included."),
    (NO_LABELS, NLI, training_and_answering, "Training, and answering all test rows. NLI's answers are scaled up."),
]


def measure(corpora: Sequence[str], systems: Collection[str], places: Places) -> Iterator[str]:
    for mine, peer, seconds, what in (race for race in _RACES if race[0] in systems or race[1] in systems):
        titles = (f"{SYSTEMS[system].title}: {clock}" for system in (mine, peer) for clock in ("s", "CPU s"))
        yield f"{what}\n\n{heading('Corpus', *titles, 'Ratio', 'CPU ratio')}"
        times = []
        for corpus in corpora:
            times.append([seconds(carry_out(Run(corpus, system, 0), places)) for system in (mine, peer)])
            yield _row(corpus, *times[-1])
        yield _row("Total", *np.sum(times, axis=0)) + "\n"


def _row(name: str, mine: np.ndarray, peers: np.ndarray) -> str:
    return row(name, *(f"{seconds:.1f}" for seconds in (*mine, *peers)), *(f"{ratio:.3f}" for ratio in mine / peers))
