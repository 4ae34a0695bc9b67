"""Label new text with a saved model."""

import csv
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from sentlab.pipeline.corpora.own.columns import Wanted
from sentlab.pipeline.corpora.own.records import Record, Records, plain_records, read_records
from sentlab.pipeline.corpora.own.spreadsheet import as_plain_cell
from sentlab.pipeline.corpora.own.text_files import stream_lines
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.serving.classifier import Classifier, Prediction, in_batches
from sentlab.pipeline.serving.drawing import explanation_lines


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
    for record, (label, probabilities) in answers_to(classifier, source.rows, **{"most": 1} if typed else {}):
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


def answers_to(
    classifier: Classifier, records: Iterator[Record], **batching: int
) -> Iterator[tuple[Record, Prediction]]:
    for batch in in_batches(records, lambda record: sum(map(len, record.cells or [record.text])), **batching):
        found = classifier.predict_batch([record.text for record in batch], [record.tree for record in batch])
        yield from zip(batch, found, strict=True)
        sys.stdout.flush()
