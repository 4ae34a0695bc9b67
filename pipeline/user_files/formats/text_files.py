"""The lines of a user's text file, read as they are needed."""

import codecs
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ...messages import SentlabError, option
from ...portable.inputs import LONGEST_LINE, stream_lines

COMPRESSED = (".gz", ".bz2", ".xz")
UTF_8 = "utf-8-sig"  # with or without a byte order mark
# Rarer encodings are left to --encoding, since a short Western file can pass for one of them.
_ENCODINGS = (
    *("utf-8", UTF_8, "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8-r"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257")
_OTHER_ALPHABETS = ("cp874", "cp1251", "cp1253", "cp1255", "cp1256", "koi8-r")
_IN_A_LATIN_WORD = re.compile(rb"(?<=[A-Za-z])[\x80-\xff]|[\x80-\xff](?=[A-Za-z])")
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


def checked_encoding(name: str) -> str:
    """Return Python's name for an encoding that a user named."""
    try:
        "a".encode(name)  # unlike a look-up, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise SentlabError(
            f"unknown encoding {name!r}; give {option('encoding')} a name such as cp1251, latin-1 or gbk"
        ) from None
    return UTF_8 if (name := codecs.lookup(name).name) == "utf-8" else name


def encoding_of(path: Path, asked: str | None = None) -> str:
    """Return the encoding that a file's bytes suggest, or the one asked for, unless they rule it out."""
    import chardet  # only here, so that a cluster's nodes need not have it

    with opened(path) as file:
        # ASCII is the same in each encoding but UTF-16, so it would tell nothing.
        blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"") + file.read(4)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found in _OTHER_ALPHABETS and _are_accents(sample):
        found = chardet.detect(sample, include_encodings=_LATIN, compat_names=False)["encoding"] or "cp1252"
    if found is None and not asked:
        raise SentlabError(
            f"{path} is not a text file; save it as CSV, or end its name in what it is, such as .xlsx, .parquet or .gz"
        )
    encoding = checked_encoding(asked or str(found))
    # An old encoding makes some letter of nearly any byte, so it would garble Unicode without an error.
    is_unicode = bool(sample) and str(found).startswith("utf")
    if asked and (not _decodes(sample, encoding) or is_unicode > encoding.startswith("utf")):
        seeming = f", and looks like {found.removesuffix('-sig')}" if found else ""
        raise SentlabError(f"{path} is not {asked} text{seeming}; correct {option('encoding')}, or leave it out")
    return encoding


def _are_accents(sample: bytes) -> bool:
    """Say whether most bytes beyond ASCII touch a Latin letter, as those of another alphabet's words do not."""
    return 2 * len(_IN_A_LATIN_WORD.findall(sample)) > sum(byte > 0x7F for byte in sample)


def _decodes(sample: bytes, encoding: str) -> bool:
    try:
        codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeError:
        return False
    return True


def file_lines(
    path: Path, encoding: str | None, longest: int = LONGEST_LINE, newline: str | None = None
) -> Iterator[str]:
    encoding = encoding or encoding_of(path)
    with opened(path) as file:
        yield from stream_lines(file, str(path), encoding, longest, newline)
