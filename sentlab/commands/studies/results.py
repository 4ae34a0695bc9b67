"""What the commands that work on a results folder print."""

import csv
import json
import sys
from pathlib import Path

from sentlab.api.study_result import inputs_of, predictions_by_seed
from sentlab.commands.terminal import print_summary
from sentlab.pipeline.analysis.imported import import_arm
from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.portable.tasks import task_named
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.stored.results import PAGE, Results
from sentlab.pipeline.user_files.spreadsheet import as_plain_cell


def report(folder: Path) -> None:
    print_summary(write_report(Results(folder)))
    print(f"\nWrote {folder / PAGE}", file=sys.stderr)


def print_predictions(folder: Path, arm: str, corpus: str | None, only_errors: bool, as_json: bool) -> None:
    results = Results(folder)
    seeds = list(predictions_by_seed(results, arm, corpus))
    if only_errors and "label" not in seeds[0]:
        model = task_named(results.form(results.corpus_named(corpus)).task).model
        raise SentlabError(f"{model}'s answers are neither right nor wrong; leave out --errors")
    rows = (dict(zip(seed, cells, strict=True)) for seed in seeds for cells in zip(*seed.values(), strict=True))
    writer = csv.DictWriter(sys.stdout, seeds[0], lineterminator="\n")
    if not as_json:
        writer.writeheader()
    for row in rows:
        if only_errors and row["label"] == row["prediction"]:
            continue
        if as_json:
            print(json.dumps(row))
        else:
            if row.get("probability"):
                row["probability"] = f"{row['probability']:.4f}"
            writer.writerow({name: as_plain_cell(cell) for name, cell in row.items()})


def print_test_rows(folder: Path, corpus: str | None, as_json: bool) -> None:
    results = Results(folder)
    table = inputs_of(results.test_rows(results.corpus_named(corpus)))
    if as_json:
        return print(*map(json.dumps, table.to_pylist()), sep="\n")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(table.column_names)
    writer.writerows(map(as_plain_cell, row.values()) for row in table.to_pylist())


def import_predictions(folder: Path, file: Path, name: str, corpus: str | None, fixed: bool) -> None:
    results = Results(folder)
    seeds = import_arm(results, results.corpus_named(corpus), name, file, fixed)
    print(f"Imported {name} with {counted(seeds, 'seed')}. `sentlab compare` and `sentlab report` now know it.")
