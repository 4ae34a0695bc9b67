"""How time and memory grow with the rows. The texts are real, and a text's label is mostly the corpus it is from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import sentlab
from benchmarks.fitting.bench import COST, Bench, Cost, heading, row
from benchmarks.fitting.samples import shuffled

_SIZES = ("10000", "100000")
_COLUMNS = {"goemotions": "text", "multi30k": "target", "clinc150": "text", "banking77": "text", "mr": "text"}
_NOISE = 0.2  # the share of labels that are drawn at random, so that there are errors and suspects to list


def measure(bench: Bench) -> Iterator[str]:
    yield heading("Distinct short rows", "Encoders", *COST)
    costs = list[Cost]()
    for size in map(int, bench.chosen(_SIZES)):
        rows = _distinct_rows()[:size]
        fitted = bench.fit(bench.write(rows))
        costs.append(fitted.cost)
        yield row(f"{len(rows):,}", fitted.encoder_names, *fitted.cost.cells())
    if len(costs) > 1:
        yield row("Ratio", "", *costs[-1].ratios_to(costs[0]))


def _distinct_rows() -> pd.DataFrame:
    texts = {name: sentlab.load_corpus(name)[column] for name, column in _COLUMNS.items()}
    rows = pd.concat(pd.DataFrame({"text": found, "label": name}) for name, found in texts.items())
    rows, random = shuffled(rows.drop_duplicates("text")), np.random.default_rng(0)
    drawn = random.choice(list(_COLUMNS), len(rows))
    return rows.assign(label=np.where(random.random(len(rows)) < _NOISE, drawn, rows["label"]))
