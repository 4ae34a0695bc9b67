"""Rows of named cells from a CSV or TSV file, as people save them."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from charset_normalizer import from_bytes

from pipeline.errors import SentlabError


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place in the file, and its cells by lower-case column name."""
    text = str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    heading = next((line for line in text.splitlines() if all(name in line.lower() for name in required)), None)
    if heading is None:
        raise SentlabError(f"{path} needs a header line with the columns {' and '.join(required)}")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=csv.Sniffer().sniff(heading, ",;\t").delimiter)
    columns: list[str] = []
    for cells in reader:
        if not set(required) <= set(columns):
            columns = [cell.strip().lower() for cell in cells]
        elif any(map(str.strip, cells)):
            yield f"line {reader.line_num}", dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
