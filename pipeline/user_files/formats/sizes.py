"""How large a labelled file may be, since it is held in memory, and how far its reading has got."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from ...messages import SentlabError
from ...progress import report_end, report_progress
from ..files import title_of
from ..records import Record
from .objects import arrow_sizes
from .sheets import workbook_bytes
from .tables import ARROW, SHEETS, is_text
from .text_files import opened, suffix_of

log = logging.getLogger(__name__)

MOST_LINES, MOST_BYTES = 5_000_000, 2_000_000_000
_BLOCK_BYTES = 1 << 20
_ROWS_PER_REPORT, _ROWS_PER_MESSAGE = 20_000, 200_000


def checked_length(path: Path, in_memory: pa.Table | None) -> int:
    """Return about how many lines or rows a file has, or 0 if only parsing would tell. Refuse one that is too large."""
    length, size = 0, 0
    for more_lines, more_bytes in _sizes(path, in_memory):
        length, size = length + more_lines, size + more_bytes
        if length > MOST_LINES or size > MOST_BYTES:
            unit = "lines" if is_text(path) else "rows"
            limit = f"{MOST_LINES:,} {unit}" if length > MOST_LINES else f"{MOST_BYTES / 1e9:g} GB when unpacked"
            raise SentlabError(
                f"{path} has over {limit}, which is the limit for a file to train or score on; "
                "save a random sample of its rows, and use that"
            )
    return length


def _sizes(path: Path, in_memory: pa.Table | None) -> Iterator[tuple[int, int]]:
    if suffix_of(path) in ARROW:
        yield from arrow_sizes(path, in_memory)
    elif suffix_of(path) in SHEETS:
        yield 0, workbook_bytes(path)
    elif is_text(path):
        with opened(path) as file:
            for block in iter(partial(file.read, _BLOCK_BYTES), b""):
                yield block.count(b"\n") or block.count(b"\r"), len(block)


def with_progress(records: Iterator[Record], path: Path, length: int) -> Iterator[Record]:
    task, title = f"reading {path}", f"reading {title_of(path)}"
    try:
        for count, record in enumerate(records, 1):
            if count % _ROWS_PER_REPORT == 0:
                report_progress(task, title, record.number, length or None, f"{count:,} rows")
            if count % _ROWS_PER_MESSAGE == 0:  # a log file shows no bars
                log.info("%s: %s rows so far", title, f"{count:,}")
            yield record
    finally:
        report_end(task)
