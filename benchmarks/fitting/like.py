"""A file, and then the same with 5% more rows, fitted like the first."""

from collections.abc import Iterator

from benchmarks.fitting.bench import COST, Bench, heading, row
from benchmarks.fitting.samples import SAMPLES, published

_GROWN = {"mr": lambda: published("mr")[:1050], "masakhanews": lambda: SAMPLES["masakhanews"]()[0]}
_GROWTH = 1.05


def measure(bench: Bench) -> Iterator[str]:
    yield heading("File", "Rows", *COST, "Then rows", *(f"`--like`: {name}" for name in COST), "Ratio", "CPU ratio")
    for name in bench.chosen(_GROWN):
        grown = _GROWN[name]()
        rows = grown[: round(len(grown) / _GROWTH)]
        first = bench.fit(bench.write(rows))
        second = bench.fit(bench.write(grown), "--like", first.model)
        ratios = second.cost.ratios_to(first.cost)[:2]
        yield row(name, f"{len(rows):,}", *first.cost.cells(), f"{len(grown):,}", *second.cost.cells(), *ratios)
