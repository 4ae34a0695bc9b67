"""The files of models that write: texts for a language model, and sources with their targets."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path

from ..forms.base import LM, SEQ2SEQ
from ..messages import SentlabError
from ..portable.text.tokens import plain_spaces, written_tokens
from ..storage import Json
from .columns import TARGET, Columns, NoLabels, ReadOptions, undecided
from .formats.header import NAMES, ROWS_LOOKED_AT
from .formats.rows import Table, TableRow
from .formats.tables import DELIMITED, NOT_DELIMITED, Sample, even_rows, open_table
from .formats.text_files import file_lines, suffix_of
from .records import EMPTY, NO_TARGET, Account, Record, Records, plain_records, table_records

# In characters. Attention's time and memory grow with the square of the length.
LONGEST = {LM: 10_000, SEQ2SEQ: 1000}
_SOURCES, _TARGETS = ("source", "src", "input"), ("target", "tgt", "trg", "output")
_FEWEST_DISTINCT_TARGETS = 20
_TRANSLATION = "translation"


def language_records(path: Path, wanted: ReadOptions) -> Records:
    """Return a table's texts or, in any other file, its lines, whatever they hold."""
    is_table = suffix_of(path) in (*DELIMITED, *NOT_DELIMITED) or wanted.text
    table = with_languages_apart(open_table(path, wanted.hints, wanted.encoding)) if is_table else None
    if table and (wanted.text or not _is_only_lines(table)):
        source = table_records(table, replace(wanted, labelled=False).find(table))
    else:
        source = plain_records(str(path), file_lines(path, wanted.encoding))
        if wanted.labelled:
            source = replace(source, rows=_not_blank(source.rows, source.account))
    return replace(source, task=LM, complete=_as_a_sentence)


def _is_only_lines(table: Table) -> bool:
    """Say whether a table has no header and rows of several widths: its commas then belong to its sentences."""
    widths = {len(row.cells) for row in islice(table.rows(), ROWS_LOOKED_AT) if not row.is_blank}
    return table.unit == "line" and not table.header and len(widths) > 1


def with_languages_apart(table: Table) -> Table:
    """Give each language a column, where Hugging Face has them all in one object named `translation`."""
    if not table.header or _TRANSLATION not in table.names:
        return table
    at = table.names.index(_TRANSLATION)

    def languages(row: TableRow) -> Json:
        with suppress(IndexError, ValueError):
            if isinstance(found := json.loads(row.cells[at]), dict):
                return found
        return {}

    names = list(dict.fromkeys(name for row in islice(table.rows(), ROWS_LOOKED_AT) for name in languages(row)))

    def rows() -> Iterator[TableRow]:
        for row in even_rows(table):
            found = languages(row)
            texts = [str(found.get(name) or "") for name in names]
            yield row._replace(cells=row.cells and [*row.cells[:at], *texts, *row.cells[at + 1 :]])

    header = table.header._replace(cells=[*table.names[:at], *names, *table.names[at + 1 :]])
    return replace(table, header=header, width=len(header.cells), rows=rows) if names else table


def parallel_records(sources: Path, targets: Path, encodings: Mapping[Path, str]) -> Records:
    account, form = Account(), f"lines beside those of {targets.name}"
    rows = _not_blank(_side_by_side(sources, targets, encodings), account)
    return Records(str(sources), form, rows, None, account, task=SEQ2SEQ, complete=_as_a_pair)


def pair_records(path: Path, wanted: ReadOptions) -> Records:
    table = with_languages_apart(open_table(path, wanted.hints, wanted.encoding))
    return replace(table_records(table, _columns(table, wanted)), task=SEQ2SEQ, complete=_as_a_pair)


