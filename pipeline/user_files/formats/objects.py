"""Files whose rows name their own columns: JSON, JSON Lines, Parquet, Arrow and spaCy's."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...messages import SentlabError
from ...storage import Json
from .labelling_tools import HAS_UNTAGGED, Flattener, spacy_rows
from .rows import Table, TableRow
from .text_files import file_lines, opened, suffix_of

_ROWS_PER_BATCH = 2000
# Unlike JSON Lines, one JSON value has to be read whole.
LONGEST_JSON = 200_000_000
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
# Numbers are kept as text, so that the labels 1 and 1.50 come back as written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

Objects = Callable[[], Iterator[tuple[str, Json | None]]]  # each with its place; None is an empty line


def json_table(path: Path, encoding: str) -> Table:
    if suffix_of(path) == ".json" and (records := _whole_json(path, encoding)) is not None:
        return _table(path, "JSON", partial(_numbered, records), "row")
    return _table(path, "JSON Lines", partial(_json_lines, path, encoding), "line")


def _whole_json(path: Path, encoding: str) -> list[Json] | None:
    """Return the objects in a file that is one JSON value, or None if it is JSON Lines."""
    lines, parts, size = file_lines(path, encoding, LONGEST_JSON), [], 0
    for line in lines:
        if not size and line.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                if _objects_in(_DECODER.decode(line)) is None or any(map(str.strip, lines)):
                    return None
        parts.append(line)
        if (size := size + len(line.lstrip())) > LONGEST_JSON:
            raise SentlabError(
                f"{path} has over {LONGEST_JSON:,} characters; save it as JSON Lines, which may be larger"
            )
    try:
        records = _objects_in(_DECODER.decode("".join(parts))) if size else []
    except json.JSONDecodeError as error:
        raise SentlabError(f"{path}, line {error.lineno} is not whole JSON ({error.msg}); export it again") from None
    except RecursionError:
        records = None
    if records is None:
        raise SentlabError(f'{path} is not a list of objects; save it as [{{"text": ..., "label": ...}}, ...]')
    return records


def _objects_in(value: Any) -> list[Json] | None:
    """Return the rows in a list of objects or texts, in an object that wraps such a list, or in one of columns."""
    if rows := spacy_rows(value):
        return rows
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [{"text": text} for text in value]
    if isinstance(value, list):
        return value if all(isinstance(item, dict) for item in value) else None
    if not isinstance(value, dict) or not value or ("text" in value and isinstance(value["text"], str)):
        return None
    lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    if len(lists) == 1 and "annotations" not in value:
        return _objects_in(lists[0])
    if isinstance(words := value.get("tokens"), list) and all(isinstance(word, str) for word in words):
        return None  # one tagged sentence, whose lists are no columns
    if not all(isinstance(column, list | dict) for column in value.values()):
        return None
    columns = {name: of if isinstance(of, dict) else dict(enumerate(of)) for name, of in value.items()}
    first = next(iter(columns.values()))
    if any(column.keys() != first.keys() for column in columns.values()):
        return None
    return [{name: column[key] for name, column in columns.items()} for key in first]


def _numbered(records: list[Json]) -> Iterator[tuple[str, Json]]:
    return ((f"row {number}", record) for number, record in enumerate(records, 1))


def _json_lines(path: Path, encoding: str) -> Iterator[tuple[str, Json | None]]:
    for number, line in enumerate(file_lines(path, encoding), 1):
        try:
            record = _DECODER.decode(line) if line.strip() else None
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) and line.strip():
            raise SentlabError(
                f"{path}, line {number} is not a JSON object; put one whole object on each line, "
                "or end the file's name in .json if it is one list"
            )
        yield f"line {number}", record


def spacy_table(path: Path) -> Table:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise SentlabError(f"reading {path} needs spaCy; run `pip install spacy`") from None
    with opened(path) as file:
        content = file.read()
    try:
        records = list(map(_spacy_object, DocBin().from_bytes(content).get_docs(Vocab())))
    except (ValueError, KeyError, TypeError):
        raise SentlabError(f"{path} is not a whole file of spaCy's documents; save it again with DocBin") from None
    return _table(path, "spaCy documents", partial(_numbered, records), "row")


def _spacy_object(doc: Any) -> Json:
    record = {"text": doc.text, "cats": doc.cats}
    if doc.has_annotation("ENT_IOB"):
        record["ents"] = [[span.start_char, span.end_char, span.label_] for span in doc.ents]
        record["tokens"] = [{"start": token.idx, "end": token.idx + len(token)} for token in doc]
    return record if doc.has_annotation("ENT_IOB", require_complete=True) else record | {HAS_UNTAGGED: True}


def _table(path: Path, form: str, objects: Objects, unit: str) -> Table:
    def rows() -> Iterator[TableRow]:
        for place, record in objects():
            flat, unusable = flattener.flatten(record or {})
            cells = [] if record is None else [_as_cell(flat.get(key)) for key in keys]
            yield TableRow(place, cells, unusable=unusable)

    flattener = Flattener(record for _, record in objects() if record)
    keys, questions = list(flattener.keys), sorted(flattener.questions)
    header = TableRow("keys", list(map(_as_cell, keys)), lines=0)
    return Table(path, form, header, len(keys), rows, unit=unit, holds_objects=True, questions=questions)


def arrow_table(path: Path, in_memory: pa.Table | None = None) -> Table:
    """Return a Parquet or Arrow file, or the table that would be saved as it.

    The class names that Hugging Face records replace a column's numbers.
    """

    def rows() -> Iterator[TableRow]:
        with _batches(path, in_memory) as (_, batches):
            by_row = (zip(*map(cells_of, schema.names, batch.columns), strict=True) for batch in batches)
            for number, cells in enumerate(chain.from_iterable(by_row), 1):
                yield TableRow(f"row {number}", list(cells))

    def cells_of(name: str, column: pa.Array) -> list[str]:
        values = column.to_pylist()
        if name not in classes:
            return list(map(_as_cell, values))
        # -1 marks a row whose label is withheld.
        named = {"-1": "", **{str(number): label for number, label in enumerate(classes[name])}}

        def as_named(value: Any) -> str:
            if isinstance(value, list):
                return _as_cell([named.get(str(number)) or str(number) for number in value])
            return named.get(cell := _as_cell(value), cell)

        return list(map(as_named, values))

    with _batches(path, in_memory) as (schema, _):
        classes = _class_names(schema)
    form, header = _form_of(path), TableRow("columns", schema.names, lines=0)
    return Table(path, form, header, len(schema), rows, unit="row", holds_objects=True, class_names=classes)


def arrow_sizes(path: Path, in_memory: pa.Table | None) -> Iterator[tuple[int, int]]:
    """Yield the rows and the unpacked bytes of each part of a Parquet or Arrow file."""
    with _batches(path, in_memory) as (_, batches):
        yield from ((batch.num_rows, batch.nbytes) for batch in batches)


@contextmanager
def _batches(path: Path, in_memory: pa.Table | None) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    if in_memory is not None:
        yield in_memory.schema, iter(in_memory.to_batches(_ROWS_PER_BATCH))
        return
    import pyarrow.parquet

    form = _form_of(path)
    with opened(path) as file:
        try:
            if form == "Parquet":
                parquet = pyarrow.parquet.ParquetFile(file)
                yield parquet.schema_arrow, parquet.iter_batches(_ROWS_PER_BATCH, use_threads=False)
            else:
                # Hugging Face writes a bare stream, and pandas one with these eight bytes before it.
                file.seek(8 if file.read(6) == b"ARROW1" else 0)
                stream = pa.ipc.open_stream(file)
                yield stream.schema, iter(stream)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SentlabError(f"{path} is not a whole {form} file: {cause}") from None


def _form_of(path: Path) -> str:
    return "Arrow" if suffix_of(path) in (".arrow", ".feather") else "Parquet"


def _class_names(schema: pa.Schema) -> dict[str, list[str]]:
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        # The feature of a list wraps that of its items.
        items = {name: of[0] if isinstance(of, list) else of.get("feature", of) for name, of in features.items()}
        return {
            name: list(map(str, of["names"]))
            for name, of in items.items()
            if isinstance(of, dict) and isinstance(of.get("names"), list) and of["names"]
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _as_cell(value: Any) -> str:
    if isinstance(value, str):
        # A program that cuts text to a length may cut an emoji in two.
        return value if value.isascii() else _HALF_A_CHARACTER.sub("\ufffd", value)
    if value is None or value != value:  # pandas writes NaN for what is missing
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bool | list | dict):
        return _as_cell(json.dumps(value, ensure_ascii=False, default=_as_cell))
    return str(value)
