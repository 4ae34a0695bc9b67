"""Read a file for a saved model, whose task and columns are known: to score the model, or to ask it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..messages import SentlabError, option
from ..portable.columns import InputColumn
from ..portable.inputs import two_texts
from ..portable.rows import values_on_a_line
from .columns import ReadOptions, inputs_among, remembered_inputs
from .input_cells import for_a_model, with_cells
from .labelled import LabelledFile, read_held_out
from .opening import open_records
from .records import NO_TEXT, Account, Record, Records, plain_records


def read_to_score(
    path: Path, asked: ReadOptions, form: str, paired: bool, classes: Iterable[str], columns: Mapping[str, str]
) -> LabelledFile:
    """Return a labelled file, with its labels spelt as the model's. Those that the model lacks stay as written."""
    known = frozenset(classes)
    file = read_held_out(path, replace(_for_model(asked, form, paired, columns), classes=known, split_cells=True))
    file.reader.match_model(file, known)
    return file


def read_to_predict(path: Path, asked: ReadOptions, form: str, paired: bool, columns: Mapping[str, str]) -> Records:
    """Return a file's texts. A record has `tokens` only if the file came cut into words, and the model tags them."""
    return open_records(path, replace(_for_model(asked, form, paired, columns), labelled=False))


def typed_pairs(name: str, lines: Iterable[str]) -> Records:
    """Return lines that each hold two texts with a tab between them."""

    def records() -> Iterator[Record]:
        for record in plain_records(name, lines).rows:
            text, pair = two_texts(record.text, f"{name}, {record.place}")
            yield record._replace(text=text, pair=pair)

    return Records(name, "pairs of texts", records())


def typed_objects(name: str, lines: Iterable[str], inputs: Sequence[InputColumn]) -> Records:
    """Return lines that each hold a JSON object, with a key for each input."""
    account, typed = Account(), plain_records(name, lines).rows
    rows = (row._replace(cells=values_on_a_line(row.text, inputs, f"{name}, {row.place}")) for row in typed)
    records = with_cells(rows, inputs, range(len(inputs)), account)
    return Records(name, "JSON Lines", records, account=account, layout=remembered_inputs(inputs))


def as_each_reads(file: LabelledFile, asked: ReadOptions, columns: Sequence[Mapping[str, str]]) -> list[LabelledFile]:
    """Return the same rows of a file for each of several models, which may have been trained on other `columns`."""
    source, table = file.source, file.source.table
    if not table or all(inputs_among(its) == inputs_among(source.layout) for its in columns):
        return [file] * len(columns)
    by_model = []
    for its in columns:
        wanted = ReadOptions(asked.text, labelled=False, trained_on=its, paired=False)
        found = wanted.find(table)
        rows = (row._replace(text=(row.cells or [])[found.places["text"]], inputs=None) for row in file.rows)
        again = replace(source, rows=rows, columns=found, account=Account(), layout={})
        by_model.append(list(for_a_model(again, wanted).rows))
    kept = []
    for rows_of_each in zip(*by_model, strict=True):
        if all(row.text.strip() for row in rows_of_each):
            kept.append(rows_of_each)
        else:
            source.account.left_out[f"{NO_TEXT} for one of the models"].append(rows_of_each[0].place)
    file.reader.require_rows([first for first, *_ in kept], source)
    return [replace(file, rows=list(rows)) for rows in zip(*kept, strict=True)]


def _for_model(asked: ReadOptions, form: str, paired: bool, columns: Mapping[str, str]) -> ReadOptions:
    if asked.pair and not paired:
        raise SentlabError(f"this model reads one text, not a pair; leave out {option('pair')}")
    return replace(asked, task=form, paired=paired, trained_on=columns)
