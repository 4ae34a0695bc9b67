"""Issue reports, each with a title, a body and a repository."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.fitting.bench import COST, Bench, heading, percent, row
from benchmarks.fitting.files import score_on
from benchmarks.fitting.samples import mirrored

_COLUMNS = ("--text", "title", "--text", "body", "--feature", "repo")


def measure(bench: Bench) -> Iterator[str]:
    yield heading("File", "Encoders", "`fit` said", "Macro-F1", *COST)
    for name in bench.chosen(["nlbse24"]):
        train, test = (mirrored(f"{name}-issues-{split}.csv") for split in ("train", "test"))
        fitted = bench.fit(train, *_COLUMNS, "--test", test)
        score = score_on(bench, fitted, pd.read_csv(test, dtype=str, keep_default_na=False), by_class=True)
        yield row(name, fitted.encoder_names, fitted.expected, percent(score), *fitted.cost.cells())
