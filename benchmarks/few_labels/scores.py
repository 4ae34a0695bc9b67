"""The parts that score systems: the runs that each needs, and its tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from benchmarks.few_labels.corpora import BANKING, ENGLISH, OTHER_LANGUAGES
from benchmarks.few_labels.systems import EARLIER, FIT, LABELS_ONLY, MINILM, MPNET, NLI, NO_LABELS, SYSTEMS, Run
from benchmarks.fitting.bench import heading, percent, row
from sentlab.pipeline.storage import Json

Lines = Mapping[Run, Json]
_THREE = ("trec", "mr", "cr")


class Part(NamedTuple):
    title: str
    corpora: tuple[str, ...]
    systems: tuple[str, ...]
    has_means: bool = True

    def only(self, corpora: Collection[str]) -> "Part":
        return self._replace(corpora=tuple(name for name in self.corpora if not corpora or name in corpora))

    def runs(self, samples: int) -> list[Run]:
        return [
            Run(corpus, system, sample)
            for system in self.systems
            for sample in range(1 if SYSTEMS[system].runs_once else samples)
            for corpus in self.corpora
        ]


PARTS = {
    "few": Part("8 rows a class", ENGLISH, (FIT, LABELS_ONLY, EARLIER, MINILM, MPNET)),
    "none": Part("No labels", ENGLISH, (NO_LABELS, NLI)),
    "languages": Part("Other languages, 8 rows a class", OTHER_LANGUAGES, (FIT, LABELS_ONLY, NO_LABELS, EARLIER)),
    "banking77": Part("banking77, 5 and 10 rows a class", BANKING, (FIT,), has_means=False),
}


def tables(part: Part, lines: Lines, samples: int) -> Iterator[str]:
    lines = {run: lines[run] for run in part.runs(samples) if run in lines}
    groups = {name: (name,) for name in part.corpora} | ({"Mean": part.corpora} if part.has_means else {})
    if set(_THREE) < set(part.corpora):
        groups["Mean of trec, mr and cr"] = _THREE
    yield f"{part.title}: accuracy in %, as the mean of the samples that are counted in brackets.\n"
    yield heading("System", *groups)
    for title, scores in _rows(part, lines):
        if any(scores.values()):
            yield row(title, *(_cell([scores[name] for name in names]) for names in groups.values()))
    yield from _intervals(part, lines)


def _rows(part: Part, lines: Lines) -> Iterator[tuple[str, dict[str, list[float]]]]:
    def of(system: str, corpus: str) -> list[Json]:
        return [line for run, line in lines.items() if (run.corpus, run.system) == (corpus, system)]

    for system in part.systems:
        yield SYSTEMS[system].title, {name: [line["accuracy"] for line in of(system, name)] for name in part.corpora}
    # A peer that saw one sample, or a few test rows, is compared on just those.
    for system in (FIT, LABELS_ONLY) if MPNET in part.systems else ():
        first = {name: [line["accuracy"] for line in of(system, name) if not line["sample"]] for name in part.corpora}
        yield f"{SYSTEMS[system].title}, on SetFit's sample", first
    if NLI in part.systems:
        same = {
            name: [fmean(map(int, line["right"][: len(nli["right"])])) for nli in of(NLI, name) for line in mine]
            for name in part.corpora
            for mine in [of(NO_LABELS, name)]
        }
        yield f"{SYSTEMS[NO_LABELS].title}, on NLI's test rows", same


def _cell(corpora: Sequence[list[float]]) -> str:
    """Give the mean of the corpora's means, or nothing if one is missing."""
    if not all(corpora):
        return ""
    return percent(fmean(map(fmean, corpora))) + (f" ({len(corpora[0])})" if len(corpora) == 1 else "")


def _intervals(part: Part, lines: Lines) -> Iterator[str]:
    found = {
        system: [line for run, line in lines.items() if run.system == system and "held" in line]
        for system in part.systems
    }
    if any(found.values()):
        yield "\nThe interval that `fit` printed, in points. It is for equally common classes; test rows need not be.\n"
        yield heading("System", "Runs", "Expected minus test accuracy", "Half-width", "Held the test accuracy")
    for system, own in ((system, own) for system, own in found.items() if own):
        bias = fmean(line["expected"]["mean"] - line["accuracy"] for line in own)
        width = fmean(line["expected"]["high"] - line["expected"]["low"] for line in own)
        held = sum(line["held"] for line in own)
        yield row(SYSTEMS[system].title, str(len(own)), f"{100 * bias:+.1f}", percent(width / 2), str(held))
