"""Scan a word2vec, GloVe or fastText file once, keeping only the wanted words.

gensim's reader holds every row (3.9 GB for Google News) and rejects GloVe's tokens that hold spaces.
Words are compared as UTF-8 bytes, so the others are never decoded.
"""

import lzma
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from itertools import islice, takewhile
from pathlib import Path
from statistics import mode
from typing import IO, Any

import numpy as np

from ..messages import SentlabError

BLOCK_BYTES = 1 << 20
LONGEST_WORD_BYTES = 1 << 16
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_HEADER = re.compile(rb"(\d+) ([1-9]\d*)\s*")
_PLAIN_TEXT = re.compile(rb"[ -~\s]*")
_ENDS_IN_FRACTION = re.compile(rb" [-+]?\d*\.\d+(e[-+]?\d+)?$")

Rows = dict[bytes, np.ndarray]


class _Malformed(Exception):
    pass


def read_vector_file(path: Path, wanted: Iterable[str], member: str | None = None) -> dict[str, np.ndarray]:
    """Return the first row of each wanted word that the file has. `member` picks a file inside a zip."""
    try:
        with _open(path, member) as file:
            rows = _scan(file, {word.encode() for word in wanted})
    except _Malformed as error:
        raise SentlabError(
            f"{path}: {error}; repair or replace the file (word2vec binary or text, GloVe, or fastText .vec)"
        ) from None
    except UNREADABLE as error:
        raise SentlabError(f"cannot read {path}: {error}; check that it is a whole, readable copy") from error
    return {word.decode(): row for word, row in rows.items()}


@contextmanager
def _open(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    if path.suffix.lower() != ".zip":
        import smart_open  # slow to import

        with smart_open.open(path, "rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [member] if member else [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        if len(names) != 1:
            raise SentlabError(f"{path} holds {len(names)} files {names[:5]}; unzip it and name the one with vectors")
        # A zip member's own line reader works in 512-byte steps.
        inner: Any = archive.open(names[0])
        with BufferedReader(inner, BLOCK_BYTES) as buffered:
            yield buffered


def _scan(file: IO[bytes], wanted: set[bytes]) -> Rows:
    opening = file.read(BLOCK_BYTES)
    start = len(BOM_UTF8) if opening.startswith(BOM_UTF8) else 0
    first_line, _, rest = opening[start:].partition(b"\n")
    header = _HEADER.fullmatch(first_line)
    if header is None:
        file.seek(start)
        return _scan_text(file, wanted, _usual_width(opening[start:]), first_line_number=1)[0]
    promised, dim = map(int, header.groups())
    file.seek(start + len(first_line) + 1)
    if _is_text(rest, dim):
        rows, count = _scan_text(file, wanted, dim, first_line_number=2)
    else:
        rows, count = _scan_binary(file, wanted, dim)
    if count != promised:
        raise _Malformed(f"line 1 promises {promised:,} words but the file has {count:,}")
    return rows


def _is_text(rows: bytes, dim: int) -> bool:
    """Return whether a word2vec file's rows are text rather than binary.

    The two formats share a header and have no fixed suffix, so the first row decides.
    """
    # The second test keeps a faulty text row from passing as binary.
    after_word = rows.partition(b" ")[2][: 4 * dim]
    return _width(rows.partition(b"\n")[0]) == dim or bool(_PLAIN_TEXT.fullmatch(after_word))


def _usual_width(opening: bytes) -> int:
    """Return how many numbers a row has in a file with no header, such as GloVe's.

    Several rows vote, so that a faulty first row is the one blamed.
    """
    widths = [_width(line) for line in islice(filter(bytes.strip, opening.split(b"\n")), 25)]
    if not widths or mode(widths) == 0:
        raise _Malformed("it does not begin with rows of a word and numbers, separated by spaces")
    return mode(widths)


def _width(line: bytes) -> int:
    return len(list(takewhile(_is_number, reversed(line.rstrip().split(b" ")[1:]))))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _scan_text(file: IO[bytes], wanted: set[bytes], dim: int, first_line_number: int) -> tuple[Rows, int]:
    rows: Rows = {}
    count = 0
    for number, line in enumerate(map(bytes.rstrip, file), first_line_number):
        if not line:
            continue
        count += 1
        spaces = line.count(b" ")
        word = line[: line.find(b" ")] if spaces == dim else line.rsplit(b" ", dim)[0]
        # Spare fields belong to the word (". . ."), unless they look like part of the vector.
        if spaces < dim or (spaces > dim and _ENDS_IN_FRACTION.search(word)):
            raise _Malformed(f"line {number} should have {dim} numbers but has {spaces}")
        if word in wanted and word not in rows:
            rows[word] = _parse(line[len(word) + 1 :], f"line {number} ({_shown(word)})")
    return rows, count


def _parse(numbers: bytes, place: str) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            row = np.array(list(map(float, numbers.split(b" "))), np.float32)
    except ValueError:
        raise _Malformed(f"{place} holds something that is not a number") from None
    return _finite(row, place)


def _scan_binary(file: IO[bytes], wanted: set[bytes], dim: int) -> tuple[Rows, int]:
    """Return the wanted rows of a binary word2vec file, and how many rows it has.

    A row is a word, a space, `dim` float32s and, from some writers, a newline.
    """
    rows: Rows = {}
    count = 0
    row_bytes = 4 * dim
    pending = b""
    while block := file.read(BLOCK_BYTES):
        block = pending + block
        start, last_space = 0, max(len(block) - row_bytes, 0)
        while (space := block.find(b" ", start, last_space)) >= 0:
            count += 1
            word = block[start:space].lstrip(b"\r\n")
            if word in wanted and word not in rows:
                row = np.frombuffer(block, "<f4", dim, space + 1).copy()
                rows[word] = _finite(row, f"word {count:,} ({_shown(word)})")
            start = space + 1 + row_bytes
        pending = block[start:]
        if len(pending) > row_bytes + LONGEST_WORD_BYTES:
            break
    if pending.strip():
        raise _Malformed(f"word {count + 1:,} ({_shown(pending.lstrip().partition(b' ')[0])}) is cut short")
    return rows, count


def _finite(row: np.ndarray, place: str) -> np.ndarray:
    if not np.isfinite(row).all():
        raise _Malformed(f"{place} holds NaN or infinity")
    return row


def _shown(word: bytes) -> str:
    return repr(word[:40].decode(errors="replace"))
