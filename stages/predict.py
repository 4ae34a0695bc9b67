"""A saved model on new text, and on a labelled file."""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pipeline.analysis.diagnostics import per_class
from pipeline.analysis.intervals import Estimate
from pipeline.corpora.audit import file_problems
from pipeline.corpora.columns import Wanted
from pipeline.corpora.own import read_labelled
from pipeline.corpora.records import Record, Records, plain_records, read_records
from pipeline.corpora.spreadsheet import as_plain_cell
from pipeline.corpora.text_files import stream_lines
from pipeline.errors import SentlabError, unknown
from pipeline.report.terminal import new_table, plain_console, printable
from pipeline.report.wording import METRICS, interval, percent
from pipeline.serving.classifier import Classifier, Prediction, in_batches
from pipeline.serving.drawing import explanation_lines
from pipeline.training.outcome import Predictions
from pipeline.training.scores import label_scores


def predict(classifier: Classifier, file: Path | None, wanted: Wanted, as_json: bool, explain: bool) -> None:
    source, typed = _open(file, wanted), file is None and sys.stdin.isatty()
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=typed)  # type: ignore[union-attr]
    if explain:
        for record in source.rows:
            why = classifier.explain(record.text, record.tree)
            lines = [json.dumps({"text": record.text} | why)] if as_json else [*explanation_lines(record.text, why), ""]
            print(*lines, sep="\n", flush=True)
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if not as_json:
        names = source.columns.names if source.columns else ["text"]
        writer.writerow([*map(as_plain_cell, names), "prediction", "probability"])
    for record, (label, probabilities) in _answers(classifier, source.rows, **{"most": 1} if typed else {}):
        if as_json:
            print(json.dumps({"text": record.text, "label": label, "probabilities": probabilities}))
        else:
            cells = [*(record.cells or [record.text]), label]
            writer.writerow([*map(as_plain_cell, cells), f"{probabilities[label]:.4f}"])


def _open(file: Path | None, wanted: Wanted) -> Records:
    if file is not None and not file.is_fifo():
        return read_records(file, wanted)
    if wanted.text or wanted.tree:
        raise SentlabError("a pipe is read as one sentence a line, so it has no columns; name the table's file instead")
    name = str(file or "the input")
    return plain_records(name, stream_lines(file.open("rb") if file else sys.stdin.buffer, name))


def _answers(classifier: Classifier, records: Iterator[Record], **batching: int) -> Iterator[tuple[Record, Prediction]]:
    for batch in in_batches(records, lambda record: sum(map(len, record.cells or [record.text])), **batching):
        found = classifier.predict_batch([record.text for record in batch], [record.tree for record in batch])
        yield from zip(batch, found, strict=True)
        sys.stdout.flush()


def score(classifier: Classifier, path: Path, wanted: Wanted, as_json: bool) -> None:
    file, classes = read_labelled(path, wanted), classifier.labels
    for problem in file_problems(file):
        print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)
    number = {label: n for n, label in enumerate(classes)}
    if stranger := next((record for record in file.rows if record.label not in number), None):
        raise SentlabError(f"{path}, {stranger.place}: the model has an {unknown('label', stranger.label, classes)}")
    answers = np.array([[*found.probabilities.values()] for _, found in _answers(classifier, iter(file.rows))])
    tested = Predictions(np.arange(len(answers)), np.array([number[record.label] for record in file.rows]), answers)
    metrics = {name: Estimate.of([found]).as_fraction() for name, found in label_scores(tested).items()}
    by_class = list(per_class([tested], classes))
    if as_json:
        return print(json.dumps({"rows": len(answers), "metrics": metrics, "classes": by_class}))
    print(f"{classifier.title}, on {len(answers):,} rows of {path.name}\n")
    for name, found in metrics.items():
        print(f"{METRICS[name]}: {percent(found['mean'])}% (95% interval {interval(found)})")
    table = new_table(label="wrap", rows="right", recall="right", precision="right", F1="right")
    for row in by_class:
        rates = (percent(row[name]["mean"]) if row[name] else "" for name in ("recall", "precision", "f1"))
        table.add_row(printable(row["class"]), f"{row['recall']['cases'] if row['recall'] else 0:,}", *rates)
    print()
    plain_console().print(table)
    print("\nThe intervals count only the sampling of these rows. Rows that the model was trained on flatter it.")
