"""Read a file for a saved model, whose task and columns are known: to score the model, or to ask it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..messages import SentlabError, option
from ..portable.inputs import two_texts
from .columns import ReadOptions
from .labelled import LabelledFile, read_held_out
from .opening import open_records
from .records import Record, Records, plain_records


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


def _for_model(asked: ReadOptions, form: str, paired: bool, columns: Mapping[str, str]) -> ReadOptions:
    if asked.pair and not paired:
        raise SentlabError(f"this model reads one text, not a pair; leave out {option('pair')}")
    return replace(asked, task=form, paired=paired, trained_on=columns)
