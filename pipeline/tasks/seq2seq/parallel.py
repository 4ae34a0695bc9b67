"""Sources with their targets: in two columns of a table, or on the same lines of two files."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path

from ...messages import SentlabError, option
from ...user_files.columns import TARGET, Columns, NoLabels, ReadOptions, undecided
from ...user_files.formats.header import NAMES
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample
from ...user_files.formats.text_files import file_lines
from ...user_files.readers.generation import not_blank, with_languages_apart
from ...user_files.records import Account, Record, Records, plain_records, table_records

_SOURCES, _TARGETS = ("source", "src", "input"), ("target", "tgt", "trg", "output")
_FEWEST_DISTINCT_TARGETS = 20


def parallel_records(sources: Path, targets: Path, encodings: Mapping[Path, str]) -> Records:
    account, form = Account(), f"lines beside those of {targets.name}"
    rows = not_blank(_side_by_side(sources, targets, encodings), account)
    return Records(str(sources), form, rows, None, account)


def pair_records(table: Table, wanted: ReadOptions) -> Records:
    table = with_languages_apart(table)
    return table_records(table, _columns(table, wanted))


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
        raise SentlabError(f"{table.path}: {option('text')} and {option('target')} are one column; name two")
    if table.width == 1:
        raise (NoLabels if wanted.trained_on else SentlabError)(
            f"{table.path} has one column, and so no targets; put a tab between each text and its target, "
            f"or give {option('target')} a file that has a target on each line"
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
        raise SentlabError(f"{option('target')} names {sources} itself; give the file of what is to be written")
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
