"""A DataFrame as a corpus. It is saved as Parquet, so that it gets the same reading and checks as any file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from sentlab.pipeline.checking import checked
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.storage import Json, atomic_file, digest

Column = str | int | None

FRAME = "DataFrame.parquet"
_FILE_NAMES = {"path": FRAME, "dev": f"dev-{FRAME}", "test": f"test-{FRAME}"}


@contextmanager
def as_files(tables: Json, columns: dict[str, Column], options: Json, folder: Path) -> Iterator[OwnFiles]:
    """Yield a description of the user's data. `tables` holds paths or DataFrames, which are saved under `folder`."""
    paths, names = {}, dict(columns)
    for key, table in tables.items():
        if isinstance(table, str | PathLike) or (table is None and key != "path"):
            paths[key] = table
        else:
            frame = _checked_frame(table)
            names |= {role: _name_of(column) for role, column in columns.items() if column in list(frame.columns)}
            paths[key] = _save(frame, columns, folder, _FILE_NAMES[key])
    try:
        yield checked(OwnFiles, paths | names | options, "the keywords").under(Path.cwd())
    except SentlabError as error:
        saved_frame = rf"(?:{re.escape(str(folder))}/\w+/)?(?:(dev|test)-)?{re.escape(FRAME)}"
        error.args = (re.sub(saved_frame, lambda m: f"the {m[1]} DataFrame" if m[1] else "the DataFrame", str(error)),)
        raise


def _checked_frame(table: Any) -> Any:
    import pandas as pd

    if hasattr(table, "to_pandas"):  # Hugging Face's datasets, polars and pyarrow
        return table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        raise SentlabError(
            f"the data is of type {type(table).__name__}; give a file's path, or a DataFrame such as "
            'pandas.DataFrame({"text": texts, "label": labels})'
        )
    return table


def _name_of(column: Any) -> str:
    """Return a column's name as text. A bare number would be taken for a position."""
    return f"column {column}" if str(column).isdecimal() else str(column)


def _save(frame: Any, columns: dict[str, Column], folder: Path, name: str) -> Path:
    import pyarrow.parquet

    wanted = [column for column in columns.values() if column is not None]
    if None not in (columns["text"], columns["label"]) and all(column in list(frame.columns) for column in wanted):
        frame = frame.loc[:, frame.columns.isin([*wanted, "tree"])]  # the others are none of our business
    names, cells = list(map(_name_of, frame.columns)), [_cells(column) for _, column in frame.items()]
    path = folder / digest([names, cells]) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as scratch:
        pyarrow.parquet.write_table(pa.table([pa.array(column, pa.large_string()) for column in cells], names), scratch)
    return path


def _cells(column: Any) -> list[str]:
    """Return a column as text, with what is missing empty."""
    if column.dtype.kind == "f":
        column = column.convert_dtypes()  # one missing label turns pandas's 1 into 1.0
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else str(value).encode(errors="replace").decode() for value, missing in values]
