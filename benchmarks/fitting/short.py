"""`fit` on 1,000 short rows, beside a script that trains one model on the encoder that `fit` chose."""

from collections.abc import Iterator

from benchmarks.fitting.bench import COST, Bench, heading, row
from benchmarks.fitting.samples import published
from sentlab.pipeline.features.sources import locate

_CORPORA, _ROWS = ("banking77", "mr", "trec"), 1000
_SCRIPT = """
import csv, sys
from benchmarks.recipes import frozen_encoder

with open(sys.argv[1], newline="", encoding="utf-8") as file:
    rows = list(csv.DictReader(file))
frozen_encoder([row["text"] for row in rows], [row["label"] for row in rows], sys.argv[2])
"""


def measure(bench: Bench) -> Iterator[str]:
    yield "The script is logistic regression on sentence-transformers, with the slowest encoder that `fit` chose.\n"
    yield heading("1,000 rows of", "Encoders", *COST, *(f"Script: {name}" for name in COST), "Ratio", "CPU ratio")
    for name in bench.chosen(_CORPORA):
        fitted = bench.fit(file := bench.write(published(name)[:_ROWS]))
        scripts = [bench.run("-c", _SCRIPT, file, locate(encoder).folder)[1] for encoder in fitted.encoders]
        beside = [""] * (len(COST) + 2)
        if script := max(scripts, key=lambda cost: cost.cpu_seconds, default=None):
            beside = [*script.cells(), *fitted.cost.ratios_to(script)[:2]]
        yield row(name, fitted.encoder_names, *fitted.cost.cells(), *beside)
