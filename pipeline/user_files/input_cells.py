"""Give each record what a model reads of it: texts within the limit and, if there are several columns, their cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..portable.columns import InputColumn, joined_text
from ..portable.inputs import LONGEST_TEXT, Query, checked_text, cut_to_the_limit
from ..portable.rows import read_leniently
from ..portable.tasks import task_named
from .columns import ReadOptions, inputs_among, remembered_inputs
from .feature_kinds import inputs_of
from .records import Account, Record, Records


def for_a_model(source: Records, wanted: ReadOptions) -> Records:
    if source.columns and source.columns.inputs:
        inputs = inputs_among(wanted.trained_on) or inputs_of(source)
        rows = with_cells(source.rows, inputs, source.columns.inputs, source.account)
        source = replace(source, rows=rows, layout=source.layout | remembered_inputs(inputs))
    return within_the_limit(source)


def with_cells(
    records: Iterator[Record], inputs: Sequence[InputColumn], places: Sequence[int], account: Account
) -> Iterator[Record]:
    for record in records:
        row = record.cells or []  # a blank row may be short
        cells, unread = read_leniently([row[place] if place < len(row) else "" for place in places], inputs)
        for column in unread:
            account.unread[column].append(record.place)
        yield record._replace(text=joined_text(inputs, cells), inputs=tuple(cells))


def within_the_limit(source: Records) -> Records:
    """Cut the texts that are too long or, if the task needs all their words, refuse them."""
    may_cut = task_named(source.task).emits.is_for_whole_texts
    return replace(source, rows=_cut(source) if may_cut else _checked(source))


def _cut(source: Records) -> Iterator[Record]:
    inputs = inputs_among(source.layout)
    for record in source.rows:
        if len(record.text) > LONGEST_TEXT or len(record.pair) > LONGEST_TEXT:
            asked = Query(record.text, record.pair, cells=record.inputs, inputs=inputs)
            if shorter := cut_to_the_limit(asked):
                source.account.cut.append(record.place)
                record = record._replace(text=shorter.text, pair=shorter.pair or "", inputs=shorter.cells)
        yield record


def _checked(source: Records) -> Iterator[Record]:
    for record in source.rows:
        checked_text(max(record.text, record.pair, record.target, key=len), f"{source.name}, {record.place}")
        yield record