def is_source_and_target(sample: Sample) -> bool:
    """Say whether the columns' names and cells leave no doubt: a "target" with few values is a label."""
    target = sample.named(_TARGETS, None)
    label = sample.named([name for name in NAMES["label"] if name not in _TARGETS], None)
    if target is None or sample.named(_SOURCES, None) is None or label is not None:
        return False
    cells = sample.values[target]
    is_text = not any(cell[0] in "[{" or cell.lstrip("-").replace(".", "").isdecimal() for cell in cells[:20])
    return is_text and len(set(cells)) >= max(_FEWEST_DISTINCT_TARGETS, len(cells) * 2 / 3)


def _columns(table: Table, wanted: ReadOptions) -> Columns:
    sample = Sample.of(table)
    places = wanted.known_places(table, sample) if table.width > 1 or wanted.text else {}
    if TARGET in places and places[TARGET] == places.get("text"):
        raise SentlabError(f"{table.path}: --text and --target are one column; name two")
    if table.width == 1:
        raise (NoLabels if wanted.trained_on else SentlabError)(
            f"{table.path} has one column, and so no targets; put a tab between each text and its target, "
            "or give --target a file that has a target on each line"
        )
    for role, names in {TARGET: _TARGETS, "text": (*_SOURCES, *NAMES["text"])}.items():
        if role not in places and (place := sample.named(names, None)) not in (None, *places.values()):
            places[role] = place or 0
    missing = [role for role in ("text", TARGET) if role not in places]
    free = [place for place in range(table.width) if place not in places.values() and sample.values[place]]
    free = [at for at in free if not sample.is_bookkeeping(at)]
    if len(free) > len(missing):
        free = [at for at in free if not "".join(sample.values[at]).isdecimal()]
    if missing and len(free) != len(missing):
        raise undecided(missing[0], table, sample.body)
    return Columns(table.names, places | dict(zip(missing, free, strict=False)), bool(table.header))


def _side_by_side(sources: Path, targets: Path, encodings: Mapping[Path, str]) -> Iterator[Record]:
    if targets.samefile(sources):
        raise SentlabError(f"--target names {sources} itself; give the file of what is to be written")
    lines, filled = zip(*(_line_counts(file, encodings.get(file)) for file in (sources, targets)), strict=True)
    if lines[0] != lines[1] and filled[0] != filled[1]:
        raise SentlabError(
            f"{sources} has {lines[0]:,} lines, but {targets} has {lines[1]:,}, so texts would get each other's "
            "targets; give each line of one its line in the other"
        )
    texts, written = (
        plain_records(str(file), file_lines(file, encodings.get(file))).rows for file in (sources, targets)
    )
    for text, target in zip_longest(texts, written):
        if text:
            yield text._replace(target=target.text if target else "")


def _line_counts(path: Path, encoding: str | None) -> tuple[int, int]:
    """Return a file's lines, with and without the blank ones at its end."""
    count, filled, first_with = 0, 0, dict[str, int]()
    for count, line in enumerate(file_lines(path, encoding, newline=""), 1):
        filled = count if line.strip() else filled
        first_with.setdefault(line[-1], count)
    if {"\r", "\n"} <= first_with.keys():
        raise SentlabError(
            f"{path}, line {first_with[chr(13)]} holds a lone carriage return, which only some programs take for the "
            "end of a line, so texts could get each other's targets; replace it with a space"
        )
    return count, filled


def _not_blank(records: Iterator[Record], account: Account) -> Iterator[Record]:
    for record in records:
        if record.text.strip() or record.target.strip():
            yield record
        else:
            account.lines[EMPTY] += 1


def _as_a_sentence(record: Record) -> Record:
    if len(record.text) > LONGEST[LM]:
        return record._replace(flaw=f"having over {LONGEST[LM]:,} characters, the limit of a language model's line")
    return record._replace(listed=(), flaw=None if written_tokens(record.text) else "having no words")


def _as_a_pair(record: Record) -> Record:
    target, flaw = plain_spaces(record.target), None
    if not target:
        flaw = NO_TARGET
    elif max(len(record.text), len(target)) > LONGEST[SEQ2SEQ]:
        flaw = f"having over {LONGEST[SEQ2SEQ]:,} characters, the limit of a source or a target"
    return record._replace(target=target, listed=(), flaw=flaw)
