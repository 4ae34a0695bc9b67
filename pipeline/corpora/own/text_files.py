"""The lines of a user's text file, read as they are needed."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.portable.inputs import LONGEST_LINE, stream_lines

COMPRESSED = (".gz", ".bz2", ".xz")
WINDOWS = "cp1252"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", WINDOWS)
_SAMPLE_BYTES = 1 << 17


def suffix_of(path: Path) -> str:
    """Return the suffix that names a file's format, such as ".csv" for reviews.CSV.gz."""
    return Path(path.stem).suffix.lower() if path.suffix.lower() in COMPRESSED else path.suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file's bytes, unpacked if its name says that it is compressed."""
    if (suffix := path.suffix.lower()) not in COMPRESSED:
        with path.open("rb") as file:
            yield file
        return
    import smart_open  # slow to import

    with smart_open.open(path.absolute(), "rb", compression=suffix) as file:
        try:
            yield file
        except (OSError, EOFError, zlib.error, lzma.LZMAError):
            raise SentlabError(f"{path} is not a whole {suffix} file; fetch it again, or correct its name") from None


def encoding_of(path: Path) -> str:
    import chardet  # only here, so that a cluster's nodes need not have it

    with opened(path) as file:
        # ASCII is the same in each encoding but UTF-16, so it would tell nothing.
        blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"") + file.read(4)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        raise SentlabError(
            f"{path} is not a text file; save it as CSV, or end its name in what it is, such as .xlsx, .parquet or .gz"
        )
    return found


def file_lines(
    path: Path, encoding: str | None = None, longest: int = LONGEST_LINE, newline: str | None = None
) -> Iterator[str]:
    encoding = encoding or encoding_of(path)
    with opened(path) as file:
        yield from stream_lines(file, str(path), encoding, longest, newline)
