"""Hand a study's test rows to another system, and bring its predictions back as an arm."""

import csv
import json
import sys
from pathlib import Path

from sentlab.pipeline.analysis.imported import import_arm
from sentlab.pipeline.corpora.own.spreadsheet import as_plain_cell
from sentlab.pipeline.studies.results import Results


def print_test_rows(folder: Path, corpus: str | None, as_json: bool) -> None:
    results = Results(folder)
    rows = results.test_rows(results.corpus_named(corpus))
    if as_json:
        return print(*map(json.dumps, rows.select(["row", "text"]).to_pylist()), sep="\n")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["row", "text"])
    writer.writerows(zip(rows["row"].to_pylist(), map(as_plain_cell, rows["text"].to_pylist()), strict=True))


def import_predictions(folder: Path, file: Path, name: str, corpus: str | None, fixed: bool) -> None:
    results = Results(folder)
    seeds = import_arm(results, results.corpus_named(corpus), name, file, fixed)
    print(f"Imported {name} with {seeds} seed{'s' * (seeds > 1)}. `sentlab compare` and `sentlab report` now know it.")
