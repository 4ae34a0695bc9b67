"""The files of models that write: texts for a language model, and sources with their targets."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from sentlab.pipeline.corpora.own.columns import BOOKKEEPING, TARGET, Columns, NoLabels, Wanted, undecided
from sentlab.pipeline.corpora.own.header import NAMES
from sentlab.pipeline.corpora.own.records import (
    EMPTY,
    Account,
    Record,
    Records,
    plain_records,
    require_file,
    table_records,
)
from sentlab.pipeline.corpora.own.rows import Table
from sentlab.pipeline.corpora.own.tables import DELIMITED, NOT_DELIMITED, Sample, open_table
from sentlab.pipeline.corpora.own.text_files import file_lines, suffix_of
from sentlab.pipeline.corpora.tokens import plain_spaces, written_tokens
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import LM, SEQ2SEQ

# In characters. Attention's time and memory grow with the square of the length.
LONGEST = {LM: 10_000, SEQ2SEQ: 1000}
_SOURCES, _TARGETS = ("source", "src", "input"), ("target", "tgt", "trg", "output")
_FEWEST_DISTINCT_TARGETS = 20


def language_records(path: Path, wanted: Wanted) -> Records:
    """Return a table's texts or, in any other file, its lines, whatever they hold."""
    if suffix_of(path) in (*DELIMITED, *NOT_DELIMITED) or wanted.text:
        table = open_table(path, wanted.hints)
        source = table_records(table, replace(wanted, labelled=False).find(table))
    else:
        source = plain_records(str(path), file_lines(path))
        if wanted.labelled:
            source = replace(source, rows=_not_blank(source.rows, source.account))
    return replace(source, task=LM, complete=_as_a_sentence)


def pair_records(path: Path, wanted: Wanted) -> Records:
    if wanted.target_file:
        account = Account()
        rows = _not_blank(_side_by_side(path, wanted.target_file), account)
        return Records(
            str(path),
            f"lines beside those of {wanted.target_file.name}",
            rows,
            None,
            account,
            task=SEQ2SEQ,
            complete=_as_a_pair,
        )
    table = open_table(path, wanted.hints)
    return replace(table_records(table, _columns(table, wanted)), task=SEQ2SEQ, complete=_as_a_pair)


def is_source_and_target(sample: Sample) -> bool:
    """Say whether the columns' names and cells leave no doubt: a "target" with few values is a label."""
    target = sample.named(_TARGETS, None)
    if target is None or sample.named(_SOURCES, None) is None or sample.named(NAMES["label"][:2], None) is not None:
        return False
    cells = sample.values[target]
    is_text = not any(cell[0] in "[{" or cell.lstrip("-").replace(".", "").isdecimal() for cell in cells[:20])
    return is_text and len(set(cells)) >= max(_FEWEST_DISTINCT_TARGETS, len(cells) * 2 / 3)


def _columns(table: Table, wanted: Wanted) -> Columns:
    sample = Sample.of(table)
    places = wanted.known_places(table, sample) if table.width > 1 or wanted.text else {}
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
    if len(free) > len(missing):
        free = [at for at in free if sample.names[at] not in BOOKKEEPING and not "".join(sample.values[at]).isdecimal()]
    if missing and len(free) != len(missing):
        raise undecided(missing[0], table, sample.body)
    return Columns(table.names, places | dict(zip(missing, free, strict=False)), bool(table.header))


def _side_by_side(sources: Path, targets: Path) -> Iterator[Record]:
    require_file(targets)
    counts = [
        max((n for n, line in enumerate(file_lines(file), 1) if line.strip()), default=0) for file in (sources, targets)
    ]
    lines = [sum(1 for _ in file_lines(file)) for file in (sources, targets)]
    if lines[0] != lines[1] and counts[0] != counts[1]:
        raise SentlabError(
            f"{sources} has {lines[0]:,} lines, but {targets} has {lines[1]:,}, so texts would get each other's "
            "targets; give each line of one its line in the other"
        )
    texts, written = (plain_records(str(file), file_lines(file)).rows for file in (sources, targets))
    for text, target in zip_longest(texts, written):
        if text:
            yield text._replace(target=target.text if target else "")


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
        flaw = "having no target"
    elif max(len(record.text), len(target)) > LONGEST[SEQ2SEQ]:
        flaw = f"having over {LONGEST[SEQ2SEQ]:,} characters, the limit of a source or a target"
    return record._replace(target=target, listed=(), flaw=flaw)
