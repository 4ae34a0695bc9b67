"""Answer new text with a saved model."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.portable.answers import Narrowing
from sentlab.pipeline.portable.inputs import Query, in_batches, stream_lines
from sentlab.pipeline.portable.server.drawing import BLANK, printable
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.accounting import columns_read, reading_problems
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_predict, typed_objects, typed_pairs
from sentlab.pipeline.user_files.formats.text_files import checked_encoding
from sentlab.pipeline.user_files.input_cells import within_the_limit
from sentlab.pipeline.user_files.records import Record, Records, plain_records
from sentlab.pipeline.user_files.spreadsheet import as_plain_cell

Answers = Iterator[tuple[Record, Query, Any]]
# Each printer yields what was asked and the fields of its answer, as it prints them.
Printed = Iterator[tuple[Query, Json]]


def predict(
    classifier: Classifier, file: Path | None, wanted: ReadOptions, narrowing: Narrowing, as_json: bool, explain: bool
) -> None:
    source = _open(file, wanted, classifier)
    typed = file is None and sys.stdin.isatty()
    if said := columns_read(source, classifier.columns, replace(wanted, labelled=False)):
        print(said, file=sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=typed)  # type: ignore[union-attr]
    if explain:
        printed = _print_explanations(classifier, source, narrowing, as_json)
    elif as_json:
        printed = _print_json(_answers_to(classifier, source.rows, typed), classifier, narrowing)
    else:
        printed = _print_csv(_answers_to(classifier, source.rows, typed), source, classifier, narrowing)
    outcomes = Counter(_outcome(classifier, query, fields) for query, fields in printed)
    for problem in reading_problems(Path(source.name), source):
        print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)
    if outcomes["blank"]:
        print(f"warning: {counted(outcomes['blank'], 'row')} had an empty text, and got no answer.", file=sys.stderr)
    if (least := classifier.answerer.threshold(narrowing)) is not None or classifier.answerer.has_other:
        share = f"{outcomes['declined']:,} of {counted(outcomes.total(), 'row')}"
        print(classifier.answerer.declined_line(share, least or 0), file=sys.stderr)


def _outcome(classifier: Classifier, query: Query, fields: Json) -> str:
    return "blank" if query.is_blank else "declined" if classifier.answerer.declined(fields) else "answered"


def print_generation(written: Json, as_json: bool) -> None:
    if written["unknown"]:
        print(f"warning: the model does not know {printable(', '.join(written['unknown']))}.", file=sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(json.dumps(written) if as_json else printable(written["text"]))


def _as_json(query: Query, fields: Json) -> str:
    return json.dumps(dict(zip(("text", "pair"), query.texts, strict=False)) | fields)


def _print_explanations(classifier: Classifier, source: Records, narrowing: Narrowing, as_json: bool) -> Printed:
    for query in map(classifier.query_of, source.rows):
        why = classifier.explanation_of(query, narrowing)
        if as_json:
            print(_as_json(query, why), flush=True)
        else:
            asked = printable(" | ".join(query.texts_apart))
            lines = [BLANK] if query.is_blank else [asked, *classifier.answerer.lines(why)]
            print("\n  ".join(lines), end="\n\n", flush=True)
        yield query, why


def _print_json(answers: Answers, classifier: Classifier, narrowing: Narrowing) -> Printed:
    for _, query, answer in answers:
        print(_as_json(query, fields := classifier.answerer.narrowed(answer, narrowing)._asdict()))
        yield query, fields


def _print_csv(answers: Answers, source: Records, classifier: Classifier, narrowing: Narrowing) -> Printed:
    writer, answerer = csv.writer(sys.stdout, lineterminator="\n"), classifier.answerer
    first = list(islice(answers, 1 if source.table else 0))
    # Where a table gives words, its rows need not be those of the answers.
    columns = source.columns if source.table and all(query.tokens is None for _, query, _ in first) else None
    asked = [column.name for column in classifier.inputs] or ["text", "pair"][: 1 + classifier.paired]
    names = columns.names if columns else asked
    writer.writerow([*map(as_plain_cell, names), *answerer.columns(narrowing)])
    for record, query, answer in chain(first, answers):
        found = answerer.cells(answer, narrowing)
        if query.is_blank:  # an empty list stays one, for programs that parse the column
            found = [[] if isinstance(cell, list) else "" for cell in found]
        cells = record.cells if columns or classifier.inputs else query.texts
        writer.writerow(map(as_plain_cell, [*(cells or ()), *found]))
        yield query, answerer.narrowed(answer, narrowing)._asdict()


def _open(file: Path | None, wanted: ReadOptions, classifier: Classifier) -> Records:
    if file is not None and not file.is_fifo():
        return read_to_predict(file, wanted, classifier.task, classifier.paired, classifier.columns)
    if wanted.text or wanted.tree or wanted.header or wanted.pair:
        raise SentlabError("a pipe is read as one sentence a line, so it has no columns; name the table's file instead")
    name = str(file or "the input")
    lines = stream_lines(
        file.open("rb") if file else sys.stdin.buffer, name, checked_encoding(wanted.encoding or "utf-8")
    )
    if classifier.inputs:
        source = typed_objects(name, lines, classifier.inputs)
    else:
        source = typed_pairs(name, lines) if classifier.paired else plain_records(name, lines)
    return within_the_limit(replace(source, task=classifier.task))


def _answers_to(classifier: Classifier, records: Iterator[Record], typed: bool) -> Answers:
    batching = {"most": 1} if typed else {}
    for batch in in_batches(
        records, lambda record: sum(len(str(cell)) for cell in record.cells or [record.text]), **batching
    ):
        yield from zip(batch, map(classifier.query_of, batch), classifier.answers_to(batch), strict=True)
        sys.stdout.flush()
