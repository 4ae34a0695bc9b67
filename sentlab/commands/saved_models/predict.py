"""Answer new text with a saved model."""

import csv
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from sentlab.pipeline.forms.base import LABEL, LM, SEQ2SEQ, TAGS
from sentlab.pipeline.messages import SentlabError, counted
from sentlab.pipeline.portable.answers import Labelling, Likelihood, Narrowing, Tagging, Translation, is_blank
from sentlab.pipeline.portable.inputs import in_batches, stream_lines
from sentlab.pipeline.portable.server.drawing import BLANK
from sentlab.pipeline.report.wording import printable
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.saved_models.drawing import explanation_lines
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.accounting import columns_read, reading_problems
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_predict, typed_pairs
from sentlab.pipeline.user_files.formats.text_files import checked_encoding
from sentlab.pipeline.user_files.records import Record, Records, plain_records
from sentlab.pipeline.user_files.spreadsheet import as_plain_cell

Answers = Iterator[tuple[Record, Any]]
# Each printer yields what was asked and the fields of its answer, as it prints them.
Printed = Iterator[tuple[Json, Json]]
_ADDED = {
    TAGS: [f"predicted_{name}" for name in Tagging._fields],
    LM: ["log_probability", "perplexity", "unknown_words"],
    SEQ2SEQ: ["prediction"],
}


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
    outcomes = Counter(_outcome(asked, fields) for asked, fields in printed)
    for problem in reading_problems(Path(source.name), source):
        print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)
    if outcomes["blank"]:
        print(f"warning: {counted(outcomes['blank'], 'row')} had an empty text, and got no answer.", file=sys.stderr)
    if narrowing.min_confidence is not None:
        share, least = f"{outcomes['declined']:,} of {counted(outcomes.total(), 'row')}", narrowing.min_confidence
        if classifier.form.name == LABEL:
            print(f"Declined {share}, for a probability under {least:g}.", file=sys.stderr)
        else:
            print(f"Gave no label to {share}, with none under a probability of {least:g}.", file=sys.stderr)


def _outcome(asked: Json, fields: Json) -> str:
    if is_blank(**asked):
        return "blank"
    return "labelled" if fields.get("label") or fields.get("labels") else "declined"


def print_generation(written: Json, as_json: bool) -> None:
    if written["unknown"]:
        print(f"warning: the model does not know {printable(', '.join(written['unknown']))}.", file=sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(json.dumps(written) if as_json else printable(written["text"]))


def _asked(record: Record, classifier: Classifier) -> Json:
    if classifier.paired:
        return {"text": record.text, "pair": record.pair}
    return {"text": record.text if record.tokens is None else " ".join(record.tokens)}


def _print_explanations(classifier: Classifier, source: Records, narrowing: Narrowing, as_json: bool) -> Printed:
    for record in source.rows:
        asked, text = _asked(record, classifier), record.text if record.tokens is None else record.tokens
        why = classifier.explain(text, record.tree, pair=asked.get("pair"), **asdict(narrowing))  # type: ignore[arg-type]
        lines = [BLANK] if is_blank(**asked) else explanation_lines(" | ".join(asked.values()), why)
        print(*([json.dumps(asked | why)] if as_json else [*lines, ""]), sep="\n", flush=True)
        yield asked, why


def _print_json(answers: Answers, classifier: Classifier, narrowing: Narrowing) -> Printed:
    for record, answer in answers:
        asked, fields = _asked(record, classifier), narrowing.apply(answer)._asdict()
        print(json.dumps(asked | fields))
        yield asked, fields


def _print_csv(answers: Answers, source: Records, classifier: Classifier, narrowing: Narrowing) -> Printed:
    """Print each row with its answer, and then the `top` labels, which a declined row has too."""
    writer, ranks = csv.writer(sys.stdout, lineterminator="\n"), min(narrowing.top or 0, len(classifier.labels))
    has_cells = bool(source.columns and source.table and source.task != TAGS)
    names = source.columns.names if source.columns and has_cells else list(_asked(Record("", ""), classifier))
    added = ["prediction", "probability"]
    added += [f"{name}_{rank}" for rank in range(1, ranks + 1) for name in ("prediction", "probability")]
    added = _ADDED.get(classifier.form.name, added)
    writer.writerow([*map(as_plain_cell, names), *added])
    for record, answer in answers:
        asked, narrowed = _asked(record, classifier), narrowing.apply(answer)
        cells = record.cells if has_cells else asked.values()
        found = _cells_of(narrowed, answer, ranks)
        if is_blank(**asked):  # an empty list stays one, for programs that parse the column
            found = [[] if isinstance(cell, list) else "" for cell in found]
        writer.writerow(map(as_plain_cell, [*cells, *found]))  # type: ignore[misc]
        yield asked, narrowed._asdict()


def _cells_of(answer: Any, before_narrowing: Any, ranks: int) -> list[object]:
    if isinstance(answer, Tagging | Translation):
        return list(answer)
    if isinstance(answer, Likelihood):
        perplexity = math.exp(-answer.log_probability / len(answer.log_probabilities))
        return [round(answer.log_probability, 4), round(perplexity, 2), len(answer.unknown)]
    ranked = (cell for name, share in islice(answer.probabilities.items(), ranks) for cell in (name, f"{share:.4f}"))
    if isinstance(answer, Labelling):
        given = [round(answer.probabilities[label], 4) for label in answer.labels]
        return [answer.labels, given, *ranked]
    return [answer.label or "", f"{answer.probabilities.get(before_narrowing.label, 0):.4f}", *ranked]


def _open(file: Path | None, wanted: ReadOptions, classifier: Classifier) -> Records:
    if file is not None and not file.is_fifo():
        return read_to_predict(file, wanted, classifier.form.name, classifier.paired, classifier.columns)
    if wanted.text or wanted.tree or wanted.header or wanted.pair:
        raise SentlabError("a pipe is read as one sentence a line, so it has no columns; name the table's file instead")
    name = str(file or "the input")
    lines = stream_lines(
        file.open("rb") if file else sys.stdin.buffer, name, checked_encoding(wanted.encoding or "utf-8")
    )
    return typed_pairs(name, lines) if classifier.paired else plain_records(name, lines)


def _answers_to(classifier: Classifier, records: Iterator[Record], typed: bool) -> Answers:
    batching = {"most": 1} if typed else {}
    for batch in in_batches(records, lambda record: sum(map(len, record.cells or [record.text])), **batching):
        yield from zip(batch, classifier.answers_to(batch), strict=True)
        sys.stdout.flush()
